# SPDX-License-Identifier: MIT
"""libtcim's calls. ctypes releases the GIL for each, and a failure raises."""

from __future__ import annotations

import ctypes
import operator
import os
import threading
import weakref
from collections.abc import Callable
from concurrent.futures import Future
from ctypes import c_bool, c_char_p, c_int, c_size_t, c_uint, c_uint32, c_uint64, c_void_p
from itertools import starmap
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from ._status import Failure, FatalError, Status, StatusError, invalid

T = TypeVar("T")

SONAME = "libtcim.so.0"
INPUT, OUTPUT = 0, 1
UNTIL_ENDED, UNTIL_ROOM = 0, 1
STATE_RESETTING = 1
STREAM_FAIL_FAST = 1
STREAM_PRIORITIES = {"low": 4, "high": 8}
STREAM_HANG_DETECTIONS = {"learned": 16, "fixed": 32}
LINKS_ONLY = 1
MAX_RANK = 8
MAX_ROUTE_CHOICES = 256
# Python runs signal handlers only between calls, so a wait is cut into these.
SLICE_US = 50_000


class Location(ctypes.Structure):
    _fields_ = [("node", ctypes.c_char * 272), ("bdf", ctypes.c_char * 32),
                ("reserved", c_uint64 * 8)]


class DeviceInfo(ctypes.Structure):
    _fields_ = [("state", c_uint), ("core_mask", c_uint32), ("memory_total", c_uint64),
                ("memory_used", c_uint64), ("reset_count", c_uint64), ("generation", c_uint64),
                ("emulated", c_bool), ("reserved", c_uint64 * 16)]


class LoadOptions(ctypes.Structure):
    _fields_ = [("offset", c_uint64), ("size", c_uint64), ("share_weights", c_void_p),
                ("pool", c_void_p), ("reserved", c_uint64 * 8)]


class Placement(ctypes.Structure):
    _fields_ = [("devices", ctypes.POINTER(c_void_p)), ("count", c_uint), ("flags", c_uint),
                ("reserved", c_uint64 * 4)]


class RouteChoice(ctypes.Structure):
    _fields_ = [("number", c_uint64), ("time_ns", ctypes.c_int64), ("hop", c_uint),
                ("route", c_uint), ("reason", ctypes.c_char * 232), ("reserved", c_uint64 * 4)]


def _open() -> ctypes.CDLL:
    """Prefer the library that was installed, or built, along with this package."""
    for top in list(Path(__file__).resolve().parents)[3:4]:
        for path in top / SONAME, top / "build/lib" / SONAME:
            if path.exists():
                return ctypes.CDLL(str(path))
    try:
        return ctypes.CDLL(SONAME)
    except OSError as error:
        raise ImportError(f"{error}; run 'make', or 'make install'") from None


_lib = _open()


def _failure(status: int, message: bytes) -> Failure:
    error = FatalError if status == Status.ERR_FATAL else StatusError
    return error(Status(status), message.decode(errors="replace"))


def _raise(result: Any, *_: Any) -> Any:
    if result:
        raise _failure(result, last_error())


def _plain(name: str, result: Any, *arguments: Any) -> Any:
    function = _lib[name]
    function.restype, function.argtypes = result, arguments
    return function


def _checked(name: str, *arguments: Any) -> Any:
    function = _plain(name, c_int, *arguments)
    function.errcheck = _raise
    return function


P = c_void_p
# The process's own, which may be a preloaded allocator's. It takes a Handle's pointer.
free = ctypes.CDLL(None).free
version = _plain("tcim_version", c_char_p)
last_error = _plain("tcim_last_error", c_char_p)
prof_push = _plain("tcim_prof_push", None, c_char_p)
prof_pop = _plain("tcim_prof_pop", None)
prof_step = _plain("tcim_prof_step", None)
backend_check = _checked("tcim_backend_check", c_char_p)
device_count = _plain("tcim_device_count", c_uint)
device_default = _plain("tcim_device_default", c_uint)
device_find = _checked("tcim_device_find", c_char_p, P)
device_locate = _checked("tcim_device_locate", c_uint, P)
device_open = _checked("tcim_device_open", c_uint, P)
device_query = _checked("tcim_device_query", P, P)
device_utilization = _checked("tcim_device_utilization", P, P)
device_reset = _checked("tcim_device_reset", c_uint, c_uint, P)
device_release = _plain("tcim_device_release", None, P)
buffer_create = _checked("tcim_buffer_create", P, c_uint64, c_uint, P)
buffer_read = _checked("tcim_buffer_read", P, c_uint64, P, c_size_t)
buffer_write = _checked("tcim_buffer_write", P, c_uint64, P, c_size_t)
buffer_release = _plain("tcim_buffer_release", None, P)
pool_create = _checked("tcim_pool_create", P)
pool_release = _plain("tcim_pool_release", None, P)
stream_create = _checked("tcim_stream_create", P, c_uint, c_uint64, P)
stream_wait_mark = _plain("tcim_stream_wait_mark", c_int, P, P, c_uint64, P)
stream_release = _plain("tcim_stream_release", None, P)
module_load_file = _checked("tcim_module_load_file", P, c_char_p, P, P)
module_load_file_on = _checked("tcim_module_load_file_on", P, c_char_p, P, P)
module_routes = _plain("tcim_module_routes", c_uint, P, P, c_uint)
route_name = _plain("tcim_route_name", c_char_p, c_uint)
module_describe = _checked("tcim_module_describe", P, P)
module_set_input = _checked("tcim_module_set_input", P, c_char_p, P, P, c_size_t)
module_get_output = _checked("tcim_module_get_output", P, c_char_p, P, P, c_size_t)
module_bind = _checked("tcim_module_bind", P, c_uint, c_char_p, P)
module_get_device_buffer = _checked("tcim_module_get_device_buffer", P, c_uint, c_char_p, P)
module_set_idempotent = _checked("tcim_module_set_idempotent", P, c_char_p, c_bool)
module_require_binding = _checked("tcim_module_require_binding", P, c_uint, c_char_p)
module_set_stream = _checked("tcim_module_set_stream", P, P)
module_get_stream = _checked("tcim_module_get_stream", P, P)
module_set_cores = _checked("tcim_module_set_cores", P, c_uint32)
module_run = _checked("tcim_module_run", P, c_uint)
module_wait = _checked("tcim_module_wait", P, c_uint, c_uint64, P)
module_report = _plain("tcim_module_report", c_int, P)
module_release = _plain("tcim_module_release", None, P)


class Unique:
    """For objects that own something on a chip, of which no true copy can be made."""

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"a {type(self).__name__} cannot be copied or pickled; make another, "
                        "or let a forked process inherit it")


class Handle(Unique, c_void_p):
    """What create() puts in its last argument. It is released with its last reference."""

    def __init__(self, release: Callable[[c_void_p], None], create: Any, *arguments: Any) -> None:
        pointer = c_void_p()
        finalizer = weakref.finalize(self, release, pointer)
        finalizer.atexit = False  # A daemon thread may still be using it.
        create(*arguments, ctypes.byref(pointer))
        super().__init__(pointer.value)


def unsigned(value: int, bits: int, what: str) -> int:
    """Check a number, which ctypes would silently cut to size."""
    if not 0 <= operator.index(value) < 1 << bits:
        raise StatusError(Status.OUT_OF_RANGE, f"{what} cannot be {value}")
    return operator.index(value)


def c_string(text: str | os.PathLike[str], what: str) -> bytes:
    data = os.fsencode(text)
    if b"\0" in data:
        raise invalid(f"{what} has a NUL in it")
    return data


def wait_in_slices(wait: Any, *arguments: Any) -> None:
    running = c_bool(True)
    while running:
        wait(*arguments, SLICE_US, ctypes.byref(running))


class PendingErrors(threading.local):
    """Errors that libtcim gives only once, kept through Ctrl+C until they are raised."""

    def __init__(self) -> None:
        self._errors: list[tuple[int, bytes]] = []

    def call(self, function: Any, *arguments: Any) -> None:
        # No bytecode, and so no signal handler, runs between the call and the append.
        outcome = zip(starmap(function, [arguments]), starmap(last_error, [()]))
        self._errors.extend(filter(operator.itemgetter(0), outcome))

    def sync(self, stream: Handle) -> None:
        wait_in_slices(self.call, stream_wait_mark, stream, ctypes.byref(c_uint64()))

    def report(self) -> None:
        """Raise a fatal error, or else the first, and forget them all."""
        if not self._errors:
            return
        error = _failure(*max(self._errors, key=lambda entry: entry[0] == Status.ERR_FATAL))
        try:
            raise error
        finally:
            # A cycle through this frame would keep the chips open.
            del self._errors[:], error


def in_background(call: Callable[[], T]) -> T:
    """Make a long call that Ctrl+C can abandon. Its result is then dropped."""
    if threading.current_thread() is not threading.main_thread():
        return call()
    future: Future[T] = Future()

    def work() -> None:
        try:
            future.set_result(call())
        except Exception as error:
            future.set_exception(error)

    thread = threading.Thread(target=work, name="tcim-load", daemon=True)
    thread.start()
    while thread.is_alive():
        thread.join(SLICE_US / 1e6)
    return future.result()
