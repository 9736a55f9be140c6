"""Faults, failed saves and `doctor`, each in a process of its own. KINEGRAPH names the program."""

import os
import resource
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np

PROGRAM = Path(os.environ["KINEGRAPH"]).resolve()
DOOMED = Path(__file__).resolve().parents[1] / "support/doomed.xml"
BRIEF = ["optimize", "runner", "--seconds", 0.6, "--worlds", 8, "--iterations", 4, "--threads", 1]


class ProgramTest(unittest.TestCase):
    def setUp(self):
        self.state = self.enterContext(tempfile.TemporaryDirectory())
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def call(self, *arguments, status=0, variables=None, **options):
        environment = {k: v for k, v in os.environ.items() if not k.endswith("DISPLAY")}
        environment |= {"XDG_STATE_HOME": self.state} | (variables or {})
        done = subprocess.run(
            [PROGRAM, *map(str, arguments)],
            cwd=self.folder,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            **options,
        )
        self.assertEqual(done.returncode, status, done.stdout)
        return done.stdout

    def optimise(self, device, *flags):
        """What the program says, and its run."""
        text = self.call(*BRIEF, "--device", device, "--out", "run.npz", *flags)
        with np.load(self.folder / "run.npz") as run:
            return text, dict(run)

    def expect_same_run_after(self, device, signs):
        _, clean = self.optimise(device)
        for fault, words in signs.items():
            with self.subTest(fault):
                text, run = self.optimise(device, "--fault", fault)
                self.assertRegex(text, f"error: .*{words}")
                self.assertEqual("graph off" in text, device != "cpu", text)
                for array in ("loss", "qpos", "ctrl"):
                    np.testing.assert_array_equal(run[array], clean[array])


class OnTheCpu(ProgramTest):
    def test_a_fault_is_explained_and_changes_no_result(self):
        self.expect_same_run_after("cpu", {"replaced-buffer": "replaced", "out-of-memory": "memory"})

    def test_a_fault_that_cannot_happen_here_is_refused_before_the_run(self):
        flags = [*BRIEF, "--device", "cpu", "--out", "run.npz", "--fault"]
        self.assertIn("needs a GPU", self.call(*flags, "illegal-address", status=2))
        self.assertIn("needs the window", self.call(*flags, "interop", status=2))
        self.assertFalse((self.folder / "run.npz").exists())

    def save_with_little_room(self, handler, status):
        """Resumes a run into its own file, of which only half may be written."""
        self.optimise("cpu")
        before = (self.folder / "run.npz").read_bytes()

        def limit():
            signal.signal(signal.SIGXFSZ, handler)
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) // 2,) * 2)

        resume = ["optimize", "run.npz", "--device", "cpu", "--iterations", 1, "--out", "run.npz"]
        text = self.call(*resume, status=status, preexec_fn=limit)
        self.assertEqual((self.folder / "run.npz").read_bytes(), before)
        return text

    def test_a_full_disk_leaves_the_last_save_whole(self):
        self.assertIn("cannot write run.npz", self.save_with_little_room(signal.SIG_IGN, 1))
        self.assertEqual([file.name for file in self.folder.iterdir()], ["run.npz"])

    def test_being_killed_in_the_middle_of_a_save_leaves_the_last_one_whole(self):
        self.save_with_little_room(signal.SIG_DFL, -signal.SIGXFSZ)

    def test_sigterm_saves_a_run_that_goes_on_to_the_bit(self):
        task = ["runner", "--seconds", "0.6", "--worlds", "8", "--device", "cpu"]
        command = [PROGRAM, "optimize", *task, "--keep-going", "--out", "cut.npz"]
        with subprocess.Popen(
            command, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE
        ) as child:
            self.assertIn(b"iteration 1", child.stderr.readline())
            child.terminate()
            self.assertEqual(child.wait(), 0)
        self.call("optimize", "cut.npz", "--device", "cpu", "--iterations", 3, "--out", "cut.npz")
        with np.load(self.folder / "cut.npz") as cut:
            self.call("optimize", *task, "--iterations", len(cut["loss"]), "--out", "whole.npz")
            with np.load(self.folder / "whole.npz") as whole:
                np.testing.assert_array_equal(cut["loss"], whole["loss"])
                np.testing.assert_array_equal(cut["qpos"], whole["qpos"])

    def test_a_closed_terminal_saves_the_run_but_under_nohup_it_goes_on(self):
        def iterations_after_hang_up(handler, *limit):
            command = [PROGRAM, "optimize", "cartpole", "--device", "cpu", *limit, "--out", "run.npz"]
            with subprocess.Popen(
                command,
                cwd=self.folder,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                preexec_fn=lambda: signal.signal(signal.SIGHUP, handler),
            ) as child:
                self.assertIn(b"iteration 1", child.stderr.readline())
                child.send_signal(signal.SIGHUP)
                self.assertEqual(child.wait(), 0)
            with np.load(self.folder / "run.npz") as run:
                return len(run["loss"])

        self.assertGreater(iterations_after_hang_up(signal.SIG_DFL, "--keep-going"), 0)
        self.assertEqual(iterations_after_hang_up(signal.SIG_IGN, "--iterations", "20"), 20)

    def test_a_run_that_diverges_keeps_what_it_had_planned(self):
        task = [DOOMED, "--goal", "pose", "--qpos", 0, "--seconds", 3, "--set", "optimizer.window=0.3"]
        flags = ["--device", "cpu", "--threads", 1, "--out"]
        text = self.call("optimize", *task, "--iterations", 1, "--csv", "early.csv", *flags, "early.npz")
        self.assertIn("kept up to 0.3 s of 3 s", text)
        self.assertEqual(len((self.folder / "early.csv").read_text().splitlines()), 1 + 31)

        self.assertIn("the rest diverges", self.call("optimize", *task, *flags, "whole.npz", status=1))
        self.call("optimize", "early.npz", *flags, "resumed.npz", status=1)
        with np.load(self.folder / "whole.npz") as whole, np.load(self.folder / "resumed.npz") as resumed:
            self.assertTrue(1 < whole["time"][-1] < 3 and np.isfinite(whole["qpos"]).all())
            for array in ("loss", "qpos", "ctrl"):
                np.testing.assert_array_equal(resumed[array], whole[array])
        self.assertNotIn("diverges", self.optimise("cpu")[0])

    def test_doctor_says_what_is_missing_and_tests_the_cpu(self):
        text = self.call("doctor", variables={"CUDA_VISIBLE_DEVICES": ""})
        self.assertRegex(text, r"GPU +(No NVIDIA|CUDA found no GPU).*\n +\w")
        self.assertIn("xvfb-run", text)
        self.assertIn("cpu passes", text)

    def test_an_old_driver_is_named_and_the_run_starts_on_the_cpu(self):
        old = {"LD_LIBRARY_PATH": str(PROGRAM.parent / "old-driver")}
        report = self.call("doctor", variables=old)
        if "no CUDA code" in report:
            self.skipTest("this build has no CUDA code")
        self.assertIn("install its driver, version 525", report)
        text = self.call(*BRIEF, "--out", "run.npz", variables=old)
        self.assertIn("Running on the CPU. The NVIDIA driver is too old: it runs CUDA 11.4", text)


class OnTheGpu(ProgramTest):
    def setUp(self):
        super().setUp()
        self.report = self.call("doctor")
        if "cuda:0" not in self.report:
            self.skipTest("there is no GPU")

    def test_doctor_tests_it(self):
        self.assertIn("cuda:0 passes", self.report)

    def test_after_a_recoverable_fault_the_run_goes_on_eagerly_with_the_same_results(self):
        signs = {
            "capture-allocation": "cudaMalloc.*cudaErrorStreamCapture",
            "capture-wait": "cudaStreamSynchronize.*cudaErrorStreamCapture",
            "replaced-buffer": "replaced",
            "block-size": "cudaErrorInvalid",
            "out-of-memory": "cudaErrorMemoryAllocation",
        }
        self.expect_same_run_after("cuda", signs)

    def test_after_an_illegal_address_the_run_goes_on_on_the_cpu(self):
        _, clean = self.optimise("cuda")
        text, run = self.optimise("cuda", "--fault", "illegal-address")
        self.assertIn("cudaErrorIllegalAddress", text)
        self.assertEqual(run["device"].item(), b"cpu")
        self.assertEqual((len(run["loss"]), run["loss"][0]), (4, clean["loss"][0]))
        self.assertNotIn("stray write", text)

    def test_a_checked_run_names_the_kernel_and_step_of_an_illegal_address(self):
        text, _ = self.optimise("cuda", "--fault", "illegal-address", "--checked")
        self.assertRegex(text, r"kernel 'stray write' at step [1-9].*cudaErrorIllegalAddress")


if __name__ == "__main__":
    unittest.main()
