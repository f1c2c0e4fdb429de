# SPDX-License-Identifier: MIT
"""The demo's Fashion-MNIST classifier: its training, ONNX export and NumPy reference."""

import gzip
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from onnx import helper, numpy_helper

DATASET = Path("/usr/share/datasets/fashion-mnist")
SIDE, CLASSES = 28, 10
FILTERS, KERNEL, STRIDE = 8, 4, 3
POSITIONS = ((SIDE - KERNEL) // STRIDE + 1) ** 2
SEED, EPOCHS, BATCH, RATE, MOMENTUM = 50, 2, 100, 0.1, 0.9

Floats = NDArray[np.float32]
Bytes = NDArray[np.uint8]


class Weights(NamedTuple):
    """One convolution, ReLU, and one dense layer."""

    conv: Floats
    conv_bias: Floats
    dense: Floats
    dense_bias: Floats


def load(part: str) -> tuple[Floats, Bytes]:
    """Return the images, scaled to 0..1, and the labels of "train" or "t10k"."""
    def read(name: str, header: int) -> Bytes:
        data = gzip.decompress((DATASET / f"{part}-{name}-ubyte.gz").read_bytes())
        return np.frombuffer(data, np.uint8, offset=header)

    images = read("images-idx3", 16).reshape(-1, SIDE, SIDE)
    return np.divide(images, 255, dtype=np.float32), read("labels-idx1", 8)


def _forward(weights: Weights, images: Floats) -> tuple[Floats, Floats, Floats]:
    windows = sliding_window_view(images, (KERNEL, KERNEL), (1, 2))  # type: ignore[call-overload]
    patches = windows[:, ::STRIDE, ::STRIDE].reshape(-1, KERNEL * KERNEL)
    hidden = np.maximum(patches @ weights.conv + weights.conv_bias, 0).reshape(len(images), -1)
    logits = hidden @ weights.dense + weights.dense_bias
    scores = np.exp(logits - logits.max(axis=1, keepdims=True))
    return patches, hidden, scores / scores.sum(axis=1, keepdims=True)


def predict(weights: Weights, images: Floats) -> Floats:
    """Return each image's class probabilities, computed in double precision."""
    return _forward(weights, images.astype(np.float64))[2].astype(np.float32)


def train(images: Floats, labels: Bytes) -> Weights:
    """Minimise cross-entropy by gradient descent with momentum, from a fixed seed."""
    rng = np.random.default_rng(SEED)

    def normal(rows: int, columns: int) -> Floats:
        return rng.normal(0, rows ** -0.5, (rows, columns)).astype(np.float32)

    weights = Weights(normal(KERNEL * KERNEL, FILTERS), np.zeros(FILTERS, np.float32),
                      normal(POSITIONS * FILTERS, CLASSES), np.zeros(CLASSES, np.float32))
    speeds = [np.zeros_like(weight) for weight in weights]
    order = np.concatenate([rng.permutation(len(images)) for _ in range(EPOCHS)])
    for start in range(0, len(order), BATCH):
        batch = order[start:start + BATCH]
        patches, hidden, error = _forward(weights, images[batch])
        error[np.arange(len(batch)), labels[batch]] -= 1
        error /= len(batch)
        back = (error @ weights.dense.T * (hidden > 0)).reshape(-1, FILTERS)
        gradients = patches.T @ back, back.sum(axis=0), hidden.T @ error, error.sum(axis=0)
        for weight, speed, gradient in zip(weights, speeds, gradients):
            speed *= MOMENTUM
            speed += gradient
            weight -= RATE * (1 - start / len(order)) * speed
    return weights


def export(weights: Weights, path: Path) -> None:
    """Write the network as an ONNX model with a symbolic batch size."""
    tensors = weights._replace(conv=weights.conv.T.reshape(FILTERS, 1, KERNEL, KERNEL))
    nodes = [
        helper.make_node("Conv", ["images", "conv", "conv_bias"], ["maps"], strides=[STRIDE] * 2),
        helper.make_node("Relu", ["maps"], ["active"]),
        helper.make_node("Transpose", ["active"], ["hidden"], perm=[0, 2, 3, 1]),
        helper.make_node("Flatten", ["hidden"], ["flat"]),
        helper.make_node("Gemm", ["flat", "dense", "dense_bias"], ["logits"]),
        helper.make_node("Softmax", ["logits"], ["scores"]),
    ]
    graph = helper.make_graph(
        nodes, "fashion",
        [helper.make_tensor_value_info("images", onnx.TensorProto.FLOAT, ["N", 1, SIDE, SIDE])],
        [helper.make_tensor_value_info("scores", onnx.TensorProto.FLOAT, ["N", CLASSES])],
        [numpy_helper.from_array(value, name) for name, value in tensors._asdict().items()])
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)]), str(path))
