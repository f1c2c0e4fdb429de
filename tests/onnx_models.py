# SPDX-License-Identifier: MIT
"""Small ONNX models, and ONNX's test-case folders, for the importer's tests."""

from pathlib import Path
from typing import Any, Optional, Sequence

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


def tensors(folder: Path, kind: str) -> list[Array]:
    """Read the "input" or "output" tensors of a test_data_set folder."""
    return [numpy_helper.to_array(onnx.load_tensor(str(path)))
            for path in sorted(folder.glob(f"{kind}_*.pb"))]
