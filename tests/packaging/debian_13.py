# SPDX-License-Identifier: MIT
"""Does as the README says, on a fresh Debian 13. `make test-debian-13` runs this."""

import subprocess

from vm.debian_root import DISCARD, inside, mmdebstrap
from vm.host import ROOT, environment, output


def test_make_demo_and_make_test(tmp_path):
    output(["git", "clone", ROOT.as_uri(), tmp_path / "m50"])
    hooks = [f"copy-in {tmp_path}/m50 /root",
             inside("apt-get", "--yes", "install", "git", "make"),
             *(inside("make", "-C", "/root/m50", target) for target in ("demo", "test"))]
    assert subprocess.call(mmdebstrap(DISCARD, hooks, release="trixie"), env=environment()) == 0
