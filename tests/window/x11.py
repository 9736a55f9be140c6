"""What xdotool cannot do, through Xlib: read the screen's pixels, and drop a file on a window."""

import ctypes as c
import time
from pathlib import Path

import numpy as np

X = c.CDLL("libX11.so.6")
ID = c.c_ulong
CLIENT_MESSAGE, SELECTION_REQUEST, SELECTION_NOTIFY, Z_PIXMAP = 33, 30, 31, 2


def structure(*fields):
    return type("Structure", (c.Structure,), {"_fields_": list(fields)})


EVENT_HEAD = [("type", c.c_int), ("serial", ID), ("sent", c.c_int), ("display", c.c_void_p)]
ROOM = ("room", c.c_long * 24)  # Xlib reads and writes whole XEvents
Message = structure(
    *EVENT_HEAD, ("window", ID), ("kind", ID), ("format", c.c_int), ("data", c.c_long * 5), ROOM
)
Request = structure(
    *EVENT_HEAD, *((n, ID) for n in "owner requestor selection target property time".split()), ROOM
)
Notice = structure(*EVENT_HEAD, *((n, ID) for n in "requestor selection target property time".split()), ROOM)
Image = structure(*((n, c.c_int) for n in ("width", "height", "offset", "format")), ("data", c.c_void_p))

X.XOpenDisplay.restype = c.c_void_p
X.XGetImage.restype = c.POINTER(Image)
X.XInternAtom.restype = X.XDefaultRootWindow.restype = X.XCreateSimpleWindow.restype = ID


class Screen:
    def __init__(self, display):
        self.display = c.c_void_p(X.XOpenDisplay(display.encode()))
        assert self.display, f"cannot open {display}"
        self.root = ID(X.XDefaultRootWindow(self.display))

    def close(self):
        X.XCloseDisplay(self.display)

    def pixels(self, box):
        """[height][width][3] of a box (left, top, right, bottom) on a 24-bit screen."""
        left, top, right, bottom = (int(edge) for edge in box)
        width, height = right - left, bottom - top
        image = X.XGetImage(self.display, self.root, left, top, width, height, ID(0xFFFFFF), Z_PIXMAP)
        data = c.string_at(image.contents.data, 4 * width * height)
        X.XDestroyImage(image)
        return np.frombuffer(data, np.uint8).reshape(height, width, 4)[..., 2::-1].astype(int)

    def atom(self, name):
        return X.XInternAtom(self.display, name.encode(), 0)

    def set_scale(self, scale):
        """As a desktop does, for the programs that start afterwards."""
        text = f"Xft.dpi: {96 * scale:g}\n".encode()
        names = (ID(self.atom("RESOURCE_MANAGER")), ID(self.atom("STRING")))
        X.XChangeProperty(self.display, self.root, *names, 8, 0, text, len(text))
        X.XSync(self.display, 0)

    def drop(self, file, window):
        """Plays a file manager's part in the XDND protocol."""
        source = X.XCreateSimpleWindow(self.display, self.root, 0, 0, 1, 1, 0, ID(0), ID(0))
        X.XSetSelectionOwner(self.display, ID(self.atom("XdndSelection")), ID(source), ID(0))
        for kind, data in (
            ("XdndEnter", (5 << 24, self.atom("text/uri-list"))),
            ("XdndPosition", (0, 200 << 16 | 200, 0, self.atom("XdndActionCopy"))),
            ("XdndDrop", ()),
        ):
            message = Message(
                CLIENT_MESSAGE, window=window, kind=self.atom(kind), format=32, data=(source, *data)
            )
            X.XSendEvent(self.display, ID(window), 0, ID(0), c.byref(message))

        asked, deadline = Request(), time.monotonic() + 30
        while not X.XCheckTypedEvent(self.display, SELECTION_REQUEST, c.byref(asked)):
            assert time.monotonic() < deadline, "the window did not ask for the dropped file"
            time.sleep(0.02)
        text = (Path(file).as_uri() + "\r\n").encode()
        where = (ID(asked.requestor), ID(asked.property), ID(asked.target))
        X.XChangeProperty(self.display, *where, 8, 0, text, len(text))
        same = {
            name: getattr(asked, name) for name in ("requestor", "selection", "target", "property", "time")
        }
        X.XSendEvent(self.display, ID(asked.requestor), 0, ID(0), c.byref(Notice(SELECTION_NOTIFY, **same)))
        X.XSync(self.display, 0)
