# SPDX-License-Identifier: MIT
"""A short, seeded run of the operator fuzzer."""

import os
import subprocess

from vm.host import ROOT

FUZZER = "build/tests/model/fuzz_standin"
RUNS = 100000 if os.environ.get("M50_LONG") else 20000
ARGUMENT_COUNTS = [0, 1, 0, 3, 3, 21, 21, 14, 22, 5, 20, 16, 19]


def test_fuzzer_finds_nothing(tmp_path):
    subprocess.run(["make", "-s", FUZZER], cwd=ROOT, check=True)
    # One valid kernel of each kind: a distant output, and all else 1 or 4.
    for opcode, count in enumerate(ARGUMENT_COUNTS):
        words = [128 + 40, 4, *[1] * 20]
        for index in {5: [2], 6: [2], 8: [2], 10: [16, 17]}.get(opcode, []):
            words[index] = 4
        (tmp_path / str(opcode)).write_bytes(bytes([opcode, count, *words]))
    result = subprocess.run(
        [ROOT / FUZZER, "-seed=1", f"-runs={RUNS}", "-max_len=24", tmp_path],
        cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stderr[-4000:]
    assert f"Done {RUNS} runs" in result.stderr
