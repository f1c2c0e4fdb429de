# SPDX-License-Identifier: MIT
"""Paths, locks and logged commands: what every build step shares."""

import contextlib
import fcntl
import os
import shlex
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
BUILD = ROOT / "build"
JOBS = len(os.sched_getaffinity(0))
PROGRESS_SECONDS = 30

Command = Sequence[str | Path]


class Error(Exception):
    """A failure whose message is all that the user needs."""


def say(message: str) -> None:
    print(f"m50-vm: {message}", file=sys.stderr, flush=True)


def environment() -> dict[str, str]:
    """Debian's own tools only, and nothing of a calling make."""
    dropped = ("MAKE", "MFLAGS", "PYTHON", "KBUILD_", "CFLAGS", "LDFLAGS")
    env = {k: v for k, v in os.environ.items() if not k.startswith(dropped)}
    return env | {"PATH": "/usr/bin:/usr/sbin:/bin:/sbin", "LC_ALL": "C"}


@contextlib.contextmanager
def locked(path: Path, what: str) -> Iterator[None]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say(f"waiting for another process to finish {what}")
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def output(command: Command, cwd: Path | None = None) -> str:
    """Run a short command and return what it prints."""
    done = subprocess.run(command, cwd=cwd, env=environment(), text=True,
                          errors="replace", stdin=subprocess.DEVNULL,
                          capture_output=True)
    if done.returncode:
        raise Error(f"{shlex.join(map(str, command))[:300]} failed:\n"
                    f"{done.stdout}{done.stderr}".rstrip())
    return done.stdout


def run(command: Command, log: Path, cwd: Path | None = None,
        env: Mapping[str, str] | None = None) -> None:
    """Run a long command into a log, showing now and then where it is."""
    start = time.monotonic()
    with log.open("ab") as sink:
        # A new session would escape `nice`, where Linux shares the CPU by session.
        child = subprocess.Popen(
            command, cwd=cwd, env=environment() | dict(env or {}),
            stdin=subprocess.DEVNULL, stdout=sink, stderr=sink,
            process_group=0)
    try:
        while child.poll() is None:
            try:
                child.wait(PROGRESS_SECONDS)
            except subprocess.TimeoutExpired:
                seconds = time.monotonic() - start
                say(f"  {seconds:4.0f} s  {tail(log, 1).strip()[:64]}")
    finally:
        # No compiler may outlive the lock on the folder that it writes to.
        if child.poll() is None:
            os.killpg(child.pid, signal.SIGTERM)
            child.wait()
    if child.returncode:
        raise Error(f"{command[0]} failed. The end of {log}:\n{tail(log, 40)}")


def tail(path: Path, count: int) -> str:
    return "\n".join(path.read_text(errors="replace").splitlines()[-count:])


def listed(path: Path) -> list[str]:
    """The lines of a list file, less comments and blank lines."""
    lines = (line.strip() for line in path.read_text().splitlines())
    return [line for line in lines if line and not line.startswith("#")]
