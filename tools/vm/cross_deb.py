# SPDX-License-Identifier: MIT
"""Builds Debian packages for another architecture.

That takes the other architecture's libraries as installed packages, so it happens in a
fresh system, and this machine's own packages stay as they are.
"""

import argparse
import shlex
import subprocess
import sys
from pathlib import Path

from .arches import ARM64
from .debian_root import DISCARD, inside, mmdebstrap
from .host import Error, environment


def build(arch: str, source: Path) -> int:
    """As dpkg-buildpackage does, this leaves the packages beside the source."""
    hooks = [
        inside("mkdir", "-p", "/build/source"),
        f"sync-in {shlex.quote(str(source))} /build/source",
        inside("apt-get", "--yes", "install", f"crossbuild-essential-{arch}"),
        inside("apt-get", "--yes", "build-dep", f"--host-architecture={arch}", "/build/source"),
        inside("env", "--chdir=/build/source", "dpkg-buildpackage", "--build=binary",
               "--no-sign", "--build-profiles=cross,nocheck", f"--host-arch={arch}"),
        inside("rm", "-r", "/build/source"),
        f"sync-out /build {shlex.quote(str(source.parent))}"]
    return subprocess.call(mmdebstrap(DISCARD, hooks, f"amd64,{arch}"), env=environment())


def main() -> int:
    parser = argparse.ArgumentParser(prog="make deb", description=__doc__)
    parser.add_argument("arch", choices=[ARM64.name], metavar="DEB_ARCH")
    parser.add_argument("source", type=Path)
    options = parser.parse_args()
    try:
        return build(options.arch, options.source)
    except Error as error:
        sys.exit(f"make deb: {error}")


if __name__ == "__main__":
    sys.exit(main())
