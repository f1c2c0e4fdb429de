# SPDX-License-Identifier: MIT
"""Fixtures that tests in any folder may use."""

import subprocess

import pytest

from vm.host import ROOT


@pytest.fixture(scope="session")
def built():
    """Bring a file under build/ up to date, and return its path."""
    def build(name):
        subprocess.run(["make", "-s", f"build/{name}"], cwd=ROOT, check=True)
        return ROOT / "build" / name
    return build
