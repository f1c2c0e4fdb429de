# SPDX-License-Identifier: MIT
"""Fixtures of the host tests."""

import subprocess

import pytest

from sysfs_tree import VERBS, Tree
from vm.host import ROOT


@pytest.fixture(scope="session")
def built():
    """Bring a file under build/ up to date, and return its path."""
    def build(name):
        subprocess.run(["make", "-s", f"build/{name}"], cwd=ROOT, check=True)
        return ROOT / "build" / name
    return build


@pytest.fixture(scope="session")
def hm_smi_built(built):
    built("bin/hm_smi")
    built(VERBS)


@pytest.fixture
def tree(hm_smi_built, tmp_path):
    return Tree(tmp_path / "sys")
