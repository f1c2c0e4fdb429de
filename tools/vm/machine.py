# SPDX-License-Identifier: MIT
"""QEMU's command line: the board, the chips and the shared folders."""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from . import boards
from .options import IOMMU_MODES

FIRST_SLOT = 0x10
VIRTIO_SLOTS = {"serial": 0x1c, "host": 0x1d, "cwd": 0x1e}
KERNEL_ARGUMENTS = """loglevel=5 panic=-1 oops=panic mitigations=off nokaslr
    pcie_ports=native cryptomgr.notests=1 printk.devkmsg=on
    firmware_class.path=/run/m50/firmware""".split()


def escaped(value: object) -> str:
    return str(value).replace(",", ",,")


def chips(options: Namespace) -> Iterator[str]:
    """Ports and chips, such that PCI addresses rise with chip numbers."""
    hotplug = "on" if options.hotplug else "off"
    wiring = {right: [f"ctc-left=m50-{left}"] for chain in options.links
              for left, right in zip(chain, chain[1:])}
    if options.switch:
        yield (f"pcie-root-port,id=m50-uplink,bus=pcie.0,addr={FIRST_SLOT:x},"
               "chassis=2,hotplug=off")
        yield "x3130-upstream,id=m50-switch,bus=m50-uplink"
    for chip in range(options.chips):
        port = (f"xio3130-downstream,bus=m50-switch,addr={chip:x}"
                if chip < options.switch else
                f"pcie-root-port,bus=pcie.0,addr={FIRST_SLOT + chip:x}")
        yield (f"{port},id=m50-port-{chip},chassis=1,slot={chip},"
               f"hotplug={hotplug}")
        # QEMU takes the last value, so one chip's own options come last.
        properties = [escaped(text) for wanted in (None, chip)
                      for which, text in options.device_opt if which == wanted]
        yield ",".join([f"m50,id=m50-{chip},bus=m50-port-{chip}",
                        *wiring.get(chip, []), *properties])


def virtio(name: str, device: str, suspend: bool) -> list[str]:
    """9p cannot resume, nor can Linux 7.3's serial ports.

    Only below a port can their devices be spared a reset.
    """
    if not suspend:
        return ["-device", device]
    slot = VIRTIO_SLOTS[name]
    return ["-device", f"pcie-root-port,id={name}-port,addr={slot:x},"
            f"chassis=3,slot={slot},hotplug=off",
            "-device", f"{device},bus={name}-port,x-pcie-pm-no-soft-reset=on"]


def share(tag: str, folder: Path, access: str, suspend: bool) -> list[str]:
    return ["-fsdev", f"local,id={tag},path={escaped(folder)},{access},"
            "security_model=none,multidevs=remap",
            *virtio(tag, f"virtio-9p-pci,fsdev={tag},mount_tag={tag}", suspend)]


def arguments(options: Namespace, cwd: Path) -> list[str]:
    board = boards.of(options)
    words = ["-nodefaults", "-no-user-config", "-display", "none",
             "-no-reboot", "-smp", str(options.cpus), *board.qemu]
    words += share("host", Path("/"), "readonly=on", options.suspend)
    words += share("cwd", cwd, "readonly=off", options.suspend)
    words += virtio("serial", "virtio-serial-pci,max_ports=8", options.suspend)
    for device in chips(options):
        words += ["-device", device]
    line = [*KERNEL_ARGUMENTS, *board.linux, IOMMU_MODES[options.iommu],
            f"cma={options.cma}" if options.cma else "", *options.append]
    return [*words, "-append", " ".join(filter(None, line))]
