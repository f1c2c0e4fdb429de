# SPDX-License-Identifier: MIT
"""Cross-builds the module, libraries and tools for arm64, in build/arm64."""

import subprocess
import sys
from pathlib import Path

from . import archive, cache, kernels
from .host import BUILD, HERE, JOBS, ROOT, Error, environment, say

TRIPLE = "aarch64-linux-gnu"
OUTPUT = BUILD / "arm64"
LIBRARIES = ["libarchive-dev", "libdrm-dev", "libibverbs-dev", "libjson-c-dev",
             "libtraceevent-dev", "libtracefs-dev", "libudev-dev",
             "libunistring-dev", "zlib1g-dev"]


def fetch_sysroot(entry: Path) -> None:
    with archive.opened(entry, arch="arm64") as packages:
        packages.unpack_with_dependencies(LIBRARIES, entry)
    # The C library to link with is the cross compiler's own.
    for name in ("libc.so", "libc.a"):
        (entry / "usr/lib" / TRIPLE / name).unlink()
    for link in (entry / "usr/lib" / TRIPLE).glob("*.so"):
        if link.is_symlink() and (target := link.readlink()).is_absolute():
            link.unlink()
            link.symlink_to(f"{entry}{target}")


def build() -> None:
    root = cache.entry("sysroot-arm64", LIBRARIES,
                       "fetching arm64's libraries", fetch_sysroot)
    folders = [f"{root}/{lib}/{TRIPLE}" for lib in ("usr/lib", "lib")]
    # The C library's headers must be the cross compiler's, so these come last.
    env = environment() | {"PKG_CONFIG_SYSROOT_DIR": str(root),
                           "PKG_CONFIG_SYSTEM_INCLUDE_PATH": f"{root}/usr/include",
                           "PKG_CONFIG_LIBDIR": f"{folders[0]}/pkgconfig"}
    for command in (
            [f"{HERE}/kbuild", str(kernels.stock(arch="arm64").headers),
             f"{OUTPUT}/module", "ARCH=arm64", f"CROSS_COMPILE={TRIPLE}-",
             "KCFLAGS=-Werror", "CONFIG_DEBUG_INFO_BTF_MODULES=", "modules"],
            ["make", f"B={OUTPUT.relative_to(ROOT)}", f"CC={TRIPLE}-gcc",
             f"CXX={TRIPLE}-g++", f"CPPFLAGS=-idirafter {root}/usr/include",
             "LDFLAGS=" + " ".join(f"-L{folder} -Wl,-rpath-link,{folder}"
                                   for folder in folders), "user"]):
        if subprocess.call([*command, "-s", f"-j{JOBS}"], cwd=ROOT, env=env):
            raise Error("the build for arm64 failed")
    say(f"built {OUTPUT}")


if __name__ == "__main__":
    try:
        build()
    except Error as error:
        sys.exit(f"m50-vm: {error}")
