# SPDX-License-Identifier: MIT
"""A minimal QEMU without the model, built once in the cache."""

from pathlib import Path

from . import archive, cache
from .host import JOBS, run

SERIES = "10.0"
SUITE = "trixie"
PROGRAM = "qemu-system-x86_64"
DEVICES = """Q35 VTD PCIE_PORT XIO3130 VIRTIO_PCI VIRTIO_9P VIRTIO_SERIAL
    SERIAL_ISA NVME_PCI HPET ISA_DEBUG""".split()
CONFIGURE = """--python=/usr/bin/python3 --target-list=x86_64-softmmu
    --without-default-features --without-default-devices
    --with-devices-x86_64=m50 --enable-tcg --enable-kvm --enable-virtfs
    --enable-attr --disable-download --disable-docs --disable-install-blobs
    --disable-fdt --disable-debug-info --disable-werror
    --disable-qom-cast-debug""".split()


def build(entry: Path) -> None:
    log = entry / cache.LOG
    with archive.opened(entry, SUITE) as packages:
        packages.unpack_source("qemu", entry / "source")
        packages.unpack(["meson", "seabios", "qemu-system-data"],
                        entry / "root")
    (entry / "source/configs/devices/x86_64-softmmu/m50.mak").write_text(
        "".join(f"CONFIG_{device}=y\n" for device in DEVICES))
    env = {"PATH": f"{entry}/root/usr/bin:/usr/bin:/bin",
           "PYTHONPATH": f"{entry}/root/usr/lib/python3/dist-packages"}
    objects = entry / "objects"
    objects.mkdir()
    run([entry / "source/configure", *CONFIGURE], log, objects, env)
    run(["ninja", f"-j{JOBS}", PROGRAM], log, objects, env)
    # -x spells out response files, which ninja deletes after use.
    run(["ninja", "-t", "compdb", "-x"], entry / "commands.json", objects, env)


def get() -> Path:
    return cache.entry(f"qemu-{SERIES}", [SUITE, *DEVICES, *CONFIGURE],
                       "building QEMU (about 4 minutes on 2 cores)", build)


def firmware_folders() -> list[Path]:
    return [get() / "root/usr/share" / name for name in ("seabios", "qemu")]
