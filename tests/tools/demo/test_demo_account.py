# SPDX-License-Identifier: MIT
"""The demo fails if any one of its claims is untrue."""

import numpy as np
import pytest

from demo.account import judge, tell

REPORT = """classifier_pid=90 bystander_pid=91 loaded_in_generation=1 timeout_ms=1000 batches=3
bystander_jobs=8 state=ready timeout_in_batch=1 bystander_done_at_timeout=0 bystander_status=OK
bystander_right=8 reset_count=1 last_reset_rung=ipu last_reset_duration_us=104321
drain_ms=100 generation=1
stats/reruns=1 chip_hangs=1 chip_resets=1
xh2a_pid=92 xh2a_waited_in_run=1 xh2a_error=2:ETIMEDOUT xh2a_runs=3 """.replace(" ", "\n")
REFERENCE = np.array([[0.9, 0.1], [0.2, 0.8], [0.500001, 0.499999]], "f4")
LABELS = np.array([0, 0, 0], "u1")


def failures(report=REPORT, scores=REFERENCE, xh2a_scores=REFERENCE):
    claims = judge(report, np.array(scores, "f4").ravel(), np.array(xh2a_scores, "f4").ravel(),
                   REFERENCE, LABELS)
    failed = [claim.title for claim in claims if not claim.holds]
    assert tell(claims) == (1 if failed else 0)
    return failed


def test_true_account(capsys):
    assert failures() == []
    text = capsys.readouterr().out
    assert "104.3 ms" in text and "chip 66.67%, NumPy 66.67%" in text and "7 queued" in text


@pytest.mark.parametrize("fact, values, claim", [
    ("chip_hangs", [0], "TIMEOUT"),
    ("timeout_in_batch", [], "TIMEOUT"),
    ("timeout_in_batch", [1, 2], "TIMEOUT"),
    ("timeout_in_batch", [0], "TIMEOUT"),
    ("timeout_in_batch", [2], "TIMEOUT"),
    ("state", ["resetting"], "TIMEOUT"),
    ("reset_count", [0], "reset the chip"),
    ("reset_count", [2], "reset the chip"),
    ("chip_resets", [0], "reset the chip"),
    ("last_reset_duration_us", [0], "reset the chip"),
    ("loaded_in_generation", [1, 1], "loaded once"),
    ("generation", [2], "loaded once"),
    ("bystander_pid", [90], "running and queued"),
    ("stats/reruns", [0], "running and queued"),
    ("bystander_done_at_timeout", [7], "running and queued"),
    ("bystander_done_at_timeout", [], "running and queued"),
    ("bystander_status", ["ERR_KERNEL"], "no error"),
    ("bystander_right", [7], "no error"),
    ("xh2a_waited_in_run", [], "waited through"),
    ("xh2a_error", ["1:ECANCELED", "2:ETIMEDOUT"], "waited through"),
    ("xh2a_error", [], "own hang"),
    ("xh2a_error", ["2:ECANCELED"], "own hang"),
    ("xh2a_error", ["2:ETIMEDOUT", "2:ETIMEDOUT"], "own hang"),
    ("xh2a_runs", [2], "own hang"),
])
def test_untrue_fact(fact, values, claim):
    lines = [line for line in REPORT.split() if not line.startswith(f"{fact}=")]
    [failed] = failures("\n".join(lines + [f"{fact}={value}" for value in values]))
    assert claim in failed


@pytest.mark.parametrize("scores", [
    REFERENCE[:2],
    [*REFERENCE[:2], REFERENCE[2, ::-1]],
    [[0.8, 0.2], *REFERENCE[1:]],
    [[np.nan, 0.1], *REFERENCE[1:]],
], ids=["too few", "other class", "other score", "nan"])
def test_untrue_scores(scores):
    assert failures(scores=scores) == ["The accuracy equals the host's"]


@pytest.mark.parametrize("scores", [REFERENCE[:2], REFERENCE[::-1], REFERENCE * np.nan],
                         ids=["too few", "other scores", "nan"])
def test_untrue_scores_of_the_vendors_client(scores):
    assert failures(xh2a_scores=scores) == ["Its own hang cost it one group"]


def test_silent_guest_proves_nothing():
    assert len(failures("", [], [])) == 8
