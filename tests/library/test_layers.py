# SPDX-License-Identifier: MIT
"""The library's folders depend on each other in one direction, and the shim stands alone."""

import ctypes
import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
USES = {"shim": [], "control": ["shim"], "prof": ["shim"], "module": ["shim", "prof"]}


def objects(folder):
    return [ROOT / "build/obj" / source.relative_to(ROOT).with_suffix(".o")
            for source in ROOT.glob(f"lib/{folder}/*.c")]


def symbols(folder, which):
    return set(subprocess.check_output(
        ["nm", "--extern-only", "--just-symbols", which, *objects(folder)], text=True).split())


def test_the_shim_links_with_libdrm_alone_and_includes_nothing_of_modules(built):
    shim = ctypes.CDLL(built("tests/shim-alone.so"))
    assert hasattr(shim, "tcim_stream_launch") and not hasattr(shim, "tcim_module_run")
    for file in objects("shim"):
        included = file.with_suffix(".d").read_text()
        assert not re.search(r"module|tcim/(tensor|pool|split)\.h", included), file


def test_every_folder_of_c_has_its_place():
    assert {source.parent.name for source in ROOT.glob("lib/*/*.c")} == set(USES)


@pytest.mark.parametrize("folder", USES)
def test_a_folder_uses_only_those_below_it(built, folder):
    built("lib/libtcim.so.0")
    included = {os.path.normpath(word) for file in objects(folder)
                for word in file.with_suffix(".d").read_text().split()}
    for other in USES.keys() - {folder, *USES[folder]}:
        assert not [path for path in included if path.startswith(f"lib/{other}/")]
        assert not symbols(folder, "--undefined-only") & symbols(other, "--defined-only")
