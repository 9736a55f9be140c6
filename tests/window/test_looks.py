"""Lights, reflections, tendons, see-through shapes, and names in the scene."""

import subprocess
import unittest

from driver import WindowTest, pixels_of_hue

# A white ball in red light, on a black mirror, with a green tendon round it and a blue site within.
STUDIO = """<mujoco><visual><headlight ambient="0 0 0" diffuse="1 0 0" specular="0 0 0"/></visual>
  <asset><material name="mirror" rgba="0 0 0 1" reflectance="{}"/></asset>
  <worldbody>
    <light directional="true" diffuse="0 0.8 0" specular="0 0 0"/>
    <geom type="plane" size="0 0 1" material="mirror"/>
    <site name="a" pos="-.3 0 .15" rgba="0 0 0 0"/><site name="b" pos=".3 0 .15" rgba="0 0 0 0"/>
    <site name="above" pos="0 0 1" rgba="0 0 0 0"/>
    <body name="אבג" pos="0 0 .2"><joint/><geom name="ball" size=".2" rgba="1 1 1 1"/>
      <site size=".08" rgba="0 0 1 1"/></body>
    <body name="שתק" pos=".3 0 .4"/>
  </worldbody>
  <tendon><spatial width=".015" rgba="0 0 1 1">
    <site site="a"/><geom geom="ball" sidesite="above"/><site site="b"/></spatial></tendon>
</mujoco>"""


def rows_with(picture, hue):
    return pixels_of_hue(picture, hue).any(axis=1).nonzero()[0]


class Looks(WindowTest):
    def test_lights_mirrors_tendons_and_overlays_show(self):
        window = self.open(self.write("studio.xml", STUDIO.format(0)), size=(860, 700))
        window.act("mousemove", *window.point("scene"), "click", "--repeat", 3, "--delay", 1, 5)
        matt = window.scene()
        self.assertGreater(pixels_of_hue(matt, "r").sum(), 3000, "the headlight")
        self.assertLess(rows_with(matt, "g").mean(), rows_with(matt, "r").mean(), "the light from above")
        self.write("studio.xml", STUDIO.format(0.8))
        window.until(lambda s: s["document"] == 2)
        self.assertGreater(
            rows_with(window.scene(), "r").max(), rows_with(matt, "r").max() + 15, "the reflection"
        )
        window.keep_picture("lights")

        window.click("View")
        window.click("The model's lights")
        white = window.scene()
        self.assertLess(pixels_of_hue(white, "r").sum(), 20)
        ball = (white.min(axis=2) > 150).any(axis=1).nonzero()[0]
        self.assertLess(rows_with(white, "b").min(), ball.min(), "the tendon passes over the ball")
        window.key("t")
        self.assertGreater(pixels_of_hue(window.scene(), "b").sum(), pixels_of_hue(white, "b").sum() + 1000)
        window.key("i")
        self.assertGreater(pixels_of_hue(window.scene(), "r").sum(), 3000, "the inertia box")
        window.choose("Frames", "Bodies")
        self.assertGreater(pixels_of_hue(window.scene(), "g").sum(), 10)

        window.choose("Labels", "Bodies")
        window.keep_picture("overlays")
        if subprocess.run("fc-list :charset=5d0", shell=True, capture_output=True).stdout:
            widths = [box[2] - box[0] for box in map(window.box, ("label אבג", "label שתק"))]
            self.assertNotEqual(*widths, "both names are drawn as ???")


if __name__ == "__main__":
    unittest.main()
