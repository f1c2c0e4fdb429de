# SPDX-License-Identifier: MIT
"""The ONNX Model Zoo's mnist-8, which is not part of the project."""

import os
from pathlib import Path

import numpy as np

from onnx_models import tensors
from vm.host import ROOT

DATA = Path(os.environ.get("M50_TEST_DATA", ROOT.parent / "shared/data"))
MODEL = DATA / "mnist_8"
# The logits reach 6575, where float32 has steps of 0.0005.
TOLERANCE = 0.005


def samples(kind):
    """The three reference tensors of "input" or "output"."""
    return np.concatenate([tensors(MODEL / f"test_data_set_{i}", kind)[0] for i in range(3)])
