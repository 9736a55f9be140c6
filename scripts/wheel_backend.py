"""What pip calls to build from source: scripts/wheel, for the GPUs of this machine."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    # pip's isolation would hide the packages of .env/ from its own Python.
    hidden = ("PYTHONPATH", "PYTHONHOME", "PIP_BUILD_TRACKER", "PIP_REQUIRE_VIRTUALENV", "VIRTUAL_ENV")
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    environment.setdefault("CUDAARCHS", "present")
    command = [str(ROOT / "scripts/wheel"), wheel_directory]
    path = subprocess.check_output(command, env=environment, text=True)
    return Path(path.strip()).name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    raise NotImplementedError("there is no support for a source archive; install from the git URL")
