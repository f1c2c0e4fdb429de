# SPDX-License-Identifier: MIT
"""One run of QEMU: its ports, its time limits and what the guest reports."""

import contextlib
import json
import os
import queue
import socket
import subprocess
import threading
from dataclasses import dataclass, field
from pathlib import Path

from . import streams
from .host import Command

# For each step of booting and of cleaning up, on a slow and loaded host.
STEP_SECONDS = 300
DUMP_SECONDS = 10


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
    def __init__(self, terminal: bool, end: str, limit: int | None) -> None:
        self.terminal = terminal
        self.mark = b"\xff" + end.encode()
        self.limit = limit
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

    def follow(self, stack: contextlib.ExitStack) -> None:
        outcome = self.outcome
        while outcome.last_event != "finished":
            running = outcome.last_event == "started"
            try:
                event, _, detail = self.events.get(
                    timeout=self.limit if running else STEP_SECONDS
                ).partition(" ")
            except queue.Empty:
                outcome.timed_out = True
                self.ask_for_dump()
                return
            if event == "gone":
                return
            outcome.last_event = event
            if event == "started":
                self.connect(stack)
            elif event == "exit":
                outcome.status = int(detail)
            elif event == "taint":
                outcome.taint = int(detail)
            elif event == "error":
                outcome.errors.append(detail)
            elif event == "leak":
                outcome.leaks.append(detail)
        # Output may still be on its way to a slow reader.
        while not (self.terminal or outcome.output_error) and \
                any(copier.is_alive() for copier in self.copiers):
            for copier in self.copiers:
                copier.join(0.1)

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
                qemu.wait()
            for copier in self.copiers:
                copier.join(DUMP_SECONDS)
        return self.outcome


def on_terminal() -> bool:
    return os.isatty(0) and os.isatty(1)
