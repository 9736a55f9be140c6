"""A `mujoco.MjSpec` as files. MuJoCo itself is not imported."""

import ctypes
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any, Protocol

_DIGITS = 17  # with which a double reads back exactly


class Spec(Protocol):
    def to_xml(self) -> str: ...


def files_of(spec: Any) -> dict[str, bytes]:
    """By path from "model.xml". Only MuJoCo knows the folders of attached specs, so it gathers them."""
    # It writes six digits. Its library exports that setting, which its Python package leaves out.
    library = ctypes.CDLL(sys.modules["mujoco._specs"].__file__)
    if not hasattr(spec, "encode") or not hasattr(library, "_mjPRIVATE__set_xml_precision"):
        raise TypeError("there is no support for an MjSpec of this version of MuJoCo; pass its XML as source")
    spec.compile()
    usual = library._mjPRIVATE__get_xml_precision()
    with tempfile.TemporaryDirectory(prefix="kinegraph-") as folder:
        library._mjPRIVATE__set_xml_precision(_DIGITS)
        try:
            spec.encode(file := str(Path(folder, "model.mjz")))
        finally:
            library._mjPRIVATE__set_xml_precision(usual)
        with zipfile.ZipFile(file) as archive:
            return {name: archive.read(name) for name in archive.namelist()}
