"""Sensors in tasks, runs and tables. The first argument names the program."""

import csv
import subprocess
import sys
import tempfile
import tomllib
import unittest
from pathlib import Path

import mujoco
import numpy as np

PROGRAM = str(Path(sys.argv.pop(1)).resolve())
PRESS = """<mujoco><option timestep="0.005"/><worldbody><geom type="plane" size="1 1 1"/>
<body pos="0 0 0.099"><joint name="lift" type="slide" damping="2"/><geom size="0.1" mass="1"/>
<site name="skin" size="0.11"/></body></worldbody>
<actuator><motor joint="lift" gear="40" ctrlrange="-1 1"/></actuator>
<sensor><touch name="pad" site="skin"/><framepos name="place" objtype="site" objname="skin"/><clock/>
<touch name="late" site="skin" delay="0.012" nsample="4" interp="linear"/><user name="own" dim="1"/></sensor>
</mujoco>"""
TASK = """model = "press.xml"
seconds = 0.5
[[term]]
name = "press"
residual = "sensor"
sensor = "{}"
target = 25
[[outcome]]
term = "press"
from = 0.3
within = 0.5
"""


class Sensors(unittest.TestCase):
    def optimize(self, sensor, *flags):
        temporary = tempfile.TemporaryDirectory()
        self.addCleanup(temporary.cleanup)
        self.folder = Path(temporary.name)
        (self.folder / "press.xml").write_text(PRESS)
        (self.folder / "task.toml").write_text(TASK.format(sensor))
        command = [PROGRAM, "optimize", "task.toml", "--out", "run.npz", *flags]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)

    def test_a_term_holds_a_contact_force_that_mujoco_feels_too(self):
        done = self.optimize("pad", "--csv", "run.csv")
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        run = np.load(self.folder / "run.npz")
        model = mujoco.MjModel.from_xml_string(PRESS)
        data, theirs = mujoco.MjData(model), []
        for ctrl in run["ctrl"]:
            data.ctrl[:] = ctrl
            mujoco.mj_step(model, data)
            theirs.append([*data.sensordata[:-1], np.nan])  # the last is not simulated
        np.testing.assert_allclose(run["sensordata"], theirs, atol=0.01)
        self.assertAlmostEqual(theirs[-1][0], 25, delta=0.5)
        rows = list(csv.DictReader((self.folder / "run.csv").read_text().splitlines()))
        for column, name in enumerate(("pad", "place.0", "place.1", "place.2", "#2")):
            np.testing.assert_array_equal(
                [float(row[f"sensor.{name}"]) for row in rows[:-1]], run["sensordata"][:, column]
            )

    def test_a_term_follows_a_table_or_a_run(self):
        self.assertEqual(self.optimize("pad", "--csv", "run.csv").returncode, 0)
        felt = np.load(self.folder / "run.npz")["sensordata"]
        (self.folder / "own.csv").write_text("time,sensor.place.2,pad\n0,1,10\n0.5,1,20\n")
        (self.folder / "loud.csv").write_text("Time,Sensor.PAD\n0,30\n0.5,40\n")

        def read(sensor, table):
            task = TASK.format(sensor).replace("target = 25", f'reference = "{table}"')
            (self.folder / "task.toml").write_text(task)
            command = [PROGRAM, "optimize", "task.toml", "--save-task", "read.toml"]
            return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)

        for sensor, table, expected in (
            ("pad", "own.csv", [10, 20]),
            ("pad", "loud.csv", [30, 40]),
            ("pad", "run.csv", felt[:, 0]),
            ("place", "run.csv", felt[:, 1:4]),
            ("place", "run.npz", felt[:, 1:4]),
        ):
            done = read(sensor, table)
            self.assertEqual(done.returncode, 0, done.stderr)
            target = tomllib.loads((self.folder / "read.toml").read_text())["term"][0]["target"]
            np.testing.assert_array_equal(target[: len(expected)], expected)
        self.assertIn("own.csv:1: no column is headed 'sensor.place.0'", read("place", "own.csv").stderr)

    def test_a_term_needs_a_sensor_that_a_motion_changes(self):
        for sensor, message in (("pda", "did you mean 'pad'"), ("#2", "clock"), ("late", "delay.*support")):
            done = self.optimize(sensor)
            self.assertEqual(done.returncode, 2)
            self.assertRegex(done.stderr, f"task.toml:6: .*{message}")


if __name__ == "__main__":
    unittest.main()
