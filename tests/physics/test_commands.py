"""The `rollout` and `bench` commands, as outside scripts use them. KINEGRAPH names the program."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import mujoco
import numpy as np

MODEL = Path(__file__).parent / "models" / "round_contacts.xml"  # nq 23, nv 20, nu 2


def kinegraph(*arguments):
    command = [os.environ["KINEGRAPH"], *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def rollout(text, *flags, encoding="utf-8", model=None):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "in.json"
        file.write_text(text, encoding=encoding)
        if model:
            (Path(folder) / "model.xml").write_text(model)
        return kinegraph(
            "rollout",
            Path(folder) / "model.xml" if model else MODEL,
            "--input",
            file,
            "--device",
            "cpu",
            *flags,
        )


SENSED = """<mujoco><option gravity="0 0 0"/><worldbody><body name="hand" mocap="true" pos="0 0 1"/>
<body><joint name="rail" type="slide"/><geom size="0.1" mass="2"/><site name="cart"/></body></worldbody>
<actuator><motor joint="rail"/></actuator>
<sensor><framepos objtype="xbody" objname="hand"/>
<user dim="2"/>
<accelerometer site="cart"/></sensor></mujoco>"""


class Sensors(unittest.TestCase):
    def run_world(self, **world):
        return rollout(json.dumps({"worlds": [{"ctrl": [[4], [6]]} | world]}), model=SENSED)

    def test_each_step_has_its_own_mocap_pose_and_control(self):
        weights = {"sensordata": [[0] * 7 + [1], [0] * 7 + [3]]}
        done = self.run_world(mocap_pos=[[[1, 2, 3]], [[4, 5, 6]]], weights=weights)
        self.assertRegex(done.stderr, r"model.xml:5: .*not supported")
        world = json.loads(done.stdout)["worlds"][0]
        rows = [[x and round(x, 4) for x in row] for row in world["sensordata"]]
        self.assertEqual(rows, [[1, 2, 3, None, None, 0, 0, 2], [4, 5, 6, None, None, 0, 0, 3]])
        self.assertEqual([round(row[0], 4) for row in world["gradient"]["ctrl"]], [0.5, 1.5])

    def test_a_world_has_the_gradient_by_the_parameters_that_it_was_given(self):
        weights = {"sensordata": [[0] * 7 + [1], [0] * 7 + [3]]}
        params = {"body_mass": [0, 0, 4], "actuator_gainprm": [[2] + [0] * 9]}
        world = json.loads(self.run_world(params=params, weights=weights).stdout)["worlds"][0]
        gradient = world["gradient"]["params"]  # of (1 * 4 + 3 * 6) gain / mass
        self.assertEqual(set(gradient), set(params))
        np.testing.assert_allclose(gradient["body_mass"], [0, 0, -22 * 2 / 16], 1e-5)
        np.testing.assert_allclose(gradient["actuator_gainprm"], [[22 / 4] + [0] * 9], 1e-5)

    def read_once(self, model):
        done = rollout('{"worlds": [{"ctrl": [[]]}]}', "--precision", "f64", model=model)
        return json.loads(done.stdout)["worlds"][0]["sensordata"][0]

    def test_those_not_simulated_keep_their_place(self):
        model = """<mujoco><extension><plugin plugin="mujoco.sensor.touch_grid"/></extension><worldbody>
        <camera name="eye" resolution="3 2"/><body><joint/><geom size="1"/><site name="pad" pos="1 2 3"/>
        </body></worldbody><sensor><rangefinder camera="eye" data="dist point"/>
        <plugin plugin="mujoco.sensor.touch_grid" objtype="site" objname="pad">
        <config key="size" value="4 2"/><config key="fov" value="45 45"/>
        <config key="gamma" value="0"/><config key="nchannel" value="3"/></plugin>
        <framepos objtype="site" objname="pad"/></sensor></mujoco>"""
        address = mujoco.MjModel.from_xml_string(model).sensor_adr[-1]
        self.assertEqual(self.read_once(model), [None] * address + [1, 2, 3])

    def test_enclosed_finds_the_point_that_juts_out_most(self):
        """MuJoCo's search can stop short of it, so points on a cylinder's rims are the judge."""
        rng, half = np.random.default_rng(1), np.array([0.2, 0.3, 0.25])
        poses = [(rng.normal(0, 0.1, 3), rng.normal(size=3)) for _ in range(20)]
        geoms = "".join(
            f'<geom name="{i}" type="cylinder" size="0.1 0.15" pos="{x} {y} {z}" zaxis="{a} {b} {c}"/>'
            for i, ((x, y, z), (a, b, c)) in enumerate(poses)
        )
        sensors = "".join(
            f'<insidesite site="box" objtype="geom" objname="{i}" enclosed="true"/>'
            for i in range(len(poses))
        )
        readings = self.read_once(
            f"""<mujoco><worldbody><site name="box" type="box" size="0.2 0.3 0.25"/>
            <body><joint/>{geoms}</body></worldbody><sensor>{sensors}</sensor></mujoco>"""
        )
        turns = np.linspace(0, 2 * np.pi, 5000)
        rims = np.vstack([np.c_[np.full_like(turns, z), np.cos(turns), np.sin(turns)] for z in (-1, 1)])
        for (pos, axis), reading in zip(poses, readings, strict=True):
            beyond = abs(pos + rims * [0.15, 0.1, 0.1] @ np.linalg.svd([axis])[2]) - half
            distances = np.linalg.norm(beyond.clip(min=0), axis=1) + beyond.max(axis=1).clip(max=0)
            self.assertAlmostEqual(reading, distances.max(), delta=1e-6)

    def test_mistakes_are_refused(self):
        for world, message in (
            ({"weights": {"sensordata": [[1] * 8] * 2}}, "not simulated"),
            ({"weights": {"sensordata": [[0] * 8]}}, "2 rows"),
            ({"mocap_pos": [[1, 2, 3], [4, 5, 6]]}, "one a mocap body"),
            ({"mocap_quat": [[[0, 0, 0, 0]]] * 2}, "length zero"),
        ):
            done = self.run_world(**world)
            self.assertEqual(done.returncode, 2)
            self.assertIn(message, done.stderr)


class Rollout(unittest.TestCase):
    def test_only_worlds_with_weights_get_a_gradient(self):
        ctrl = [[0.1, 0.2]] * 3
        done = rollout(
            json.dumps({"worlds": [{"ctrl": ctrl}, {"ctrl": ctrl, "weights": {"qvel": [1] * 20}}]})
        )
        plain, weighted = json.loads(done.stdout)["worlds"]
        self.assertNotIn("gradient", plain)
        self.assertEqual(plain["qpos"], weighted["qpos"])
        self.assertEqual([len(row) for row in plain["qpos"]], [23] * 4)
        self.assertEqual([len(row) for row in weighted["gradient"]["ctrl"]], [2] * 3)
        self.assertIn([0, 1], [contact["geoms"] for contact in plain["contacts"]])

    def test_numbers_read_back_exactly(self):
        qvel = [1 / (3 + i) for i in range(20)]
        done = rollout(json.dumps({"worlds": [{"qvel": qvel, "ctrl": []}]}), "--precision", "f64")
        self.assertEqual(json.loads(done.stdout)["worlds"][0]["qvel"], [qvel])

    def test_a_file_from_windows_reads_the_same(self):
        text = '{"worlds":\r\n[{"ctrl": [[1, 0]]}]}'
        expected = rollout(text)
        self.assertEqual(expected.returncode, 0)
        for encoding in ("utf-8-sig", "utf-16"):
            self.assertEqual(rollout(text, encoding=encoding).stdout, expected.stdout)

    def test_divergence_is_reported(self):
        done = rollout(json.dumps({"worlds": [{"qvel": [1e9] * 20, "ctrl": [[0, 0]]}]}))
        self.assertIn("world 0 diverged at step 0", done.stderr)
        self.assertEqual(json.loads(done.stdout)["worlds"][0]["diverged_at"], 0)

    def test_mistakes_name_their_line_and_cause(self):
        for world, message in {
            '{"ctrl": [[0, 0]],}': "not valid JSON",
            '{"ctrl": [[0, NaN]]}': "not valid JSON",
            '{"ctrl": [[0, 1e999]]}': "not valid JSON",
            '{"ctrl": [[0]]}': "worlds[1].ctrl: row 0: expected a list of 2 numbers, not one of 1",
            '{"ctrl": [[0, "1"]]}': "expected numbers",
            '{"ctrl": []}': "has 0 steps, but the first world has 1",
            '{"ctrl": [[0, 0]], "qvell": []}': "did you mean 'qvel'",
            '{"ctrl": [[0, 0]], "ctrl": [[0, 0]]}': "is given twice",
            '{"ctrl": [[0, 0]], "weights": {"qpos": [1]}}': "worlds[1].weights.qpos: expected a list of 23",
            '{"qpos": []}': "needs ctrl",
            '{"ctrl": [[0, 0]], "params": {"body_mas": []}}': "did you mean 'body_mass'",
            '{"ctrl": [[0, 0]], "params": {"dof_damping": [1]}}': "dof_damping: expected a list of 20",
            json.dumps({"ctrl": [[0, 0]], "params": {"dof_damping": [-1] * 20}}): "world 1: dof_damping of",
            "[" * 100: "too deep",
        }.items():
            with self.subTest(world):
                done = rollout('{"worlds": [\n{"ctrl": [[0, 0]]},\n' + world + "\n]}")
                self.assertEqual((done.returncode, done.stdout), (2, ""))
                self.assertIn("in.json:3: ", done.stderr)
                self.assertIn(message, done.stderr)


class Bench(unittest.TestCase):
    def test_reports_its_workload_and_stages(self):
        done = kinegraph("bench", MODEL, "--worlds", 3, "--horizon", 4, "--device", "cpu", "--json")
        report = json.loads(done.stdout)
        described = {key: report[key] for key in ("device", "precision", "worlds", "horizon", "graph")}
        self.assertEqual(
            described, {"device": "cpu", "precision": "f32", "worlds": 3, "horizon": 4, "graph": False}
        )
        self.assertEqual(list(report["stages"]), ["collide", "integrate", "backward"])
        self.assertLessEqual({"forward_ms", "gradient_ms", "first_result_s", "memory_mb"}, set(report))
        self.assertGreater(report["mean_contacts"], 1)

    def test_saves_start_states_that_mujoco_finds_in_contact(self):
        model = mujoco.MjModel.from_xml_path(str(MODEL))
        data = mujoco.MjData(model)
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder) / "starts.npz"
            kinegraph("bench", MODEL, "--worlds", 2, "--horizon", 1, "--device", "cpu", "--save-starts", file)
            for name, rows in np.load(file).items():
                self.assertEqual(rows.shape, (2, getattr(data, name).size))
                setattr(data, name, rows[1])
        mujoco.mj_forward(model, data)
        self.assertGreater(data.ncon, 0)
        self.assertFalse(np.allclose(data.qpos, model.qpos0))

    def test_more_than_memory_holds_is_refused_with_what_to_lower(self):
        done = kinegraph("bench", MODEL, "--worlds", 1 << 20, "--horizon", 1 << 16, "--device", "cpu")
        self.assertEqual(done.returncode, 1)
        self.assertIn("lower the number of worlds or the horizon", done.stderr)


if __name__ == "__main__":
    unittest.main()
