"""Writes first inputs for each reader into FOLDER/READER, and the formats' words into FOLDER/words."""

import io
import json
import re
import sys
import zipfile
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests/mjcf"))
from random_model import random_model  # noqa: E402

TEXT_STL = (
    "solid\n" + "facet\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 1\nendloop\n" * 4 + "endsolid\n"
)
TEXTURES = """<mujoco><asset><texture name="t" builtin="checker" mark="edge" width="4" height="4"/>
<material name="m" texture="t"/></asset><sensor><clock/></sensor></mujoco>"""
WORLD = {"qpos": [0, 1], "qvel": [1e-3, 0], "act": [], "ctrl": [[0.5], [-1]], "weights": {"qpos": [1, 0]}}


def inputs():
    """Pairs of a name, which ends in the reader's, and bytes."""
    yield "text.stl", TEXT_STL.encode()
    yield "textures.xml", TEXTURES.encode()
    yield "worlds.json", json.dumps({"worlds": [WORLD, WORLD]}).encode()
    yield "commas.csv", b'# title\ntime,"a,b",c\n0,1,2\n0.5,-1e-3,+4\n'
    yield "named.csv", b"Units: mm\n,Hinge_vel,slide,hinge,t\n,rpm,,deg,ms\n0,1,2,3,0\n1,4,5,6,20\n"
    rows = b"".join(b"0.0%d,1,,0.%d\n" % (i, i) for i in range(8))
    yield "log.csv", b"time,ctrl.slide,qvel.hinge,qpos.slide (mm)\n" + rows
    yield "grouped.csv", b",Rotation,,,,Position,,\nTime,X,Y,Z,W,X,Y,Z\n0:00.5,0,0,0,1,1 in,2,3\n"
    yield "semicolons.csv", "t;a\r\n0;1,5\r\n1;\u22122\r\n".encode("utf-16")
    for save in (np.savez, np.savez_compressed):
        save(archive := io.BytesIO(), time=[0.0, 1.0], qpos=np.eye(2, 3, dtype="f4", order="F"))
        yield f"{save.__name__}.npz", archive.getvalue()
    for folder in ("tests/mjcf/models", "tests/urdf/models", "assets/tasks"):
        yield from ((path.name, path.read_bytes()) for path in (ROOT / folder).rglob("*.*"))
    for seed in range(60):
        yield from ((f"{seed}-{Path(name).name}", data) for name, data in random_model(seed).items())
    formats = ROOT / "tests/optim/formats"
    yield from ((path.name, path.read_bytes()) for path in formats.glob("*.toml"))
    for sample in formats.glob("*.npz"):
        with zipfile.ZipFile(sample) as run:
            for array in run.namelist():
                yield f"{sample.stem}-{array}.run", f"{sample.name}/{array}\n".encode() + run.read(array)


def words_in(source):
    strings = re.findall(r'"(.*?)"', (ROOT / source).read_text())
    return sorted(set(re.findall(r"[a-z_]{3,}\d?", " ".join(strings))))


def main(folder):
    for name, data in inputs():
        reader = folder / Path(name).suffix[1:]
        reader.mkdir(parents=True, exist_ok=True)
        (reader / name).write_bytes(data)
    mjcf = (f'"{word}"\n" {word}=\\"1\\""\n"<{word}/>"\n' for word in words_in("sim/mjcf/schema_rules.cpp"))
    task = (f'"\\x0a{word} = 1\\x0a"\n' for word in words_in("sim/task/task_writer.cpp"))
    functions = (*words_in("sim/task/expression.cpp"), *words_in("sim/task/expression_readings.cpp"))
    calls = (f'"{word}("\n' for word in functions)
    urdf = (f'"{word}"\n"<{word}/>"\n' for word in words_in("sim/urdf/syntax.cpp"))
    (folder / "words").write_text("".join([*mjcf, *task, *calls, *urdf]))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
