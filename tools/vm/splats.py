# SPDX-License-Identifier: MIT
"""Finds the reports that fail a run, in the kernel's and QEMU's logs."""

import re
from collections.abc import Sequence

Patterns = Sequence[re.Pattern[str]]

# Not anchored: a line may begin with a device's name, or another's output.
SPLAT = re.compile("|".join([
    r"\bWARNING: ",
    r"\bBUG[: ]",
    r"\bOops[: ]",
    r"\bUBSAN: ",
    r"\bODEBUG: ",
    r"Kernel panic",
    r"general protection fault",
    r"INFO: task .* blocked for more than",
    r"INFO: trying to register non-static key",
    r"INFO: rcu_\w+ (self-)?detected (expedited )?stall",
    r"DMAR: .*(\[fault reason|handling fault status)",
    r"DMA-API: (?!preallocated|debugging enabled|dma_debug_entry pool grown)",
    r"irq \d+: nobody cared",
]))
CONTEXT_LINES = 80
TAINTS = {5: "a bad page", 7: "an oops", 9: "a warning", 14: "a soft lockup"}


def unexpected(line: str, expected: Patterns) -> bool:
    return not any(pattern.search(line) for pattern in expected)


def in_console(text: str, expected: Patterns = ()) -> list[str]:
    """The first splat with its trace, and the first line of each other."""
    lines = text.splitlines()
    hits = [index for index, line in enumerate(lines)
            if SPLAT.search(line) and unexpected(line, expected)]
    if not hits:
        return []
    end = hits[0] + CONTEXT_LINES
    return lines[hits[0]:end] + [lines[i] for i in hits if i >= end]


def in_model_log(text: str, expected: Patterns = ()) -> list[str]:
    """The model's guest errors. Its trace events begin with m50_."""
    return [line for line in text.splitlines()
            if re.match("m50(?!_)", line) and unexpected(line, expected)]


def in_taint(flags: int) -> list[str]:
    """What the kernel remembers, even if its console was silenced."""
    return [what for bit, what in TAINTS.items() if flags >> bit & 1]
