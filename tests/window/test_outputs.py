"""The window's pictures, videos and dialogs replace nothing that they should not."""

import json
import shutil
import subprocess
import unittest

import numpy as np
from driver import WindowTest, display, png_size, write_png
from robots import ARM

BRIEF = ("--seconds", 0.2, "--threads", 1, "--iterations", 1)
SMALL = (*BRIEF, "--size", 640, 400)
TEXTURE = '<asset><texture name="skin" type="2d" file="{}"/></asset><worldbody>'


def decoded(file):
    """The first picture of a file, as its tags ask."""
    command = [
        "ffmpeg",
        "-v",
        "error",
        "-i",
        file,
        "-frames:v",
        "1",
        "-f",
        "rawvideo",
        "-pix_fmt",
        "rgb24",
        "-",
    ]
    return np.frombuffer(subprocess.check_output(command), np.uint8).reshape(-1, 3).astype(int)


class Outputs(WindowTest):
    def script(self, *arguments, status=0, **variables):
        result = self.run_program(*arguments, *SMALL, DISPLAY=display(), **variables)
        self.assertEqual(result.returncode, status, result.stderr)
        return result.stderr

    def textured_arm(self):
        write_png(self.folder / "skin.png", np.full((4, 4, 3), 200))
        return self.write("arm.xml", ARM.replace("<worldbody>", TEXTURE.format("skin.png")))

    def test_flags_replace_no_input_or_read_only_file_and_keep_modes(self):
        arm = self.textured_arm()
        (self.folder / "alias.json").symlink_to(arm)
        self.assertIn("input", self.script(arm, "--screenshot", "skin.png", status=2))
        self.assertIn("input", self.script(arm, "--report", "alias.json", status=2))
        self.assertIn(
            "a frame", self.script(arm, "--video", "a.png", "--screenshot", self.frame("a"), status=2)
        )
        self.assertEqual(png_size(self.folder / "skin.png"), (4, 4))
        files = [self.write(name, "old") for name in ("shot.png", "state.json")]
        flags = ("--screenshot", files[0], "--report", files[1])
        for file in files:
            file.chmod(0o400)
            self.assertIn(f"{file.name}: this file is read-only", self.script(arm, *flags, status=2))
            file.chmod(0o600)
        self.script(arm, *flags)
        self.assertEqual(
            [(f.stat().st_mode & 0o777, f.stat().st_size > 3) for f in files], [(0o600, True)] * 2
        )

    def frame(self, film, number=0):
        (self.folder / film).mkdir(exist_ok=True)
        return self.folder / film / f"{number:05}.png"

    def test_frames_replace_only_frames_of_ours(self):
        for number in range(3, 100):
            self.frame("photos", number).write_text("mine")
        self.assertIn("not a frame of ours", self.script("cartpole", "--video", "photos.png", status=2))
        self.assertIn(
            "not a frame of ours", self.script("cartpole", "--video", "photos.mp4", status=2, PATH="/none")
        )
        self.assertEqual([file.read_text() for file in (self.folder / "photos").iterdir()], ["mine"] * 97)

        self.script("cartpole", "--video", "film.png")
        self.frame("film", 2).write_text("retouched")
        self.assertIn("00002.png", self.script("cartpole", "--video", "film.png", status=2))
        self.assertEqual(self.frame("film", 2).read_text(), "retouched")

    def test_a_failed_picture_does_not_cost_the_video(self):
        (self.folder / "full.png").symlink_to("/dev/full")
        self.assertIn(
            "full.png", self.script("cartpole", "--screenshot", "full.png", "--video", "film.png", status=1)
        )
        self.assertEqual(len(list(self.folder.glob("film/*.png"))), 6)
        self.assertTrue((self.folder / "full.png").is_symlink())

    def test_dialogs_refuse_inputs_and_read_only_files_but_save_a_task_onto_itself(self):
        self.textured_arm()
        task = self.write("task.toml", 'model = "arm.xml"\n[[term]]\nresidual = "effort"\n')
        (self.folder / "alias.npz").symlink_to(task)
        self.write("locked.npz", "old").chmod(0o444)
        window = self.open(task, *BRIEF)
        window.until(lambda s: s["latest"] == 0)
        for item, name in (("Picture…", "skin"), ("Run…", "alias"), ("Run…", "locked")):
            window.choose("Save", item)
            window.enter(name)
            window.box("trouble")
            window.keep_picture(f"refused-{name}")
            window.key("Return")
            self.assertTrue(window.state["dialog"] and "Replace" not in window.state["widgets"])
            window.key("Escape")
        window.choose("Save", "Task…")
        window.enter("task")
        window.click("Replace")
        window.logged("Saved")
        self.assertIn('model = "arm.xml"\nintegrator', task.read_text())
        self.assertEqual(png_size(self.folder / "skin.png"), (4, 4))

    @unittest.skipUnless(shutil.which("ffmpeg") and shutil.which("ffprobe"), "needs ffmpeg")
    def test_videos_are_converted_with_bt_709_and_say_so(self):
        green = ARM.replace("1 0.1 0.1 1", "0.1 0.8 0.1 1").replace('size="0.05"', 'size="0.2"')
        arm = self.write("arm.xml", green)

        def colour(file):
            pixels = decoded(self.folder / file)
            return np.median(pixels[pixels[:, 1] > pixels[:, 0] + 60], axis=0)

        self.script(arm, "--video", "film.png")
        for video in ("film.mp4", "film.webm"):
            self.script(arm, "--video", video)
            probe = ["ffprobe", "-v", "error", "-show_streams", "-of", "json", self.folder / video]
            (stream,) = json.loads(subprocess.check_output(probe))["streams"]
            tags = [stream[f"color_{tag}"] for tag in ("space", "primaries", "transfer", "range")]
            self.assertEqual(tags, ["bt709", "bt709", "bt709", "tv"])
            np.testing.assert_allclose(colour(video), colour("film/00000.png"), atol=5)


if __name__ == "__main__":
    unittest.main()
