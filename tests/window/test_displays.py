"""Scaled displays, and Wayland."""

import shutil
import subprocess
import time
import unittest

from driver import WindowTest, display, environment, png_size
from robots import ARM, REACH
from x11 import Screen

QUICK = ("--threads", 1, "--iterations", 1)


class Displays(WindowTest):
    def test_a_scaled_window_is_larger_all_over_and_takes_clicks_where_it_draws(self):
        screen = Screen(display())
        self.addCleanup(screen.close)
        self.addCleanup(screen.set_scale, 1)
        for scale in (1.5, 2):
            screen.set_scale(scale)
            window = self.open_small(self.write("arm.xml", ARM), *REACH, *QUICK, size=(800, 500))
            self.assertAlmostEqual(window.box("log")[2], 800 * scale, delta=16 * scale)
            self.assertAlmostEqual(window.box("Open")[3] - window.box("Open")[1], 26 * scale, delta=2)
            window.until(lambda s: s["latest"] == 0)
            window.key("space")
            window.click("robot")
            self.assertEqual(window.state["selected"], 1)
            window.size = (round(800 * scale), round(500 * scale))
            window.keep_picture(f"scale-{scale}")
            window.process.kill()

    @unittest.skipUnless(shutil.which("weston"), "Weston is not installed")
    def test_under_wayland_the_picture_has_the_outputs_scale(self):
        variables = {"XDG_RUNTIME_DIR": str(self.folder), "WAYLAND_DISPLAY": "wayland-test"}
        command = "weston --backend=headless-backend.so --use-pixman --no-config"
        command += " --socket=wayland-test --width=1000 --height=600 --scale=2"
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        server = subprocess.Popen(
            command.split(), env=environment(self.folder) | {"XDG_RUNTIME_DIR": str(self.folder)}, **quiet
        )
        self.addCleanup(lambda: (server.terminate(), server.wait()))
        while server.poll() is None and not (self.folder / "wayland-test").exists():
            time.sleep(0.02)
        flags = ("--size", 900, 530, "--screenshot", "shot.png", "--frames", 6)
        result = self.run_program(self.write("arm.xml", ARM), *REACH, *QUICK, *flags, **variables)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertEqual(png_size(self.folder / "shot.png"), (1800, 1060))


if __name__ == "__main__":
    unittest.main()
