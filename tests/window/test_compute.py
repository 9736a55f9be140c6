"""The device, graph, block-size and interop controls, and the log."""

import itertools
import json
import os
import re
import unittest
from pathlib import Path

from driver import WindowTest, changed_pixels, goes_on, optimiser, pixels_of_hue
from robots import RUNAWAY

DOOMED = Path(__file__).resolve().parents[1] / "support/doomed.xml"


class Compute(WindowTest):
    def test_on_the_cpu_gpu_controls_stay_in_view_and_errors_are_survived(self):
        window = self.open("cartpole", "--device", "cpu", "--threads", 1)
        for control in ("On", "Fused", "Compare", "block size collide", "block size integrate"):
            self.assertFalse(window.enabled(control), control)
        window.click("On")
        self.assertEqual(optimiser(window, lambda o: o["times"]["off"]["ms"] > 0)["graph"], "off")
        self.assertTrue(window.state["interop"]["reason"])

        for _ in range(2):
            window.choose("Diagnostics", "Run out of memory")
        window.until(
            lambda s: any(e["error"] and e["count"] == 2 and "memory" in e["text"] for e in s["log"])
        )
        goes_on(window)
        window.click("Keys")
        window.box("key sheet")
        window.keep_picture("cpu")

    def test_the_sweep_times_ever_more_worlds_in_each_mode_and_leaves_the_run_alone(self):
        window = self.open(
            "cartpole", "--optimizer", "sampling", "--seconds", 0.3, "--threads", 1, "--iterations", 2
        )
        before = window.until(lambda s: s["latest"] == 1)
        window.click("Sweep##worlds")
        on_gpu = before["optimiser"]["device"] != "cpu"
        points = optimiser(window, lambda o: len(o["worlds_sweep"]) >= (6 if on_gpu else 3))["worlds_sweep"]
        if not on_gpu:
            window.click("Stop")
            self.assertGreater(points[2]["off"]["ms"], 2 * points[0]["off"]["ms"])
        optimiser(window, lambda o: not o["measuring"])
        for smaller, point in itertools.pairwise(points):
            self.assertEqual(point["worlds"], 4 * smaller["worlds"])
            self.assertGreater(point["off"]["stages"]["integrate"], 0)
            for mode in ("on", "fused"):
                self.assertEqual(point[mode]["ms"] > 0 and point[mode]["identical"], on_gpu)
        window.box("worlds plot")
        window.keep_picture("worlds")
        self.assertEqual((window.state["latest"], window.state["task"]), (1, before["task"]))

    def test_the_scene_outlives_a_failed_registration(self):
        window = self.open("runner", "--iterations", 2)
        window.until(lambda s: s["latest"] == 1)
        window.key("space")
        before = window.scene()
        window.click("Diagnostics")
        window.keep_picture("diagnostics")
        if not window.enabled("Fail to register an OpenGL buffer"):
            self.skipTest("this build has no CUDA code")
        window.click("Fail to register an OpenGL buffer")
        self.assertTrue(window.logged("cudaError")["error"])
        self.assertFalse(window.state["interop"]["on"])
        above_the_toast = slice(len(before) * 2 // 3)
        self.assertLess(changed_pixels(window.scene()[above_the_toast], before[above_the_toast]), 30)

    def test_a_new_process_takes_the_run_over(self):
        window = self.open(
            "runner", "--device", "cpu", "--threads", 1, "--iterations", 3, "--fault", "replaced-buffer"
        )
        window.logged("went to the old one")
        window.until(lambda s: s["latest"] == 2 and not s["optimiser"]["iterating"])
        window.click("Diagnostics")
        # The click ends this process, so it cannot be waited for; the menu's first frame can.
        window.act("mousemove", *window.point("Save and start again"))
        window.xdotool("mousemove", *window.point("Save and start again"), "click", 1)
        state = window.until(lambda s: not any(entry["error"] for entry in s["log"]), "a new log")
        self.assertGreaterEqual(state["latest"], 2)
        goes_on(window)

    def test_the_graph_is_drawn_and_saved(self):
        window = self.open("runner", "--graph", "on", "--iterations", 1)
        window.until(lambda s: s["latest"] == 0)
        self.assertGreater(pixels_of_hue(window.screen.pixels(window.box("graph drawing")), "b").sum(), 500)
        window.click("DOT")
        window.enter("launches")
        window.logged("Saved")
        dot = (self.folder / "launches.dot").read_text()
        self.assertIn("kernel 'collide' at step 1\\n", dot)
        self.assertEqual(dot.count("->"), dot.count("label=") - 1)

    def test_checked_mode_names_the_first_divergence_and_leads_to_it(self):
        self.write("runaway.xml", RUNAWAY)
        window = self.open("runaway.xml", "--goal", "pose", "--qpos", 0, "--optimizer", "sampling")
        window.click("Checked")
        window.until(lambda s: any("not a number" in e["text"] and e["count"] > 1 for e in s["log"]))
        window.key("Return")
        optimiser(window, lambda o: not o["iterating"])
        found = re.match(
            r"Kernel 'integrate', step \d+ \(([\d.]+) s\), world \d+", window.logged("not a number")["text"]
        )
        window.click("log entry")
        state = window.until(lambda s: not s["playing"] and not s["following"])
        self.assertAlmostEqual(state["time"], float(found[1]), 3)
        window.keep_picture("checked")

    def test_an_error_that_stops_the_run_leads_to_its_step(self):
        window = self.open(
            DOOMED,
            "--goal",
            "pose",
            "--qpos",
            0,
            "--seconds",
            3,
            "--checked",
            "--threads",
            1,
            "--worlds",
            32,  # a GPU's thousand would each be inspected after every kernel
            "--set",
            "optimizer.window=0.3",
        )
        found = re.search(r"after ([\d.]+) s.*\(([\d.]+) s\)", window.logged("every world")["text"], re.S)
        self.assertGreater(float(found[1]), 1, "the window had moved on")
        window.click("log entry")
        state = window.until(lambda s: not s["playing"] and not s["following"])
        self.assertAlmostEqual(state["time"], min(float(found[2]), state["end"]), 3)
        window.key("ctrl+s")
        window.enter("doomed")
        window.logged("the rest diverges")
        window.logged("Saved")

    def test_graph_block_sizes_and_devices_change_in_mid_run(self):
        window = self.open_on_gpu("runner", size=(1440, 1000))
        optimiser(window, lambda o: o["graph"] == "fused")
        window.click("On")
        optimiser(window, lambda o: o["graph"] == "on")
        window.click("Fused")
        optimiser(window, lambda o: o["graph"] == "fused")
        window.click("Off")
        times = optimiser(window, lambda o: o["graph"] == "off" and o["times"]["off"]["count"] > 2)["times"]
        self.assertGreater(times["off"]["launch_ms"], 0)
        window.key("g")
        self.assertGreater(optimiser(window, lambda o: o["graph"] == "on")["capture_ms"], 0)
        window.click("Compare")
        comparison = optimiser(window, lambda o: o["comparison"])["comparison"]
        print(json.dumps(comparison))
        self.assertTrue(comparison["on"]["identical"] and comparison["fused"]["identical"])
        self.assertTrue(all(mode["stages"]["integrate"] > 0 for mode in comparison.values()))
        window.keep_picture("gpu")

        for stage in ("collide", "integrate"):
            sizes = optimiser(window, lambda o, stage=stage: o["blocks"][stage]["size"] > 0)["blocks"][stage]
            self.assertGreaterEqual(sizes["suggested"], 32)
            wanted = 96 if sizes["size"] == 64 else 64
            window.choose(f"block size {stage}", str(wanted))
            optimiser(window, lambda o, stage=stage, wanted=wanted: o["blocks"][stage]["size"] == wanted)

        window.key("Return")
        optimiser(window, lambda o: not o["iterating"])
        window.click("Sweep")
        blocks = optimiser(window, lambda o: "sweep_ms" in o["blocks"]["integrate"])["blocks"]
        print(json.dumps(blocks))
        times = blocks["integrate"]["sweep_ms"]
        window.scroll_panel(down=True)
        window.click("Use the fastest")
        optimiser(window, lambda o: o["blocks"]["integrate"]["size"] == 32 * (times.index(min(times)) + 1))
        window.keep_picture("sweep")
        window.scroll_panel(down=False)
        window.key("Return")

        for device in ("cpu", "cuda:0"):
            before = window.state
            window.click(device)
            optimiser(
                window,
                lambda o, device=device: o["device"] == device and (o["graph"] == "off") == (device == "cpu"),
            )
            self.assertGreaterEqual(goes_on(window)["end"], before["end"], "progress was lost")
        self.assertFalse([entry for entry in window.state["log"] if entry["error"]])

    def test_interop_draws_what_the_host_would_and_cuda_errors_are_survived(self):
        window = self.open_on_gpu("runner", "--ghosts", 64, "--iterations", 8, size=(1280, 800))
        state = window.until(lambda s: s["latest"] == 7 and s["ghosts"] > 8)
        if "KINEGRAPH_TEST_DISPLAY" in os.environ:
            self.assertTrue(state["interop"]["on"], state["interop"]["reason"])
        window.key("space")
        window.click("time", x=0.01)
        early = window.scene()
        window.click("time", x=0.99)
        late = window.scene()
        self.assertGreater(changed_pixels(early, late), 1000)
        if state["interop"]["on"]:
            window.scroll_panel(down=True)
            window.click("##interop")
            window.until(lambda s: not s["interop"]["on"])
            self.assertLess(changed_pixels(window.scene(), late), 30)
            window.click("##interop")
            window.until(lambda s: s["interop"]["on"])

        window.key("space", "Return")
        window.choose("Diagnostics", "Run out of memory")
        self.assertIn("cudaMalloc", window.logged("cudaErrorMemoryAllocation")["text"])
        optimiser(window, lambda o: o["graph"] == "off")
        window.key("g")
        optimiser(window, lambda o: o["graph"] == "on")
        window.choose("Diagnostics", "Allocate during a capture")
        self.assertIn("cudaMalloc", window.logged("cudaErrorStreamCapture")["text"])
        optimiser(window, lambda o: o["graph"] == "off")
        window.key("g")
        optimiser(window, lambda o: o["graph"] == "on")
        self.assertEqual(goes_on(window)["optimiser"]["device"], "cuda:0")

        if state["interop"]["on"]:
            window.choose("Diagnostics", "Fail to register an OpenGL buffer")
            window.until(lambda s: not s["interop"]["on"])
            window.click("##interop")
            window.until(lambda s: s["interop"]["on"])


if __name__ == "__main__":
    unittest.main()
