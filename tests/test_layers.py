"""Each folder includes only itself and those below it."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ABOVE_SIM = [
    "render",
    "app/state",
    *(f"app/window/{name}" for name in ("widgets", "capture", "viewport", "panels", "task", "shell")),
    "app/commands",
    "app",
]
# Libraries that only the layers from a certain one upwards may include.
LOWEST_USER = {r"imgui|implot": "app/window/widgets", r"GLFW/": "render", r"epoxy/|GL/|glad/|glm/": "render"}


def layers():
    names = re.search(r"set\(layers ([^)]+)\)", (ROOT / "sim/CMakeLists.txt").read_text())[1].split()
    return [f"sim/{name}" for name in names] + ABOVE_SIM


def height(path):
    """None for a file in no layer. Only the files directly in `app` belong to it."""
    for place, layer in enumerate(layers()):
        if path.startswith(layer + "/") and (layer != "app" or path.count("/") == 1):
            return place
    return None


def breaches(path, text):
    own = height(path)
    if own is None:
        return [f"{path} is in no layer"]
    found = []
    for name in re.findall(r'^\s*#\s*include\s*["<]([^">]+)', text, re.MULTILINE):
        floors = [layers().index(user) for pattern, user in LOWEST_USER.items() if re.match(pattern, name)]
        if ".." in name or max(height(name) or 0, *floors, 0) > own:
            found.append(f"{path} includes {name}")
    return found


class Layers(unittest.TestCase):
    def test_every_include_points_down(self):
        sources = [
            path
            for top in ("sim", "render", "app")
            for path in (ROOT / top).rglob("*")
            if path.suffix in (".hpp", ".cpp", ".cu")
        ]
        self.assertGreater(len(sources), 100)
        found = [line for path in sources for line in breaches(str(path.relative_to(ROOT)), path.read_text())]
        self.assertEqual(found, [])

    def test_a_breach_is_seen(self):
        for path, name in (
            ("sim/search/a.cpp", '"sim/policy/actor.hpp"'),
            ("sim/search/a.cpp", '"../policy/actor.hpp"'),
            ("app/state/a.cpp", "<imgui.h>"),
            ("sim/run/a.cpp", "<glm/glm.hpp>"),
            ("sim/unlisted/a.cpp", "<vector>"),
        ):
            self.assertEqual(len(breaches(path, f"#include {name}")), 1, (path, name))
        self.assertEqual(breaches("sim/policy/a.cpp", '#include "sim/motion/plan.hpp"'), [])


if __name__ == "__main__":
    unittest.main()
