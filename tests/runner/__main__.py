# SPDX-License-Identifier: MIT
"""Selects the tests, runs them and ends on one line of totals."""

import argparse
import dataclasses
import os
import subprocess
import sys
import threading
import time
from functools import partial
from pathlib import Path

from vm.host import ROOT, Error

from . import boots, lanes, pytests, tap
from .tap import Tally

TESTS = ROOT / "tests"
DEBUG = "--debug-kernel"
# A machine takes up to 2 GiB, and on average little more than one CPU.
AT_ONCE = min(len(os.sched_getaffinity(0)), 4)


class Run:
    def __init__(self, only: list[str], verbose: bool) -> None:
        self.only = only
        self.verbose = verbose
        self.matched: set[str] = set()
        self.total = Tally()
        self.lock = threading.Lock()

    def selected(self, name: str) -> bool:
        hits = {word for word in self.only if word in name}
        self.matched |= hits
        return bool(hits) or not self.only

    def report(self, name: str, tally: Tally, since: float,
               text: str = "") -> None:
        with self.lock:
            if text.strip() and (tally.failed or self.verbose):
                print(text.rstrip())
            print(f"{'FAIL' if tally.failed else 'ok  '} {name} ({tally}; "
                  f"{time.monotonic() - since:.0f} s)", flush=True)
            self.total.add(tally, name)

    def pytest_file(self, path: Path) -> None:
        since = time.monotonic()
        tally, text = pytests.run(path)
        self.report(str(path.relative_to(TESTS)), tally, since, text)

    def boot(self, boot: boots.Boot) -> None:
        began = since = time.monotonic()
        for program, text, status in boots.run(boot):
            if not program:
                # m50-vm has shown the splat or guest error by now.
                if status:
                    self.report(f"boot/{boot.name}", Tally(
                        failed=[f"m50-vm ended with status {status}"]), since)
                print(f"     boot/{boot.name} took "
                      f"{time.monotonic() - began:.0f} s in all", flush=True)
                continue
            tally = (Tally(failed=["the VM ended first"]) if status is None
                     else tap.parse(text, status))
            # The boots' own kernels have all that their programs need.
            if not os.environ.get("M50_KERNEL") and "--kernel" not in boot.arguments():
                tally.refuse_skips()
            self.report(f"boot/{boot.name}/{program}", tally, since, text)
            since = time.monotonic()

    def chosen(self, table: list[boots.Boot]) -> list[boots.Boot]:
        return [dataclasses.replace(boot, programs=programs)
                for boot in table if (programs := [
                    program for program in boot.programs
                    if self.selected(f"boot/{boot.name}/{program}")])]

    def refuse_unmatched(self) -> None:
        if unmatched := set(self.only) - self.matched:
            raise Error(f"no test's name contains '{unmatched.pop()}'")

    def other_table(self, path: Path) -> None:
        table = self.chosen(boots.load(path))
        self.refuse_unmatched()
        for boot in table:
            build_vm(*boot.arguments())
        lanes.run([partial(self.boot, boot) for boot in table], [], AT_ONCE)

    def everything(self, guest: list[Path]) -> None:
        table = boots.load()
        if os.environ.get("M50_KERNEL"):
            for boot in table:
                if boots.KUNIT in boot.programs:
                    boot.programs.remove(boots.KUNIT)
        if not self.only:
            for name in boots.never_run(table, guest):
                self.report(f"boot/{name}", Tally(
                    failed=[f"is in no boot of {boots.TABLE.name}"]),
                    time.monotonic())
        files = [path for path in sorted(TESTS.rglob("test_*.py"))
                 if self.selected(str(path.relative_to(TESTS)))]
        table = self.chosen(table)
        self.refuse_unmatched()

        # Large files tend to take long, and one that came last would run alone.
        in_guest = sorted(filter(pytests.boots_guest, files),
                          key=lambda path: -path.stat().st_size)

        # Built first, so that no test's time limit has to cover a build.
        if table or in_guest or any(path.parent.name == "model"
                                    for path in files):
            build_vm()
        if any(DEBUG in boot.arguments() for boot in table) or any(
                DEBUG in path.read_text() for path in in_guest):
            build_vm(DEBUG)

        lanes.run(
            [*(partial(self.boot, boot) for boot in table),
             *(partial(self.pytest_file, path) for path in in_guest)],
            [partial(self.pytest_file, path) for path in files
             if path not in in_guest], AT_ONCE)


def build_vm(*options: str) -> None:
    if subprocess.call([boots.VM, "--build-only", *options]):
        raise Error("the VM could not be built")


def main() -> int:
    parser = argparse.ArgumentParser(prog="runner", description=__doc__)
    parser.add_argument("guest", nargs="*", type=Path,
                        help="the programs that must each be in a boot")
    parser.add_argument("--table", type=Path,
                        help="run the boots of this table, and nothing else")
    options = parser.parse_args()
    # The user's own settings for the library must not reach the tests.
    for name in list(os.environ):
        if name.startswith(("TCIM_", "HDPL_", "MAKE")):
            del os.environ[name]

    run = Run(os.environ.pop("ONLY", "").replace(",", " ").split(),
              os.environ.pop("V", "") == "1")
    try:
        if options.table:
            run.other_table(options.table)
        else:
            run.everything(options.guest)
    except Error as error:
        run.total.failed.append(str(error))
    except KeyboardInterrupt:
        run.total.failed.append("interrupted")
    for name in run.total.skipped:
        print(f"skipped: {name}")
    for name in run.total.failed:
        print(f"FAILED: {name}")
    print(run.total)
    return int(bool(run.total.failed))


if __name__ == "__main__":
    sys.exit(main())
