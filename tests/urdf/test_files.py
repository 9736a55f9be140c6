"""Finding and reading meshes, and what `convert` may write."""

import base64
import json
import unittest

import numpy as np
from numpy.testing import assert_allclose
from urdf_support import CRANE, MODELS, UrdfTest, at_rest, link, robot

WEDGE = (MODELS / "meshes/wedge.dae").read_text()


def made_of(filename, scale="1 1 1"):
    return robot(link("a", f'<mesh filename="{filename}" scale="{scale}"/>'))


def bounds(model):
    data = at_rest(model)
    points = model.mesh_vert @ data.geom_xmat[0].reshape(3, 3).T + data.geom_xpos[0]
    return points.min(axis=0), points.max(axis=0)


class Files(UrdfTest):
    def test_collada_has_its_unit_nodes_and_scale_but_no_up_axis(self):
        model = self.convert(made_of("meshes/wedge.dae", "1 -1 2"))
        assert_allclose(bounds(model), [[0.01, -0.02, 0], [0.02, 0, 0.06]], atol=1e-7)

    def test_gltf_is_turned_z_up_wherever_its_buffer_is(self):
        scene = json.loads((MODELS / "meshes/wedge.gltf").read_text())
        buffer = base64.b64decode(scene["buffers"][0].pop("uri").split(",")[1])

        def sized(data):
            return np.uint32(len(data)).tobytes()

        text = json.dumps(scene).encode()
        text += b" " * (-len(text) % 4)
        chunks = sized(text) + b"JSON" + text + sized(buffer) + b"BIN\0" + buffer
        self.write("meshes/wedge.glb", b"glTF\2\0\0\0" + sized(bytes(12) + chunks) + chunks)
        scene["buffers"][0]["uri"] = self.write("meshes/apart.bin", buffer).name
        self.write("meshes/apart.gltf", json.dumps(scene))
        for name in "wedge.gltf", "wedge.glb", "apart.gltf":
            assert_allclose(
                bounds(self.convert(made_of(f"meshes/{name}"))), [[1, -3, 0], [2, 0, 2]], atol=1e-5
            )

    def test_every_object_of_an_obj_counts(self):
        part = "o {0}\nv {0} 0 0\nv {0} 1 0\nv {0} 0 1\nf -3 -2 -1\n"
        self.write("two.OBJ", part.format(1) + part.format(4))
        assert_allclose(bounds(self.convert(made_of("two.OBJ"))), [[1, 0, 0], [4, 1, 1]], atol=1e-5)

    def test_packages_are_found(self):
        text = made_of("package://kit/meshes/wedge.dae")
        self.write("src/group/kit/meshes/wedge.dae", WEDGE)
        self.write("install/share/kit/meshes/wedge.dae", WEDGE)
        self.write("kit-main/meshes/wedge.dae", WEDGE)
        self.write("kit-main/package.xml", "<package><name>kit</name></package>")
        for name in "src/group/kit/urdf/a.urdf", "src/group/other/urdf/a.urdf", "kit-main/urdf/a.urdf":
            self.convert(text, name=name)
        self.convert(text, ROS_PACKAGE_PATH=f"{self.folder}/none:{self.folder}/src")
        self.convert(text, AMENT_PREFIX_PATH=f"{self.folder}/install")
        self.assertIn("there is no package 'kit'", self.kinegraph("inspect", "robot.urdf", status=2).stderr)
        self.convert(made_of(f"file://{self.folder}/meshes/wedge.dae"))

    def test_a_visual_that_cannot_be_read_is_a_warning(self):
        self.write("meshes/broken.dae", WEDGE[:900])
        for name in "absent.dae", "broken.dae":
            model = self.convert(CRANE.replace('wedge.dae"/>', f'{name}"/>'))
            self.assertRegex(self.said, rf"robot.urdf:\d+: the visual mesh 'meshes/{name}' is left out")
            self.assertLess(model.geom_group[-1], 3, "the collider shows in its place")

    def test_collada_nodes_that_hold_themselves_are_refused(self):
        loop = '<library_nodes><node id="n"><instance_node url="#n"/></node></library_nodes><scene>'
        self.write(
            "loop.dae",
            WEDGE.replace("<scene>", loop).replace("</node>", '<instance_node url="#n"/></node>', 1),
        )
        self.write("a.urdf", made_of("loop.dae"))
        self.assertIn("the nodes hold themselves", self.kinegraph("inspect", "a.urdf", status=2).stderr)

    def test_collada_with_false_counts_or_indices_is_refused(self):
        self.write("a.urdf", made_of("bad.dae"))
        for old, new, cause in (
            ("<p>0", "<p>0.5", "24: an index is not"),
            ('"12"', '"999999999"', "14: count is"),
            ('stride="3"', 'stride="-1"', "16: stride is"),
        ):
            self.write("bad.dae", WEDGE.replace(old, new))
            self.assertIn(f"bad.dae:{cause}", self.kinegraph("inspect", "a.urdf", status=2).stderr)

    def test_flaws_in_cameras_do_not_cost_the_mesh(self):
        lens = (
            "<optics><technique_common><perspective><xfov>40</xfov></perspective></technique_common></optics>"
        )
        cameras = f'<library_cameras><camera id="c">{lens}</camera></library_cameras><scene>'
        twice = '<instance_camera url="#c"/>' * 2 + "</node>"
        self.write("seen.dae", WEDGE.replace("</node>", twice).replace("<scene>", cameras))
        self.assertEqual(self.convert(made_of("seen.dae")).nmeshvert, 4)

    def test_convert_replaces_no_input(self):
        self.write("crane.xml", CRANE)
        self.kinegraph("convert", "crane.xml", "--out", "./crane.xml", status=2)
        self.assertEqual((self.folder / "crane.xml").read_text(), CRANE)

        self.convert(made_of("meshes/wedge.dae"))
        mesh = self.folder / "out-meshes/wedge.stl"
        before = mesh.read_bytes()
        self.write("again.urdf", made_of("out-meshes/wedge.stl", "2 2 2"))
        self.kinegraph("convert", "again.urdf", "--out", "out.xml", status=2)
        self.assertEqual(mesh.read_bytes(), before)


if __name__ == "__main__":
    unittest.main()
