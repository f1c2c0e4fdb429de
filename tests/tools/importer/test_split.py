# SPDX-License-Identifier: MIT
"""Networks split by m50-import and run by tcim-run, over links and through the host."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest

from guest_shell import VM
from onnx_models import branching, tensors

ROOT = Path(__file__).resolve().parents[3]
MNIST = Path(os.environ.get("M50_TEST_DATA", ROOT.parent / "shared/data"), "mnist_8")
ROWS = 5

# Each way of running: the chips that the module is for, options, and each hop's route.
WHOLE = {"one": (1, "", ""), "two": (2, "", "l"), "four": (4, "--links-only --threads 2", "lll"),
         "reversed": (4, "--device 3,2,1,0", "hhh")}
CUT = {"two-cut": (2, "--device 1", "h"), "four-cut": (4, "", "lhl")}
WAYS = {**WHOLE, **CUT}


def commands(networks, ways):
    for name, (inputs, outputs) in networks.items():
        for way, (chips, options, _) in ways.items():
            yield (f"tcim-run {name}-{chips}.m50 --batch --json {options} --input {inputs}"
                   " --output " + " ".join(f"{name}-{way}-{i}.npy" for i in range(outputs))
                   + f" >{name}-{way}.json")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """What one boot leaves behind."""
    folder = tmp_path_factory.mktemp("split")
    rng = np.random.default_rng(1)
    onnx.save(branching(), str(folder / "own.onnx"))
    np.save(folder / "x.npy", rng.standard_normal((ROWS, 4, 24, 24), "f4"))
    np.save(folder / "late.npy", rng.standard_normal((ROWS, 10), "f4"))
    networks = {"own": ("x.npy late.npy", 2)}
    if MNIST.is_dir():
        (folder / "mnist.onnx").write_bytes((MNIST / "model.onnx").read_bytes())
        np.save(folder / "digits.npy", np.concatenate(
            [tensors(MNIST / f"test_data_set_{i}", "input")[0] for i in range(3)]))
        networks["mnist"] = "digits.npy", 1
    for name in networks:
        for chips in 1, 2, 4:
            subprocess.check_call([ROOT / "tools/m50-import", f"{name}.onnx", "--chips", str(chips),
                                   "-o", f"{name}-{chips}.m50"], cwd=folder)

    own = "tcim-run own-4.m50 --batch --json --input x.npy late.npy"
    script = ["set -e", *commands(networks, WHOLE),
              *(f"tcim-run '{ROOT}/tests/abi/version-{version}.m50' --batch --input late.npy"
                f" --output kept-{version}.npy" for version in (1, 2)),
              "m50-fault 2 hang --after 2", f"HDPL_API_TIMEOUT=1000000 {own} >hang.json",
              "m50-fault 1 link-down right", *commands(networks, CUT),
              f"! {own} --links-only >forbidden.json", f"! {own} --device 0,1 >too-few.json",
              f"! {own} --device 1 >past-the-end.json"]
    subprocess.check_call([*VM, "--chips", "4", "--timeout", "300", "--",
                           "sh", "-c", "\n".join(script)], cwd=folder, stdin=subprocess.DEVNULL)
    return folder


def report(folder, name):
    return json.loads((folder / f"{name}.json").read_text())


@pytest.mark.parametrize("way", list(WAYS)[1:])
@pytest.mark.parametrize("name, outputs", [
    ("own", 2), pytest.param("mnist", 1, marks=pytest.mark.skipif(
        not MNIST.is_dir(), reason=f"{MNIST} is missing"))])
def test_results_are_those_of_one_chip(folder, name, outputs, way):
    for index in range(outputs):
        whole, split = (np.load(folder / f"{name}-{w}-{index}.npy") for w in ("one", way))
        assert np.isfinite(whole).all() and len(np.unique(whole)) > whole.size / 4
        assert split.tobytes() == whole.tobytes()
    done = report(folder, f"{name}-{way}")
    assert list(done["statuses"]) == ["OK"]
    assert "".join(choice["route"][0] for choice in done["routes"]) == WAYS[way][2]


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_module_still_runs(folder, version):
    x, ramp = np.load(folder / "late.npy"), np.arange(10, dtype="f4")
    assert np.array_equal(np.load(folder / f"kept-{version}.npy").reshape(x.shape),
                          np.maximum(x + (ramp - 4), 0) * (ramp + 1))


def test_a_hang_is_one_timeout(folder):
    assert report(folder, "hang")["statuses"] == {"OK": ROWS, "TIMEOUT": 1}


@pytest.mark.parametrize("name, words", [
    ("forbidden", "ERR_FATAL: the link from device 1 (0000:02:00.0) to device 2 (0000:03:00.0) "
                  "is down"),
    ("too-few", "made for 4 chip(s), and was given 2"), ("past-the-end", "device 4")])
def test_failure_names_its_cause(folder, name, words):
    assert words in report(folder, name)["error"]
