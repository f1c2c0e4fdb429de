# SPDX-License-Identifier: MIT
"""The ONNX Model Zoo's mnist-8 through importer, library, driver and model, with hangs."""

import gzip
import json
import subprocess
from pathlib import Path

import numpy as np
import pytest

from guest_shell import LONG, VM
from mnist import DATA, MODEL, TOLERANCE, samples

ROOT = Path(__file__).resolve().parents[3]
IMAGES = DATA / "mnist_test"
HANGS = 3
# How many images to take, and how many of them an independent evaluation gets right.
COUNT, RIGHT = (10000, 9890) if LONG else (1500, 1471)
GUEST = f"""set -e
tcim-run model.m50 --batch --input samples.npy --output samples-out.npy
for part in $(seq {HANGS}); do
    m50-fault 0 hang --after $((part * {COUNT * 7 // 100}))
    HDPL_API_TIMEOUT=2000000 tcim-run model.m50 --batch --json \\
        --input $part.npy --output $part-out.npy >$part.json
done
m50-fault 0 stats >model.json
cat /sys/class/accel/accel0/device/reset_count >reset_count"""

pytestmark = pytest.mark.skipif(not (MODEL.is_dir() and IMAGES.is_dir()),
                                reason=f"no mnist_8 and mnist_test in M50_TEST_DATA ({DATA})")


def idx(name, header):
    return np.frombuffer(gzip.decompress((IMAGES / name).read_bytes()), np.uint8, offset=header)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """What one boot leaves behind."""
    folder = tmp_path_factory.mktemp("mnist")
    subprocess.check_call([ROOT / "tools/m50-import", MODEL / "model.onnx", "-o", "model.m50"],
                          cwd=folder)
    np.save(folder / "samples.npy", samples("input"))
    images = idx("t10k-images-idx3-ubyte.gz", 16).reshape(-1, 1, 28, 28) / np.float32(255)
    for part, rows in enumerate(np.array_split(images[:COUNT].astype("f4"), HANGS), 1):
        np.save(folder / f"{part}.npy", rows)
    subprocess.check_call([*VM, "--timeout", "900", "--", "sh", "-c", GUEST],
                          cwd=folder, stdin=subprocess.DEVNULL)
    return folder


def test_reference_outputs(folder):
    np.testing.assert_allclose(np.load(folder / "samples-out.npy"), samples("output"),
                               rtol=0, atol=TOLERANCE)


def test_accuracy(folder):
    logits = np.concatenate([np.load(folder / f"{part + 1}-out.npy") for part in range(HANGS)])
    assert logits.shape == (COUNT, 10)
    right = np.sum(logits.argmax(axis=1) == idx("t10k-labels-idx1-ubyte.gz", 8)[:COUNT])
    print(f"\nmnist-8: {right} of {len(logits)} right")
    assert abs(right - RIGHT) <= 2


def test_each_hang_cost_one_run(folder):
    for part in range(1, HANGS + 1):
        report = json.loads((folder / f"{part}.json").read_text())
        assert report["statuses"] == {"OK": len(np.load(folder / f"{part}.npy")), "TIMEOUT": 1}
        assert report["loads"] == 1
    model = json.loads((folder / "model.json").read_text())
    assert model["hangs"] == int((folder / "reset_count").read_text()) == HANGS
    assert model["ipu_resets"] >= HANGS
