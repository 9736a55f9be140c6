"""Gathers the licences of the conda packages that an installation holds parts of."""

import argparse
import json
import shutil
import sys
from pathlib import Path

# These leave no library of their own: they are compiled or embedded into the program.
BUILT_IN = {
    "cli11",
    "cuda-cudart-static_linux-64",
    "cuda-nvtx-dev",
    "cutlass",
    "font-inter",
    "glm",
    "libboost-headers",
    "nanobind",
    "nlohmann_json",
    "tomlplusplus",
}
HEADING = """# Other people's work in this installation

Each is conda-forge's unchanged build, whose recipe names its source. The folders hold the licences.

| Package | Version | Licence |
|---|---|---|
"""


def collect(environment: Path, libraries: Path, destination: Path) -> None:
    bundled = {f"lib/{library.name}" for library in libraries.iterdir()}
    rows = []
    for record in sorted((environment / "conda-meta").glob("*.json")):
        package = json.loads(record.read_text())
        name = package["name"]
        if name not in BUILT_IN and bundled.isdisjoint(package["files"]):
            continue
        rows.append(f"| {name} | {package['version']} | {package.get('license', 'not stated')} |\n")
        cached = Path(package["extracted_package_dir"])
        if (cached / "info/licenses").is_dir():
            shutil.copytree(cached / "info/licenses", destination / name, dirs_exist_ok=True)
        elif not cached.is_dir():
            print(f"The text of {name}'s licence is left out, since {cached} is gone.", file=sys.stderr)
    destination.mkdir(parents=True, exist_ok=True)
    (destination / "README.md").write_text(HEADING + "".join(rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for folder in ("environment", "libraries", "destination"):
        parser.add_argument(folder, type=Path)
    collect(**vars(parser.parse_args()))
