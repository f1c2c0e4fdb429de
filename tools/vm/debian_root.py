# SPDX-License-Identifier: MIT
"""A disk with a fresh Debian system, for a guest to install packages on."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from . import archive, cache
from .host import output, run
from .kernels import Kernel

SIZE = "4G"


def apt_options() -> list[str]:
    """How this machine's apt reaches and trusts its mirror."""
    return re.findall(r"^Acquire::(?:Check-[\w-]+|https?::Proxy\S*) .*",
                      output(["apt-config", "dump"]), re.M)


def bootstrap(entry: Path, kernel: Kernel, needs: Sequence[str],
              modules: Sequence[str]) -> None:
    release = kernel.release
    kept = "".join(f" ! -name '{name}.ko*'" for name in modules)
    steps = [
        ["env", "INITRD=No", "apt-get", "--yes", "satisfy", *needs,
         f"linux-image-{release}-unsigned", f"linux-headers-{release}"],
        # An emulated depmod would take minutes over all of Debian's modules.
        ["sh", "-c", f"find /lib/modules/{release}/kernel -type f{kept} -delete"],
        ["depmod", release]]
    with archive.opened(entry) as packages:
        run(["mmdebstrap", "--variant=apt",
             *(f"--aptopt={line}" for line in apt_options()),
             *(f'--customize-hook=chroot "$1" {shlex.join(step)}'
               for step in steps),
             cache.codename(), entry / "root.ext2",
             packages.state / "sources.list"], entry / cache.LOG)


def write(disk: Path, kernel: Kernel, needs: Sequence[str],
          modules: Sequence[str]) -> None:
    """Make a file system of apt, the kernel and what meets these Depends lines.

    Of the kernel's modules, it has only those named.
    """
    entry = cache.entry(
        "debian-root", [kernel.release, *needs, *modules],
        "making a fresh Debian system",
        lambda entry: bootstrap(entry, kernel, needs, modules))
    output(["cp", "--sparse=always", entry / "root.ext2", disk])
    output(["resize2fs", "-f", disk, SIZE])
