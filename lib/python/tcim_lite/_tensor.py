# SPDX-License-Identifier: MIT
"""Layouts, and tensors on the host or a chip."""

from __future__ import annotations

import enum
import math
import operator
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _libtcim as c
from ._device import Chip, DeviceId, or_default
from ._status import invalid

# Debian 11's NumPy has no types.
if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray
    Array = NDArray[Any]
else:
    DTypeLike, Array = Any, np.ndarray

DTYPES = [np.dtype(code) for code in "i1 u1 i2 u2 i4 u4 f2 f4".split()]


class DataFmt(enum.IntEnum):
    """Every tensor is ND."""

    YUV420SP = 0
    YUV422SP = 1
    YUV444SP = 2
    ND = 5


class Device(enum.IntEnum):
    CPU = 0
    HDPL = 1


class TensorInfo:
    """The shape and type of a dense, row-major tensor."""

    def __init__(self, shape: Iterable[int], dtype: DTypeLike) -> None:
        self._shape = tuple(map(operator.index, shape))
        self._dtype: np.dtype[Any] = np.dtype(dtype)
        if self._dtype not in DTYPES:
            raise invalid(f"the type {self._dtype} is none of {', '.join(map(str, DTYPES))}")
        if len(self._shape) > c.MAX_RANK or min(self._shape, default=0) < 0 or math.prod(
                size or 1 for size in self._shape) * self._dtype.itemsize >= 1 << 63:
            raise invalid(f"the shape {self.shape} has a size that is negative or too large, "
                          f"or more than {c.MAX_RANK}")

    @property
    def shape(self) -> list[int]:
        return list(self._shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._dtype

    @property
    def format(self) -> DataFmt:
        return DataFmt.ND

    @property
    def mem_size(self) -> int:
        return math.prod(self._shape) * self._dtype.itemsize

    def ascontiguous(self) -> "TensorInfo":
        return self

    def astype(self, dtype: DTypeLike) -> "TensorInfo":
        return TensorInfo(self._shape, dtype)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TensorInfo) and (
            self._shape, self._dtype) == (other._shape, other._dtype)

    def __hash__(self) -> int:
        return hash((self._shape, self._dtype))

    def __repr__(self) -> str:
        return f"{self._dtype}{self.shape}"


def check_fits(wanted: TensorInfo, given: TensorInfo | Array, what: str,
               type_too: bool = True) -> None:
    """Dimensions of size 1 do not count."""
    if (type_too and wanted.dtype != given.dtype) or (
            [size for size in wanted.shape if size != 1] !=
            [size for size in given.shape if size != 1]):
        raise invalid(f"{what} is {wanted}, not {given.dtype}{list(given.shape)}")


def convert(array: Array, dtype: np.dtype[Any]) -> Array:
    """Integers round to nearest even and saturate, and NaN becomes 0."""
    if array.dtype != dtype and dtype.kind != "f":
        limits = np.iinfo(dtype)
        with np.errstate(invalid="ignore"):
            array = np.clip(np.rint(np.nan_to_num(array.astype("f8"))), limits.min, limits.max)
    with np.errstate(over="ignore", invalid="ignore"):
        return np.asarray(array, dtype, order="C")


class Tensor:
    """A view of the array if one is given, else zeros. Copies do not wait for queued runs."""

    def __init__(self, info: TensorInfo, array: Array | None = None) -> None:
        array = np.zeros(info.shape, info.dtype) if array is None else np.asarray(array)
        check_fits(info, array, "the tensor")
        self._info = info
        self._array = array.reshape(info.shape)

    @property
    def info(self) -> TensorInfo:
        return self._info

    @property
    def device(self) -> Device:
        return Device.CPU

    def numpy(self) -> Array:
        """Return a host tensor's own memory, or a copy of a device tensor's."""
        return self._array.view()

    def _store(self, array: Array) -> None:
        if not self._array.flags.writeable:
            raise invalid("the destination is a read-only array")
        self._array[...] = array.reshape(self._info.shape)

    def copy_to(self, to: "Tensor") -> None:
        check_fits(to.info, self._info, "the destination")
        self.cast_to(to)

    def cast_to(self, to: "Tensor") -> None:
        check_fits(to.info, self._info, "the destination", type_too=False)
        to._store(convert(self.numpy(), to.info.dtype))

    def astype(self, dtype: DTypeLike) -> "Tensor":
        """Return a copy on the host."""
        copy = Tensor(self._info.astype(dtype))
        self.cast_to(copy)
        return copy

    def to_host(self, to_contiguous: bool = False) -> "Tensor":
        """Return a copy on the host, which is always contiguous."""
        return self.astype(self._info.dtype)

    def to_device(self, device_id: DeviceId = 0) -> "Tensor":
        """Return a copy on a chip."""
        return upload(self, Chip.open(or_default(device_id)))

    def __repr__(self) -> str:
        return f"<Tensor {self._info} on {self.device.name}>"


class DeviceTensor(Tensor):
    def __init__(self, info: TensorInfo, chip: Chip, buffer: c.Handle) -> None:
        self._info, self.chip, self.buffer = info, chip, buffer

    def __reduce__(self) -> tuple[Callable[[Tensor, Chip], Tensor], tuple[Tensor, Chip]]:
        """A copy, or a pickle once it is loaded, has memory of its own on the same chip."""
        return upload, (self.to_host(), self.chip)

    @property
    def device(self) -> Device:
        return Device.HDPL

    def numpy(self) -> Array:
        array = np.empty(self._info.shape, self._info.dtype)
        self.chip.outwait_reset()
        c.buffer_read(self.buffer, 0, array.ctypes.data, array.nbytes)
        return array

    def _store(self, array: Array) -> None:
        self.chip.outwait_reset()
        c.buffer_write(self.buffer, 0, array.ctypes.data, array.nbytes)


def upload(tensor: Tensor, chip: Chip) -> Tensor:
    chip.outwait_reset()
    copy = DeviceTensor(tensor.info, chip, c.Handle(
        c.buffer_release, c.buffer_create, chip.handle, tensor.info.mem_size or 1, 0))
    tensor.copy_to(copy)
    return copy
