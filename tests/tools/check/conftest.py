# SPDX-License-Identifier: MIT
import pytest

from sysfs_tree import VERBS, Tree


@pytest.fixture(scope="session")
def hm_smi_built(built):
    built("bin/hm_smi")
    built(VERBS)


@pytest.fixture
def tree(hm_smi_built, tmp_path):
    return Tree(tmp_path / "sys")
