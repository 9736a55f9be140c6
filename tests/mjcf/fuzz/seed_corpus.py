"""Writes first inputs for each reader into FOLDER/READER, and MJCF's words into FOLDER/words."""

import re
import sys
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(TESTS))
from random_model import random_model  # noqa: E402

TEXT_STL = (
    "solid\n" + "facet\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 1\nendloop\n" * 4 + "endsolid\n"
)
TEXTURES = """<mujoco><asset><texture name="t" builtin="checker" mark="edge" width="4" height="4"/>
<material name="m" texture="t"/></asset><sensor><clock/></sensor></mujoco>"""


def main(folder):
    inputs = {"text.stl": TEXT_STL.encode(), "textures.xml": TEXTURES.encode()}
    inputs |= {path.name: path.read_bytes() for path in (TESTS / "models").rglob("*.*")}
    for seed in range(60):
        inputs |= {f"{seed}-{Path(name).name}": data for name, data in random_model(seed).items()}
    for name, data in inputs.items():
        reader = folder / Path(name).suffix[1:]
        reader.mkdir(parents=True, exist_ok=True)
        (reader / name).write_bytes(data)
    schema = (TESTS.parents[1] / "sim/mjcf/schema_rules.cpp").read_text()
    words = set(re.findall(r"[a-z_]{3,}\d?", " ".join(re.findall(r'"(.*?)"', schema))))
    (folder / "words").write_text(
        "".join(f'"{word}"\n" {word}=\\"1\\""\n"<{word}/>"\n' for word in sorted(words))
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
