# SPDX-License-Identifier: MIT
"""The demo itself. test_demo_account.py shows that each of its claims can fail."""

import re
import subprocess
from pathlib import Path

DEMO = Path(__file__).resolve().parents[3] / "tools/demo/run"


def test_demo():
    result = subprocess.run([DEMO], stdout=subprocess.PIPE, text=True)
    assert result.returncode == 0, result.stdout
    assert len(re.findall(r"^ok ", result.stdout, re.M)) == 8
    assert float(re.search(r"chip ([\d.]+)%", result.stdout)[1]) > 85
