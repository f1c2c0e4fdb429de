# SPDX-License-Identifier: MIT
"""Carries CMD's input and output between our descriptors and the guest."""

import contextlib
import os
import select
import socket
import termios
import threading
import tty
from collections.abc import Callable, Iterable, Iterator

CHUNK = 65536


def until_mark(chunks: Iterable[bytes], mark: bytes) -> Iterator[bytes]:
    """The bytes before a mark whose first byte occurs in it only once."""
    held = b""
    for chunk in chunks:
        data, found, _ = (held + chunk).partition(mark)
        if found:
            yield data
            return
        cut = data.rfind(mark[:1], -len(mark))
        if cut < 0 or not mark.startswith(data[cut:]):
            cut = len(data)
        yield data[:cut]
        held = data[cut:]
    yield held


def received(port: socket.socket) -> Iterator[bytes]:
    with contextlib.suppress(ConnectionError):
        while chunk := port.recv(CHUNK):
            yield chunk


def write_all(descriptor: int, data: bytes) -> None:
    while data:
        try:
            data = data[os.write(descriptor, data):]
        except BlockingIOError:
            select.select([], [descriptor], [])


def copy_out(port: socket.socket, descriptor: int, mark: bytes,
             failed: Callable[[OSError], None]) -> threading.Thread:
    def work() -> None:
        try:
            for data in until_mark(received(port), mark):
                write_all(descriptor, data)
        except OSError as error:
            failed(error)

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread


def copy_in(port: socket.socket) -> None:
    def work() -> None:
        with contextlib.suppress(OSError):
            while select.select([0], [], []) and (data := os.read(0, CHUNK)):
                port.sendall(data)
        with contextlib.suppress(OSError):
            port.shutdown(socket.SHUT_WR)

    threading.Thread(target=work, daemon=True).start()


@contextlib.contextmanager
def raw_terminal() -> Iterator[None]:
    saved = termios.tcgetattr(0)
    tty.setraw(0, termios.TCSANOW)
    try:
        yield
    finally:
        termios.tcsetattr(0, termios.TCSANOW, saved)
