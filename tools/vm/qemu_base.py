# SPDX-License-Identifier: MIT
"""A minimal QEMU without the model, built once in the cache."""

from pathlib import Path

from . import archive, cache
from .arches import AMD64, ARM64, Arch
from .host import JOBS, run

SERIES = "10.0"
SUITE = "trixie"
DEVICES = {
    AMD64: """Q35 VTD PCIE_PORT XIO3130 VIRTIO_PCI VIRTIO_9P VIRTIO_SERIAL
        SERIAL_ISA NVME_PCI HPET ISA_DEBUG""".split(),
    ARM64: """ARM_VIRT PCIE_PORT XIO3130 VIRTIO_PCI VIRTIO_9P VIRTIO_SERIAL
        NVME_PCI""".split(),
}


def program(arch: Arch = AMD64) -> str:
    return f"qemu-system-{arch.cpu}"


def configuration(arch: Arch) -> list[str]:
    kvm, fdt = (("--disable-kvm", "--enable-fdt=system") if arch.foreign
                else ("--enable-kvm", "--disable-fdt"))
    return f"""--python=/usr/bin/python3 --target-list={arch.cpu}-softmmu
        --without-default-features --without-default-devices
        --with-devices-{arch.cpu}=m50 --enable-tcg {kvm} --enable-virtfs
        --enable-attr --disable-download --disable-docs --disable-install-blobs
        {fdt} --disable-debug-info --disable-werror
        --disable-qom-cast-debug""".split()


def build(entry: Path, arch: Arch) -> None:
    log = entry / cache.LOG
    firmware = [] if arch.foreign else ["seabios", "qemu-system-data"]
    with archive.opened(entry, SUITE) as packages:
        packages.unpack_source("qemu", entry / "source")
        packages.unpack(["meson", *firmware], entry / "root")
    (entry / f"source/configs/devices/{arch.cpu}-softmmu/m50.mak").write_text(
        "".join(f"CONFIG_{device}=y\n" for device in DEVICES[arch]))
    env = {"PATH": f"{entry}/root/usr/bin:/usr/bin:/bin",
           "PYTHONPATH": f"{entry}/root/usr/lib/python3/dist-packages"}
    objects = entry / "objects"
    objects.mkdir()
    run([entry / "source/configure", *configuration(arch)], log, objects, env)
    run(["ninja", f"-j{JOBS}", program(arch)], log, objects, env)
    # -x spells out response files, which ninja deletes after use.
    run(["ninja", "-t", "compdb", "-x"], entry / "commands.json", objects, env)


def get(arch: Arch = AMD64) -> Path:
    return cache.entry(arch.label(f"qemu-{SERIES}"),
                       [SUITE, *DEVICES[arch], *configuration(arch)],
                       f"building QEMU for {arch.name} (about 4 minutes on 2 cores)",
                       lambda entry: build(entry, arch))


def firmware_folders() -> list[Path]:
    return [get() / "root/usr/share" / name for name in ("seabios", "qemu")]
