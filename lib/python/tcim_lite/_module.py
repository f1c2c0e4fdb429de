# SPDX-License-Identifier: MIT
"""Modules and their options."""

from __future__ import annotations

import contextlib
import ctypes
import json
import operator
import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Union

import numpy as np

from . import _libtcim as c
from ._device import DeviceId, DevManager, Stream, WeightManager
from ._status import Failure, Status, StatusError, invalid
from ._tensor import Array, DeviceTensor, Tensor, TensorInfo, check_fits

FilePath = Union[str, os.PathLike[str]]
SIDES = {c.INPUT: "input", c.OUTPUT: "output"}


class Option:
    """Where and how to load a module."""

    def __init__(self, device: DeviceId | DevManager | WeightManager = 0) -> None:
        self._pool = device._pool if isinstance(device, WeightManager) else None
        if isinstance(device, WeightManager):
            device = device._devices
        self._devices = device if isinstance(device, DevManager) else DevManager(device)
        self._dummies: set[str] = set()
        self._range = 0, 0
        self._host_route = True

    def set_dummy_tensors(self, names: Iterable[str]) -> "Option":
        """These get no memory, and must be bound. Unknown names are ignored."""
        if isinstance(names, str):
            raise TypeError("give a list of names, not one string")
        self._dummies = set(names)
        return self

    def set_model_offset(self, offset: int, size: int = 0) -> "Option":
        """Give the model's place in a larger file. A size of 0 is all the rest."""
        self._range = c.unsigned(offset, 64, "an offset"), c.unsigned(size, 64, "a size")
        return self

    def enable_host_route(self, enable: bool = True) -> "Option":
        """If off, a split module's run that lacks a chip link raises FatalError."""
        self._host_route = enable
        return self


@dataclass(frozen=True)
class RouteChoice:
    """How the data of a split module goes from stage `hop` to the next."""

    time_ns: int  # as time.monotonic_ns()
    hop: int
    route: str  # "link", "host" or "none"
    reason: str


@dataclass
class Port:
    side: int
    name: str
    info: TensorInfo
    on_device: bool  # its value is there alone, so a copy waits through a reset


def describe(handle: c.Handle) -> str:
    text = c.Handle(c.free, c.module_describe, handle)
    return ctypes.string_at(text).decode(errors="replace")


class Module(c.Unique):
    """A loaded model."""

    def __init__(self, path: FilePath, option: Option | None = None) -> None:
        option = option or Option()
        name, pool, (offset, size) = c.c_string(path, "the path"), option._pool, option._range
        chips = self._chips = option._devices._chips
        self._chip_of = {c.INPUT: chips[0], c.OUTPUT: chips[-1]}
        placement = c.Placement((c.P * len(chips))(*(chip.handle for chip in chips)), len(chips),
                                0 if option._host_route else c.LINKS_ONLY)
        self._handle = c.in_background(lambda: c.Handle(
            c.module_release, c.module_load_file_on, ctypes.byref(placement), name,
            ctypes.byref(c.LoadOptions(offset, size, None, pool))))

        self._about = json.loads(describe(self._handle))
        self._ports: dict[int, dict[str, Port]] = {side: {
            row["name"]: Port(side, row["name"], TensorInfo(row["shape"], row["dtype"]),
                              row["state"])
            for row in self._about[f"{word}s"]} for side, word in SIDES.items()}
        for side, ports in self._ports.items():
            for dummy in option._dummies & ports.keys():
                c.module_require_binding(self._handle, side, dummy.encode())
        # The cores of the job that libtcim has ready. A new job takes device memory.
        self._job_cores: int | None = None
        self._errors = c.PendingErrors()  # of its stream

    @classmethod
    def load(cls, path: FilePath, option: Option | None = None) -> "Module":
        return cls(path, option)

    @staticmethod
    def load_model_info(path: FilePath) -> str:
        """Describe a model in JSON, without a chip."""
        name = c.c_string(path, "the path")
        return describe(c.in_background(
            lambda: c.Handle(c.module_release, c.module_load_file, None, name, None)))

    def get_model_version(self) -> str:
        return str(self._about["model_version"])

    def get_custom_msg(self) -> str:
        return str(self._about["custom_msg"])

    def get_core_num(self) -> int:
        return int(self._about["core_num"])

    def get_routes(self) -> list[RouteChoice]:
        """Return each hop's first route and its changes: the latest 256, oldest first."""
        choices = (c.RouteChoice * c.MAX_ROUTE_CHOICES)()
        count = c.module_routes(self._handle, choices, len(choices))
        return [RouteChoice(choice.time_ns, choice.hop, c.route_name(choice.route).decode(),
                            choice.reason.decode()) for choice in choices[:count]]

    def get_num_inputs(self) -> int:
        return len(self._ports[c.INPUT])

    def get_num_outputs(self) -> int:
        return len(self._ports[c.OUTPUT])

    def get_input_name(self, index: int) -> str:
        return self._name(c.INPUT, index)

    def get_output_name(self, index: int) -> str:
        return self._name(c.OUTPUT, index)

    def get_input_info(self, name: str) -> TensorInfo:
        return self._port(c.INPUT, name).info

    def get_output_info(self, name: str) -> TensorInfo:
        return self._port(c.OUTPUT, name).info

    def set_input(self, name: str, value: Tensor | Array) -> None:
        """Copy host data, after earlier runs have ended, or bind a device tensor."""
        port = self._port(c.INPUT, name)
        if isinstance(value, DeviceTensor):
            return self._bind(port, value)
        array = np.asarray(value.numpy() if isinstance(value, Tensor) else value, order="C")
        check_fits(port.info, array, repr(name))
        self._outwait_run(port)
        c.module_set_input(self._handle, name.encode(), None, array.ctypes.data, array.nbytes)

    def get_output(self, name: str, to: Tensor | TensorInfo | None = None) -> Tensor:
        """Wait for the latest run, and return a result: in `to`, or a new host tensor."""
        port = self._port(c.OUTPUT, name)
        if isinstance(to, TensorInfo):
            to = Tensor(to)
        if to:
            check_fits(port.info, to.info, repr(name), type_too=False)
        array = np.empty(port.info.shape, port.info.dtype)
        self._outwait_run(port)
        c.module_get_output(self._handle, name.encode(), None, array.ctypes.data, array.nbytes)
        result = Tensor(port.info, array)
        if to:
            result.cast_to(to)
        return to or result

    def get_dev_input(self, name: str) -> Tensor:
        """Return the device memory that runs use, which can be bound to other modules."""
        return self._device_tensor(self._port(c.INPUT, name))

    def get_dev_output(self, name: str) -> Tensor:
        return self._device_tensor(self._port(c.OUTPUT, name))

    def set_dev_input(self, name: str, tensor: Tensor) -> None:
        self._bind(self._port(c.INPUT, name), tensor)

    def set_dev_output(self, name: str, tensor: Tensor) -> None:
        self._bind(self._port(c.OUTPUT, name), tensor)

    def set_idempotent(self, name: str, idempotent: bool = True) -> None:
        """Declare that a run which is repeated updates this input as if it had run once."""
        self._port(c.INPUT, name)
        c.module_set_idempotent(self._handle, name.encode(), idempotent)
        self._job_cores = None

    def set_stream(self, stream: Stream) -> None:
        handle = stream._handle_on(self._chips[0])
        self._outwait_run()
        c.module_set_stream(self._handle, handle)
        self._errors = stream._errors

    def run(self, sync: bool = False, *, core_mask: int = 0) -> None:
        """Queue a run. core_mask has bit i for core i; 0 means any one core."""
        c.module_set_cores(self._handle, c.unsigned(core_mask, 32, "a core mask"))
        if self._job_cores != core_mask:
            for chip in self._chips:
                chip.outwait_reset()
        c.wait_in_slices(c.module_wait, self._handle, c.UNTIL_ROOM)
        c.module_run(self._handle, 0)
        self._job_cores = core_mask
        if sync:
            self.sync()

    def sync(self) -> None:
        """Sync the stream. Raise if a run of this module failed, whichever sync saw it."""
        self._errors.sync(c.Handle(c.stream_release, c.module_get_stream, self._handle))
        self._errors.call(c.module_report, self._handle)
        self._errors.report()

    def _name(self, side: int, index: int) -> str:
        names = list(self._ports[side])
        if not 0 <= operator.index(index) < len(names):
            raise StatusError(Status.OUT_OF_RANGE,
                              f"the module has no {SIDES[side]} {index}, as it has {len(names)}")
        return names[index]

    def _port(self, side: int, name: str) -> Port:
        if name not in self._ports[side]:
            raise invalid(f"the module has no {SIDES[side]} named {name!r}")
        return self._ports[side][name]

    def _outwait_run(self, port: Port | None = None) -> None:
        """Do libtcim's waiting for it, where Ctrl+C works. A sync reports any error."""
        with contextlib.suppress(Failure):
            c.wait_in_slices(c.module_wait, self._handle, c.UNTIL_ENDED)
        if port and port.on_device:
            self._chip_of[port.side].outwait_reset()

    def _device_tensor(self, port: Port) -> Tensor:
        self._chip_of[port.side].outwait_reset()
        buffer = c.Handle(c.buffer_release, c.module_get_device_buffer, self._handle, port.side,
                          port.name.encode())
        port.on_device, self._job_cores = True, None
        return DeviceTensor(port.info, self._chip_of[port.side], buffer)

    def _bind(self, port: Port, tensor: Tensor) -> None:
        if not isinstance(tensor, DeviceTensor) or tensor.chip is not self._chip_of[port.side]:
            raise invalid(f"only a tensor on the module's device can be bound to {port.name!r}")
        check_fits(port.info, tensor.info, repr(port.name))
        c.module_bind(self._handle, port.side, port.name.encode(), tensor.buffer)
        port.on_device, self._job_cores = True, None


def load(path: FilePath, option: Option | None = None) -> Module:
    """Load a model, by default to device 0."""
    return Module(path, option)
