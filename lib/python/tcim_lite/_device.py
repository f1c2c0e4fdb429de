# SPDX-License-Identifier: MIT
"""Chips, managers and streams."""

from __future__ import annotations

import contextlib
import ctypes
import os
import threading
import time
import weakref
from collections.abc import Callable, Iterable
from typing import Union

from . import _libtcim as c
from ._status import FatalError, invalid

# A device number, or text with one or with a PCI address.
DeviceId = Union[int, str]


def get_version() -> str:
    return str(c.version().decode())


def get_device_num() -> int:
    """Count the chips. If there is none, DevManager() raises the reason."""
    return int(c.device_count())


def device_index(device_id: DeviceId) -> int:
    if not isinstance(device_id, str):
        return c.unsigned(device_id, 31, "a device id")
    index = ctypes.c_uint()
    c.device_find(c.c_string(device_id, "the device's name"), ctypes.byref(index))
    return index.value


def or_default(device_id: DeviceId) -> DeviceId:
    """Callers that name no chip pass 0."""
    return int(c.device_default()) if device_index(device_id) == 0 == device_id else device_id


def check_backend(backend: str) -> None:
    c.backend_check(c.c_string(backend, "the backend's name"))


class Chip:
    """An open chip. Objects work together only through one, so open() shares it."""

    # By PCI address: a chip's number changes when one before it comes or goes.
    _open: "weakref.WeakValueDictionary[bytes, Chip]" = weakref.WeakValueDictionary()
    _lock = threading.Lock()

    def __init__(self, index: int, address: str) -> None:
        self.handle = c.Handle(c.device_release, c.device_open, index)
        self.address = address

    def __reduce__(self) -> tuple[Callable[[str], "Chip"], tuple[str]]:
        """A copy is the same chip, in whichever process."""
        return Chip.open, (self.address,)

    @classmethod
    def renew_lock(cls) -> None:
        cls._lock = threading.Lock()

    @classmethod
    def open(cls, device_id: DeviceId) -> "Chip":
        index, location = device_index(device_id), c.Location()
        c.device_locate(index, ctypes.byref(location))
        with cls._lock:
            if chip := cls._open.get(location.bdf):
                # A query fails once the chip was removed. It may have come back since.
                with contextlib.suppress(FatalError):
                    chip.query()
                    return chip
            chip = cls._open[location.bdf] = cls(index, location.bdf.decode())
            return chip

    def query(self) -> c.DeviceInfo:
        info = c.DeviceInfo()
        c.device_query(self.handle, ctypes.byref(info))
        return info

    def outwait_reset(self) -> None:
        """The driver's own wait, to allocate or copy, would not end at Ctrl+C."""
        while self.query().state == c.STATE_RESETTING:
            time.sleep(0.005)


os.register_at_fork(after_in_child=Chip.renew_lock)


class DevManager:
    """The chips that a module is to use: one for each of its stages, in order."""

    def __init__(self, device_ids: DeviceId | Iterable[DeviceId] = 0, backend: str = "") -> None:
        check_backend(backend)
        if isinstance(device_ids, str) or not isinstance(device_ids, Iterable):
            device_ids = [device_ids]
        ids = list(device_ids)
        if len(ids) == 1:
            ids = [or_default(ids[0])]
        self._chips = [Chip.open(device_id) for device_id in ids]
        if not ids or len(set(self._chips)) < len(ids):
            raise invalid(f"list at least one device and none twice, not {ids}")

    def dev_count(self) -> int:
        return len(self._chips)


class WeightManager(c.Unique):
    """Modules loaded with the same one keep a single copy of equal weights."""

    def __init__(self, device: DeviceId | DevManager = 0) -> None:
        self._devices = device if isinstance(device, DevManager) else DevManager(device)
        self._pool = c.Handle(c.pool_release, c.pool_create)


def _flag(name: str, value: str | None, flags: dict[str, int]) -> int:
    if value is not None and value not in flags:
        raise invalid(f"{name} is {value!r}, not one of {', '.join(flags)}")
    return flags.get(value or "", 0)


class Stream(c.Unique):
    """An ordered queue of runs on each chip whose modules are given to it.

    Waiting always sleeps, whatever auto_yield says. A fail_fast stream does not
    wait through a reset, but gives UNAVAILABLE or ERR_KERNEL. A run counts as
    hung after timeout_us; 0 means HDPL_API_TIMEOUT, or else 5 s. priority is
    "low" or "high", and hang_detection "fixed" or "learned"; without them,
    TCIM_PRIORITY and TCIM_HANG_DETECTION apply.
    """

    def __init__(self, auto_yield: bool = True, *, fail_fast: bool = False,
                 timeout_us: int = 0, priority: str | None = None,
                 hang_detection: str | None = None) -> None:
        self._flags = ((c.STREAM_FAIL_FAST if fail_fast else 0)
                       | _flag("priority", priority, c.STREAM_PRIORITIES)
                       | _flag("hang_detection", hang_detection, c.STREAM_HANG_DETECTIONS))
        self._timeout_us = c.unsigned(timeout_us, 64, "a time-out")
        self._handles: dict[Chip, c.Handle] = {}
        self._errors = c.PendingErrors()

    def _handle_on(self, chip: Chip) -> c.Handle:
        return self._handles.get(chip) or self._handles.setdefault(chip, c.Handle(
            c.stream_release, c.stream_create, chip.handle, self._flags, self._timeout_us))

    def sync(self) -> None:
        """Wait for all runs so far, and raise a fatal error or else the first, once."""
        for handle in list(self._handles.values()):
            self._errors.sync(handle)
        self._errors.report()

    sync_yield = sync
