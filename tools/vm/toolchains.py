# SPDX-License-Identifier: MIT
"""Runs commands with the programs of another Debian release in place of ours."""

from collections.abc import Sequence
from pathlib import Path

from . import archive, cache

# What any make runs.
BASICS = ["bash", "coreutils", "dash", "diffutils", "findutils", "gawk", "grep",
          "make", "sed"]
# The folders of /usr that stay the host's, since a checkout may be in them.
KEPT = ("local", "src")


def wrapper(release: str, packages: Sequence[str]) -> tuple[str, ...]:
    """The words that lead a command which sees these packages in /usr."""
    wanted = [*BASICS, *packages]

    def fetch(entry: Path) -> None:
        with archive.opened(entry, release) as source:
            source.unpack_system(wanted, entry)

    usr = cache.entry(f"toolchain-{release}", wanted,
                      f"fetching a compiler of {release}", fetch) / "usr"
    folders = {path.name: path for path in sorted(usr.iterdir())}
    folders |= {name: Path("/usr", name) for name in KEPT}
    return ("bwrap", "--dev-bind", "/", "/", "--tmpfs", "/usr", *(
        word for name, path in folders.items()
        for word in ("--bind-try" if name in KEPT else "--ro-bind", str(path),
                     f"/usr/{name}")))
