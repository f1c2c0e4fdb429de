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
MAX_PORTS = 1000
MAX_HEADER = 1 << 20
# The driver shows no more of a launch's name.
NAME_SHOWN = 119
MAX_PORT_BYTES = 1 << 30
MAX_NAME_BYTES = 255
MAX_SCRATCH = 1 << 40
TOO_MANY_LAUNCHES = f"the model needs more than {MAX_LAUNCHES} kernel launches"

Shape = tuple[int, ...]
Address = tuple[Union[str, int], ...]
Op = IntEnum("Op", "COPY RELU ADD MUL TRANSPOSE MATMUL SOFTMAX CONV MAXPOOL AVGPOOL SEND RECV",
             start=3)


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


@dataclass(frozen=True)
class Launch:
    """An operator, its dst and the arguments that follow."""

    op: Op
    result: Tensor
    args: tuple[Union[int, Tensor], ...]
    name: str = ""


def aligned(size: int) -> int:
    """Round a number of bytes up to where the next tensor can start."""
    return size + -size % ALIGNMENT


class Stage:
    """The part of a module that runs on one chip, with its weights and scratch laid out."""

    def __init__(self) -> None:
        self.weights = bytearray()
        self.places: dict[Address, int] = {}
        self.hops: dict[str, tuple[int, int]] = {}
        self._launches: list[dict[str, object]] = []
        self._offsets: dict[bytes, int] = {}
        self._scratch = 0

    def allocate(self, size: int) -> int:
        """Return the offset of new scratch memory."""
        offset = self._scratch
        self._scratch += aligned(size)
        require(self._scratch <= MAX_SCRATCH, "intermediate results need more than 1 TiB")
        return offset

    def add(self, launches: Sequence[Launch]) -> None:
        """Append launches, and find room for their results."""
        for launch in launches:
            if launch.result.address[0] == "result":
                self.places[launch.result.address] = self.allocate(launch.result.size * FLOAT)
            self.emit(launch.op, launch.result, *launch.args, name=launch.name)

    def emit(self, op: Op, *args: Union[int, Tensor, Address], name: str = "") -> None:
        """Append one kernel."""
        require(len(self._launches) < MAX_LAUNCHES, TOO_MANY_LAUNCHES)
        self._launches.append({
            "code": [8 * (op - Op.COPY), 8],
            "args": [self.address(arg) if isinstance(arg, Tensor) else arg for arg in args],
            **({"name": name[-NAME_SHOWN:]} if name else {})})

    def address(self, tensor: Tensor) -> Address:
        """Return a tensor's relocation. A constant enters the weights at its first use."""
        if tensor.address in self.places:
            return "scratch", self.places[tensor.address]
        if tensor.data is None:
            return tensor.address
        data = tensor.data.astype("<f4").tobytes()
        if data not in self._offsets:
            self._offsets[data] = len(self.weights)
            self.weights += data.ljust(aligned(len(data)), b"\0")
        return "weights", self._offsets[data]

    def describe(self) -> dict[str, object]:
        """Return the stage's keys in the description."""
        return {"scratch_size": self._scratch, "launches": self._launches, **self.hops}


class Module:
    """A module under construction."""

    def __init__(self) -> None:
        self._ports: dict[str, list[dict[str, object]]] = {"input": [], "output": []}
        self.launches: list[Launch] = []
        self.naming = ""  # the name of the launches that are added next

    def add_input(self, name: str, shape: Shape) -> Tensor:
        """Declare an input."""
        return self._add_port("input", name, shape)

    def add_output(self, name: str, source: Tensor) -> None:
        """Declare an output, and copy a tensor to it."""
        self._emit(Op.COPY, self._add_port("output", name, source.shape), source,
                   source.size * FLOAT)

    def launch(self, op: Op, shape: Sequence[int], *args: Union[int, Tensor]) -> Tensor:
        """Run an operator on the arguments that follow its dst, and return its result."""
        result = Tensor(tuple(shape), ("result", len(self.launches)))
        self._emit(op, result, *args)
        return result

    def serialise(self, stages: Sequence[Stage] = (), **metadata: str) -> bytes:
        """Return the module file, as these stages or else as one."""
        if not stages:
            stages = [Stage()]
            stages[0].add(self.launches)
        several = len(stages) > 1
        described = [stage.describe() for stage in stages]
        description: dict[str, object] = {
            "inputs": self._ports["input"], "outputs": self._ports["output"]}
        description.update({"stages": described} if several else described[0])
        header: dict[str, object] = {"__metadata__": {
            **metadata, "format": "m50", "version": "2" if several else "1", "target": "standin",
            "module": json.dumps(description, separators=(",", ":"))}}
        code = b"".join(struct.pack("<4sHH", b"M50S", 1, op) for op in Op)
        weights = [(f"weights.{index}" if index else "weights", len(stage.weights))
                   for index, stage in enumerate(stages)]
        offset = 0
        for name, size in ("code", len(code)), *weights, ("crc32", 4):
            header[name] = {"dtype": "U8", "shape": [size], "data_offsets": [offset, offset + size]}
            offset += size
        text = json.dumps(header).encode()
        text += b" " * (-len(text) % 8)
        require(len(text) <= MAX_HEADER,
                "its names and launches need a header of more than 1 MiB; shorten the names")
        body = b"".join([struct.pack("<Q", len(text)), text, code,
                         *(stage.weights for stage in stages)])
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

    def _emit(self, op: Op, result: Tensor, *args: Union[int, Tensor]) -> None:
        require(len(self.launches) < MAX_LAUNCHES, TOO_MANY_LAUNCHES)
        for arg in args:
            if isinstance(arg, Tensor) and arg.data is not None:
                require(arg.data.dtype == np.float32,
                        f"a constant has type {arg.data.dtype}; only float32 is supported")
        self.launches.append(Launch(op, result, args, self.naming))
