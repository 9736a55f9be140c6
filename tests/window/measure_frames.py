"""Prints the window's frame times, and the optimiser's speed with and without it.

Usage: measure_frames.py WIDTH HEIGHT GHOSTS ARGUMENT...   where the arguments include --iterations N
"""

import json
import subprocess
import sys
import tempfile
import time

from driver import PROGRAM, Window, environment


def seconds_without_window(folder, arguments, iterations):
    start = time.monotonic()
    command = [PROGRAM, "optimize", *arguments, "--out", "/dev/null"]
    command[command.index("--iterations") + 1] = str(iterations)
    result = subprocess.run(command, env=environment(folder), capture_output=True, text=True)
    if result.returncode != 0:
        sys.exit(result.stderr)
    return time.monotonic() - start


def main():
    width, height, ghosts, *arguments = sys.argv[1:]
    iterations = int(arguments[arguments.index("--iterations") + 1])
    with tempfile.TemporaryDirectory() as folder:
        seconds_without_window(folder, arguments, iterations)  # so that no timed run measures block sizes
        window = Window(folder, *arguments, "--ghosts", ghosts, size=(int(width), int(height)))
        try:
            first, start = window.until(lambda s: s["latest"] is not None), time.monotonic()
            midway = window.until(lambda s: s["latest"] >= iterations // 2)
            last = window.until(lambda s: s["latest"] == iterations - 1)
            seconds = time.monotonic() - start
            window.keep_picture("measured")
        finally:
            window.close()
        alone = seconds_without_window(folder, arguments, iterations)
        alone -= seconds_without_window(folder, arguments, first["latest"] + 1)
    figures = {"frame_ms": last["frame_ms"]} | {key: midway[key] for key in ("quality", "ghosts", "interop")}
    figures["frames_per_second"] = (last["frame"] - first["frame"]) / seconds
    figures["optimiser_seconds"] = {"with_window": seconds, "without": alone}
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
