"""`kinegraph identify` on logs that stock MuJoCo makes.

KINEGRAPH names the program, and KINEGRAPH_DEVICE its device.
"""

import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

import mujoco
import numpy as np
from numpy.testing import assert_allclose

PROGRAM = str(Path(os.environ["KINEGRAPH"]).resolve())
FIELDS = """body_mass body_ipos body_inertia dof_armature dof_damping dof_frictionloss jnt_stiffness
geom_friction actuator_gainprm actuator_biasprm actuator_ctrlrange actuator_forcerange dof_solref""".split()
ARM = """<mujoco>
  <!-- An arm, with <joint name="elbow"/> in a comment. -->
  <option timestep="0.005"/>
  <default><joint axis="0 1 0" damping="0.1"/></default>
  <worldbody>
    <body name="upper">
      <joint name="shoulder" range="-170 170"/>
      <geom type="capsule" fromto="0 0 0 0 0 -0.3" size="0.03" mass="1"/>
      <body name="fore" pos="0 0 -0.3">
        <inertial pos="0 0 -0.1" mass='0.5' diaginertia="0.004 0.004 0.001"/>
        <joint name="elbow"   damping = '0.05' />
        <site name="imu" pos="0 0 -0.2"/>
      </body>
    </body>
  </worldbody>
  <actuator>
    <position name="shoulder" joint="shoulder" kp="10" kv="0.5"/>
    <motor name="elbow" joint="elbow" ctrlrange="-2 2"/>
  </actuator>
  <sensor><accelerometer name="accel" site="imu"/><gyro name="gyro" site="imu"/></sensor>
</mujoco>
"""
HEAVIER = ARM.replace("'0.5'", "'0.8'").replace("'0.05'", "'0.12'")
USUAL = ["time", "ctrl.shoulder", "ctrl.elbow", "qpos.shoulder", "qpos.elbow"]


def record(xml, seconds=4.0, noise=1e-4, swing=0.3):
    """Columns by heading, with a row a step."""
    model = mujoco.MjModel.from_xml_string(xml)
    data, rng, rows = mujoco.MjData(model), np.random.default_rng(0), []
    hertz, phase = rng.uniform(0.3, 3, (2, model.nu, 4))
    for _ in range(round(seconds / model.opt.timestep)):
        time, state = data.time, np.concatenate([data.qpos, data.qvel])
        data.ctrl[:] = swing * np.sin(2 * np.pi * (hertz * time + phase)).sum(axis=1)
        mujoco.mj_step(model, data)
        measured = np.concatenate([state, data.sensordata])
        rows.append([time, *data.ctrl, *(measured + rng.normal(0, noise, len(measured)))])

    def headings(array, name, count):
        return [f"{array}.{name}"] if count == 1 else [f"{array}.{name}.{i}" for i in range(count)]

    names = ["time", *(f"ctrl.{model.actuator(i).name}" for i in range(model.nu))]
    for array in ("qpos", "qvel"):
        for i in range(model.njnt):
            names += headings(array, model.joint(i).name, len(getattr(data.joint(i), array)))
    for i in range(model.nsensor):
        names += headings("sensor", model.sensor(i).name, model.sensor_dim[i])
    return dict(zip(names, np.array(rows).T, strict=True))


def table(log, names=None, rows=slice(None)):
    names = names or list(log)
    cells = np.column_stack([log[name][rows] for name in names])
    lines = [",".join("" if np.isnan(x) else f"{x:.9f}" for x in row) for row in cells]
    return "\n".join([",".join(names), *lines]) + "\n"


class FitTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        mujoco.set_mju_user_warning(lambda _: None)  # which would write a file
        cls.log = record(HEAVIER)

    def setUp(self):
        temporary = tempfile.TemporaryDirectory()
        self.addCleanup(temporary.cleanup)
        self.folder = Path(temporary.name)

    def write(self, name, text):
        (self.folder / name).parent.mkdir(exist_ok=True, parents=True)
        (self.folder / name).write_bytes(text.encode())

    def identify(self, xml, log, parts, *flags, model="robot.xml", out="fitted.xml"):
        self.write(model, xml)
        logs = [log] if isinstance(log, str) else log
        for i, text in enumerate(logs):
            self.write(f"log{i}.csv", text)
        command = [
            PROGRAM,
            "identify",
            model,
            *(f"log{i}.csv" for i in range(len(logs))),
            "--fit",
            parts,
            *flags,
        ]
        command += ["--out", out, "--threads", "1", "--device", os.environ.get("KINEGRAPH_DEVICE", "cpu")]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)

    def fit(self, *arguments, out="fitted.xml", **options):
        """The values by name. It keeps the report, and the fitted file as text and as MuJoCo loads it."""
        done = self.identify(*arguments, "--json", out=out, **options)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.report = json.loads(done.stdout)
        self.entries = {entry["name"]: entry for entry in self.report["parameters"]}
        self.text = (self.folder / out).read_bytes().decode()
        self.fitted = mujoco.MjModel.from_xml_path(str(self.folder / out))
        return {name: entry["value"] for name, entry in self.entries.items()}

    def assert_finds_the_heavier_arm(self, log, *flags, within=0.01):
        values = self.fit(ARM, log, "body_mass:fore,dof_damping:elbow", *flags)
        assert_allclose(list(values.values()), [0.8, 0.12], rtol=within)

    def assert_refused(self, words, *arguments, **options):
        done = self.identify(*arguments, **options)
        self.assertEqual(done.returncode, 2, done.stderr)
        self.assertIn(words, done.stderr)
        self.assertFalse((self.folder / "fitted.xml").exists())


class Fits(FitTest):
    def test_values_come_with_uncertainties_and_errors_on_held_out_pieces(self):
        self.assert_finds_the_heavier_arm(table(self.log, USUAL))
        for entry, truth in zip(self.entries.values(), (0.8, 0.12), strict=True):
            self.assertTrue(entry["determined"])
            self.assertLess(abs(entry["value"] - truth), 4 * entry["uncertainty"])
            self.assertLess(entry["uncertainty"], 0.002 * truth)
        (angles,) = self.report["errors"]
        self.assertGreater(angles["held_out_before"], 5e-3)
        self.assertAlmostEqual(angles["held_out_after"], 1e-4, delta=2e-5)
        self.assertEqual((self.report["pieces"], self.report["held_out_pieces"]), (10, 2))
        self.assertEqual((self.report["converged"], self.report["doubts"]), (True, []))

    def test_a_fit_that_does_not_follow_the_log_is_doubted(self):
        mirrored = self.log | {"qpos.elbow": -self.log["qpos.elbow"]}
        self.fit(ARM, table(mirrored, USUAL), "body_mass:fore", "--iterations", "2")
        self.assertIn("misses over a third", self.report["doubts"][-1])

    def test_held_out_pieces_do_not_move_the_values(self):
        spoilt = self.log | {"qpos.elbow": self.log["qpos.elbow"].copy()}
        spoilt["qpos.elbow"][175:230] += 0.05  # within the third piece
        self.assert_finds_the_heavier_arm(table(spoilt, USUAL), within=0.002)
        self.assertGreater(self.report["errors"][0]["held_out_after"], 2e-3)

    def test_what_the_log_cannot_show_stays_and_is_named(self):
        done = self.identify(HEAVIER, table(self.log, USUAL), "body_ipos:fore")
        lines = {line.split()[0]: line for line in done.stdout.splitlines() if line}
        self.assertIn("not determined", lines["body_ipos:fore[1]"])  # along the joints' axes
        self.assertNotIn("not determined", lines["body_ipos:fore[2]"])
        self.assertIn("do not determine 1 of the 3 values", done.stdout)
        self.assertAlmostEqual(float(lines["body_ipos:fore[1]"].split()[2]), 0)

    def test_a_joint_that_is_not_logged_and_sensors_in_place_of_joints(self):
        self.assert_finds_the_heavier_arm(table(self.log, USUAL[:4]), within=0.03)
        self.assert_finds_the_heavier_arm(table(self.log, USUAL[:3] + [n for n in self.log if "sensor" in n]))
        self.assertEqual([error["name"] for error in self.report["errors"]], ["sensor.accel", "sensor.gyro"])

    def test_the_state_of_an_actuator(self):
        lagging = [xml.replace('kv="0.5"', 'kv="0.5" timeconst="0.2"') for xml in (ARM, HEAVIER)]
        values = self.fit(lagging[0], table(record(lagging[1]), USUAL), "body_mass:fore,dof_damping:elbow")
        assert_allclose(list(values.values()), [0.8, 0.12], rtol=0.01)

    def test_a_delay_is_found_and_acts_in_mujoco_as_it_did_in_the_fit(self):
        late = HEAVIER.replace(" joint=", ' delay="0.018" nsample="6" interp="linear" joint=')
        log = record(late)
        values = self.fit(ARM, table(log, USUAL), "delay,body_mass:fore,dof_damping:elbow")
        assert_allclose(list(values.values()), [0.018, 0.8, 0.12], rtol=0.01)
        assert_allclose(record(self.text)["qpos.elbow"], log["qpos.elbow"], atol=2e-3)
        self.assertEqual(self.fit(late, table(self.log, USUAL), "delay"), {"delay": 0})
        self.assertFalse(self.fitted.actuator_delay.any())

    def test_bounds_and_priors_hold(self):
        log = table(self.log, USUAL)
        bounded = self.fit(ARM, log, "body_mass:f*,dof_damping:elbow", "--bounds", "body_mass=0.6:0.7")
        self.assertEqual(bounded["body_mass:fore"], 0.7)
        self.assertTrue(self.entries["body_mass:fore"]["at_bound"])
        held = self.fit(ARM, log, "body_mass:fore", "--prior", "body_mass:fore=1e-5")
        self.assertAlmostEqual(held["body_mass:fore"], 0.5, 3)

    def test_an_inertia_stays_that_of_a_real_body(self):
        wide = ARM.replace("0.004 0.004 0.001", "0.012 0.012 0.001")
        values = self.fit(ARM, table(record(wide), USUAL), "body_inertia:fore[1]")
        self.assertAlmostEqual(values["body_inertia:fore[1]"], 0.005, 6)
        a, b, c = self.fit(ARM, table(record(wide), USUAL), "body_inertia:fore").values()
        self.assertAlmostEqual(b, 0.012, 4)
        self.assertLessEqual(b, a + c)

    def test_friction_through_contact_from_a_free_bodys_pose(self):
        puck = """<mujoco><option timestep="0.005" cone="elliptic"/>
        <worldbody><geom type="plane" size="1 1 1"/>
        <body pos="0 0 0.02"><freejoint name="puck"/><site name="s"/>
        <geom name="puck" type="box" size="0.1 0.1 0.02" mass="1" friction="{}" priority="1"
        solimp="0 0.9 0.01"/>
        </body></worldbody>
        <actuator><motor name="push" site="s" gear="15 0 0 0 0 0.3"/></actuator></mujoco>"""
        log = record(puck.format(0.3), seconds=2)
        log |= {f"qpos.puck.{k}": log[f"qpos.puck.{k}"] * (-1) ** np.arange(400) for k in range(3, 7)}
        values = self.fit(puck.format(0.45), table(log, [n for n in log if "qvel" not in n]), "geom_friction")
        self.assertEqual(list(values), ["geom_friction:puck[0]"])
        self.assertAlmostEqual(self.fitted.geom("puck").friction[0], 0.3, 2)


class Logs(FitTest):
    def test_uneven_rows_empty_cells_gaps_and_several_files(self):
        rng = np.random.default_rng(1)
        log = {name: values.copy() for name, values in self.log.items()}
        log["qpos.elbow"][rng.random(800) < 0.6] = np.nan
        log["time"] += 1.7e9
        rows = np.delete(np.arange(500), np.s_[200:260])
        self.assert_finds_the_heavier_arm([table(log, USUAL, rows), table(log, USUAL[::-1], np.s_[500:])])
        self.assertEqual(self.report["gaps"], 1)

        # Measurements between the steps, in rows that have no control.
        times = np.sort(rng.choice(np.arange(790), 300, replace=False)) * 0.005 + rng.uniform(1e-3, 4e-3, 300)
        order = np.argsort(np.concatenate([self.log["time"], times]))
        blank = {"ctrl": np.full(300, np.nan), "qpos": np.full(800, np.nan)}
        mixed = {"time": np.concatenate([self.log["time"], times])}
        for name in USUAL[1:]:
            between = np.interp(times, self.log["time"], self.log[name])
            mixed[name] = np.concatenate(
                [self.log[name], blank["ctrl"]] if "ctrl" in name else [blank["qpos"], between]
            )
        self.assert_finds_the_heavier_arm(table(mixed, rows=order))

    def test_units_other_spellings_and_angles_that_wrap(self):
        turned = (self.log["qpos.elbow"] + 2 * np.pi) % (2 * np.pi)
        log = {
            "Time (ms)": 1e3 * self.log["time"],
            "CTRL_Elbow (Nm)": self.log["ctrl.elbow"],
            "volts": turned,
        }
        log |= {"ctrl.shoulder [deg]": np.degrees(self.log["ctrl.shoulder"]), "qpos elbow": turned}
        log |= {"qpos.shoulder_deg": np.degrees(self.log["qpos.shoulder"])}
        self.assert_finds_the_heavier_arm(table(log).replace(",", ";").replace("\n", "\r\n"))

    def test_mistakes_are_named_with_their_line(self):
        good = table(self.log, USUAL)
        degrees = table(self.log | {"qpos.shoulder": np.degrees(self.log["qpos.shoulder"])}, USUAL)
        for words, log in {
            "log0.csv:1: no column is headed 'ctrl.elbow'": table(self.log, USUAL[:2] + USUAL[3:]),
            "log0.csv:1: no column holds a measurement": table(self.log, USUAL[:3]),
            "did you mean 'qpos.elbow'?": good.replace("qpos.elbow", "qpos.elbw"),
            "could be 'qpos.elbow'": good.replace("qpos.shoulder", "QPOS.elbow"),
            "unknown unit 'notches'": good.replace("qpos.elbow", "qpos.elbow (notches)"),
            "far outside the joint's range": degrees,
            "does not look like seconds": table(self.log | {"time": 1e3 * self.log["time"]}, USUAL),
            "log0.csv:4: column 1 ('time') has no number": good.replace("\n0.010000000,", "\n,"),
            "log0.csv:4: column 2 ('ctrl.shoulder') has 'x": good.replace("\n0.010000000,", "\n0.01,x"),
            "too short": table(self.log, USUAL, np.s_[:3]),
        }.items():
            with self.subTest(words):
                self.assert_refused(words, ARM, log, "dof_damping")

    def test_mistakes_in_the_flags_are_named(self):
        log = table(self.log, USUAL)
        for words, flags in {
            "did you mean 'dof_damping'?": ["dof_dampng"],
            "did you mean 'elbow'?": ["dof_damping:elbw"],
            "nothing there acts on the motion": ["geom_friction"],
            "no number with that index": ["body_ipos[3]"],
            "cannot be negative": ["body_mass", "--bounds", "body_mass=-1:2"],
            "LOW no more than HIGH": ["body_mass", "--bounds", "body_mass=3:2"],
            "--fit names none of that": ["body_mass", "--prior", "dof_damping=1"],
        }.items():
            with self.subTest(words):
                self.assert_refused(words, ARM, log, *flags)
        self.assert_refused("robot.xml", ARM, log, "body_mass", out="robot.xml")
        self.assertEqual((self.folder / "robot.xml").read_text(), ARM)


class FittedFiles(FitTest):
    def assert_written(self, xml, parts, **options):
        """MuJoCo finds the reported values in the file, and all others as they were."""
        values = self.fit(xml, table(self.log, USUAL, np.s_[:200]), parts, "--iterations", "1", **options)
        expected = mujoco.MjModel.from_xml_path(str(self.folder / options.get("model", "robot.xml")))
        self.assertTrue(any(entry["value"] != entry["before"] for entry in self.entries.values()))
        for name, value in values.items():
            field, owner = name.rstrip("]").split(":")
            kind, (owner, _, index) = field.split("_")[0], owner.partition("[")
            row = getattr(expected, kind if kind in ("body", "actuator") else "joint")(owner).id
            getattr(expected, field)[(row, int(index)) if index else row] = value
        for field in FIELDS:
            assert_allclose(getattr(self.fitted, field), getattr(expected, field), 1e-6, 1e-9, err_msg=field)

    def test_only_the_numbers_change(self):
        windows = ARM.replace("\n", "\r\n")
        mass, elbow, shoulder = self.fit(
            windows, table(self.log, USUAL), "body_mass:fore,dof_damping:e*,dof_damping"
        ).values()
        expected = windows.replace("'0.5'", f"'{mass:.9g}'").replace("'0.05'", f"'{elbow:.9g}'")
        self.assertEqual(self.text, expected.replace('170"/>', f'170" damping="{shoulder:.9g}"/>'))

    def test_every_field_at_once(self):
        self.assert_written(ARM, ",".join(field for field in FIELDS[:10] if field != "geom_friction"))

    def test_a_servo_stays_a_servo_while_it_can(self):
        self.assert_written(ARM, "actuator_biasprm:shoulder[2]")
        self.assertIn("<position", self.text)

    def test_numbers_that_follow_from_others_stay(self):
        for old, new in {
            'kv="0.5"': 'dampratio="0.4"',
            "<option": '<compiler settotalmass="2"/><option',
            '<joint name="shoulder"': '<joint name="shoulder" springdamper="0.5 0.5"',
        }.items():
            with self.subTest(new):
                self.assert_written(ARM.replace(old, new), "body_mass:fore")
        from_geoms = ARM.replace("<option", '<compiler inertiafromgeom="true"/><option')
        self.assert_written(
            from_geoms.replace("<site ", '<geom size="0.05" pos="0 0 -0.1"/><site '), "body_mass:upper"
        )

    def test_includes_and_meshes_are_found_from_another_folder(self):
        self.write(
            "arm/meshes/tip.obj",
            "v 0 0 0\nv .1 0 0\nv 0 .1 0\nv 0 0 .1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n",
        )
        assets = '<compiler meshdir="meshes"/><asset><mesh file="tip.obj"/></asset>'
        self.write("arm/assets.xml", f"<mujoco>{assets}</mujoco>")
        self.write("arm/arm.xml", ARM.replace("<site ", '<geom type="mesh" mesh="tip" contype="0"/><site '))
        scene = '<mujoco>\n<include file="assets.xml"/>\n<include file="arm.xml"/>\n</mujoco>'
        (self.folder / "out").mkdir()
        for out in ("arm/fitted.xml", "out/fitted.xml"):
            self.assert_written(scene, "dof_damping", model="arm/scene.xml", out=out)
            self.assertIn("in a comment", self.text)
            self.assertEqual(self.fitted.nmesh, 1)

    def test_a_urdf_robot_is_written_as_mjcf(self):
        urdf = """<robot name="r"><link name="base"/><link name="rod"><inertial>
        <origin xyz="0 0 -0.2"/><mass value="1"/>
        <inertia ixx="0.01" iyy="0.01" izz="0.001" ixy="0" ixz="0" iyz="0"/></inertial></link>
        <joint name="j" type="revolute"><parent link="base"/><child link="rod"/><axis xyz="0 1 0"/>
        <limit lower="-3" upper="3" effort="10" velocity="9"/><dynamics damping="{}"/></joint></robot>"""
        self.write("true.urdf", urdf.format(0.4))
        convert = [PROGRAM, "convert", "true.urdf", "--out", "true.xml"]
        subprocess.run(convert, cwd=self.folder, check=True, capture_output=True)
        log = record((self.folder / "true.xml").read_text(), seconds=1)
        self.fit(urdf.format(0.1), table(log), "dof_damping", model="robot.urdf")
        self.assertAlmostEqual(self.fitted.dof_damping[0], 0.4, 2)

    def test_a_pid_and_a_dc_motor_stay_what_they_are(self):
        pid = '<pid name="shoulder" joint="shoulder" input="pos" kp="10" dampratio="0.5" ki="2"/>'
        motor = """<dcmotor name="elbow" joint="elbow" input="pos" nominal="12 3 20" inductance="0.02"
        saturation="0 4" controller="2 0.5 0.1" cogging="0.02 6 0.3" lugre="20 0.1 0.02 0.03 0.1"
        thermal="2 0 5 0.004 25 20"/>"""
        xml = re.sub("<position.*\n.*", pid + motor, ARM)
        self.assert_written(xml, "actuator_gainprm,actuator_biasprm")
        self.assertNotIn("<general", self.text)
        self.assertEqual(len(self.entries), 3 + 11)
        assert_allclose(
            self.fitted.actuator_dynprm, mujoco.MjModel.from_xml_string(xml).actuator_dynprm, 1e-8
        )

    def test_a_free_joint_gets_passive_forces_and_none_of_its_class(self):
        drone = """<mujoco><option timestep="0.005" gravity="0 0 0"/>
        <default><joint armature="0.3" solreffriction="0.05 1"/></default>
        <worldbody><body>{}<geom size="0.1" mass="1"/><site name="s"/></body></worldbody>
        <actuator><motor name="thrust" site="s" gear="3 0 1 0 0 0"/></actuator></mujoco>"""
        log = record(drone.format('<joint name="root" type="free" armature="0" damping="0.4"/>'), seconds=1)
        self.fit(drone.format('<freejoint name="root"/>'), table(log), "dof_damping:root")
        assert_allclose(self.fitted.dof_damping, 0.4, rtol=0.01)
        self.assertEqual((self.fitted.dof_armature.max(), self.fitted.dof_solref[0, 0]), (0, 0.02))

    def test_the_copies_of_a_replicate_share_their_values(self):
        legs = """<mujoco><option timestep="0.005"/><worldbody><replicate count="3" euler="0 0 120">
        <body pos="0.3 0 0"><joint name="hip" axis="0 1 0" damping="{}"/>
        <geom size=".03" pos="0 0 -.2" mass="{}"/></body></replicate></worldbody>
        <actuator><motor name="hip" joint="hip"/></actuator></mujoco>"""
        values = self.fit(
            legs.format(0.1, 1), table(record(legs.format(0.25, 1.4), 1)), "dof_damping:hip2,body_mass"
        )
        self.assertEqual(list(values), ["dof_damping:hip0", "body_mass:#1"])
        assert_allclose([self.fitted.dof_damping, self.fitted.body_mass[1:]], [[0.25] * 3, [1.4] * 3], 0.01)
        self.assertIn("<replicate", self.text)

    def test_what_cannot_be_written_is_refused_before_the_fit(self):
        self.write("arm.xml", ARM)
        attached = '<asset><model name="a" file="arm.xml"/></asset><worldbody><attach model="a" prefix="a"/>'
        aligned = (
            '<compiler alignfree="true"/><worldbody><body><freejoint/><geom size="1" pos="1 0 0"/></body>'
        )
        pid = ARM.replace("<position", "<pid")
        for words, xml, parts in (
            ("arm.xml:7: changing the joint 'ashoulder' is not supported", attached, "dof_damping"),
            ("robot.xml:1: changing a body whose frame is aligned", aligned, "body_mass"),
            ("robot.xml:17: changing a gain that would add", pid, "actuator_gainprm:shoulder[0]"),
        ):
            with self.subTest(words):
                whole = xml if xml == pid else f"<mujoco>{xml}</worldbody></mujoco>"
                self.assert_refused(words, whole, "", parts)


if __name__ == "__main__":
    unittest.main()
