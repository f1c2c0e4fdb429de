# SPDX-License-Identifier: MIT
"""The table of boots, and running the programs of one boot."""

import os
import re
import secrets
import shlex
import subprocess
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from vm.host import BUILD, ROOT, Error

TABLE = ROOT / "tests/boots.toml"
VM = ROOT / "tools/m50-vm"
# The one program that cannot run on a kernel of Debian's.
KUNIT = "kunit"
LOGS = BUILD / "test-logs"


@dataclass(frozen=True)
class Boot:
    name: str
    vm: str
    programs: list[str]
    timeout: int = 900
    long_vm: str = ""
    long_programs: list[str] = field(default_factory=list)

    def arguments(self) -> list[str]:
        more = self.long_vm if os.environ.get("M50_LONG") else ""
        # It goes last, to override a boot's own.
        kernel = os.environ.get("M50_KERNEL")
        return shlex.split(f"{self.vm} {more}") + (["--kernel", kernel] if kernel else [])


def load(path: Path = TABLE) -> list[Boot]:
    try:
        boots = [Boot(**row) for row in tomllib.loads(
            path.read_text())["boot"]]
    except (tomllib.TOMLDecodeError, TypeError, KeyError) as error:
        raise Error(f"{path} is no table of boots: {error}") from error
    names = [boot.name for boot in boots]
    for boot in boots:
        if names.count(boot.name) > 1:
            raise Error(f"{path} has two boots named {boot.name}")
        if not isinstance(boot.programs, list) or not boot.programs:
            raise Error(f"{path}: boot {boot.name} needs a list of programs")
        if os.environ.get("M50_LONG"):
            boot.programs.extend(boot.long_programs)
    return boots


def never_run(boots: list[Boot], programs: Iterable[Path]) -> list[str]:
    used = {word for boot in boots for line in boot.programs
            for word in shlex.split(line)}
    return [path.name for path in programs if path.name not in used]


def split_output(lines: Iterable[str], mark: str) -> Iterator[
        tuple[str, int | None]]:
    """Each program's output and exit status; None if the VM ended first."""
    text = ""
    for line in lines:
        if end := re.fullmatch(rf"{mark} (\d+)\n", line):
            yield text, int(end[1])
            text = ""
        else:
            text += line
    if text:
        yield text, None


def start(boot: Boot, mark: str) -> "subprocess.Popen[str]":
    LOGS.mkdir(parents=True, exist_ok=True)
    limit = boot.timeout * len(boot.programs) + 60
    return subprocess.Popen(
        [VM, "--timeout", str(limit), "--log", LOGS / f"{boot.name}.log",
         "--cache-folder", *boot.arguments(), "--",
         ROOT / "tests/runner/in-guest", mark, str(boot.timeout),
         *boot.programs],
        cwd=ROOT, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
        text=True, errors="replace")


def run(boot: Boot) -> Iterator[tuple[str, str, int | None]]:
    """Name, output and status of each program, and then of the VM itself."""
    mark = secrets.token_hex(8)
    with start(boot, mark) as vm:
        assert vm.stdout
        try:
            results = split_output(vm.stdout, mark)
            for program in boot.programs:
                yield program, *next(results, ("", None))
            yield "", "", vm.wait()
        finally:
            vm.terminate()
