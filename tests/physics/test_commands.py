"""The `rollout` and `bench` commands, as outside scripts use them. KINEGRAPH names the program."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

MODEL = Path(__file__).parent / "models" / "round_contacts.xml"  # nq 23, nv 20, nu 2


def kinegraph(*arguments):
    command = [os.environ["KINEGRAPH"], *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def rollout(text, *flags, encoding="utf-8"):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "in.json"
        file.write_text(text, encoding=encoding)
        return kinegraph("rollout", MODEL, "--input", file, "--device", "cpu", *flags)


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

    def test_more_than_memory_holds_is_refused_with_what_to_lower(self):
        done = kinegraph("bench", MODEL, "--worlds", 1 << 20, "--horizon", 1 << 16, "--device", "cpu")
        self.assertEqual(done.returncode, 1)
        self.assertIn("lower the number of worlds or the horizon", done.stderr)


if __name__ == "__main__":
    unittest.main()
