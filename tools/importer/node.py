# SPDX-License-Identifier: MIT
"""Checked access to an ONNX node's inputs and attributes, and to stored tensors."""

from pathlib import Path
from typing import Any, Optional, Sequence

import onnx
from onnx import helper, numpy_helper

from . import Refusal, require
from .module import Tensor


def type_name(code: int) -> str:
    """Name an ONNX element type."""
    names = {number: name.lower() for name, number in onnx.TensorProto.DataType.items()}
    return str(names.get(code, f"number {code}"))


def read_tensor(proto: onnx.TensorProto, folder: Path) -> Tensor:
    """Read a stored tensor, whose data may be in a file under the model's folder."""
    for entry in proto.external_data:
        if entry.key == "location":
            location = Path(str(entry.value))
            require(not location.is_absolute() and ".." not in location.parts,
                    f"external data {entry.value!r} is outside the model's folder")
            require((folder / location).is_file(),
                    f"external data {entry.value!r} is missing; keep it beside the model")
    require(min(proto.dims, default=0) >= 0, "its shape has a negative size")
    try:
        data = numpy_helper.to_array(proto, str(folder))
    except Exception as error:  # Each version of onnx raises its own assortment.
        raise Refusal(f"its {type_name(proto.data_type)} data cannot be read: {error}") from error
    require(proto.data_type != onnx.TensorProto.BFLOAT16, "only float32 is supported, not bfloat16")
    return Tensor.constant(data)


class Node:
    """One node. It tracks what its operator reads, so that nothing is silently ignored."""

    def __init__(self, proto: onnx.NodeProto, inputs: list[Optional[Tensor]], opset: int,
                 folder: Path) -> None:
        self.opset = opset
        self.folder = folder
        self._inputs = dict(enumerate(inputs))
        self._attributes = {attribute.name: attribute for attribute in proto.attribute}

    def optional(self, index: int) -> Optional[Tensor]:
        """Take an input that may be absent."""
        return self._inputs.pop(index, None)

    def input(self, index: int) -> Tensor:
        """Take a required input."""
        tensor = self.optional(index)
        if tensor is None:
            raise Refusal(f"input {index} is missing")
        return tensor

    def attribute(self, name: str, kind: str, default: Any = None) -> Any:
        """Take an attribute of the given ONNX kind, such as "INT"."""
        attribute = self._attributes.pop(name, None)
        if attribute is None:
            return default
        require(attribute.type == onnx.AttributeProto.AttributeType.Value(kind)
                and not attribute.ref_attr_name, f"attribute {name!r} must have type {kind}")
        return helper.get_attribute_value(attribute)

    def integer(self, name: str, default: int) -> int:
        """Take an integer attribute."""
        return int(self.attribute(name, "INT", default))

    def integers(self, name: str, default: Sequence[int] = ()) -> list[int]:
        """Take an attribute that is a list of integers."""
        return list(self.attribute(name, "INTS") or default)

    def ignore(self, *names: str) -> None:
        """Take attributes that have no effect on the result."""
        for name in names:
            self._attributes.pop(name, None)

    def check_all_taken(self) -> None:
        """Refuse the node if its operator left an attribute or an input unread."""
        for name in self._attributes:
            raise Refusal(f"attribute {name!r} is not supported")
        require(not any(self._inputs.values()), "it has too many inputs")
