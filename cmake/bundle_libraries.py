"""Gives an installed Python package the libraries that it takes from this Python's conda environment.

A process holds one library of each name, and Python may have loaded an older libstdc++ or zlib already. So
those that the extension module needs get names of their own. The program's others keep theirs, by which
OpenGL's drivers look for them.

The symbols of libstdc++ get names of their own too. Two copies would otherwise share a part of their state,
which spoils the locales of whichever came second.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from collect_licences import collect

ENVIRONMENT = Path(sys.prefix)
# The C library belongs to the user's system, and a process must have only one unwinder.
SYSTEM = re.compile(r"ld-linux|lib(c|m|dl|rt|pthread|resolv|util|gcc_s)\.so")
# Dear ImGui links an SDL2 that opens SDL3 at start, which no list of dependencies shows.
OPENED = ["libSDL3.so.0"]
CXX_LIBRARY = "libstdc++.so.6"


def tool(name: str, *arguments: str | Path) -> str:
    prefix = "" if name == "patchelf" else "x86_64-conda-linux-gnu-"
    return subprocess.check_output([ENVIRONMENT / "bin" / (prefix + name), *arguments], text=True)


def needed(binary: Path) -> list[str]:
    return [name for name in tool("patchelf", "--print-needed", binary).split() if not SYSTEM.match(name)]


def closure(names: list[str]) -> set[str]:
    found: set[str] = set()
    while names:
        if (name := names.pop()) not in found:
            found.add(name)
            names += needed(ENVIRONMENT / "lib" / name)
    return found


def cxx_symbols() -> set[str]:
    listing = tool("nm", "--dynamic", "--defined-only", ENVIRONMENT / "lib" / CXX_LIBRARY)
    return {name.partition("@")[0] for _, kind, name in map(str.split, listing.splitlines()) if kind != "A"}


def relink(binary: Path, path: str, private: dict[str, str], renaming: str) -> None:
    if CXX_LIBRARY in closure(needed(binary)) or binary.name == private[CXX_LIBRARY]:
        tool("patchelf", "--rename-dynamic-symbols", renaming, binary)
    for name in set(needed(binary)) & private.keys():
        tool("patchelf", "--replace-needed", name, private[name], binary)
    # Unlike a RUNPATH, an RPATH comes before LD_LIBRARY_PATH.
    tool("patchelf", "--force-rpath", "--set-rpath", path, binary)


def bundle(package: Path) -> None:
    module, program, libraries = package / "_core.abi3.so", package / "bin/kinegraph", package / "lib"
    private = {name: name.replace(".so", "-kinegraph.so", 1) for name in closure(needed(module))}
    names = closure([*private, *needed(program), *OPENED])
    shutil.rmtree(libraries, ignore_errors=True)
    libraries.mkdir()
    for name in names:
        shutil.copyfile(ENVIRONMENT / "lib" / name, libraries / name)
    collect(ENVIRONMENT, libraries, package / "licences")
    with tempfile.NamedTemporaryFile("w") as renaming:
        print(
            "\n".join(f"{symbol} {symbol}.kinegraph" for symbol in cxx_symbols()), file=renaming, flush=True
        )
        for name in names:
            library = (libraries / name).rename(libraries / private.get(name, name))
            tool("strip", "--strip-unneeded", library)
            if name in private:
                tool("patchelf", "--set-soname", private[name], library)
            relink(library, "$ORIGIN", private, renaming.name)
        relink(module, "$ORIGIN/lib", private, renaming.name)
        relink(program, "$ORIGIN/../lib", private, renaming.name)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("package", type=Path)
    bundle(parser.parse_args().package)
