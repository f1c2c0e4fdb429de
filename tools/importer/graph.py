# SPDX-License-Identifier: MIT
"""Reads an ONNX file and walks its graph."""

from contextlib import contextmanager
from pathlib import Path
from typing import Iterator, Union

import onnx
from google.protobuf.message import DecodeError

from . import Refusal, require
from .module import Module, Shape, Tensor
from .node import Node, read_tensor, type_name
from .operators import OPERATORS
from .split import split

MAX_FILE_BYTES = (1 << 31) - 1
# Up to this one, the changelog of each of OPERATORS has been read. Since 22 they gain only types.
MAX_OPSET = 27
DOMAINS = ("", "ai.onnx")
DAMAGED = "it is not an ONNX model, or is truncated or corrupt"


@contextmanager
def _about(subject: str) -> Iterator[None]:
    try:
        yield
    except Refusal as error:
        raise Refusal(f"{subject}: {error}") from error


def _load(path: Path) -> tuple[onnx.GraphProto, int]:
    require(not (path.is_char_device() or path.is_block_device()), "it is a device, not a file")
    require(path.stat().st_size <= MAX_FILE_BYTES, "an ONNX file is smaller than 2 GiB")
    data = path.read_bytes()
    require(not data.startswith(b"version https://git-lfs"),
            "it is a Git LFS pointer; fetch the model with 'git lfs pull'")
    model = onnx.ModelProto()
    try:
        model.ParseFromString(data)
    except (DecodeError, UnicodeDecodeError) as error:
        raise Refusal(DAMAGED) from error
    require(model.ir_version > 0 and model.graph.output, f"{DAMAGED} (no graph with outputs)")
    versions = [entry.version for entry in model.opset_import if entry.domain in DOMAINS]
    require(model.opset_import or model.ir_version < 3, f"{DAMAGED} (no opset)")
    opset = max(versions, default=1)
    # A missing operator is the reason that a user can least work around, so it comes first.
    _check_operators(model.graph)
    require(1 <= opset <= MAX_OPSET, f"opset {opset} is unknown; export for {MAX_OPSET} or lower")
    require(not model.graph.sparse_initializer, "sparse initializers are not supported")
    return model.graph, opset


def _declared_shape(value: onnx.ValueInfoProto) -> Shape:
    """Return the sizes, with -1 for a symbolic one."""
    return tuple(dim.dim_value if dim.HasField("dim_value") and dim.dim_value >= 0 else -1
                 for dim in value.type.tensor_type.shape.dim)


def _input_shape(value: onnx.ValueInfoProto, batch: int) -> Shape:
    require(value.type.HasField("tensor_type"), "only tensors are supported")
    tensor = value.type.tensor_type
    require(tensor.elem_type == onnx.TensorProto.FLOAT,
            f"it has type {type_name(tensor.elem_type)}; an input must be float32")
    shape = _declared_shape(value)
    require(tensor.HasField("shape") and -1 not in shape[1:],
            "only its first dimension may be symbolic; export the model with a fixed shape")
    return tuple(batch if size < 0 else size for size in shape)


def _check_output(value: onnx.ValueInfoProto, tensor: Tensor) -> None:
    declared = _declared_shape(value)
    require(not declared or len(declared) == len(tensor.shape)
            and all(size in (-1, actual) for size, actual in zip(declared, tensor.shape)),
            f"its shape is {list(tensor.shape)}, but the model declares {list(declared)}")


def _describe(index: int, node: onnx.NodeProto) -> str:
    name = repr(node.name) if node.name else f"#{index}"
    return f"node {name} ({ascii(node.op_type)[1:-1]})"


def _nodes(graph: onnx.GraphProto) -> Iterator[tuple[int, onnx.NodeProto]]:
    """Number the nodes, those in the bodies of loops and branches too."""
    for index, node in enumerate(graph.node):
        yield index, node
        for attribute in node.attribute:
            for body in attribute.g, *attribute.graphs:
                yield from _nodes(body)


def _check_operators(graph: onnx.GraphProto) -> None:
    """Refuse with one line for each operator that is missing."""
    missing: dict[tuple[str, str], list[str]] = {}
    for index, node in _nodes(graph):
        domain = "" if node.domain in DOMAINS else node.domain
        if domain or node.op_type not in OPERATORS:
            missing.setdefault((domain, node.op_type), []).append(_describe(index, node))
    lines = [first + f" and {len(others)} more" * bool(others)
             + (f": domain {domain!r}" if domain else ": the operator") + " is not supported"
             for (domain, _), (first, *others) in missing.items()]
    require(len(lines) < 2,
            "\n  ".join([f"{len(lines)} operators are missing; see --help", *lines]))
    require(not lines, f"{''.join(lines)}; see --help")


def _text(name: Union[str, bytes]) -> str:
    """Protobuf gives bytes for a name that is not UTF-8."""
    return (name.decode(errors="replace") if isinstance(name, bytes) else name).replace("\0", "?")


def convert(path: Path, batch: int, chips: int = 1, **metadata: str) -> bytes:
    """Return the module file for an ONNX file."""
    graph, opset = _load(path)
    module = Module()
    values: dict[str, Tensor] = {}
    used = {name for node in graph.node for name in node.input if name}
    used.update(value.name for value in graph.output)

    def find(name: str) -> Tensor:
        require(name in values, f"no input, initializer or earlier node gives {name!r}")
        return values[name]

    for stored in graph.initializer:
        with _about(f"initializer {stored.name!r}"):
            values[stored.name] = read_tensor(stored, path.parent)
    for value in graph.input:
        if value.name not in values:
            readers = [_describe(i, n) for i, n in enumerate(graph.node) if value.name in n.input]
            with _about(" of ".join([f"input {value.name!r}", *readers[:1]])):
                values[value.name] = module.add_input(value.name, _input_shape(value, batch))
    for index, proto in enumerate(graph.node):
        with _about(_describe(index, proto)):
            require(proto.output and proto.output[0] not in values, "it has no output of its own")
            for name in proto.output[1:]:
                require(name not in used, f"only its first output is supported, not {name!r}")
            node = Node(proto, [find(name) if name else None for name in proto.input], opset,
                        path.parent)
            node.ignore("consumed_inputs")
            module.naming = f"{_text(proto.name) or f'#{index}'} ({proto.op_type})"
            values[proto.output[0]] = OPERATORS[proto.op_type](module, node)
            node.check_all_taken()
    for value in graph.output:
        with _about(f"output {value.name!r}"):
            _check_output(value, find(value.name))
            module.naming = f"output {_text(value.name)}"
            module.add_output(value.name, find(value.name))
    return module.serialise(split(module, chips), **metadata)
