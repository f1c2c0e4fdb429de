# SPDX-License-Identifier: MIT
"""All that the baseline in tests/abi has is still there. More may be added."""

import ctypes
import gzip
import json
import re
import subprocess
import sys

import pytest

from abi import interface

BASELINE = json.loads((interface.HERE / "interface.json").read_text())
IOCTL_SIZE = 0x3FFF << 16


def test_uapi_is_the_same_on_32_and_64_bits_and_has_no_holes():
    first, *others = map(interface.uapi, interface.TARGETS)
    assert len(first) >= len(BASELINE["uapi"])
    assert all(other == first for other in others)


def test_uapi_only_grows():
    now = interface.uapi(interface.TARGETS[0])
    for name, value in BASELINE["uapi"].items():
        if name.startswith("sizeof "):
            assert now[name] >= value, name
        elif name.startswith("DRM_IOCTL_"):
            assert now[name] & ~IOCTL_SIZE == value & ~IOCTL_SIZE, name
        else:
            assert now[name] == value, name


def test_python_calls_still_fit(built):
    built("lib/libtcim.so")
    now = interface.python()
    for name, old in BASELINE["python"].items():
        assert now[name][:len(old)] == old, name
        assert all(added.endswith("=") for added in now[name][len(old):]), name


@pytest.mark.parametrize("name", interface.LIBRARIES)
def test_library_keeps_its_abi(built, tmp_path, name):
    built(f"lib/{name}.so")
    old, new = tmp_path / "old.abi", tmp_path / "new.abi"
    old.write_bytes(gzip.decompress((interface.HERE / f"{name}.abi.gz").read_bytes()))
    new.write_text(interface.library(name))
    assert "<function-decl" in new.read_text(), "the library has no debug information"
    done = subprocess.run(["abidiff", "--no-added-syms", old, new], text=True,
                          capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_stored_trace_is_read_whole(built):
    path = interface.HERE / "trace-1.json.gz"
    events = json.loads(gzip.decompress(path.read_bytes()))
    report = json.loads(subprocess.check_output([built("bin/tcim-prof"), "report", path, "--json"]))
    assert (report["error"], report["lost_events"]) == (None, 0)
    assert [text.split(",")[0] for text in report["warnings"]] == ["Kernels too short to time"]
    assert report["slice_count"] == sum(event["ph"] == "X" for event in events)
    assert report["flow_count"] == sum(event["ph"] == "s" for event in events) > 0
    assert report["operators"] and report["calls"] and report["overlap"][0]["computing_us"] > 0
    assert "resets" in [row["kind"] for row in report["advice"]]


def test_the_report_of_tcim_run_has_every_key_after_a_failure(built, tmp_path):
    done = subprocess.run([built("bin/tcim-run"), tmp_path / "none.m50", "--json"],
                          capture_output=True)
    report = json.loads(done.stdout)
    assert report.pop("error") and report.items() >= {
        "version": 1, "runs": 0, "loads": 0, "mismatches": 0, "statuses": {}, "timeout_ms": None,
        "recoveries": [], "routes": []}.items()


def test_python_lays_structures_out_as_c_does(built):
    built("lib/libtcim.so")
    interface.python()  # which imports the package
    checks = ["#include <stddef.h>", "#include <tcim/tcim.h>"]
    for name, kind in vars(sys.modules["tcim_lite._libtcim"]).items():
        if isinstance(kind, type) and issubclass(kind, ctypes.Structure):
            struct = "struct tcim" + re.sub("[A-Z]", r"_\g<0>", name).lower()
            checks.append(f"_Static_assert(sizeof({struct}) == {ctypes.sizeof(kind)});")
            checks += [f"_Static_assert(offsetof({struct}, {field}) == "
                       f"{getattr(kind, field).offset});" for field, _ in kind._fields_]
    assert len(checks) > 20
    subprocess.run(["cc", "-fsyntax-only", "-Ilib/include", "-xc", "-"], input="\n".join(checks),
                   text=True, check=True, cwd=interface.HERE.parents[1])
