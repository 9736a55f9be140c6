"""Edits, reloads and interruptions lose none of the user's work."""

import os
import signal
import subprocess
import time
import unittest

import numpy as np
from driver import PROGRAM, Window, WindowTest, display, environment, optimiser, start_server
from robots import ARM, REACH

QUICK = ("--threads", 1, "--iterations", 3)
TASK = 'model = "arm.xml"\nseconds = 1\n[[term]]\nresidual = "effort"\nweight = 30\n'
# Stands in for ffmpeg: it writes to its last argument, and tells the window to close.
INTERRUPTED_ENCODER = """#!/bin/sh
for last; do :; done
echo part > "${last#file:}"
kill -TERM $PPID
cat > /dev/null
"""


def weight(state):
    return state["task"]["terms"][0]["weight"]


class KeepingWork(WindowTest):
    def autosaves(self, extension):
        return sorted(self.folder.glob(f"state/kinegraph/autosaves/*{extension}"))

    def open_and_lighten_the_term(self):
        self.write("arm.xml", ARM)
        window = self.open_small(self.write("task.toml", TASK), *QUICK)
        window.click("Task")
        window.click("weight effort", x=0.1)
        return window, weight(window.until(lambda s: weight(s) < 1))

    def test_a_new_length_leaves_the_autosave_alone_and_undo_brings_the_motion_back(self):
        window = self.open_small(self.write("arm.xml", ARM), *REACH, "--threads", 1, "--time-limit", 0.1)
        window.until(lambda s: s["latest"] is not None and not s["optimiser"]["iterating"])
        window.click("Resume")
        optimiser(window, lambda o: o["finished"])
        window.click("Pause")
        optimiser(window, lambda o: not o["iterating"])
        window.click("Task")
        window.scroll_panel(down=True)
        window.click("Length")
        window.enter(2)
        window.logged("set aside")
        (autosave,) = self.autosaves(".npz")
        before = autosave.read_bytes()
        window.click("Resume")
        window.until(lambda s: s["end"] > 1.5)
        window.click("Pause")
        optimiser(window, lambda o: not o["iterating"])

        window.key("ctrl+z")
        window.key("ctrl+s")
        window.enter("undone")
        window.logged("Saved")
        window.process.send_signal(signal.SIGHUP)
        self.assertEqual(window.process.wait(60), 0)
        self.assertEqual(autosave.read_bytes(), before)
        with np.load(autosave) as kept, np.load(self.folder / "undone.npz") as undone:
            self.assertGreater(np.abs(kept["ctrl"]).max(), 0.1)
            np.testing.assert_allclose(undone["ctrl"], kept["ctrl"], atol=1e-4)
            np.testing.assert_array_equal(undone["history"], kept["history"])

    def test_edits_outlast_a_changed_model_and_yield_to_a_changed_task_file(self):
        window, edited = self.open_and_lighten_the_term()
        for document in (2, 3):
            self.write("arm.xml", ARM + "\n" * document)
            self.assertEqual(weight(window.until(lambda s, n=document: s["document"] == n)), edited)

        self.write("task.toml", TASK.replace("30", "40"))
        self.assertEqual(weight(window.until(lambda s: s["document"] == 4)), 40)
        (kept,) = self.autosaves(".toml")
        self.assertIn(f"weight = {edited}", kept.read_text())
        window.click("Redo")
        window.until(lambda s: weight(s) == edited)

    def test_edits_that_were_not_saved_are_offered_after_a_quit(self):
        window, edited = self.open_and_lighten_the_term()
        window.xdotool("key", "ctrl+q")
        self.assertEqual(window.process.wait(60), 0)
        (kept,) = self.autosaves(".toml")
        window = self.open_small("cartpole", *QUICK)
        window.click("Open")
        window.keep_picture("autosaves")
        window.click(f"file {kept.name}")
        self.assertEqual(weight(window.until(lambda s: s["document"] == 2)), edited)
        self.assertEqual(self.autosaves(".toml"), [kept], "a task with no edits is not kept")

    def test_edits_are_kept_while_they_are_in_no_other_file(self):
        window, edited = self.open_and_lighten_the_term()
        window.until(lambda _: any(f"weight = {edited}" in f.read_text() for f in self.autosaves(".toml")))
        window.choose("Save", "Task…")
        window.enter("mine")
        window.until(lambda _: not self.autosaves(".toml"), "the autosave's end")

    def iterations_kept(self):
        (file,) = self.autosaves(".npz")
        with np.load(file) as run:
            return len(run["loss"])

    def test_a_pause_saves_the_run_and_nothing_is_saved_twice(self):
        window = self.open_small("cartpole", *QUICK)
        window.until(lambda s: s["latest"] == 2 and not s["optimiser"]["iterating"])
        self.assertEqual(self.iterations_kept(), 3)
        window.click("Resume")
        window.until(lambda s: s["latest"] > 3)
        window.click("Pause")
        latest = window.until(lambda s: not s["optimiser"]["iterating"])["latest"]
        self.assertEqual(self.iterations_kept(), latest + 1)

        (file,) = self.autosaves(".npz")
        written = file.stat().st_mtime_ns
        window.drop(file)
        window.until(lambda s: s["document"] == 2)
        window.xdotool("key", "ctrl+q")
        self.assertEqual(window.process.wait(60), 0)
        self.assertEqual([(f, f.stat().st_mtime_ns) for f in self.autosaves(".npz")], [(file, written)])

    def test_losing_the_display_saves_the_run(self):
        server, name = start_server()
        window = Window(self.folder, "cartpole", "--threads", 1, shown_on=name)
        self.addCleanup(window.close)
        seen = window.until(lambda s: (s["latest"] or 0) > 2)["latest"]
        server.terminate()
        self.assertEqual(window.process.wait(60), 1)
        self.assertGreater(self.iterations_kept(), seen)

    def optimise_mostly_asleep(self, *arguments):
        """A run is long by the wall's clock, which costs no CPU while the program is stopped."""
        command = [PROGRAM, *map(str, arguments)]
        with subprocess.Popen(
            command, env=environment(self.folder), cwd=self.folder, stdout=subprocess.DEVNULL
        ) as process:
            self.addCleanup(process.kill)
            while process.poll() is None:
                for word, seconds in ((signal.SIGSTOP, 0.2), (signal.SIGCONT, 0.02)):
                    process.send_signal(word)
                    time.sleep(seconds)

    def test_only_new_work_of_its_own_kind_pushes_out_an_autosave(self):
        (self.folder / "state/kinegraph/autosaves").mkdir(parents=True)
        names = ["1-mine.npz", *(f"2020-01-01_00.00.0{second}_walk_7.npz" for second in range(10))]
        mine, *old = (self.write(f"state/kinegraph/autosaves/{name}", "precious") for name in names)
        self.run_program("optimize", "reach", "--seconds", 0.2, "--optimizer", "ilqg", "--out", "done.npz")
        self.assertIn("was finished", self.run_program("done.npz").stdout)
        self.assertEqual(self.autosaves(".npz"), [mine, *old])

        for _ in range(11):
            self.run_program("done.npz", "--iterations", 1)
        files = self.autosaves(".npz")
        self.assertEqual((files[:11], len(files)), ([mine, *old], 21))
        self.optimise_mostly_asleep("done.npz", "--keep-going", "--time-limit", 10.5, "--threads", 1)
        self.assertEqual([file for file in files if not file.exists()], old[:1])

    def test_an_undone_goal_stays_undone_after_a_reload(self):
        window = self.open_small(self.write("arm.xml", ARM), *QUICK)
        first = window.state["title"]
        window.click("Pose")
        posing = window.until(lambda s: s["title"] != first)["title"]
        window.click("Undo")
        self.write("arm.xml", ARM + "\n")
        self.assertEqual(window.until(lambda s: s["document"] == 2)["title"], first)
        window.click("Pose")
        self.write("arm.xml", ARM)
        self.assertEqual(window.until(lambda s: s["document"] == 3)["title"], posing)

    def test_a_dragged_target_outlives_a_reload_and_an_undone_goal_is_never_the_best(self):
        window = self.open_small(self.write("arm.xml", ARM), "--seconds", 0.4, *QUICK)
        window.drag(window.point("target reach"), (30, -60))
        dragged = window.state["task"]
        self.write("arm.xml", ARM + "\n")
        self.assertEqual(window.until(lambda s: s["document"] == 2)["task"], dragged)

        window.click("Pose")  # the arm starts in it, so no loss is lower
        posed = window.until(lambda s: s["best"] is not None and s["loss"] < 1e-6)["latest"]
        window.click("Undo")
        window.until(lambda s: s["best"] is not None and s["loss"] > 1e-3)
        window.click("Pause")
        window.key("b")
        self.assertGreater(window.state["watched"], posed)
        self.assertGreater(window.state["loss"], 1e-3)
        window.key("ctrl+s")
        window.enter("undone")
        window.logged("Saved")
        window.drop(self.folder / "undone.npz")
        window.until(lambda s: s["document"] == 3)
        window.key("b")
        self.assertGreater(window.state["loss"], 1e-3)

    def test_an_actuator_switched_off_and_on_leaves_the_motion_as_it_was(self):
        window = self.open_small(self.write("arm.xml", ARM), *REACH, *QUICK)
        window.until(lambda s: s["latest"] == 2)
        window.click("Task")
        window.scroll_panel(down=True)
        window.choose("Actuators", "shoulder")
        window.until(lambda s: s["task"]["actions"] == 1)
        window.click("shoulder")
        window.key("Escape")
        window.key("ctrl+s")
        window.enter("run")
        window.logged("Saved")
        with np.load(self.folder / "run.npz") as run:
            self.assertEqual(len(run["history"]), 3)

    def test_an_interrupted_recording_fails_and_leaves_the_old_video(self):
        (self.folder / "bin").mkdir()
        self.write("bin/ffmpeg", INTERRUPTED_ENCODER).chmod(0o755)
        video = self.write("film.mp4", "precious")
        path = f"{self.folder}/bin:{os.environ['PATH']}"
        result = self.run_program("cartpole", *QUICK, "--video", video, DISPLAY=display(), PATH=path)
        self.assertEqual(result.returncode, 1, result.stderr)
        self.assertIn("closed before", result.stderr)
        self.assertEqual([file.read_text() for file in self.folder.glob("film*")], ["precious"])


if __name__ == "__main__":
    unittest.main()
