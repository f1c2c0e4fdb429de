# SPDX-License-Identifier: MIT
"""Reads TAP, and the nested form of it that KUnit prints."""

import re
from dataclasses import dataclass, field

PLAN = re.compile(r"1\.\.(\d+)\s*(?:#\s*(.*))?")
RESULT = re.compile(r"(ok|not ok)(?: +(\d+))?(?: +(?:- )?(.*))?")
SKIP = re.compile(r"(?<!\\)#\s*SKIP", re.I)
INDENT = 4
TIMED_OUT = 124


@dataclass
class Tally:
    passed: int = 0
    failed: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)

    def add(self, other: "Tally", prefix: str) -> None:
        self.passed += other.passed
        self.failed += [f"{prefix}: {name}" for name in other.failed]
        self.skipped += [f"{prefix}: {name}" for name in other.skipped]

    def refuse_skips(self) -> None:
        self.failed += [f"{name} (this boot must be able to run it)"
                        for name in self.skipped]
        self.skipped = []

    def __str__(self) -> str:
        text = f"{self.passed} passed, {len(self.failed)} failed"
        return text + f", {len(self.skipped)} skipped" * bool(self.skipped)


@dataclass
class Level:
    """The results at one depth of nesting, since their parent began."""
    tally: Tally = field(default_factory=Tally)
    plan: int | None = None
    seen: int = 0

    def close(self) -> Tally:
        if self.plan not in (None, self.seen):
            self.tally.failed.append(
                f"planned {self.plan} results and gave {self.seen}")
        return self.tally

    def record(self, ok: bool, name: str, inner: "Level | None") -> None:
        """Count a result, or the results nested in it if it has any."""
        self.seen += 1
        nested = inner.close() if inner else Tally()
        self.tally.add(nested, name)
        if not ok:
            if not nested.failed:
                self.tally.failed.append(name)
        elif nested == Tally():
            if SKIP.search(name):
                self.tally.skipped.append(name)
            else:
                self.tally.passed += 1


def parse(text: str, status: int = 0) -> Tally:
    """Judge a program by what it printed and by how it ended."""
    top = Level()
    levels = {0: top}
    for raw in text.splitlines():
        line = raw.strip()
        depth, odd = divmod(len(raw) - len(raw.lstrip(" ")), INDENT)
        if odd:
            continue
        if plan := PLAN.fullmatch(line):
            levels.setdefault(depth, Level()).plan = int(plan[1])
            if not depth and not int(plan[1]) and SKIP.search(line):
                top.tally.skipped.append(plan[2])
        elif result := RESULT.fullmatch(line):
            levels.setdefault(depth, Level()).record(
                result[1] == "ok", result[3] or f"case {result[2]}",
                levels.pop(depth + 1, None))
        elif line.startswith("Bail out!"):
            top.tally.failed.append(line)

    tally = top.tally
    for depth in levels.keys() - {0}:
        tally.add(levels[depth].close(), "unfinished")
    # One cause, one failure: a crash also leaves the plan short.
    if status == TIMED_OUT:
        tally.failed.append("ran out of time")
    elif status < 0 or status > 128:
        tally.failed.append(f"killed by signal {abs(status) % 128}")
    elif top.plan is None:
        tally.failed.append(f"printed no plan (exit status {status})")
    elif top.close() == Tally():
        tally.failed.append("ran no test")
    elif status and not tally.failed:
        tally.failed.append(f"exit status {status}")
    return tally
