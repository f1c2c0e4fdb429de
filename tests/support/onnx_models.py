# SPDX-License-Identifier: MIT
"""Small ONNX models, and ONNX's test-case folders, for the importer's tests."""

from pathlib import Path
from typing import Any, Optional, Sequence

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

Array = NDArray[Any]


def single(op: str, shape: Sequence[object], /, *constants: Array, opset: int = 13,
           declared: Optional[Sequence[int]] = None, **attributes: Any) -> onnx.ModelProto:
    """Return the model y = op(x, *constants), whose one node is called "it"."""
    stored = [numpy_helper.from_array(value, f"c{i}") for i, value in enumerate(constants)]
    node = helper.make_node(op, ["x", *(c.name for c in stored)], ["y"], "it", **attributes)
    x, y = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, sizes)
            for name, sizes in (("x", shape), ("y", declared)))
    return helper.make_model(helper.make_graph([node], "test", [x], [y], stored),
                             opset_imports=[helper.make_opsetid("", opset)])


def branching() -> onnx.ModelProto:
    """Return a network with a skip connection, an input used late and an output made early."""
    rng = np.random.default_rng(0)
    shapes = {"w1": (8, 4, 3, 3), "w2": (8, 8, 3, 3), "w3": (8, 8, 3, 3), "w4": (10, 8 * 12 * 12)}
    stored = [numpy_helper.from_array(rng.standard_normal(shape, "f4") / 8, name)
              for name, shape in shapes.items()]
    same = [1] * 4
    nodes = [helper.make_node("Conv", ["x", "w1"], ["early"], pads=same),
             helper.make_node("Relu", ["early"], ["a"]),
             helper.make_node("Conv", ["a", "w2"], ["b"], pads=same),
             helper.make_node("Relu", ["b"], ["c"]),
             helper.make_node("Conv", ["c", "w3"], ["d"], pads=same),
             helper.make_node("Add", ["a", "d"], ["e"]),
             helper.make_node("MaxPool", ["e"], ["f"], kernel_shape=[2, 2], strides=[2, 2]),
             helper.make_node("Flatten", ["f"], ["g"]),
             helper.make_node("Gemm", ["g", "w4", "late"], ["y"], transB=1)]
    x, late, y, early = (
        helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, sizes) for name, sizes
        in (("x", [1, 4, 24, 24]), ("late", [1, 10]), ("y", None), ("early", None)))
    return helper.make_model(helper.make_graph(nodes, "test", [x, late], [y, early], stored),
                             opset_imports=[helper.make_opsetid("", 13)])


def tensors(folder: Path, kind: str) -> list[Array]:
    """Read the "input" or "output" tensors of a test_data_set folder."""
    return [numpy_helper.to_array(onnx.load_tensor(str(path)))
            for path in sorted(folder.glob(f"{kind}_*.pb"))]
