# SPDX-License-Identifier: MIT
"""Turns what the guest saw into the demo's claims, each true or false."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from .network import Bytes, Floats

TOLERANCE = 1e-5
# The vendor's client has a batch before the hang, one during it, and one that hangs.
XH2A_RUNS = 3


class Claim(NamedTuple):
    """One thing that the demo shows, and the evidence for or against it."""

    title: str
    holds: bool
    evidence: str


def _hang(facts: dict[str, list[str]]) -> list[Claim]:
    timeouts, state = facts["timeout_in_batch"], " ".join(facts["state"])
    batch, batches = _number(facts, "timeout_in_batch"), _number(facts, "batches")
    hangs, resets = _number(facts, "chip_hangs"), _number(facts, "reset_count")
    chip_resets, micros = _number(facts, "chip_resets"), _number(facts, "last_reset_duration_us")
    loads, generation = facts["loaded_in_generation"], facts["generation"]
    return [
        Claim("The hung run got TIMEOUT",
              hangs == 1 and len(timeouts) == 1 and 0 < batch < batches - 1 and state == "ready",
              f"{hangs} hang, {len(timeouts)} TIMEOUT, in batch {batch + 1} of {batches} "
              f"(time-out {_number(facts, 'timeout_ms')} ms); the chip was then '{state}'"),
        Claim("The kernel reset the chip", resets == 1 and chip_resets >= 1 and micros > 0,
              f"{resets} recovery, by '{' '.join(facts['last_reset_rung'])}' reset: "
              f"{micros / 1000:.1f} ms from detection to ready\n"
              f"that includes up to {_number(facts, 'drain_ms')} ms of grace for the other core"),
        Claim("The model was loaded once", len(loads) == 1 and loads == generation,
              f"{len(loads)} load; the reset {'kept' if loads[:1] == generation else 'lost'} "
              "device memory"),
    ]


def _bystander(facts: dict[str, list[str]]) -> list[Claim]:
    pid, ours = _number(facts, "bystander_pid"), _number(facts, "classifier_pid")
    jobs, right = _number(facts, "bystander_jobs"), _number(facts, "bystander_right")
    done, status = _number(facts, "bystander_done_at_timeout"), " ".join(facts["bystander_status"])
    # The driver reruns only a job that was on a core at the reset, and never the one that hung.
    running = _number(facts, "stats/reruns")
    queued = jobs - done - running
    return [
        Claim("A second process had running and queued work on the chip",
              0 < pid != ours and done >= 0 and running >= 1 and queued >= 1,
              f"process {pid}: {running} job cut off by the reset and rerun, {queued} queued"),
        Claim("It saw no error", status == "OK" and right == jobs > 0,
              f"status {status}; {right} of {jobs} results right"),
    ]


def _vendor(facts: dict[str, list[str]], scores: Floats, reference: Floats) -> list[Claim]:
    runs, waited = _number(facts, "xh2a_runs"), _number(facts, "xh2a_waited_in_run")
    errors = [error.split(":") for error in facts["xh2a_error"]]
    early = [name for run, name in errors if int(run) < XH2A_RUNS - 1]
    last = [name for run, name in errors if int(run) >= XH2A_RUNS - 1]
    images = len(reference) // max(_number(facts, "batches"), 1) * XH2A_RUNS
    wanted = reference[:images].ravel()
    error = float(np.abs(scores - wanted).max()) if scores.size == wanted.size else np.inf
    return [
        Claim("A client of the vendor's nodes waited through the hang, and saw no error",
              waited == 1 and runs > waited and not early,
              f"process {_number(facts, 'xh2a_pid')}, on /dev/xh2a_* alone: "
              f"{' and '.join(early) or 'no error'} in its first two groups\n"
              "it is our own client; the vendor's runtime has never run on this driver"),
        Claim("Its own hang cost it one group",
              runs == XH2A_RUNS and last == ["ETIMEDOUT"] and error <= TOLERANCE,
              f"{' and '.join(last) or 'no error'}, and {max(runs, 0)} of {XH2A_RUNS} batches "
              f"done; its scores differ from the host's by at most {error:.0e}"),
    ]


def _accuracy(scores: Floats, reference: Floats, labels: Bytes) -> Claim:
    title = "The accuracy equals the host's"
    if scores.size != reference.size:
        return Claim(title, False, f"{scores.size} scores came back, not {reference.size}")
    scores = scores.reshape(reference.shape)
    chip, host = scores.argmax(axis=1), reference.argmax(axis=1)
    error = float(np.abs(scores - reference).max())
    return Claim(title, np.array_equal(chip, host) and error <= TOLERANCE,
                 f"chip {np.mean(chip == labels):.2%}, NumPy {np.mean(host == labels):.2%}; "
                 f"same class for {np.sum(chip == host)} of {len(labels)} images\n"
                 f"the scores differ by at most {error:.0e}")


def _number(facts: dict[str, list[str]], name: str) -> int:
    """Return a fact's first value, or -1 if the guest gave none."""
    return int(facts[name][0]) if facts[name] else -1


def judge(report: str, scores: Floats, xh2a_scores: Floats, reference: Floats,
          labels: Bytes) -> list[Claim]:
    """Judge the guest's NAME=VALUE lines and its scores."""
    facts = defaultdict(list)
    for line in report.splitlines():
        name, _, value = line.partition("=")
        facts[name].append(value)
    return [*_hang(facts), *_bystander(facts), _accuracy(scores, reference, labels),
            *_vendor(facts, xh2a_scores, reference)]


def tell(claims: list[Claim]) -> int:
    """Print the account and return the demo's exit status."""
    print()
    for claim in claims:
        print(f"{'ok' if claim.holds else 'FAILED':8}{claim.title}")
        for line in claim.evidence.splitlines():
            print(f"{'':10}{line}")
    passed = all(claim.holds for claim in claims)
    print(f"\nThe demo {'passed' if passed else 'FAILED'}. "
          "It ran on the QEMU model, so its times are not those of silicon.")
    return 0 if passed else 1
