# SPDX-License-Identifier: MIT
"""One boot of m50-vm, in which a test runs commands as a user would."""

import contextlib
import json
import os
import secrets
import shlex
import subprocess
from typing import NamedTuple

from vm.host import ROOT

LONG = bool(os.environ.get("M50_LONG"))
# Under emulation a second CPU costs much, and commands that run in turn gain nothing by it.
VM = [ROOT / "tools/m50-vm", "--cpus", "2" if LONG else "1"]


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Shell:
    def __init__(self, vm):
        self.vm, self.mark = vm, secrets.token_hex(8)

    def __call__(self, command, status=0):
        """Run a command line and check its exit status, unless that is None."""
        self.vm.stdin.write(
            f"(eval {shlex.quote(command)}) </dev/null 2>/run/errors; status=$?; "
            f"echo {self.mark}; [ ! -s /run/errors ] || cat /run/errors; "
            f"echo {self.mark}; echo ${{status}}{self.mark}\n")
        self.vm.stdin.flush()
        out, err, actual = self._part(), self._part(), int(self._part())
        result = Result(actual, out, err)
        assert status in (None, actual), result
        return result

    def until(self, condition, seconds=60):
        """Wait until a command line succeeds."""
        self(f"for _ in $(seq {10 * seconds}); do if {condition}; then exit 0; fi; sleep 0.1; "
             "done; exit 1")

    def _part(self):
        text = ""
        while not text.endswith(f"{self.mark}\n"):
            line = self.vm.stdout.readline()
            assert line, f"the VM ended: {text}"
            text += line
        return text.removesuffix(f"{self.mark}\n")


@contextlib.contextmanager
def boot(folder, *options):
    """Give a Shell. A splat or a guest error fails at the end."""
    with subprocess.Popen([*VM, "--timeout", "900", *options, "--", "sh"],
                          cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True) as vm:
        yield Shell(vm)
    assert vm.returncode == 0
