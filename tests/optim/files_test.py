"""No command harms the user's files, and what it saves stands by itself. Argument: the program."""

import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
import unittest
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
# What a task without this table gets.
UNCERTAINTY = """
[uncertainty]
mass = 0.1
friction = 0.2
payload = 0
centre = 0
gains = 0.05
damping = 0
delay = 0
joints = 0.005
objects = 0.002
trials = 20
share = 0.8
"""
# And what its [policy] gains.
LEARNING = ['learner = "shac"\n', "divergence = 0.02\n", "epochs = 4\n", "mirror = false\n"]
SAMPLES = ROOT / "tests/optim/formats"
PROGRAM = Path(sys.argv.pop(1)).resolve()
TIP = "v 0 0 0\nv {0} 0 0\nv 0 {0} 0\nv 0 0 {0}\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
LINK = """<mujoco><asset><mesh name="tip" file="{mesh}"/></asset>
<worldbody><body name="link"><joint name="hinge" axis="0 1 0" damping="0.1" armature="0.01"/>
<geom type="mesh" mesh="tip"/></body></worldbody>
<actuator><motor name="hinge" joint="hinge" ctrlrange="-1 1"/></actuator></mujoco>"""
TASK = """model = "main.xml"
seconds = 0.2
[[term]]
residual = "joint_position"
joints = ["hinge"]
reference = "{}"
"""
POSE = ("--goal", "pose", "--qpos", 0.3, "--seconds", 0.2)
ONCE = ("--iterations", 1)
LATIN_1 = os.fsdecode(b"r\xe9my")


def load(file):
    with np.load(file) as run:
        return dict(run)


class FilesTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()

    def write(self, name, text):
        file = self.folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file

    def call(self, *arguments, status=0, cwd="."):
        done = subprocess.run(
            [PROGRAM, *map(str, arguments), "--device", "cpu", "--threads", "1"],
            cwd=self.folder / cwd,
            env=os.environ | {"XDG_STATE_HOME": str(self.folder / "state")},
            capture_output=True,
            errors="replace",
        )
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout + done.stderr

    def play(self, run):
        command = [sys.executable, ROOT / "examples/play_run.py", self.folder / run, "--headless"]
        self.assertLess(float(subprocess.check_output(command, text=True).split()[-1]), 1e-3)


class Outputs(FilesTest):
    def setUp(self):
        super().setUp()
        self.write("main.xml", '<mujoco><include file="link.xml"/></mujoco>')
        self.write("link.xml", LINK.format(mesh="tip.obj"))
        self.write("tip.obj", TIP.format(0.1))
        self.write("path.csv", "time,hinge\n0,0\n0.2,0.1\n")
        self.write("task.toml", TASK.format("path.csv"))

    def contents(self):
        return {file: file.read_bytes() for file in self.folder.iterdir() if file.is_file()}

    def refused(self, words, *arguments):
        before = self.contents()
        self.assertIn(words, self.call(*arguments, status=2))
        self.assertEqual(self.contents(), before)

    def test_no_output_replaces_an_input_through_any_link(self):
        outputs = (("optimize", "--out", "npz"), ("optimize", "--csv", "csv"), ("train", "--csv", "csv"))
        outputs += (("optimize", "--save-task", "toml"), ("bench", "--dot", "dot"))
        for name in ("task.toml", "main.xml", "link.xml", "tip.obj", "path.csv"):
            for command, flag, extension in outputs:
                for link in (Path.symlink_to, Path.hardlink_to):
                    with self.subTest(name, flag=flag, link=link.__name__):
                        alias = self.folder / f"alias.{extension}"
                        link(alias, self.folder / name)
                        self.refused(f"the input {name}", command, "task.toml", flag, alias)
                        alias.unlink()

    def test_a_reference_is_an_input_however_it_is_spelled_or_given(self):
        (self.folder / "sub").mkdir()
        (self.folder / "here").symlink_to(".")
        for spelling in (
            "path.csv",
            "./path.csv",
            "sub/../path.csv",
            "here/path.csv",
            self.folder / "path.csv",
        ):
            self.refused("input", "optimize", "task.toml", "--csv", spelling)
        self.refused("input", "optimize", "task.toml", *POSE, "--csv", "path.csv")
        self.write("other.csv", "time,hinge\n0,0\n0.2,0.2\n")
        key = "term.joint_position.reference=other.csv"
        self.refused("input", "optimize", "task.toml", "--set", key, "--csv", "other.csv")

    def test_a_run_is_replaced_when_it_is_resumed_but_not_when_it_is_a_reference(self):
        self.call("optimize", "task.toml", *ONCE, "--out", "run.npz")
        self.call("optimize", "run.npz", *ONCE, "--out", "./run.npz")
        self.assertEqual(len(load(self.folder / "run.npz")["loss"]), 2)
        self.write("follow.toml", TASK.format("run.npz") + 'array = "qpos"\n')
        self.refused("input", "optimize", "follow.toml", "--out", "run.npz")
        (self.folder / "run.csv").symlink_to("run.npz")
        self.refused("input", "optimize", "run.npz", "--csv", "run.csv")

    def test_two_outputs_may_not_be_one_file(self):
        (self.folder / "new.csv").symlink_to("new.npz")
        self.refused("one file", "optimize", "task.toml", "--out", "new.npz", "--csv", "new.csv")
        self.call("optimize", "task.toml", *ONCE, "--out", "/dev/null", "--csv", "/dev/null")

    def test_a_replaced_file_keeps_its_mode_and_link_and_a_read_only_one_stays(self):
        for flag, name in (("--out", "a.npz"), ("--csv", "a.csv"), ("--save-task", "a.toml")):
            file = self.write(f"kept-{name}", "old")
            (self.folder / name).symlink_to(file)
            file.chmod(0o444)
            self.refused("read-only", "optimize", "task.toml", flag, name)
            for mode in (0o600, 0o664):
                file.chmod(mode)
                self.call("optimize", "task.toml", *ONCE, flag, name)
                self.assertEqual(file.stat().st_mode & 0o777, mode)
                self.assertNotEqual(file.read_bytes(), b"old")

    def test_one_failed_output_costs_no_other(self):
        outputs = {"--out": "a.npz", "--csv": "a.csv", "--save-task": "a.toml"}
        for flag in outputs:
            flags = [word for pair in (outputs | {flag: "/dev/full"}).items() for word in pair]
            text = self.call("optimize", "task.toml", *ONCE, *flags, status=1)
            self.assertTrue("cannot write /dev/full" in text and "the loss is" in text, text)
            for other in outputs.keys() - {flag}:
                (self.folder / outputs[other]).unlink()
        (rescued,) = self.folder.glob("state/kinegraph/autosaves/*")
        self.assertEqual(len(load(rescued)["loss"]), 1)


class Runs(FilesTest):
    def layouts(self, home):
        """Yields the main files of models that name their parts in different ways."""
        include = '<include file="../parts/link.xml"/>'
        attach = f'<asset><model name="m" file="{home}/parts/link.xml"/></asset>'
        attach += '<worldbody><attach model="m" body="link" prefix="m-"/></worldbody>'
        for main, mesh, place in (
            (include, "tip.obj", "xml/tip.obj"),
            (include, "tip.obj", "parts/tip.obj"),
            (f'<compiler meshdir="../../robot/xml/obj"/>{include}', "tip.obj", "xml/obj/tip.obj"),
            (f'<compiler meshdir="{home}/obj"/>{include}', "tip.obj", "obj/tip.obj"),
            (f'<compiler assetdir="{home}/xml/obj"/>{include}', "tip.obj", "xml/obj/tip.obj"),
            (f'<compiler meshdir="obj"/>{include}', f"{home}/tip.obj", "tip.obj"),
            (f'<compiler strippath="true"/>{include}', f"{home}/gone/tip.obj", "xml/tip.obj"),
            (f'<include file="{home}/parts/link.xml"/>', "tip.obj", "parts/tip.obj"),
            (attach, "../obj/tip.obj", "obj/tip.obj"),
        ):
            self.write(home / place, TIP.format(0.1))
            self.write(home / "parts/link.xml", LINK.format(mesh=mesh))
            yield self.write(home / "xml/main.xml", f"<mujoco>{main}</mujoco>")

    def expect_to_stand_alone(self, *hidden):
        """That run.npz names none of the words, and plays, resumes and gives its task with no other file."""
        run = load(self.folder / "run.npz")
        for name, array in run.items():
            for word in (self.folder.name, *hidden):
                self.assertNotIn(os.fsencode(word), array.tobytes(), name)
        self.play("run.npz")
        self.call("optimize", "run.npz", *ONCE, "--out", "more.npz")
        self.assertIn("names a copy", self.call("optimize", "run.npz", "--save-task", "again.toml"))
        self.call("optimize", "again.toml", *ONCE, "--out", "again.npz")
        np.testing.assert_array_equal(load(self.folder / "again.npz")["qpos"], run["qpos"])
        shutil.rmtree(self.folder / "again-model")

    def test_a_run_stands_alone_however_its_model_names_files(self):
        for model in self.layouts(self.folder / "lovelace/robot"):
            with self.subTest(model.read_text()):
                self.call("optimize", model, *POSE, *ONCE, "--out", "run.npz")
                shutil.rmtree(self.folder / "lovelace")
                self.assertEqual(load(self.folder / "run.npz")["model_path"].item(), b"main.xml")
                self.expect_to_stand_alone("lovelace")

    def test_names_need_not_be_utf_8(self):
        self.write(f"{LATIN_1}/tip.obj", TIP.format(0.1))
        model = self.write(f"{LATIN_1}/{LATIN_1}.xml", LINK.format(mesh="tip.obj"))
        flags = (*POSE, *ONCE, "--set", "optimizer.seed=3", "--out", self.folder / "run.npz")
        self.call("optimize", model.name, *flags, "--save-task", f"../{LATIN_1}.toml", cwd=LATIN_1)
        shutil.rmtree(model.parent)
        self.expect_to_stand_alone(LATIN_1)
        self.call("optimize", f"{LATIN_1}.toml", *ONCE, "--out", "more.npz")

    def test_a_task_from_a_run_names_the_model_beside_it_only_while_that_is_the_same(self):
        self.write("tip.obj", TIP.format(0.1))
        self.write("main.xml", LINK.format(mesh="tip.obj"))
        self.call("optimize", "main.xml", *POSE, *ONCE, "--out", "run.npz")
        (self.folder / "tasks").mkdir()
        save = ("optimize", "../run.npz", "--save-task", "a.toml")
        for size, path in ((0.1, "../main.xml"), (0.2, "a-model/main.xml"), (0.3, "a-model/main.xml")):
            self.write("tip.obj", TIP.format(size))
            self.call(*save, cwd="tasks")
            self.assertEqual(tomllib.loads((self.folder / "tasks/a.toml").read_text())["model"], path)
        copy = self.folder / "tasks/a-model/tip.obj"
        self.assertEqual(copy.read_text(), TIP.format(0.1))
        copy.write_text("edited")
        self.assertIn("differs", self.call(*save, cwd="tasks", status=2))
        self.assertEqual(copy.read_text(), "edited")

    def test_a_task_that_is_saved_through_a_linked_folder_finds_its_model(self):
        self.write("tip.obj", TIP.format(0.1))
        self.write("main.xml", LINK.format(mesh="tip.obj"))
        (self.folder / "deep/down").mkdir(parents=True)
        (self.folder / "link").symlink_to("deep/down")
        self.call("optimize", "main.xml", *POSE, "--save-task", "link/a.toml")
        for task in ("link/a.toml", "deep/down/a.toml"):
            self.assertIn("1 iteration", self.call("optimize", task, *ONCE, "--out", "run.npz"))


class Samples(FilesTest):
    """Files as earlier versions wrote them."""

    def test_each_run_plays_and_resumes_with_its_past(self):
        for name in ("run-1.npz", "run-1-policy.npz", "run-1-own-model.npz", "run-1-cyrillic.npz"):
            with self.subTest(name):
                self.assertIn(
                    "2 iterations",
                    self.call("optimize", SAMPLES / name, "--iterations", 2, "--out", "run.npz"),
                )
                old, new = load(SAMPLES / name), load(self.folder / "run.npz")
                for array in ("loss", "history", "history_qpos", "history_ctrl", "history_term_loss"):
                    np.testing.assert_array_equal(new[array][: len(old[array])], old[array])
                if "policy_steps" in old:
                    self.assertGreater(new["policy_steps"], old["policy_steps"])
                self.play(SAMPLES / name)
                self.call("optimize", "run.npz", "--iterations", 1, "--out", "run.npz")

    def test_a_finished_run_comes_back_whole_and_without_its_paths(self):
        old = load(SAMPLES / "run-1-own-model.npz")
        self.call("optimize", SAMPLES / "run-1-own-model.npz", "--out", "run.npz")
        new = load(self.folder / "run.npz")
        for name, array in old.items():
            if name != "task" and not name.startswith(("model_file_", "model_path", "gain")):
                np.testing.assert_array_equal(new[name], array, name)
        before, after = (tomllib.loads(run["task"].item().decode(errors="replace")) for run in (old, new))
        self.assertEqual(after, before | {"model": "pointer.xml"} | tomllib.loads(UNCERTAINTY))
        self.assertFalse([name for name, array in new.items() if b"/home/ada" in array.tobytes()])
        self.play("run.npz")

    def test_each_task_is_read_whole(self):
        for name in ("task-1.toml", "task-1-policy.toml"):
            self.call("optimize", SAMPLES / name, "--save-task", "again.toml")
            again = (self.folder / "again.toml").read_text()
            for added in (UNCERTAINTY, *LEARNING):
                again = again.replace(added, "")
            self.assertEqual(again, (SAMPLES / name).read_text())


class OtherActuatorRules(FilesTest):
    """In MuJoCo 3.12 the servo kept its class's filter, and so had an activation that it now lacks."""

    MODEL = """<mujoco><default><general dyntype="filter" dynprm="0.05" ctrlrange="-1 1"/></default>
    <worldbody><body><joint name="a" axis="0 1 0" damping="0.1"/><geom size="0.1" pos="0 0 -0.2"/></body>
    </worldbody><actuator>{}<cylinder joint="a" timeconst="0.1"/></actuator></mujoco>"""
    WRITTEN = MODEL.format('<position joint="a" kp="20"/>')
    MEANT = MODEL.format('<general joint="a" gainprm="20" biastype="affine" biasprm="0 -20"/>')

    def test_a_run_keeps_its_activations_and_its_motion(self):
        self.write("main.xml", self.MEANT)
        self.call("optimize", "main.xml", *POSE, "--set", "outcome=[]", "--out", "made.npz")
        later = ("ctrl_low", "ctrl_high", "sensordata", "mocap_pos", "mocap_quat")
        old = {name: array for name, array in load(self.folder / "made.npz").items() if name not in later}
        old["model_file_0"] = np.frombuffer(self.WRITTEN.encode(), np.uint8)
        np.savez(self.folder / "old.npz", **old)

        self.assertIn("spells out the actuators", self.call("optimize", "old.npz", "--out", "run.npz"))
        new = load(self.folder / "run.npz")
        self.assertEqual(new["act"].shape[1], 2)
        for name in ("qpos", "act", "ctrl", "gain", "loss", "history", "history_act"):
            np.testing.assert_array_equal(new[name], old[name], name)
        self.play("run.npz")
        for run in ("made.npz", "run.npz"):
            said = self.call("optimize", run, "--set", "optimizer.seed=1", *ONCE, "--out", run)
            self.assertNotIn("spells out", said)
        np.testing.assert_array_equal(*(load(self.folder / run)["qpos"] for run in ("made.npz", "run.npz")))

    def test_a_task_keeps_the_activations_that_remain(self):
        self.write("main.xml", self.WRITTEN)
        task = 'model = "main.xml"\nstart.act = {}\nterm = [{{residual = "effort"}}]'
        self.call("optimize", self.write("task.toml", task.format([0.1, 0.2])), "--save-task", "again.toml")
        self.assertEqual(tomllib.loads((self.folder / "again.toml").read_text())["start"]["act"], 0.2)
        said = self.call(
            "optimize", self.write("task.toml", task.format([1, 2, 3])), *ONCE, "--out", "run.npz", status=2
        )
        self.assertIn("task.toml:2: 'act'", said)


if __name__ == "__main__":
    unittest.main()
