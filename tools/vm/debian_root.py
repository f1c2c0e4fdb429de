# SPDX-License-Identifier: MIT
"""Fresh Debian systems: to run commands in, or as a disk for a guest."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from . import archive, cache
from .host import Command, output, run
from .kernels import Kernel

SIZE = "4G"
# As the target of mmdebstrap, this removes the system after its hooks.
DISCARD = Path("/dev/null")


def apt_options() -> list[str]:
    """How this machine's apt reaches and trusts its mirror."""
    return re.findall(r"^Acquire::(?:Check-[\w-]+|https?::Proxy\S*) .*",
                      output(["apt-config", "dump"]), re.M)


def inside(*command: str) -> str:
    """The hook that runs a command in the new system."""
    return f'chroot "$1" {shlex.join(command)}'


def mmdebstrap(target: Path, hooks: Sequence[str], arches: str = "amd64",
               release: str = "") -> Command:
    """The command that makes a system with little more than apt, and then runs the hooks.

    It is this machine's release, unless another is named.
    """
    return ["mmdebstrap", "--variant=apt", f"--architectures={arches}",
            *(f"--aptopt={line}" for line in apt_options()),
            *(f"--customize-hook={hook}" for hook in hooks),
            release or cache.codename(), target,
            *archive.sources([release] if release else [], arches)]


def bootstrap(entry: Path, kernel: Kernel, needs: Sequence[str],
              modules: Sequence[str]) -> None:
    release = kernel.release
    kept = "".join(f" ! -name '{name}.ko*'" for name in modules)
    hooks = [
        inside("env", "INITRD=No", "apt-get", "--yes", "satisfy", *needs,
               f"linux-image-{release}-unsigned", f"linux-headers-{release}"),
        # An emulated depmod would take minutes over all of Debian's modules.
        inside("sh", "-c", f"find /lib/modules/{release}/kernel -type f{kept} -delete"),
        inside("depmod", release)]
    run(mmdebstrap(entry / "root.ext2", hooks, kernel.arch.name), entry / cache.LOG)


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
