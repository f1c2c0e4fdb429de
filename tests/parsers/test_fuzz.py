# SPDX-License-Identifier: MIT
"""Short, seeded runs of the parsers' fuzzers. M50_FUZZ_SECONDS makes them long and unseeded."""

import io
import itertools
import json
import os
import re
import subprocess

import numpy as np
import pytest

import modules

SECONDS = os.environ.get("M50_FUZZ_SECONDS")
NUMBERS = [str(2**bits + step) for bits in (8, 16, 28, 30, 32, 40, 63, 64) for step in (-1, 0)]


def module_seeds():
    return [modules.pack(), *(json.dumps(part, separators=(",", ":")).encode()
                              for part in (modules.header(), modules.description(),
                                           modules.staged_header()))]


def npy_seeds():
    for version, dtype, order in itertools.product((1, 2), ("u1", "<f2", ">f4"), "CF"):
        file = io.BytesIO()
        np.lib.format.write_array(file, np.ones((2, 3, 2), dtype, order), (version, 0))
        yield file.getvalue()


TARGETS = {
    "module": (module_seeds, 20000, "null true [] {} ,0 ,[0] I8 U16 F16 input output scratch"),
    "npy": (npy_seeds, 100000, "True False 0, 1, () [ L <i2 >u4 |i1 <f8"),
}


@pytest.mark.parametrize("name", TARGETS)
def test_fuzzer_finds_nothing(name, built, tmp_path):
    seeds, runs, words = TARGETS[name]
    runs //= 1 if os.environ.get("M50_LONG") else 5
    (tmp_path / "corpus").mkdir()
    for number, seed in enumerate(seeds()):
        (tmp_path / f"corpus/{number}").write_bytes(seed)
    (tmp_path / "words").write_text("".join(f'"{word}"\n' for word in words.split() + NUMBERS))
    extent = [f"-max_total_time={SECONDS}"] if SECONDS else ["-seed=1", f"-runs={runs}"]
    done = subprocess.run(
        [built(f"tests/parsers/fuzz_{name}"), *extent, "-dict=words", "-timeout=60", "corpus"],
        cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, f"its input is in {tmp_path}\n{done.stderr[-4000:]}"
    totals = re.search(r"^#(\d+)\s+DONE.*", done.stderr, re.M)
    print(f"\n{name}: {totals[0]}")
    assert SECONDS or int(totals[1]) == runs
