"""Prints a hash of each of some seeded runs, to show that a change to the code leaves every bit alone.

python bench/fingerprints.py build/kinegraph [--device cuda] > before.txt

Hashes depend on the processor and the compiler, so compare two builds on one machine.
"""

import hashlib
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
BRIEF = ["--seconds", "0.4", "--iterations", "4", "--worlds", "8", "--seed", "1"]
RUNS = [
    *(["optimize", "hopper", "--optimizer", method] for method in ("hybrid", "ilqg", "sampling", "adam")),
    *(["optimize", task] for task in ("cartpole", "humanoid", "push", "quadruped")),
    ["train", "quadruped", "--set", "policy.window=0.1", "--set", "policy.speeds=0,1"],
]


def fingerprints(command: list[str], flags: list[str], scratch: Path) -> Iterator[tuple[str, bytes]]:
    def output(*arguments: str | Path) -> bytes:
        return subprocess.run([*command, *arguments], capture_output=True, check=True).stdout

    for run in RUNS:
        output(*run, *BRIEF, *flags, "--out", scratch / "run.npz")
        with np.load(scratch / "run.npz") as saved:
            yield (
                " ".join(run[:4]),
                b"".join(saved[name].tobytes() for name in ("qpos", "ctrl", "gain", "loss")),
            )
    for model in sorted((ROOT / "tests/physics/models").rglob("*.xml")):
        sizes = json.loads(output("inspect", model, "--json"))
        random = np.random.default_rng(0)
        world = {
            "ctrl": random.uniform(-1, 1, (20, sizes["nu"])).tolist(),
            "weights": {"qvel": random.normal(size=sizes["nv"]).tolist()},
        }
        (scratch / "in.json").write_text(json.dumps({"worlds": [world]}))
        for precision in ("f32", "f64"):
            arguments = ["--input", str(scratch / "in.json"), "--precision", precision, *flags]
            yield f"rollout {model.stem} {precision}", output("rollout", model, *arguments)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for name, data in fingerprints(sys.argv[1:2], sys.argv[2:] or ["--device", "cpu"], Path(scratch)):
            print(hashlib.sha256(data).hexdigest()[:16], name, flush=True)


if __name__ == "__main__":
    main()
