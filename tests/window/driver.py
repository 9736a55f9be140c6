"""Runs the real window and works it with real input.

KINEGRAPH names the program, if it is not on the PATH. Each process starts an Xvfb of its own, unless
KINEGRAPH_TEST_DISPLAY names a display with no window manager. KINEGRAPH_TEST_PICTURES keeps screenshots.
"""

import atexit
import functools
import json
import os
import struct
import subprocess
import tempfile
import time
import unittest
import zlib
from pathlib import Path

import numpy as np
from x11 import Screen

PROGRAM = os.environ.get("KINEGRAPH", "kinegraph")
PATIENCE = float(os.environ.get("KINEGRAPH_TEST_PATIENCE", "90"))  # seconds; only a failure waits that long
SIZE = (1100, 720)


def start_server():
    """A new Xvfb, and its display."""
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1920x1080x24", "-nolisten", "tcp", "-noreset"]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    atexit.register(lambda: (server.terminate(), server.wait()))
    with server.stdout:
        return server, ":" + server.stdout.readline().strip()


@functools.cache
def display():
    return os.environ.get("KINEGRAPH_TEST_DISPLAY") or start_server()[1]


def write_png(path, pixels):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    height, width, _ = pixels.shape
    rows = np.insert(pixels.reshape(height, -1), 0, 0, axis=1).astype(np.uint8).tobytes()
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    Path(path).write_bytes(
        b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")
    )


def png_size(path):
    data = Path(path).read_bytes()
    assert data.startswith(b"\x89PNG") and data.endswith(b"IEND\xaeB`\x82")
    return struct.unpack(">II", data[16:24])


def changed_pixels(a, b):
    return int((np.abs(a - b).max(axis=2) > 12).sum())


def pixels_of_hue(picture, hue):
    """A mask of the pixels in which each channel of `hue` ("r", "g", "rg"...) clearly exceeds the others."""
    strong = picture[..., ["rgb".index(name) for name in hue]].min(axis=2)
    return strong > picture[..., [i for i in range(3) if "rgb"[i] not in hue]].max(axis=2) + 50


def environment(folder):
    homes = {f"XDG_{kind.upper()}_HOME": f"{folder}/{kind}" for kind in ("config", "state", "cache")}
    return {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "WAYLAND_DISPLAY")} | homes


class Window:
    def __init__(self, folder, *arguments, size=SIZE, shown_on=None):
        self.folder, self.size = Path(folder), size
        self.report = self.folder / "report.json"
        self.report.unlink(missing_ok=True)
        self.environment = environment(folder) | {"DISPLAY": shown_on or display()}
        self.screen = Screen(display())
        command = [PROGRAM, *map(str, arguments), "--size", *map(str, size), "--report", self.report]
        self.output = tempfile.TemporaryFile()
        self.process = subprocess.Popen(command, env=self.environment, cwd=folder, stdout=self.output)

    def close(self):
        self.process.kill()
        self.process.wait()
        self.screen.close()
        with self.output:
            self.output.seek(0)
            complaints = self.output.read(500)
        assert not complaints, f"Dear ImGui reports misuse on standard output: {complaints}"

    def until(self, condition, what="the expected state"):
        """The first state that meets the condition."""
        deadline, state = time.monotonic() + PATIENCE, None
        while time.monotonic() < deadline:
            assert self.process.poll() is None, f"the window ended with status {self.process.returncode}"
            state = json.loads(self.report.read_text()) if self.report.exists() else None
            if state and condition(state):
                return state
            time.sleep(0.02)
        self.keep_picture("failure")
        raise AssertionError(f"{what} did not come; the state is {state and state | {'widgets': '...'}}")

    @property
    def state(self):
        return self.until(lambda _: True)

    def logged(self, words):
        state = self.until(lambda s: any(words in e["text"] for e in s["log"]), f"'{words}' in the log")
        return next(entry for entry in state["log"] if words in entry["text"])

    def xdotool(self, *words):
        command = ["xdotool", *map(str, words)]
        return subprocess.run(
            command, env=self.environment, check=True, capture_output=True, text=True
        ).stdout

    def act(self, *words):
        """Sends input, and waits until the window has taken it in."""
        self.xdotool(*words)
        frame = self.state["frame"]
        deadline = time.monotonic() + 2  # for input that changes nothing, an idle window draws no frame
        self.until(lambda s: s["settled"] and (s["frame"] > frame + 1 or time.monotonic() > deadline))

    def scroll_panel(self, down):
        self.act(
            "mousemove", *self.point("panel", 0.02), "click", "--repeat", 8, "--delay", 1, 5 if down else 4
        )

    def reveal(self, name):
        """Scrolls the panel down until a widget shows."""
        for _ in range(20):
            box = self.state["widgets"].get(name, {}).get("box")
            if box and box[3] - box[1] > 10:
                return
            self.act("mousemove", *self.point("panel", 0.02), "click", 5)
        raise AssertionError(f"the panel has no '{name}'")

    def box(self, name):
        return self.until(lambda s: name in s["widgets"], f"the widget '{name}'")["widgets"][name]["box"]

    def enabled(self, name):
        self.box(name)
        return self.state["widgets"][name]["enabled"]

    def point(self, name, x=0.5, y=0.5):
        left, top, right, bottom = self.box(name)
        return round(left + x * (right - left)), round(top + y * (bottom - top))

    def click(self, name, x=0.5, y=0.5):
        self.act("mousemove", *self.point(name, x, y), "click", 1)

    def choose(self, menu, item):
        self.click(menu)
        self.click(item)

    def drag(self, start, by):
        self.act("mousemove", *start, "mousedown", 1)
        self.act("mousemove", start[0] + by[0], start[1] + by[1])
        self.act("mouseup", 1)

    def key(self, *keys):
        self.act("key", *keys)

    def enter(self, text):
        """Replaces the text of the field that has the keyboard."""
        self.act("type", "--delay", 2, "--", str(text))
        self.key("Return")

    def fill(self, name, text):
        """Replaces the text of a field."""
        self.click(name)
        self.xdotool("keydown", "ctrl", "key", "a", "keyup", "ctrl")  # Ctrl outlasts the frame that sees A
        self.enter(text)

    def drop(self, file):
        self.screen.drop(file, int(self.xdotool("search", "--class", "kinegraph").split()[0]))

    def leave_mouse(self):
        self.act("mousemove", 2, 2, "mousemove", 3, 3)

    def scene(self):
        """The scene's pixels once they are still, below its captions and with the mouse elsewhere."""
        self.leave_mouse()
        self.until(lambda s: not s["camera"]["moving"], "a camera at rest")
        left, top, right, bottom = self.box("scene")
        return self.screen.pixels((left, top + 50, right, bottom))

    def keep_picture(self, name):
        if folder := os.environ.get("KINEGRAPH_TEST_PICTURES"):
            write_png(f"{folder}/{name}.png", self.screen.pixels((0, 0, *self.size)))


def optimiser(window, condition, what="the optimiser's state"):
    return window.until(lambda s: condition(s["optimiser"]), what)["optimiser"]


def goes_on(window):
    latest = window.until(lambda s: s["latest"] is not None)["latest"]
    return window.until(lambda s: s["latest"] > latest + 1, "more iterations")


class WindowTest(unittest.TestCase):
    def setUp(self):
        temporary = tempfile.TemporaryDirectory()
        self.addCleanup(temporary.cleanup)
        self.folder = Path(temporary.name).resolve()
        self.settings = self.folder / "config/kinegraph/window.json"
        self.settings.parent.mkdir(parents=True)
        # A fixed quality, since one that follows the frame rate would change pixels by itself.
        self.settings.write_text('{"version": 1, "quality": 1}')

    def open(self, *arguments, **options):
        window = Window(self.folder, *arguments, **options)
        self.addCleanup(window.close)
        window.until(lambda _: True, "the first frame")
        window.leave_mouse()
        return window

    def open_small(self, *arguments, size=(860, 620)):
        """Quick to draw, for a test that looks at no pixel of the scene."""
        self.settings.write_text('{"version": 1, "quality": 0, "logHeight": 70}')
        return self.open(*arguments, size=size)

    def open_on_gpu(self, *arguments, **options):
        window = self.open(*arguments, **options)
        if "cuda:0" not in window.state["widgets"]:
            self.assertNotIn(
                "KINEGRAPH_TEST_DISPLAY", os.environ, "a display was given for a GPU, but there is none"
            )
            self.skipTest("there is no GPU")
        optimiser(window, lambda o: o["device"] == "cuda:0" and o["graph"] != "off" and o["graph_nodes"] > 0)
        return window

    def run_program(self, *arguments, **variables):
        command = [PROGRAM, *map(str, arguments)]
        variables = environment(self.folder) | variables
        return subprocess.run(
            command, env=variables, cwd=self.folder, capture_output=True, text=True, timeout=300
        )

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name
