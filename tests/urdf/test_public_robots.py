"""Other people's robots, where they are at hand beside the repository."""

import subprocess
import sys
import unittest
from pathlib import Path

from urdf_support import PROGRAM, UrdfTest

SHARED = Path(__file__).resolve().parents[3] / "shared"
ROBOTS = SHARED / "models/urdf/example-robot-data/robots"


@unittest.skipUnless(ROBOTS.is_dir(), f"there are no robots in {ROBOTS}")
class PublicRobots(UrdfTest):
    def test_conversions_agree_with_an_independent_reading(self):
        check = [
            sys.executable,
            "-B",
            SHARED / "tools/check_urdf.py",
            PROGRAM,
            SHARED / "models/urdf/models.txt",
        ]
        self.assertEqual(subprocess.run(check).returncode, 0)

    def test_the_panda_reaches(self):
        goal = ("--goal", "reach", "--frame", "panda_hand", "--target", 0.4, 0.2, 0.5, "--seconds", 1.5)
        self.kinegraph("optimize", ROBOTS / "panda_description/urdf/panda.urdf", *goal, "--out", "run.npz")

    def test_the_go2_stands(self):
        goal = ("--floating", "--goal", "stand", "--seconds", 1)
        self.kinegraph("optimize", ROBOTS / "go2_description/urdf/go2.urdf", *goal, "--out", "run.npz")


if __name__ == "__main__":
    unittest.main()
