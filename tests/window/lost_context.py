"""An illegal address under the window. It runs last, since it can stop OpenGL for later programs."""

import os
import unittest

from driver import WindowTest, changed_pixels, goes_on, optimiser


class LostContext(WindowTest):
    def test_the_run_outlives_an_illegal_address(self):
        window = self.open_on_gpu("runner")
        drawn_by_the_gpu = window.state["interop"]["on"]
        window.click("Checked")
        window.click("Diagnostics")
        window.xdotool("mousemove", *window.point("Write to an illegal address"), "click", 1)
        self.assertRegex(window.logged("'stray write'")["text"], r"at step [1-9].*cudaErrorIllegalAddress")
        optimiser(window, lambda o: o["device"] == "cpu")
        goes_on(window)
        same_process = not window.enabled("cuda:0")  # a window that froze is replaced
        self.assertTrue(same_process or drawn_by_the_gpu, "a window that the GPU does not draw stays up")
        self.assertFalse(window.state["interop"]["on"])
        if same_process:
            self.assertTrue(os.path.exists(window.logged("The run so far")["text"].split(" in ")[1]))
            window.drag(window.point("log edge"), (0, -250))
            window.click("log entry")
            self.assertGreater(window.until(lambda s: not s["playing"] and not s["following"])["time"], 0)
            window.key("space")
        window.click("Checked")
        window.key("Return", "space")
        window.click("time", x=0.01)
        early = window.scene()
        window.click("time", x=0.99)
        window.keep_picture("fault")
        self.assertGreater(changed_pixels(window.scene(), early), 1000, "the window still draws")
        latest = window.state["latest"]
        if same_process:
            window.xdotool("mousemove", *window.point("Restart on the GPU"), "click", 1)
        else:
            window.click("cuda:0")
            window.click("Resume")
        optimiser(window, lambda o: o["device"] == "cuda:0" and o["iterating"])
        self.assertGreater(goes_on(window)["latest"], latest)
        window.xdotool("key", "ctrl+q")
        self.assertEqual(window.process.wait(60), 0)


if __name__ == "__main__":
    unittest.main()
