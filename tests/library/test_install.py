"""An installation, moved elsewhere, with no help from the checkout. KINEGRAPH_BUILD names the build."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def output(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class Installation(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        output("cmake", "--install", os.environ["KINEGRAPH_BUILD"], "--prefix", cls.folder / "first")
        cls.prefix = (cls.folder / "first").rename(cls.folder / "moved here")

    def test_it_runs_the_main_job_on_its_own_libraries(self):
        for binary in ("bin/kinegraph", "lib/libkinegraph.so"):
            libraries = output("ldd", self.prefix / binary)
            self.assertNotIn("not found", libraries)
            self.assertNotIn(str(ROOT), libraries)
        task = self.prefix / "share/kinegraph/tasks/cartpole.toml"
        program = self.prefix / "bin/kinegraph"
        self.assertIn("Met:", output(program, "optimize", task, "--out", "run.npz", cwd=self.folder, env={}))

    def test_the_libraries_come_with_their_licences(self):
        notices = (self.prefix / "share/doc/kinegraph/licences/README.md").read_text()
        for package in ("imgui", "tinyxml2", "qhull", "font-inter", "libstdcxx"):
            self.assertRegex(notices, rf"\| {package} \| \S+ \| \w")

    def test_the_example_builds_outside_the_tree_and_descends(self):
        source = shutil.copytree(self.prefix / "share/kinegraph/examples/gradient", self.folder / "example")
        # The system's compiler is the harder case, since its C++ library is usually the older one.
        compiler = shutil.which("g++", path=os.defpath) or shutil.which("x86_64-conda-linux-gnu-g++")
        settings = [f"-DCMAKE_PREFIX_PATH={self.prefix}", f"-DCMAKE_CXX_COMPILER={compiler}"]
        output("cmake", "-S", source, "-B", source / "build", "-G", "Ninja", *settings)
        output("cmake", "--build", source / "build")
        text = output(source / "build/gradient", self.prefix / "share/kinegraph/robots/cartpole.xml", env={})
        misses = [abs(float(number)) for number in re.findall(r"misses by (\S+)", text)]
        self.assertGreater(misses[0], 0.4)
        self.assertLess(misses[-1], 1e-3)


if __name__ == "__main__":
    unittest.main()
