# SPDX-License-Identifier: MIT
"""The guest kernels: Debian's stock ones, and a debug one from its source."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from . import archive, cache
from .host import HERE, JOBS, Error, listed, run

SERIES = "6.12"
# Debian's kernels: the suite that has each, and its meta-packages' flavour.
# One that the host's own release has is taken from there.
STOCK = {
    "6.1": {"bookworm": "{arch}"},
    "6.12": {"bookworm": "6.12-{arch}", "trixie": "{arch}"},
    "newest": {"trixie-backports": "{arch}"},
}
# What kbuild runs, for a kernel that was built on another release.
TOOLCHAIN = ["bash", "coreutils", "dash", "diffutils", "findutils", "gcc",
             "grep", "gawk", "kmod", "libelf-dev", "make", "pahole", "sed"]


@dataclass(frozen=True)
class Kernel:
    name: str
    release: str
    image: Path
    headers: Path  # for make -C
    modules: Path  # the guest's /lib/modules/RELEASE
    wrapper: tuple[str, ...] = ()  # the command that kbuild must run under


def fetch_stock(entry: Path, suite: str, flavour: str, arch: str) -> None:
    root = entry / "root"
    suites = [] if suite == cache.codename() else [suite]
    with archive.opened(entry, *suites, arch=arch) as packages:
        image = packages.dependency(f"linux-image-{flavour}", "linux-image-")
        release = image.removeprefix("linux-image-")
        headers = f"linux-headers-{release}"
        # Later kernels come in several packages.
        parts = packages.dependencies(image, "linux-(?:base|binary|modules)-")
        packages.unpack([*(parts or [f"{image}-unsigned"]), headers,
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


def toolchain(codename: str) -> tuple[str, ...]:
    """Runs a command with another release's programs in place of ours."""
    def fetch(entry: Path) -> None:
        with archive.opened(entry, codename) as packages:
            packages.unpack_with_dependencies(TOOLCHAIN, entry)
        (entry / "usr/bin/awk").symlink_to("gawk")
        # Debian 12's packages still have files outside /usr.
        for name in ("bin", "lib", "lib64"):
            if (entry / name).is_dir() and not (entry / name).is_symlink():
                run(["cp", "-a", entry / name, entry / "usr"],
                    entry / cache.LOG)

    usr = cache.entry(f"toolchain-{codename}", TOOLCHAIN,
                      f"fetching the compiler of {codename}", fetch) / "usr"
    return ("bwrap", "--dev-bind", "/", "/", *(
        word for name in ("bin", "include", "lib", "lib64", "libexec")
        for word in ("--ro-bind-try", f"{usr}/{name}", f"/usr/{name}")))


def stock(name: str = SERIES, arch: str = "amd64") -> Kernel:
    suites = STOCK[name]
    suite = cache.codename() if cache.codename() in suites else [*suites][0]
    flavour = suites[suite].format(arch=arch)
    label = name if arch == "amd64" else f"{name}-{arch}"
    entry = cache.entry(
        f"linux-{label}-stock", [], f"fetching Debian's {label} kernel",
        lambda entry: fetch_stock(entry, suite, flavour, arch))
    release = (entry / "release").read_text()
    built_on = suite.removesuffix("-backports")
    modules = entry / "root/lib/modules" / release
    # Later packages leave it to an installer to put the image in /boot.
    image = modules / "vmlinuz"
    if not image.exists():
        image = entry / f"root/boot/vmlinuz-{release}"
    return Kernel(label, release, image,
                  entry / f"root/usr/src/linux-headers-{release}", modules,
                  () if built_on == cache.codename() else toolchain(built_on))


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
