# SPDX-License-Identifier: MIT
"""Which of Debian's archives the VM is set up from."""

import pytest

from vm import archive, cache
from vm.host import Error

MAIN = "file:/mirror/debian/"


@pytest.fixture
def system(monkeypatch):
    def pretend(codename, *suites):
        monkeypatch.delenv("M50_MIRROR", raising=False)
        monkeypatch.delenv("M50_SECURITY_MIRROR", raising=False)
        monkeypatch.setattr(cache, "codename", lambda: codename)
        monkeypatch.setattr(archive, "output", lambda command: "".join(
            f"{suite} main\n" for suite in suites))
    return pretend


def chosen():
    return [line.split()[-3:-1] for line in archive.sources((), "amd64")]


def test_security_updates_come_from_apts_source(system):
    system("bookworm", f"{MAIN} bookworm", "file:/other bookworm-security")
    assert chosen() == [[MAIN, "bookworm"],
                        ["file:/other", "bookworm-security"]]


def test_debian_12_gets_security_updates_that_apt_lacks(system):
    system("bookworm", f"{MAIN} bookworm")
    assert chosen() == [[MAIN, "bookworm"],
                        ["file:/mirror/debian-security", "bookworm-security"]]


def test_debian_13_needs_no_security_updates(system):
    system("trixie", f"{MAIN} trixie")
    assert chosen() == [[MAIN, "trixie"]]


def test_a_mirror_that_fails_is_named_with_the_remedy(system, tmp_path):
    system("bookworm", f"file:{tmp_path}/absent bookworm")
    with pytest.raises(Error, match=r"(?s)/absent.*M50_SECURITY_MIRROR"):
        with archive.opened(tmp_path):
            pass
