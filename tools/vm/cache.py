# SPDX-License-Identifier: MIT
"""The cache of slow builds, which all checkouts of one user share.

An entry is built once, under a lock, and never written again. It counts only
when its stamp exists, so an interrupted build is started afresh.
"""

import hashlib
import os
import platform
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from .host import locked, say

STAMP = ".complete"
LOG = "build.log"


def folder() -> Path:
    base = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(base).resolve() / "m50"


def codename() -> str:
    return platform.freedesktop_os_release().get("VERSION_CODENAME", "")


def entry(name: str, recipe: Sequence[str], what: str,
          build: Callable[[Path], None]) -> Path:
    """The folder that build() filled for this recipe, built if need be."""
    key = hashlib.sha256("\n".join([codename(), *recipe]).encode())
    path = folder() / f"{name}-{key.hexdigest()[:12]}"
    if (path / STAMP).exists():
        return path
    with locked(path.with_name(path.name + ".lock"), what):
        if not (path / STAMP).exists():
            say(f"{what}, once, into {path}")
            if path.exists():
                shutil.rmtree(path)
            path.mkdir()
            build(path)
            (path / STAMP).touch()
    return path
