"""Runs a command for a while, and prints its memory, its GPU's and its share of a core twelve times.

python bench/memory.py 3600 build/kinegraph runner --device cpu
"""

import argparse
import os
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


def cpu_seconds(process: int) -> float:
    after_name = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    user, system = map(int, after_name[11:13])
    return (user + system) / os.sysconf("SC_CLK_TCK")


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
    print(f"{'seconds':>8}{'host MiB':>10}{'GPU MiB':>12}{'CPU':>8}")
    worked = 0.0
    with subprocess.Popen(arguments.command) as child:
        for sample in range(1, SAMPLES + 1):
            time.sleep(arguments.seconds / SAMPLES)
            if child.poll() is not None:
                sys.exit(f"The command ended early, with status {child.returncode}.")
            seconds = sample * arguments.seconds / SAMPLES
            before, worked = worked, cpu_seconds(child.pid)
            share = (worked - before) * SAMPLES / arguments.seconds
            print(
                f"{seconds:8.0f}{resident_mib(child.pid):10.0f}{gpu_mib(child.pid):>12}{share:8.0%}",
                flush=True,
            )
            if worked == before:
                child.kill()
                sys.exit("The command has stopped working, so its flat memory shows nothing.")
        child.terminate()


if __name__ == "__main__":
    main()
