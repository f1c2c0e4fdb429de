# SPDX-License-Identifier: MIT
"""Queries, the manual reset and its callbacks."""

from __future__ import annotations

import contextlib
import ctypes
import enum
import itertools
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from . import _libtcim as c
from ._device import Chip, DeviceId, check_backend, device_index, get_device_num
from ._status import Failure, Status

__all__ = ["DvfsMode", "HalDevice", "HalDeviceFactory", "MemInfo"]

T = TypeVar("T")
Callback = Callable[[int], object]

# By rising handle: phase, device and function. They are called from Python, since
# libtcim could pass on no exception, not even KeyboardInterrupt.
_callbacks: dict[int, tuple[str, int, Callback]] = {}
_handles = itertools.count(1)


class DvfsMode(enum.IntEnum):
    PERFORMANCE = 0
    ON_DEMAND = 1


class MemInfo(NamedTuple):
    """In units of 1048576 bytes."""

    mem_total: int
    mem_used: int
    mem_avail: int


def _check_present(device_id: DeviceId) -> None:
    c.device_locate(device_index(device_id), ctypes.byref(c.Location()))


def _query(device_id: DeviceId, read: Callable[[Chip], T]) -> tuple[Status, T | None]:
    try:
        return Status.OK, read(Chip.open(device_id))
    except Failure as failure:
        return failure.status, None


def _memory(chip: Chip) -> MemInfo:
    info = chip.query()
    total, available = info.memory_total >> 20, (info.memory_total - info.memory_used) >> 20
    return MemInfo(total, total - available, available)


def _utilization(chip: Chip) -> float:
    percent = ctypes.c_float()
    c.device_utilization(chip.handle, ctypes.byref(percent))
    return percent.value


def _no_clock_control(device_id: DeviceId) -> Status:
    try:
        _check_present(device_id)
    except Failure as failure:
        return failure.status
    return Status.UNSUPPORTED


def _register(phase: str, device_id: DeviceId, callback: Callback) -> int:
    if not callable(callback):
        raise TypeError(f"{callback!r} cannot be called")
    _check_present(device_id)
    handle = next(_handles)
    _callbacks[handle] = phase, device_index(device_id), callback
    return handle


def _call(handle: int, phase: str, device_id: int) -> None:
    if (entry := _callbacks.get(handle)) and entry[:2] == (phase, device_id):
        entry[2](device_id)


def _call_all(phase: str, device_id: int) -> None:
    """Call them oldest first, whatever one raises."""
    with contextlib.ExitStack() as stack:
        for handle in sorted(_callbacks, reverse=True):
            stack.callback(_call, handle, phase, device_id)


class HalDevice:
    """Queries return a status and a value, which is None unless the status is OK."""

    def get_device_count(self) -> int:
        return get_device_num()

    def get_mem_info(self, device_id: DeviceId) -> tuple[Status, MemInfo | None]:
        return _query(device_id, _memory)

    def get_ipu_util_rate(self, device_id: DeviceId) -> tuple[Status, float | None]:
        """From 0 to 100: the mean share of time in which the cores had kernels."""
        return _query(device_id, _utilization)

    def get_ipu_frequency(self, device_id: DeviceId) -> tuple[Status, int | None]:
        """UNSUPPORTED, as are the next two: no way to read or set the clock is known."""
        return _no_clock_control(device_id), None

    def get_dvfs_mode(self, device_id: DeviceId) -> tuple[Status, DvfsMode | None]:
        return _no_clock_control(device_id), None

    def set_dvfs_mode(self, device_id: DeviceId, mode: DvfsMode) -> Status:
        return _no_clock_control(device_id)

    def ipu_reset(self, device_id: DeviceId) -> Status:
        """Call the pre-reset callbacks, reset the chip, and call the post-reset ones.

        Each step happens even if an earlier one raised. Needs CAP_SYS_ADMIN.
        Returns OK, or raises.
        """
        index = device_index(device_id)
        _check_present(index)
        with contextlib.ExitStack() as stack:
            stack.callback(_call_all, "post", index)
            stack.callback(c.device_reset, index, 0, None)
            _call_all("pre", index)
        return Status.OK

    def register_pre_reset_callback(self, device_id: DeviceId, callback: Callback) -> int:
        """Have this process's ipu_reset() call a function. An automatic reset never does."""
        return _register("pre", device_id, callback)

    def register_post_reset_callback(self, device_id: DeviceId, callback: Callback) -> int:
        return _register("post", device_id, callback)

    def unregister_reset_callback(self, handle: int) -> None:
        """An unknown handle is ignored."""
        _callbacks.pop(handle, None)


class HalDeviceFactory:
    @staticmethod
    def create(backend: str = "") -> HalDevice:
        check_backend(backend)
        return HalDevice()
