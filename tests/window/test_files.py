"""Opening, reloading and saving; and the window's flags."""

import json
import re
import shutil
import signal
import unittest
from pathlib import Path

import numpy as np
from driver import WindowTest, display, pixels_of_hue, png_size
from robots import ARM, REACH

BLUE_ARM = ARM.replace("1 0.1 0.1 1", "0.1 0.1 1 1").replace("Test arm", "Blue ## arm %s")
QUICK = ("--threads", 1, "--iterations", 3)


class Files(WindowTest):
    def test_picker_drop_reload_and_broken_files(self):
        (self.folder / "my robots").mkdir()
        arm = self.write("my robots/bräs.xml", ARM)
        window = self.open("cartpole", *QUICK)
        window.click("Open")
        window.click("file my robots/")
        window.click("file bräs.xml")
        window.until(lambda s: s["document"] == 2 and s["latest"] is not None and not s["dialog"])
        window.click("Pause")
        window.key("space")
        self.assertGreater(pixels_of_hue(window.scene(), "r").sum(), 1000)

        arm.write_text(BLUE_ARM)
        self.assertIn("Blue ## arm %s", window.until(lambda s: s["document"] == 3)["title"])
        window.click("Pause")
        window.key("space")
        self.assertLess(pixels_of_hue(window.scene(), "r").sum(), 50)

        window.drop(self.write("broken.xml", ARM.replace('joint="elbow"', 'joint="elbo"')))
        self.assertTrue(window.logged("broken.xml:16")["error"])
        window.box("toast")
        self.assertEqual(window.state["document"], 3)

        window.key("ctrl+o")
        window.enter("nothing.xml")
        window.box("trouble")
        window.keep_picture("open")
        window.click("task cartpole")
        window.until(lambda s: s["document"] == 4 and s["latest"] is not None)

        window.key("c")
        window.process.send_signal(signal.SIGTERM)
        self.assertEqual(window.process.wait(60), 0)
        settings = json.loads(self.settings.read_text())
        self.assertEqual(settings["recentFiles"], [str(arm)])
        self.assertTrue(settings["overlays"]["contacts"])

    def test_a_broken_file_opens_a_window_that_says_why_and_waits_for_it(self):
        (self.folder / "my arm").mkdir()
        file = self.write("my arm/scene.xml", ARM.replace('joint="elbow"', 'joint="elbo"'))
        window = self.open_small(file, "--start-qpos", 0, 0, *QUICK)  # which the range below rules out
        self.assertTrue(window.logged("scene.xml:16")["error"])
        window.box("toast")
        window.keep_picture("broken")
        file.write_text(ARM.replace('name="elbow"/>', 'name="elbow" range="20 90"/>'))
        window.logged("Opened my arm/scene.xml")
        window.click("Pause")
        self.assertFalse(window.enabled("Forward"))
        self.assertIn("Robot tab", window.logged("outside its range")["text"])
        self.assertFalse([entry for entry in window.state["log"] if "--" in entry["text"]])

        window.drop(self.write("my arm/other.xml", ARM.replace('joint="elbow"', 'joint="elbo"')))
        window.logged("other.xml:16")
        _, top, _, bottom = window.box("log")
        window.until(lambda s: abs(s["widgets"]["latest entry"]["box"][1] - top) < 1, "the message's start")
        self.assertGreater(window.box("latest entry")[3], bottom, "it does not fit")

    def test_a_urdf_is_picked_set_free_and_reloaded(self):
        shutil.copytree(Path(__file__).parents[1] / "urdf/models", self.folder, dirs_exist_ok=True)
        window = self.open("cartpole", *QUICK)
        self.assertNotIn("Floating", window.state["widgets"])
        window.click("Open")
        window.click("file crane.urdf")
        window.until(lambda s: s["document"] == 2 and len(s["qpos"]) == 4 and not s["dialog"])
        window.click("Floating")
        window.until(lambda s: s["document"] == 3 and len(s["qpos"]) == 11)
        window.keep_picture("urdf")
        (self.folder / "meshes/wedge.dae").touch()
        window.until(lambda s: s["document"] == 4 and len(s["qpos"]) == 11)
        window.click("Fixed")
        window.until(lambda s: s["document"] == 5 and len(s["qpos"]) == 4)

    def test_a_change_to_any_file_of_the_model_reloads_it(self):
        looks = '<mujoco><asset><mesh file="tip.obj"/><material name="paint" rgba="{} 1"/></asset></mujoco>'
        tip = "v 0 0 0\nv {0} 0 0\nv 0 {0} 0\nv 0 0 {0}\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
        geom = '<geom type="mesh" mesh="tip" material="paint" pos="-0.3 0 0.5" contype="0" conaffinity="0"/>'
        driven = ARM.replace("<worldbody>", f'<include file="looks.xml"/><worldbody>{geom}')
        with_no_task = re.sub("<actuator>.*</actuator>", "", driven)
        for model in (driven, with_no_task):
            self.write("looks.xml", looks.format("0 0 1"))
            self.write("tip.obj", tip.format(0.15))
            window = self.open(self.write("arm.xml", model), *QUICK)
            self.assertLess(pixels_of_hue(window.scene(), "g").sum(), 200)

            self.write("looks.xml", looks.format("0 1 0"))
            window.until(lambda s: s["document"] == 2, "a reload for the included file")
            small = pixels_of_hue(window.scene(), "g").sum()
            self.assertGreater(small, 400)
            self.write("tip.obj", tip.format(0.3))
            window.until(lambda s: s["document"] == 3, "a reload for the mesh")
            self.assertGreater(pixels_of_hue(window.scene(), "g").sum(), 2 * small)
            window.xdotool("key", "ctrl+q")
            self.assertEqual(window.process.wait(60), 0)

    def test_a_change_to_a_reference_motion_reloads_the_task(self):
        self.write("arm.xml", ARM)
        self.write("path.csv", "0,0.3,0,1.1")
        term = '[[term]]\nresidual = "position"\nframe = "hand"\nreference = "path.csv"'
        task = self.write("task.toml", f'model = "arm.xml"\n{term}')
        window = self.open(task, "--set", "seconds=1", *QUICK)
        self.assertEqual(window.state["task"]["terms"][0]["target"], [0.3, 0, 1.1])
        self.write("path.csv", "0,0.4,0,0.9")
        state = window.until(lambda s: s["document"] == 2, "a reload")
        self.assertEqual(state["task"]["terms"][0]["target"], [0.4, 0, 0.9])

    def test_a_saved_run_reopens_for_scrubbing_and_resumes(self):
        precious = self.write("run-1.5.npz", "precious")
        window = self.open(self.write("arm.xml", ARM), *REACH, *QUICK)
        saved = window.until(lambda s: s["latest"] == 2)
        window.choose("Save", "Run…")
        window.enter("run-1.5")
        window.box("Replace")
        self.assertEqual(precious.read_text(), "precious")
        window.click("Replace")
        window.logged("Saved")
        self.assertEqual(np.load(precious)["loss"][-1], saved["loss"])

        window.drop(precious)
        state = window.until(lambda s: s["document"] == 2)
        self.assertEqual((state["latest"], state["loss"]), (2, saved["loss"]))
        window.key("Home")
        window.until(lambda s: s["watched"] == 0 and s["latest"] == 2)
        window.click("Resume")
        window.until(lambda s: s["latest"] > 2)

    def test_screenshot_and_video_from_the_command_line(self):
        small = (self.write("arm.xml", ARM), *REACH, *QUICK, "--size", 640, 400)
        result = self.run_program(*small, "--screenshot", "shot.png", "--frames", 3, DISPLAY=display())
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertEqual(png_size(self.folder / "shot.png"), (640, 400))

        result = self.run_program(*small, "--video", "film.png", DISPLAY=display())
        self.assertEqual(result.returncode, 0, result.stderr)
        frames = sorted(self.folder.glob("film/*.png"))
        self.assertGreater(len({frame.read_bytes() for frame in frames}), 10)
        notes = self.write("film/notes.txt", "mine")
        brief = ("cartpole", "--seconds", 0.2, *QUICK, "--size", 640, 400)
        result = self.run_program(*brief, "--video", "film.png", DISPLAY=display())
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertEqual(sorted(self.folder.glob("film/[!.]*")), [*frames[:6], notes])
        if shutil.which("ffmpeg"):
            self.assertEqual(
                self.run_program(*small, "--video", "./-a:b.gif", DISPLAY=display()).returncode, 0
            )
            self.assertTrue((self.folder / "-a:b.gif").read_bytes().startswith(b"GIF89a"))

    def test_bad_input_exits_2(self):
        for arguments, words in (
            ((self.write("cut.xml", ARM[:200]), "--frames", 1), "cut.xml:"),
            (("--screenshot", "nowhere/shot.png"), "nowhere/shot.png"),
            (("--screenshot", "cut.xml"), "ends in .png"),
            (("--video", "cut.xml"), "ends in .mp4 or"),
            (("--report", "cut.xml"), "ends in .json"),
        ):
            result = self.run_program(*arguments, DISPLAY=display())
            self.assertEqual(result.returncode, 2)
            self.assertIn(words, result.stderr)
        self.assertEqual((self.folder / "cut.xml").read_text(), ARM[:200])

    def test_damaged_or_newer_settings_are_reported_and_newer_ones_kept(self):
        for text, kept in (('{"version": 1, "zoom": "big', False), ('{"version": 2}', True)):
            self.settings.write_text(text)
            window = self.open("cartpole", *QUICK, size=(640, 400))
            window.logged("window.json")
            window.xdotool("key", "ctrl+q")
            self.assertEqual(window.process.wait(60), 0)
            self.assertEqual(self.settings.read_text() == text, kept)

    def test_the_sample_of_each_settings_format_is_read_whole(self):
        sample = (Path(__file__).parents[1] / "optim/formats/window-1.json").read_text()
        self.settings.write_text(sample)
        window = self.open("cartpole", *QUICK)
        self.settings.unlink()
        window.xdotool("key", "ctrl+q")
        self.assertEqual(window.process.wait(60), 0)
        saved, sample = json.loads(self.settings.read_text()), json.loads(sample)
        for written, read in ((saved.pop("overlays"), sample.pop("overlays")), (saved, sample)):
            self.assertEqual({key: written[key] for key in read}, read)

    def test_with_no_display_it_optimises_in_the_terminal(self):
        result = self.run_program("--iterations", 2)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertIn("no display", result.stderr)
        self.assertIn("loss", result.stdout.lower())
        (saved,) = self.folder.glob("state/kinegraph/autosaves/*.npz")
        self.assertIn(str(saved), result.stderr)
        homeless = self.run_program("--iterations", 1, XDG_STATE_HOME=str(saved))
        self.assertEqual((homeless.returncode, "will not be saved" in homeless.stderr), (0, True))
        for source in (saved, "runner"):
            self.assertIn("Actuators", self.run_program("inspect", source).stdout)
        self.assertEqual(self.run_program("--screenshot", "shot.png").returncode, 1)


if __name__ == "__main__":
    unittest.main()
