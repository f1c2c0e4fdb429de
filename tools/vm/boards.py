# SPDX-License-Identifier: MIT
"""What differs between the boards: a PC, and QEMU's virt machine for arm64."""

import os
import re
from argparse import Namespace
from pathlib import Path
from typing import NamedTuple

from . import qemu_base
from .arches import ARM64
from .host import Command, output

# On the virt machine, RAM starts at 1 GiB and has no hole.
VIRT_LOW_MIB = 3 << 10


class Board(NamedTuple):
    qemu: list[str]
    linux: list[str]  # words of the kernel's command line


def accelerator() -> list[str]:
    # A /dev/kvm on a CPU without these flags hangs the guest.
    usable = (os.access("/dev/kvm", os.R_OK | os.W_OK) and
              re.search(r"\b(vmx|svm)\b", Path("/proc/cpuinfo").read_text()))
    if os.environ.get("M50_ACCEL", "kvm" if usable else "tcg") == "kvm":
        return ["-accel", "kvm,kernel-irqchip=split", "-cpu", "host"]
    return ["-accel", "tcg,thread=multi",
            "-cpu", "qemu64,+ssse3,+sse4.1,+sse4.2,+popcnt,+rdrand"]


def tsc_argument() -> str:
    """Give the guest the rate of its TSC, which is the host's.

    On a loaded host, the guest's own calibration can be wrong many times over,
    and its clock with it. On x86, BogoMIPS are twice that rate in MHz.
    """
    cpu = Path("/proc/cpuinfo").read_text()
    bogomips = re.findall(r"^bogomips\s*: (\S+)", cpu, re.M)[0]
    return f"tsc_early_khz={float(bogomips) * 500:.0f}"


def pc(options: Namespace) -> Board:
    low = ",max-ram-below-4g=1G" * options.high_memory
    iommu = options.iommu != "off"
    return Board(
        ["-machine", f"q35,sata=off,smbus=off,i8042=off{low}",
         "-global", "ICH9-LPC.acpi-pci-hotplug-with-bridge-support=off",
         "-m", options.memory, *accelerator(),
         *(word for path in qemu_base.firmware_folders()
           for word in ("-L", str(path))),
         *["-device", "intel-iommu,intremap=on"] * iommu],
        # On a loaded host, the kernel's checks of its timers fail for no reason.
        ["console=ttyS0", "no_timer_check", "tsc=reliable", tsc_argument(),
         *["intel_iommu=on"] * iommu])


def virt(options: Namespace) -> Board:
    """The cores and the interrupt controller are those of an RK3588."""
    mib = int(options.memory[:-1]) << (10 if options.memory[-1] == "G" else 0)
    if options.high_memory:
        mib = max(mib, VIRT_LOW_MIB + 1024)
    iommu = "none" if options.iommu == "off" else "smmuv3"
    return Board(
        ["-machine", f"virt,gic-version=3,acpi=off,iommu={iommu}",
         "-m", f"{mib}M", "-accel", "tcg,thread=multi", "-cpu", "cortex-a76"],
        ["console=ttyAMA0"])


def of(options: Namespace) -> Board:
    return virt(options) if options.arch == ARM64 else pc(options)


def non_coherent_tree(qemu: Command, folder: Path) -> Path:
    """The device tree of this QEMU command, less the promise of coherent PCIe."""
    tree = folder / "board.dtb"
    output([*qemu, "-machine", f"dumpdtb={tree}"])
    for node in ("/", "/pcie"):
        output(["fdtput", "--delete", tree, node, "dma-coherent"])
    return tree
