"""Runs a command for a while, and prints its resident memory and that of its GPU twelve times.

python bench/memory.py 3600 build/kinegraph runner --device cpu
"""

import argparse
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

SAMPLES = 12


def resident_mib(process: int) -> float:
    found = re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{process}/status").read_text())
    return int(found[1]) / 1024 if found else 0


def gpu_mib(process: int) -> str:
    if not shutil.which("nvidia-smi"):
        return "-"

    def query(fields: str) -> str:
        return subprocess.check_output(["nvidia-smi", fields, "--format=csv,noheader,nounits"], text=True)

    own = re.findall(rf"^{process}, (\d+)", query("--query-compute-apps=pid,used_memory"), re.M)
    # A container hides which process is which.
    return "+".join(own) or "all: " + "+".join(query("--query-gpu=memory.used").split())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("seconds", type=float)
    parser.add_argument("command", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()
    print(f"{'seconds':>8}{'host MiB':>10}{'GPU MiB':>12}")
    with subprocess.Popen(arguments.command) as child:
        for sample in range(1, SAMPLES + 1):
            time.sleep(arguments.seconds / SAMPLES)
            if child.poll() is not None:
                sys.exit(f"The command ended early, with status {child.returncode}.")
            seconds = sample * arguments.seconds / SAMPLES
            print(f"{seconds:8.0f}{resident_mib(child.pid):10.0f}{gpu_mib(child.pid):>12}", flush=True)
        child.terminate()


if __name__ == "__main__":
    main()
