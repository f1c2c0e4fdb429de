# SPDX-License-Identifier: MIT
"""Lays out and serialises a module: see Documentation/module-format.rst."""

import json
import math
import struct
import zlib
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any, Optional, Sequence, Union

import numpy as np
from numpy.typing import NDArray

from . import require

FLOAT = 4
ALIGNMENT = 64
MAX_SIZE = (1 << 31) - 1
MAX_RANK = 8
MAX_LAUNCHES = 1023
MAX_PORTS = 255
MAX_PORT_BYTES = 1 << 30
MAX_NAME_BYTES = 255
MAX_SCRATCH = 1 << 40

Shape = tuple[int, ...]
Address = tuple[Union[str, int], ...]
Op = IntEnum("Op", "COPY RELU ADD MUL TRANSPOSE MATMUL SOFTMAX CONV MAXPOOL AVGPOOL", start=3)


@dataclass(frozen=True)
class Tensor:
    """A dense tensor: float32 at an address, or a constant of any type."""

    shape: Shape
    address: Address = ()
    data: Optional[NDArray[Any]] = None

    def __post_init__(self) -> None:
        require(len(self.shape) <= MAX_RANK, f"rank {len(self.shape)} is above {MAX_RANK}")
        require(math.prod(size or 1 for size in self.shape) <= MAX_SIZE,
                f"shape {list(self.shape)} has more than {MAX_SIZE} elements")

    @classmethod
    def constant(cls, data: NDArray[Any]) -> "Tensor":
        """Wrap an array. It enters the weights when a launch first uses it."""
        return cls(data.shape, data=data)

    @property
    def size(self) -> int:
        """The number of elements."""
        return math.prod(self.shape)

    def view(self, shape: Sequence[int]) -> "Tensor":
        """Return the same elements in another shape."""
        return replace(self, shape=tuple(shape))


class Module:
    """A module under construction."""

    def __init__(self) -> None:
        self._ports: dict[str, list[dict[str, object]]] = {"input": [], "output": []}
        self._launches: list[dict[str, object]] = []
        self._weights = bytearray()
        self._offsets: dict[bytes, int] = {}
        self._scratch = 0

    def add_input(self, name: str, shape: Shape) -> Tensor:
        """Declare an input."""
        return self._add_port("input", name, shape)

    def add_output(self, name: str, source: Tensor) -> None:
        """Declare an output, and copy a tensor to it."""
        self._emit(Op.COPY, self._add_port("output", name, source.shape), source,
                   source.size * FLOAT)

    def launch(self, op: Op, shape: Sequence[int], *args: Union[int, Tensor]) -> Tensor:
        """Run an operator on the arguments that follow its dst, and return its result."""
        result = Tensor(tuple(shape), ("scratch", self._scratch))
        self._scratch += result.size * FLOAT + -result.size * FLOAT % ALIGNMENT
        require(self._scratch <= MAX_SCRATCH, "intermediate results need more than 1 TiB")
        self._emit(op, result, *args)
        return result

    def serialise(self, **metadata: str) -> bytes:
        """Return the module file."""
        description = {"inputs": self._ports["input"], "outputs": self._ports["output"],
                       "scratch_size": self._scratch, "launches": self._launches}
        header: dict[str, object] = {"__metadata__": {
            **metadata, "format": "m50", "version": "1", "target": "standin",
            "module": json.dumps(description, separators=(",", ":"))}}
        code = b"".join(struct.pack("<4sHH", b"M50S", 1, op) for op in Op)
        offset = 0
        for name, size in ("code", len(code)), ("weights", len(self._weights)), ("crc32", 4):
            header[name] = {"dtype": "U8", "shape": [size], "data_offsets": [offset, offset + size]}
            offset += size
        text = json.dumps(header).encode()
        text += b" " * (-len(text) % 8)
        body = struct.pack("<Q", len(text)) + text + code + self._weights
        return body + struct.pack("<I", zlib.crc32(body))

    def _add_port(self, kind: str, name: str, shape: Shape) -> Tensor:
        ports = self._ports[kind]
        tensor = Tensor(shape, (kind, len(ports), 0))
        require(len(ports) < MAX_PORTS, f"a module has at most {MAX_PORTS} {kind}s")
        require(isinstance(name, str) and 0 < len(name.encode()) <= MAX_NAME_BYTES
                and "\0" not in name,
                f"a name must be 1 to {MAX_NAME_BYTES} bytes of UTF-8, without NUL")
        require(all(port["name"] != name for port in ports), "it is listed twice")
        require(max((tensor.size * FLOAT, *shape)) <= MAX_PORT_BYTES, "it is larger than 1 GiB")
        ports.append({"name": name, "dtype": "F32", "shape": shape})
        return tensor

    def _emit(self, op: Op, *args: Union[int, Tensor]) -> None:
        require(len(self._launches) < MAX_LAUNCHES,
                f"the model needs more than {MAX_LAUNCHES} kernel launches")
        self._launches.append({
            "code": [8 * (op - Op.COPY), 8],
            "args": [self._address(arg) if isinstance(arg, Tensor) else arg for arg in args]})

    def _address(self, tensor: Tensor) -> Address:
        if tensor.data is None:
            return tensor.address
        require(tensor.data.dtype == np.float32,
                f"a constant has type {tensor.data.dtype}; only float32 is supported")
        data = tensor.data.astype("<f4").tobytes()
        if data not in self._offsets:
            self._offsets[data] = len(self._weights)
            self._weights += data + bytes(-len(data) % ALIGNMENT)
        return "weights", self._offsets[data]
