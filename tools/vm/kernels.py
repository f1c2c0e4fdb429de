# SPDX-License-Identifier: MIT
"""The guest kernels: Debian's stock ones, and a debug one from its source."""

import re
import shutil
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from . import archive, cache, toolchains
from .arches import AMD64, Arch
from .host import HERE, JOBS, Error, listed, run

SERIES = "6.12"
# Debian's kernels: the suite that has each, and its meta-packages' flavour.
# One that the host's own release has is taken from there. A * stands for the
# lowest number that the suite still has.
STOCK = {
    "5.10": {"bullseye": "{arch}"},
    "6.1-oldest": {"bookworm": "6.1.0-*-{arch}"},
    "6.1": {"bookworm": "{arch}"},
    "6.12": {"bookworm": "6.12-{arch}", "trixie": "{arch}"},
    "6.12-16k": {"bookworm": "6.12-{arch}-16k", "trixie": "{arch}-16k"},
    "6.12-rt": {"bookworm": "6.12-rt-{arch}", "trixie": "rt-{arch}"},
    "newest": {"trixie-backports": "{arch}"},
}
DMEM = "dmem"
ARM64_ONLY = ("6.12-16k",)


@dataclass(frozen=True)
class Kernel:
    name: str
    release: str
    image: Path
    headers: Path  # for make -C
    modules: Path  # the guest's /lib/modules/RELEASE
    wrapper: tuple[str, ...] = ()  # the command that kbuild must run under
    arch: Arch = AMD64
    unpacked: Path | None = None  # the image as an ELF file, which boots sooner

    @property
    def make_options(self) -> list[str]:
        """For building a module. Debian's kernel would have pahole add type information."""
        cross = [f"ARCH={self.arch.linux}", f"CROSS_COMPILE={self.arch.triple}-"]
        return ["CONFIG_DEBUG_INFO_BTF_MODULES=", *cross * self.arch.foreign]


def image_package(packages: archive.Archive, flavour: str) -> str:
    if "*" not in flavour:
        return packages.dependency(f"linux-image-{flavour}", "linux-image-")
    before, after = f"linux-image-{flavour}".split("*")
    numbers = [name.removeprefix(before).removesuffix(after)
               for name in packages.names(before)]
    return f"{before}{min(map(int, filter(str.isdecimal, numbers)))}{after}"


def fetch_stock(entry: Path, suite: str, flavour: str, arch: Arch) -> None:
    root = entry / "root"
    suites = [] if suite == cache.codename() else [suite]
    with archive.opened(entry, *suites, arch=arch.name) as packages:
        image = image_package(packages, flavour)
        release = image.removeprefix("linux-image-")
        headers = f"linux-headers-{release}"
        # Later kernels come in several packages, and not all ports sign theirs.
        parts = (packages.dependencies(image, "linux-(?:base|binary|modules)-")
                 or packages.names(f"{image}-unsigned") or [image])
        packages.unpack([*parts, headers,
                         packages.dependency(headers, "linux-headers-")], root)
        kbuild = packages.dependency(headers, "linux-kbuild-")
    with archive.opened(entry, *suites) as packages:
        packages.unpack([kbuild], root)
    if not (root / "lib").exists():
        (root / "lib").symlink_to("usr/lib")
    makefile = root / "usr/src" / headers / "Makefile"
    makefile.write_text(
        makefile.read_text().replace("/usr/src/", f"{root}/usr/src/"))
    run(["depmod", "-b", root, release], entry / cache.LOG)
    (entry / "release").write_text(release)


def unpack_image(entry: Path, image: Path) -> None:
    """Take the ELF file out of a bzImage, which spares each boot two seconds."""
    data = image.read_bytes()
    offset, length = struct.unpack_from("<II", data, 0x248)
    start = 512 * (data[0x1f1] + 1) + offset
    # The last four bytes are a size. zstd also reads xz.
    (entry / "payload").write_bytes(data[start:start + length - 4])
    run(["zstd", "-d", "--rm", entry / "payload", "-o", entry / "vmlinux"], entry / cache.LOG)


def toolchain(release: str, arch: Arch) -> tuple[str, ...]:
    """A module is built by the compiler that built its kernel."""
    if release == cache.codename():
        return ()
    compiler = f"gcc-{arch.triple}" if arch.foreign else "gcc"
    return toolchains.wrapper(release, [compiler, "kmod", "libelf-dev"])


def stock(name: str = SERIES, arch: Arch = AMD64) -> Kernel:
    suites = STOCK[name]
    wanted = arch.release or cache.codename()
    suite = wanted if wanted in suites else [*suites][0]
    flavour = suites[suite].format(arch=arch.name)
    label = arch.label(name)
    entry = cache.entry(
        f"linux-{label}-stock", [], f"fetching Debian's {label} kernel",
        lambda entry: fetch_stock(entry, suite, flavour, arch))
    release = (entry / "release").read_text()
    modules = entry / "root/lib/modules" / release
    # Later packages leave it to an installer to put the image in /boot.
    image = modules / "vmlinuz"
    if not image.exists():
        image = entry / f"root/boot/vmlinuz-{release}"
    unpacked = None
    if arch == AMD64:
        unpacked = cache.entry(f"vmlinux-{label}", [release], f"unpacking Debian's {label} kernel",
                               lambda into: unpack_image(into, image)) / "vmlinux"
    return Kernel(label, release, image,
                  entry / f"root/usr/src/linux-headers-{release}", modules,
                  toolchain(suite.removesuffix("-backports"), arch), arch, unpacked)


def fetch_source(entry: Path, series: str, suites: Sequence[str]) -> None:
    with archive.opened(entry, *suites) as packages:
        packages.unpack([f"linux-source-{series}"], entry / "root")
    tarball = entry / f"root/usr/src/linux-source-{series}.tar.xz"
    run(["tar", "-xf", tarball, "-C", entry], entry / cache.LOG)
    shutil.rmtree(entry / "root")


def source(series: str = SERIES, suites: Sequence[str] = ()) -> Path:
    entry = cache.entry(f"linux-{series}-source", [], "fetching the kernel's source",
                        lambda entry: fetch_source(entry, series, suites))
    return entry / f"linux-source-{series}"


def dropped_options(wanted: list[str], config: str) -> list[str]:
    """Those of the wanted lines that a finished .config does not obey."""
    values = dict(re.findall(r"^(CONFIG_\w+)=(.*)$", config, re.M))
    pairs = (line.split("=", 1) for line in wanted)
    return [f"{k}={v}" for k, v in pairs if values.get(k, "n") != v]


def build(entry: Path, tree: Path, wanted: list[str]) -> None:
    log = entry / cache.LOG
    objects = entry / "objects"
    config = objects / ".config"
    make = ["make", "-C", str(tree), f"O={objects}", f"-j{JOBS}"]
    run([*make, "tinyconfig"], log)
    config.write_text(config.read_text() + "\n".join(wanted) + "\n")
    run([*make, "olddefconfig"], log)
    if dropped := dropped_options(wanted, config.read_text()):
        raise Error("Kconfig dropped these lines of the configuration: "
                    + " ".join(dropped))
    run([*make, "bzImage", "modules"], log)
    run([*make, f"INSTALL_MOD_PATH={entry}/root", "modules_install"], log)


def built(name: str, entry: Path) -> Kernel:
    """It boots packed, since Debian 13's build of the debug kernel does not start from ELF."""
    objects = entry / "objects"
    release = (objects / "include/config/kernel.release").read_text().strip()
    return Kernel(name, release, objects / "arch/x86/boot/bzImage",
                  objects, entry / "root/lib/modules" / release)


def debug() -> Kernel:
    wanted = listed(HERE / "debug.config")
    return built("debug", cache.entry(
        f"linux-{SERIES}-debug", wanted, "building the debug kernel (about 15 minutes on 2 cores)",
        lambda entry: build(entry, source(), wanted)))


def with_dmem() -> Kernel:
    """The newest series with the dmem cgroup, which Debian leaves out."""
    series = ".".join(stock("newest").release.split(".")[:2])
    wanted = listed(HERE / "dmem.config")
    return built(DMEM, cache.entry(
        f"linux-{series}-dmem", wanted, "building a kernel with dmem (about 5 minutes on 2 cores)",
        lambda entry: build(entry, source(series, [*STOCK["newest"]]), wanted)))
