# SPDX-License-Identifier: MIT
"""Runs pytest and counts what it reports."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

from vm.host import ROOT

from .tap import Tally

SECONDS = 1800


def boots_guest(file: Path) -> bool:
    return bool(re.search(
        r"tools/m50-vm|guest_shell|tools/demo/run", file.read_text()))


def count(report: str) -> Tally:
    tally = Tally()
    for case in ElementTree.fromstring(report).iter("testcase"):
        module = case.get("classname", "").rpartition(".")[2]
        name = f"{module}::{case.get('name')}"
        if case.find("failure") is not None or case.find("error") is not None:
            tally.failed.append(name)
        elif (skip := case.find("skipped")) is not None:
            tally.skipped.append(f"{name}: {skip.get('message')}")
        else:
            tally.passed += 1
    return tally


def run(file: Path) -> tuple[Tally, str]:
    """The file's results, and what pytest printed."""
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "report.xml")
        done = subprocess.run(
            ["timeout", "--foreground", "-s", "INT", "-k", "30", str(SECONDS),
             sys.executable, "-m", "pytest", "-q", "--durations=3",
             f"--junitxml={report}", file],
            cwd=ROOT, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT, text=True, errors="replace")
        tally = count(report.read_text()) if report.exists() else Tally()
    if not tally.failed and (done.returncode or tally == Tally()):
        tally.failed.append(f"pytest ended with status {done.returncode}")
    return tally, done.stdout
