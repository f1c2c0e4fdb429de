# SPDX-License-Identifier: MIT
"""One run of QEMU: its ports, its time limits and what the guest reports."""

import contextlib
import json
import math
import os
import queue
import signal
import socket
import subprocess
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path

from . import streams
from .host import Command

# For each step of booting and of cleaning up, on a slow and loaded host.
STEP_SECONDS = 300
DUMP_SECONDS = 10
# For a reader to take the last output, and again for our own last messages.
LAST_SECONDS = 5


@dataclass
class Outcome:
    last_event: str = ""
    status: int | None = None
    timed_out: bool = False
    taint: int = 0
    output_error: OSError | None = None
    errors: list[str] = field(default_factory=list)
    leaks: list[str] = field(default_factory=list)


class Session:
    def __init__(self, terminal: bool, end: str, limit: int | None,
                 grace: int) -> None:
        """Cleaning up may end `grace` seconds after the limit."""
        self.terminal = terminal
        self.mark = b"\xff" + end.encode()
        self.limit = limit
        self.grace = grace
        self.deadline: float | None = None
        self.outcome = Outcome()
        self.events: queue.Queue[str] = queue.Queue()
        self.ports: dict[str, socket.socket] = {}
        self.inherited: list[socket.socket] = []
        self.copiers: list[threading.Thread] = []

    def chardev(self, name: str, end: socket.socket) -> list[str]:
        self.inherited.append(end)
        return ["-chardev", f"socket,id={name},fd={end.fileno()}"]

    def port_arguments(self) -> list[str]:
        words = []
        names = ["control", "qmp", "stdin", "stdout", "stderr"]
        for name in names + ["terminal"] * self.terminal:
            self.ports[name], theirs = socket.socketpair()
            kind = "virtconsole" if name == "terminal" else "virtserialport"
            words += self.chardev(name, theirs)
            words += ["-device", f"{kind},chardev={name},name=m50.{name}"]
        # The other end of the guest's QMP port is QEMU's own monitor.
        words += self.chardev("monitor", self.ports.pop("qmp"))
        return [*words, "-mon", "chardev=monitor,mode=control"]

    def waker_arguments(self) -> list[str]:
        """A monitor that ends each sleep. An RTC alarm may ring too early."""
        ours, theirs = socket.socketpair()

        def wake() -> None:
            with contextlib.suppress(OSError), ours, ours.makefile() as lines:
                ours.sendall(b'{"execute": "qmp_capabilities"}')
                for line in lines:
                    if json.loads(line).get("event") == "SUSPEND":
                        ours.sendall(b'{"execute": "system_wakeup"}')

        threading.Thread(target=wake, daemon=True).start()
        return [*self.chardev("waker", theirs),
                "-mon", "chardev=waker,mode=control"]

    def read_events(self) -> None:
        with contextlib.suppress(OSError), \
                self.ports["control"].makefile(errors="replace") as lines:
            for line in lines:
                self.events.put(line.rstrip("\n"))
        self.events.put("gone")

    def output_failed(self, error: OSError) -> None:
        self.outcome.output_error = error
        self.events.put("gone")

    def connect(self, stack: contextlib.ExitStack) -> None:
        outputs = {"stdout": 1, "stderr": 2}
        if self.terminal:
            stack.enter_context(streams.raw_terminal())
            outputs = {"terminal": 1}
        streams.copy_in(self.ports["terminal" if self.terminal else "stdin"])
        self.copiers = [streams.copy_out(self.ports[name], descriptor,
                                         self.mark, self.output_failed)
                        for name, descriptor in outputs.items()]

    def ask_for_dump(self) -> None:
        with contextlib.suppress(OSError, queue.Empty):
            self.ports["control"].sendall(b"dump\n")
            self.events.get(timeout=DUMP_SECONDS)

    def time_left(self) -> float | None:
        if self.deadline is None:
            return None
        return self.deadline - time.monotonic()

    def patience(self) -> float | None:
        """How long the next event may take, or None for any time."""
        left = self.time_left()
        event = self.outcome.last_event
        if left is None:
            return None if event in ("started", "finished") else STEP_SECONDS
        if event == "started":
            return max(left, 0)
        if event == "finished":
            return max(left, LAST_SECONDS)
        return min(max(left + self.grace, 0), STEP_SECONDS)

    def follow(self, stack: contextlib.ExitStack) -> None:
        outcome = self.outcome
        while True:
            try:
                event, _, detail = self.events.get(
                    timeout=self.patience()).partition(" ")
            except queue.Empty:
                outcome.timed_out = True
                if outcome.last_event != "finished":
                    self.ask_for_dump()
                return
            if event == "gone":
                return
            if event == "flushed":
                self.await_readers()
                return
            if event == "error":
                outcome.errors.append(detail)
                continue
            outcome.last_event = event
            if event == "started":
                if self.limit:
                    self.deadline = time.monotonic() + self.limit
                self.connect(stack)
            elif event == "exit":
                outcome.status = int(detail)
            elif event == "taint":
                outcome.taint = int(detail)
            elif event == "leak":
                outcome.leaks.append(detail)

    def join_copiers(self, seconds: float) -> bool:
        """Whether all output was passed on within this time."""
        end = time.monotonic() + seconds
        for copier in self.copiers:
            copier.join(max(end - time.monotonic(), 0))
        return not any(copier.is_alive() for copier in self.copiers)

    def await_readers(self) -> None:
        """Output may still be on its way to a slow reader."""
        end = time.monotonic() + (self.patience() or math.inf)
        while not (self.terminal or self.outcome.output_error or
                   self.join_copiers(0.1)):
            if time.monotonic() > end:
                self.outcome.timed_out = True
                return

    def set_alarm(self) -> None:
        """What is left to do can block too: on a full pipe, for example."""
        if (left := self.time_left()) is not None:
            signal.setitimer(signal.ITIMER_REAL,
                             max(left, 0) + 2 * LAST_SECONDS, LAST_SECONDS)

    def run(self, command: Command, messages: Path) -> Outcome:
        # With pdeathsig, even SIGKILL to us leaves no QEMU behind.
        command = ["setpriv", "--pdeathsig", "KILL", *command,
                   *self.port_arguments()]
        with contextlib.ExitStack() as stack, messages.open("wb") as sink:
            qemu = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=sink, stderr=sink,
                pass_fds=[end.fileno() for end in self.inherited],
                start_new_session=True)
            try:
                for end in self.inherited:
                    end.close()
                threading.Thread(target=self.read_events, daemon=True).start()
                self.follow(stack)
            finally:
                # QEMU flushes each line of its logs, so none is lost.
                qemu.kill()
                self.set_alarm()
                qemu.wait()
            self.join_copiers(LAST_SECONDS)
        return self.outcome


def on_terminal() -> bool:
    return os.isatty(0) and os.isatty(1)
