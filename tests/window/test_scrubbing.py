"""The scene, the camera and the two scrubbers."""

import time
import unittest

from driver import WindowTest, changed_pixels, pixels_of_hue
from robots import ARM, REACH, STILL_LIFE


class Scrubbing(WindowTest):
    def test_any_past_iteration_can_be_watched_at_any_time(self):
        window = self.open("runner", "--threads", 1, "--worlds", 16, "--iterations", 6)
        state = window.until(lambda s: s["latest"] == 5 and not s["optimiser"]["iterating"])
        self.assertTrue(state["following"] and state["playing"] and state["has_plan"])
        window.until(lambda s: s["time"] != state["time"], "playback")

        window.click("Play")
        window.click("time", x=0.99)
        latest = window.until(lambda s: not s["playing"] and s["time"] == s["end"])
        latest_picture = window.scene()
        window.click("iterations", x=0.01)
        first = window.until(lambda s: s["watched"] == 0 and not s["following"])
        self.assertNotEqual(first["qpos"], latest["qpos"])
        self.assertGreater(changed_pixels(window.scene(), latest_picture), 1000)

        window.key("Up", "Up", "Left")
        state = window.until(lambda s: s["watched"] == 2 and s["time"] < s["end"])
        window.click("Pin")
        window.click("Latest")
        window.click("time", x=0.99)
        pinned = window.until(lambda s: s["pinned"] == 2 and s["watched"] == 5 and s["time"] == s["end"])
        self.assertEqual(pinned["qpos"], latest["qpos"])
        self.assertEqual(pinned["ghosts"], latest["ghosts"] + 1)
        self.assertGreater(
            pixels_of_hue(window.scene(), "rg").sum(), pixels_of_hue(latest_picture, "rg").sum()
        )

        window.click("View")
        window.click("16##ghosts")
        window.until(lambda s: s["ghosts"] > pinned["ghosts"] + 1, "candidates")
        window.choose("Time plot", "Contacts")
        window.leave_mouse()
        contacts = window.screen.pixels(window.box("time"))
        window.choose("Time plot", "Gradient")
        window.leave_mouse()
        self.assertGreater(changed_pixels(window.screen.pixels(window.box("time")), contacts), 500)
        window.keep_picture("gradient")
        window.key("Home")
        window.click("Resume")
        state = window.until(lambda s: s["latest"] > 6)
        self.assertEqual(state["watched"], 0, "new iterations must not move the scrubber")
        window.keep_picture("scrubbing")

        window.click("Pause")
        before = window.until(lambda s: not s["optimiser"]["iterating"])
        window.click("Branch")
        window.until(lambda s: s["following"] and s["latest"] > before["latest"])
        window.key("Return", "Home", *["Up"] * (before["latest"] + 1))
        self.assertLess(window.until(lambda s: s["watched"] == before["latest"] + 1)["end"], latest["end"])

    def test_a_crowd_of_ghosts_leaves_the_rest_of_the_picture_alone(self):
        self.settings.write_text('{"version": 1, "quality": 2}')
        window = self.open("runner", "--threads", 1, "--worlds", 40, "--iterations", 1, size=(900, 600))
        window.until(lambda s: s["latest"] == 0)
        window.key("space")
        window.click("time", x=0.15)
        alone = window.scene()
        window.click("View")
        window.click("64##ghosts")
        window.until(lambda s: s["ghosts"] >= 40)
        share = changed_pixels(window.scene(), alone) / alone[..., 0].size
        self.assertTrue(0.02 < share < 0.4, share)

    def test_camera_picking_and_rest(self):
        window = self.open(self.write("arm.xml", ARM), *REACH, "--threads", 1, "--iterations", 2)
        window.until(lambda s: s["latest"] == 1)
        window.key("space", "r")
        before, picture = window.until(lambda s: not s["playing"]), window.scene()
        red = pixels_of_hue(picture, "r")
        self.assertGreater(red.sum(), 1500)
        self.assertGreater(picture[red][:, 0].std(), 10, "the arm is shaded")

        window.drag(window.point("scene", 0.1, 0.3), (90, 0))
        self.assertLess(window.state["camera"]["azimuth"], before["camera"]["azimuth"] - 0.3)
        self.assertGreater(changed_pixels(window.scene(), picture), 3000)
        window.key("r")
        self.assertEqual(changed_pixels(window.scene(), picture), 0)
        window.act("mousemove", *window.point("scene"), "click", "--repeat", 3, "--delay", 10, 5)
        window.until(lambda s: s["camera"]["distance"] > 1.4 * before["camera"]["distance"])
        self.assertLess(pixels_of_hue(window.scene(), "r").sum(), 0.7 * red.sum())

        window.click("robot")
        window.until(lambda s: s["selected"] == 1)
        window.click("scene", 0.05, 0.5)
        window.until(lambda s: s["selected"] is None)

        def rests(state):
            time.sleep(1)
            return window.state["frame"] == state["frame"]

        window.until(rests, "a second with no frame")

    def test_meshes_textures_height_fields_and_shadows_are_drawn(self):
        window = self.open(self.write("still.xml", STILL_LIFE))
        self.assertIsNone(window.state["task"])
        picture = window.scene()
        window.keep_picture("assets")
        places = {}
        for hue in ("r", "g", "b", "rg"):
            _, columns = pixels_of_hue(picture, hue).nonzero()
            self.assertGreater(len(columns), 500, hue)
            places[hue] = columns.mean()
        self.assertLess(places["r"], min(places["g"], places["b"]))
        self.assertGreater(places["rg"], max(places["g"], places["b"]))

        # With group 0 hidden only the ground is left; where it has grown lighter, a shadow lay.
        window.click("View")
        window.click("0##group")
        bare = window.scene()
        grey = picture.max(axis=2) - picture.min(axis=2) < 30
        self.assertGreater((grey & (bare[..., 1] > picture[..., 1] + 20)).sum(), 300)

    def test_the_buttons_stay_in_a_narrow_timeline(self):
        window = self.open("cartpole", "--threads", 1, "--iterations", 3, size=(860, 600))
        window.until(lambda s: s["latest"] == 2)
        window.key("Home")
        window.keep_picture("narrow")
        self.assertLess(window.box("Latest")[2], window.box("Time plot")[0])
        self.assertLess(window.box("Speed")[2], window.box("sidebar edge")[0])
        window.click("Latest")
        window.until(lambda s: s["following"])


if __name__ == "__main__":
    unittest.main()
