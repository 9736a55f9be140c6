"""Small random meshes, in each file format."""

import math
import struct

MESH_FORMATS = ["stl", "obj", "msh"]


def random_polyhedron(dice):
    """A closed, off-centre and often concave surface: rings of vertices between two poles."""
    rings, around = 2, dice.randint(3, 6)
    directions = [(0, 0, 1), (0, 0, -1)]
    for ring in range(rings):
        turns = (2 * math.pi * step / around for step in range(around))
        directions += [(math.cos(turn), math.sin(turn), 0.5 - ring) for turn in turns]
    centre, radii = dice.vector(0.05), dice.sizes(0.03, 0.15, len(directions))
    vertices = [
        [c + radius * d for c, d in zip(centre, direction, strict=True)]
        for direction, radius in zip(directions, radii, strict=True)
    ]
    faces = []
    for step in range(around):
        a, b = 2 + step, 2 + (step + 1) % around
        faces += [[0, a, b], [a, a + around, b], [b, a + around, b + around], [1, b + around, a + around]]
    return vertices, faces


def mesh_data(kind, vertices, faces):
    points = [struct.pack("<3f", *vertex) for vertex in vertices]
    if kind == "stl":
        records = (bytes(12) + b"".join(points[corner] for corner in face) + bytes(2) for face in faces)
        return bytes(80) + struct.pack("<i", len(faces)) + b"".join(records)
    if kind == "msh":
        header = struct.pack("<4i", len(vertices), 0, 0, len(faces))
        return header + b"".join(points) + b"".join(struct.pack("<3i", *face) for face in faces)
    lines = [f"v {x:.6f} {y:.6f} {z:.6f}\n" for x, y, z in vertices]
    return "".join(lines + [f"f {a + 1} {b + 1} {c + 1}\n" for a, b, c in faces]).encode()
