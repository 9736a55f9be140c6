"""Bad input is refused with its file, line and cause."""

import unittest

from urdf_support import CRANE, UrdfTest, joint, link, robot

A, B, C = link("a"), link("b"), link("c")
FLAT = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 1 1 0\nf 1 2 3\nf 2 4 3\n"


def follows(name):
    return f'<mimic joint="to {name}"/>'


MISTAKES = [
    (robot(), 1, "there is no <link>"),
    (robot(A, A), 3, "the link name 'a' is used twice"),
    (robot(A, B), 3, "a robot has one root"),
    (robot(A, link("wrist"), joint("a", "wirst")), 4, "there is no link 'wirst'; did you mean 'wrist'?"),
    (robot(A, B, joint("a", "b"), joint("a", "b")), 5, "URDF has no closed loops"),
    (robot(A, B, C, joint("c", "b"), joint("b", "c")), 5, "form a loop"),
    (robot(A, B, joint("a", "b", "revolut")), 4, "did you mean 'revolute'?"),
    (robot(A, B, joint("a", "b", "revolute")), 4, "<limit> is missing"),
    (robot(A, B, joint("a", "b", "prismatic", more='<limit lower="1" upper="0"/>')), 4, "is above upper"),
    (robot(A, B, joint("a", "b", more='<axis xyz="0 0 0"/>')), 4, "has no direction"),
    (robot(A, B, joint("a", "b", at="0 0")), 4, "expected 3 numbers, found 2"),
    (robot(A, B, joint("a", "b", at="0,5 0 0")), 4, "write a point for decimals"),
    (robot(A, B, joint("a", "b", more="<origin/>")), 4, "has a second <origin>"),
    (robot(A, B, joint("a", "b", more=follows("z"))), 4, "there is no joint 'to z'"),
    (robot(A, B, joint("a", "b", more=follows("b"))), 4, "in a circle"),
    (robot(A, B, C, joint("a", "b"), joint("b", "c", "floating")), 6, "on a parent that moves"),
    (robot(link("a", mass=-1)), 2, "cannot be negative"),
    (robot(link("a", mass="nan")), 2, "not a finite number"),
    (robot(link("a", "<cone/>")), 2, "a geometry is a box"),
    (robot(link("a", '<mesh filename="absent.stl"/>')), 2, "there is no file absent.stl"),
    (robot(A, joint("a", "b"), link("b", '<mesh filename="flat.obj"/>')), 4, "the mesh is flat"),
    (robot(A, '<xacro:include filename="leg.xacro"/>'), 3, "run 'xacro bad.urdf -o bad.expanded.urdf'"),
    (robot(link("a", mass="${2 * m}")), 2, "this is a xacro template"),
    (robot(A, "<link>"), 3, "not valid XML"),
    (robot(A, "<a>" * 450 + "</a>" * 450), 3, "nested deeper than the limit"),
    (
        robot(*(link(i) + joint(i - 1, i, "fixed") for i in range(1, 450)), link(0)),
        397,
        "deeper than the limit",
    ),
    (robot(A, *(link(i) + joint("a", i) for i in range(1100))), 1027, "more degrees of freedom"),
]


class Mistakes(UrdfTest):
    def refusal(self, *arguments):
        return self.kinegraph(*arguments, status=2).stderr

    def test_each_names_its_line_and_cause(self):
        self.write("flat.obj", FLAT)
        for text, line, cause in MISTAKES:
            with self.subTest(cause):
                said = self.refusal("inspect", self.write("bad.urdf", text).name)
                self.assertTrue(said.startswith(f"bad.urdf:{line}: "), said)
                self.assertIn(cause, said)

    def test_a_misspelt_word_is_a_warning_and_an_extension_is_not(self):
        self.convert(CRANE.replace("<dynamics damping", "<dynamics dampng"))
        self.assertIn("'dampng' in <dynamics> is ignored; did you mean 'damping'?", self.said)
        self.convert(robot(A, '<gazebo><include/><plugin file="$(find x)"/></gazebo>', "<transmission/>"))
        self.assertEqual(self.said, "")

    def test_flags_and_commands_that_are_for_urdf_alone(self):
        self.convert(CRANE)
        self.assertIn("only a URDF robot", self.refusal("inspect", "out.xml", "--floating"))
        self.assertIn("--floating goes with a URDF", self.refusal("inspect", "cartpole", "--floating"))
        self.assertIn("MJCF already", self.refusal("convert", "out.xml", "--out", "again.xml"))
        self.write("scene.xml", '<mujoco><include file="crane.urdf"/></mujoco>')
        self.assertIn("`kinegraph convert`", self.refusal("inspect", "scene.xml"))


if __name__ == "__main__":
    unittest.main()
