"""What the build makes of the cards that nvidia-smi lists. CMAKE names CMake, if it is not on the PATH."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

MODULE = Path(__file__).resolve().parents[2] / "cmake/ChooseGpus.cmake"
SCRIPT = """cmake_minimum_required(VERSION 3.28)
include(${MODULE})
kinegraph_choose_gpus("${WANTED}" gpus)
message(NOTICE "chosen: ${gpus}")
"""
KNOWN = "sm_50 sm_61 sm_70 sm_75 sm_86 sm_90 sm_100 sm_103 sm_120 sm_121"


def choose(cards, wanted="present"):
    """The architectures, and the notices before them."""
    with tempfile.TemporaryDirectory() as folder:
        for tool, lines in (("nvidia-smi", cards), ("nvcc", KNOWN)):
            Path(folder, tool).write_text(f"#!/bin/sh\nprintf '%s\\n' {lines}\n")
            Path(folder, tool).chmod(0o755)
        Path(folder, "choose.cmake").write_text(SCRIPT)
        variables = [f"-DMODULE={MODULE}", f"-DWANTED={wanted}", f"-DCMAKE_CUDA_COMPILER={folder}/nvcc"]
        done = subprocess.run(
            [os.environ.get("CMAKE", "cmake"), *variables, "-P", f"{folder}/choose.cmake"],
            env=os.environ | {"PATH": f"{folder}:{os.environ['PATH']}"},
            capture_output=True,
            text=True,
            check=True,
        )
    notices, chosen = done.stderr.split("chosen: ")
    return chosen.strip(), notices


class ChoosingGpus(unittest.TestCase):
    def test_known_cards_get_machine_code_once_each(self):
        self.assertEqual(choose("8.6 10.0 8.6"), ("86-real;100-real", ""))

    def test_an_old_card_is_left_out_with_a_notice(self):
        for cards, expected in (("6.1", ""), ("6.1 8.6", "86-real"), ("7.0 6.1", "70-real")):
            chosen, notices = choose(cards)
            self.assertEqual(chosen, expected)
            self.assertIn("Leaving out sm_61", notices)

    def test_a_card_that_the_compiler_does_not_know_gets_ptx(self):
        for cards, expected in (("13.0", "121-virtual"), ("11.0 9.0", "103-virtual;90-real")):
            chosen, notices = choose(cards)
            self.assertEqual(chosen, expected)
            self.assertIn("does not know", notices)

    def test_with_no_answer_from_the_driver_there_is_no_card(self):
        self.assertEqual(choose("'NVIDIA-SMI has failed'"), ("", ""))

    def test_a_list_is_followed_but_for_old_cards(self):
        self.assertEqual(choose("8.6", "61-real;75;90-real")[0], "75;90-real")
        self.assertEqual(choose("8.6", "none")[0], "none")


if __name__ == "__main__":
    unittest.main()
