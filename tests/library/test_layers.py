# SPDX-License-Identifier: MIT
"""The shim stands alone."""

import ctypes
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def test_the_shim_links_with_libdrm_alone_and_includes_nothing_of_modules(built):
    shim = ctypes.CDLL(built("tests/shim-alone.so"))
    assert hasattr(shim, "tcim_stream_launch") and not hasattr(shim, "tcim_module_run")
    for source in ROOT.glob("lib/shim/*.c"):
        included = (ROOT / "build/obj/lib/shim" / source.name).with_suffix(".d").read_text()
        assert not re.search(r"module|tcim/(tensor|pool|split)\.h", included), source
