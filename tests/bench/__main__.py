# SPDX-License-Identifier: MIT
"""Runs the benchmark, prints its table and writes build/bench.json.

Arguments select the cases whose names start with one of them.
"""

import json
import math
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from . import modules

ROOT = Path(__file__).resolve().parents[2]
NULL_DRIVE = ("--qemu-arg=-blockdev --qemu-arg=null-co,node-name=null,read-zeroes=on "
              "--qemu-arg=-device --qemu-arg=nvme,drive=null,serial=null")
MACHINES = {
    "--chips 4 --links none --device-opt 2:ipu-irq=off --device-opt 3:bar2-dead=on " + NULL_DRIVE:
        ["recovery", "counts", "latency", "rate", "polling", "copies", "library", "profiling",
         "xh2a", "sharing"],
    "--chips 8": ["scale", "linked"],
    "--memory 3G": ["holds"],
    "--append swiotlb=force": ["bounced"],
}

# The vendor's figure, measured on the model with a transcription of its driver, and our target.
TARGETS = {
    "recovery_overhead_ms": (1137, "<=", 10),
    "recovery_overhead_busy_ms": (2580, "<=", 20),
    "reads_per_job_1": (35, "<=", 9),
    "reads_per_job_32": (779, "<=", 9),
    "writes_per_job_32": (2103, "<=", 270),
    "reads_per_dma": (33, "<=", 2),
    "syscalls_per_inference": (37, "<=", 1),
    "bus_bytes_per_loaded_byte": (None, "<=", 1.05),
    "irqs_per_job_pipelined": (None, "<=", 0.25),
    "xh2a_recovery_ms": (2580, "<=", 25),
    "xh2a_bystander_errors": (1800, "<=", 0),
    "xh2a_reads_per_group_32": (779, "<=", 12),
    "xh2a_writes_per_group_32": (2103, "<=", 280),
    "stall_learned_ms": (None, "<=", 150),
    "learned_false_hangs": (None, "<=", 0),
    "wait_beside_hog_jobs": (None, "<=", 1.1),
    "share_of_one_stream": (None, "within", (0.45, 0.55)),
    "rate_beside_hangers": (None, ">=", 0.7),
    "stall_selftest_after_detection_ms": (None, "<=", 300),
    "cost_64_busy_streams_vs_4": (None, "<=", 1.15),
    "cost_10000_blocked_streams_vs_0": (None, "<=", 1.15),
    "latency_vs_nvme": (None, "<=", 1.0),
    "recording_vs_plain": (None, "<=", 1.05),
    "rate_vs_bare": (None, ">=", 0.7),
    "copy_in_scattered_vs_bare": (None, ">=", 0.5),
    "copy_out_vs_bare": (None, ">=", 0.5),
}
SPREADS = ("_min", "_max", "_p99")


def measure(options, cases):
    """Returns the figures of one boot."""
    script = 'modprobe nvme && exec build/tests/bench/bench "$@"'
    command = ["tools/m50-vm", "--cache-folder", *shlex.split(options),
               "--module-opt", "selftest_timeout_ms=150", "--",
               "sh", "-c", script, "sh", *cases]
    figures = {}
    with subprocess.Popen(command, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          text=True) as machine:
        for line in machine.stdout:
            if line.startswith("# figure "):
                key, value = line.split()[2:]
                figures[key.replace("-", "_")] = float(value)
            else:
                sys.stderr.write(line)
    if machine.returncode:
        print_table(figures)
        sys.exit(f"bench: the machine ended with status {machine.returncode}")
    return figures


def number(value):
    return f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"


def row(key, figures):
    value = figures[key]
    spread = vendor = target = ""
    if key + "_min" in figures:
        spread = f"{number(figures[key + '_min'])} to {number(figures[key + '_max'])}"
    if key + "_p99" in figures:
        spread = f"p99 {number(figures[key + '_p99'])}"
    if key in TARGETS:
        theirs, sense, bound = TARGETS[key]
        least, most = {"<=": (-math.inf, bound), ">=": (bound, math.inf), "within": bound}[sense]
        met = least <= value <= most
        vendor, target = str(theirs or "-"), f"{sense} {bound}: {'met' if met else 'MISSED'}"
    return key, number(value), spread, vendor, target


def print_table(figures):
    keys = [key for key in TARGETS if key in figures]
    keys += [key for key in figures if key not in TARGETS and not key.endswith(SPREADS)]
    rows = [("Figure", "Value", "Spread", "Vendor*", "Target")]
    rows += [row(key, figures) for key in keys]
    widths = [max(map(len, column)) for column in zip(*rows)]
    for cells in rows:
        print("  ".join(align(cell, width) for align, cell, width in zip(
            (str.ljust, str.rjust, str.ljust, str.rjust, str.ljust), cells, widths)).rstrip())
    print("\n* Measured on the model with a transcription of the vendor's driver."
          "\nTimes are those of the QEMU model. Only counts and ratios carry over.")


def main(words):
    groups = [group for cases in MACHINES.values() for group in cases]
    for word in words:
        if not word.startswith(tuple(groups)):
            sys.exit(f"bench: '{word}' starts with none of: {' '.join(groups)}")

    figures = {}
    modules.write(ROOT / "build/bench")
    try:
        for options, cases in MACHINES.items():
            chosen = [word for word in words if word.startswith(tuple(cases))] if words else cases
            if chosen:
                figures |= measure(options, chosen)
    finally:
        shutil.rmtree(ROOT / "build/bench")
    print_table(figures)
    (ROOT / "build/bench.json").write_text(json.dumps(figures, indent=2) + "\n")


main(sys.argv[1:])
