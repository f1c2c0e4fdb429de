# SPDX-License-Identifier: MIT
"""The guest kernels: Debian's stock one, and a debug one from its source."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from . import archive, cache
from .host import HERE, JOBS, Error, listed, run

SERIES = "6.12"


@dataclass(frozen=True)
class Kernel:
    name: str
    release: str
    image: Path
    headers: Path  # for make -C
    modules: Path  # the guest's /lib/modules/RELEASE


def fetch_stock(entry: Path) -> None:
    log = entry / cache.LOG
    root = entry / "root"
    flavour = f"{SERIES}-amd64" if cache.codename() == "bookworm" else "amd64"
    with archive.opened(entry) as packages:
        image = packages.dependency(f"linux-image-{flavour}", "linux-image-")
        release = image.removeprefix("linux-image-")
        headers = f"linux-headers-{release}"
        packages.unpack([f"{image}-unsigned", headers,
                         packages.dependency(headers, "linux-headers-"),
                         packages.dependency(headers, "linux-kbuild-")], root)
    if not (root / "lib").exists():
        (root / "lib").symlink_to("usr/lib")
    makefile = root / "usr/src" / headers / "Makefile"
    makefile.write_text(
        makefile.read_text().replace("/usr/src/", f"{root}/usr/src/"))
    run(["depmod", "-b", root, release], log)
    (entry / "release").write_text(release)


def stock() -> Kernel:
    entry = cache.entry(f"linux-{SERIES}-stock", [],
                        "fetching Debian's kernel", fetch_stock)
    release = (entry / "release").read_text()
    return Kernel("stock", release, entry / f"root/boot/vmlinuz-{release}",
                  entry / f"root/usr/src/linux-headers-{release}",
                  entry / "root/lib/modules" / release)


def fetch_source(entry: Path) -> None:
    with archive.opened(entry) as packages:
        packages.unpack([f"linux-source-{SERIES}"], entry / "root")
    tarball = entry / f"root/usr/src/linux-source-{SERIES}.tar.xz"
    run(["tar", "-xf", tarball, "-C", entry], entry / cache.LOG)
    shutil.rmtree(entry / "root")


def source() -> Path:
    entry = cache.entry(f"linux-{SERIES}-source", [],
                        "fetching the kernel's source", fetch_source)
    return entry / f"linux-source-{SERIES}"


def dropped_options(wanted: list[str], config: str) -> list[str]:
    """Those of the wanted lines that a finished .config does not obey."""
    values = dict(re.findall(r"^(CONFIG_\w+)=(.*)$", config, re.M))
    pairs = (line.split("=", 1) for line in wanted)
    return [f"{k}={v}" for k, v in pairs if values.get(k, "n") != v]


def build_debug(entry: Path) -> None:
    log = entry / cache.LOG
    objects = entry / "objects"
    config = objects / ".config"
    wanted = listed(HERE / "debug.config")
    make = ["make", "-C", str(source()), f"O={objects}", f"-j{JOBS}"]
    run([*make, "tinyconfig"], log)
    config.write_text(config.read_text() + "\n".join(wanted) + "\n")
    run([*make, "olddefconfig"], log)
    if dropped := dropped_options(wanted, config.read_text()):
        raise Error("Kconfig dropped these lines of debug.config: "
                    + " ".join(dropped))
    run([*make, "bzImage", "modules"], log)
    run([*make, f"INSTALL_MOD_PATH={entry}/root", "modules_install"], log)


def debug() -> Kernel:
    entry = cache.entry(
        f"linux-{SERIES}-debug", listed(HERE / "debug.config"),
        "building the debug kernel (about 15 minutes on 2 cores)", build_debug)
    objects = entry / "objects"
    release = (objects / "include/config/kernel.release").read_text().strip()
    return Kernel("debug", release, objects / "arch/x86/boot/bzImage",
                  objects, entry / "root/lib/modules" / release)
