# SPDX-License-Identifier: MIT
"""Debian's files for another architecture: to build against, and for a guest to run."""

import sys
from pathlib import Path

from . import archive, cache
from .arches import Arch
from .host import run

LIBRARIES = ["libarchive-dev", "libdrm-dev", "libibverbs-dev", "libjson-c-dev",
             "libtraceevent-dev", "libtracefs-dev", "libudev-dev",
             "libunistring-dev", "zlib1g-dev"]
PROGRAMS = ["bash", "busybox-static", "coreutils", "dash", "diffutils",
            "findutils", "gawk", "grep", "gzip", "kmod", "libc-bin",
            "libstdc++6", "mount", "procps", "python3", "python3-numpy", "sed",
            "tar", "util-linux"]


def libraries(arch: Arch) -> Path:
    def fetch(entry: Path) -> None:
        with archive.opened(entry, *filter(None, [arch.release]),
                            arch=arch.name) as source:
            source.unpack_system(LIBRARIES, entry)
        folder = entry / "usr/lib" / arch.triple
        # The C library to link with is the cross compiler's own.
        for name in ("libc.so", "libc.a", "libm.so", "libm.a"):
            (folder / name).unlink()
        for link in folder.glob("*.so"):
            if link.is_symlink() and (target := link.readlink()).is_absolute():
                link.unlink()
                link.symlink_to(f"{entry}{target}")

    return cache.entry(arch.label("sysroot"), [arch.release, *LIBRARIES],
                       f"fetching {arch.name}'s libraries", fetch)


def guest_usr(arch: Arch) -> Path:
    """What a guest that cannot run the host's programs has in /usr."""
    def fetch(entry: Path) -> None:
        with archive.opened(entry, arch=arch.name) as source:
            source.unpack_system([*PROGRAMS, *LIBRARIES], entry)
        # The rest of what the packages' scripts would do. The guest's Python
        # is the same release as ours, and would be slow to compile its modules.
        for name in ("blas", "lapack"):
            (entry / f"usr/lib/{arch.triple}/lib{name}.so.3").symlink_to(
                f"{name}/lib{name}.so.3")
        run([sys.executable, "-m", "compileall", "-q", "-x", "/tests?/", "-s", entry,
             "-p", "/", *entry.glob("usr/lib/python3*")], entry / cache.LOG)

    return cache.entry(arch.label("guest"), [*PROGRAMS, *LIBRARIES],
                       f"fetching {arch.name}'s programs", fetch) / "usr"
