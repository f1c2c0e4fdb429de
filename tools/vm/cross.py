# SPDX-License-Identifier: MIT
"""The make that builds libraries and programs for another architecture."""

from . import cache, sysroots, toolchains
from .arches import Arch
from .host import JOBS, ROOT, Command


def make(arch: Arch) -> Command:
    """The command, less its targets. It runs in the checkout's root."""
    root = sysroots.libraries(arch)
    folder = root / "usr/lib" / arch.triple
    foreign_release = arch.release not in ("", cache.codename())
    wrapper = toolchains.wrapper(
        arch.release, [f"g++-{arch.triple}", "pkgconf"]) if foreign_release else ()
    return [*wrapper, "env", f"PKG_CONFIG_SYSROOT_DIR={root}",
            f"PKG_CONFIG_SYSTEM_INCLUDE_PATH={root}/usr/include",
            f"PKG_CONFIG_LIBDIR={folder}/pkgconfig",
            "make", "-s", f"-j{JOBS}", f"B={arch.build.relative_to(ROOT)}",
            f"CC={arch.triple}-gcc", f"CXX={arch.triple}-g++",
            # The C library's headers must be the cross compiler's, so these come last.
            f"CPPFLAGS=-idirafter {root}/usr/include",
            f"LDFLAGS=-L{folder} -Wl,-rpath-link,{folder}"]
