"""Small robots as text, and a folder in which to run the program on them."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import mujoco

PROGRAM = os.environ["KINEGRAPH"]
MODELS = Path(__file__).resolve().parent / "models"
CRANE = (MODELS / "crane.urdf").read_text()
BALL = '<sphere radius="0.05"/>'


def link(name, shape="", mass=1, moments=(0.01, 0.01, 0.01), at="0 0 0"):
    inertia = '<inertia ixx="{}" iyy="{}" izz="{}" ixy="0" ixz="0" iyz="0"/>'.format(*moments)
    inertial = f'<inertial><origin xyz="{at}"/><mass value="{mass}"/>{inertia}</inertial>' if mass else ""
    collision = f'<collision><origin xyz="{at}"/><geometry>{shape}</geometry></collision>' if shape else ""
    return f'<link name="{name}">{inertial}{collision}</link>'


def joint(parent, child, kind="continuous", at="0 0 0", more=""):
    ends = f'<parent link="{parent}"/><child link="{child}"/>'
    return f'<joint name="to {child}" type="{kind}">{ends}<origin xyz="{at}"/>{more}</joint>'


def robot(*parts):
    """Part i, counted from 0, is at line i + 2."""
    return "\n".join(['<robot name="test">', *parts, "</robot>"])


def dog():
    """Its knees cannot be straight."""
    parts = [link("trunk", '<box size="0.4 0.2 0.08"/>', 5, (0.02, 0.07, 0.08))]
    pitch = '<axis xyz="0 1 0"/><limit lower="{}" upper="{}" effort="20" velocity="20"/>'
    for i, place in enumerate(("0.2 0.1 0", "0.2 -0.1 0", "-0.2 0.1 0", "-0.2 -0.1 0")):
        parts += [
            joint("trunk", f"thigh{i}", "revolute", place, pitch.format(-1, 2)),
            link(f"thigh{i}", "", 0.5, (0.002, 0.002, 0.001), "0 0 -0.1"),
            joint(f"thigh{i}", f"shin{i}", "revolute", "0 0 -0.2", pitch.format(-2, -0.4)),
            link(f"shin{i}", '<sphere radius="0.02"/>', 0.2, (0.001, 0.001, 0.001), "0 0 -0.2"),
        ]
    return robot(*parts)


def at_rest(model):
    data = mujoco.MjData(model)
    mujoco.mj_resetDataKeyframe(model, data, model.key("rest").id)
    mujoco.mj_forward(model, data)
    return data


class UrdfTest(unittest.TestCase):
    def setUp(self):
        temporary = tempfile.TemporaryDirectory()
        self.addCleanup(temporary.cleanup)
        self.folder = Path(temporary.name).resolve()
        shutil.copytree(MODELS, self.folder, dirs_exist_ok=True)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    def kinegraph(self, *arguments, status=0, **variables):
        variables = os.environ | {"ROS_PACKAGE_PATH": "", "AMENT_PREFIX_PATH": ""} | variables
        done = subprocess.run(
            [PROGRAM, *map(str, arguments)],
            cwd=self.folder,
            env=variables,
            capture_output=True,
            text=True,
            timeout=400,
        )
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done

    def convert(self, text, *flags, name="robot.urdf", **variables):
        """The model in stock MuJoCo. The warnings are left in `self.said`."""
        self.write(name, text)
        self.said = self.kinegraph("convert", name, "--out", "out.xml", *flags, **variables).stderr
        return mujoco.MjModel.from_xml_path(str(self.folder / "out.xml"))
