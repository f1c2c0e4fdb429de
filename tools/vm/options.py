# SPDX-License-Identifier: MIT
"""The command line of m50-vm."""

import argparse
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from .arches import AMD64, ARM64, Arch
from .host import ROOT
from .kernels import ARM64_ONLY, DMEM, SERIES, STOCK

MAX_CHIPS = 12
ARCHES = {"amd64": AMD64, "arm64": ARM64}
IOMMU_MODES = {
    "off": "",
    "on": "iommu.passthrough=0 iommu.strict=0",
    "strict": "iommu.passthrough=0 iommu.strict=1",
    "passthrough": "iommu.passthrough=1",
}
DESCRIPTION = """Boot a virtual machine with M50 models, load the driver and
run CMD (or a shell) as root. The guest sees the host's files read-only and
the current folder read-write. What is stale is built first."""
EPILOG = """The exit status is CMD's, or 124 if the time limit passed, or 125
if the VM failed: a kernel splat, a leak, a guest error that the model
reported, or a failed build or boot."""


def number(low: int, high: int) -> Callable[[str], int]:
    def convert(text: str) -> int:
        if not text.isdecimal() or not low <= int(text) <= high:
            raise argparse.ArgumentTypeError(
                f"'{text}' is not a whole number from {low} to {high}")
        return int(text)
    return convert


def shaped(pattern: str, shape: str) -> Callable[[str], str]:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise argparse.ArgumentTypeError(f"'{text}' is not {shape}")
        return text
    return check


def architecture(text: str) -> Arch:
    if text not in ARCHES:
        raise argparse.ArgumentTypeError(f"'{text}' is not amd64 or arm64")
    return ARCHES[text]


def device_option(text: str) -> tuple[int | None, str]:
    found = re.fullmatch(r"(?:(\d+):)?([\w.-]+=.*)", text)
    if not found:
        raise argparse.ArgumentTypeError(f"'{text}' is not [N:]KEY=VALUE")
    return int(found[1]) if found[1] else None, found[2]


def chains(text: str) -> list[list[int]]:
    if text == "none":
        return []
    if not re.fullmatch(r"\d+([-,]\d+)*", text):
        raise argparse.ArgumentTypeError(
            f"'{text}' is not 'none' or chains such as 0-1,3-2")
    return [[int(chip) for chip in chain.split("-")]
            for chain in text.split(",")]


def expression(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"'{text}': {error}") from error


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="m50-vm", usage="%(prog)s [OPTION...] [-- CMD [ARG...]]",
        description=DESCRIPTION, epilog=EPILOG, allow_abbrev=False)
    version = re.findall(r"^VERSION := (.*)",
                         (ROOT / "Makefile").read_text(), re.M)[0]
    add = parser.add_argument
    add("--version", action="version", version=f"m50-vm {version}")
    add("--timeout", type=number(1, 10**7), metavar="SECONDS",
        help="time limit for CMD (default: none)")
    add("--log", type=Path, metavar="FILE",
        help="where the kernel's console goes (default: build/vm/logs/)")
    add("--expect", type=expression, action="append", default=[],
        metavar="REGEX", help="do not fail on a splat or guest error whose "
        "first line matches")
    add("--build-only", action="store_true", help="build, and do not boot")

    add = parser.add_argument_group("the machine").add_argument
    size = shaped(r"[1-9]\d*[MG]", "a size such as 512M or 8G")
    add("--arch", type=architecture, default=AMD64, metavar="NAME",
        help="amd64 (default), or arm64 with programs that are cross-built")
    add("--chips", type=number(0, MAX_CHIPS), default=1, metavar="N",
        help="number of chips (default: 1)")
    add("--links", type=chains, metavar="CHAINS",
        help="chips from left to right, as in 0-1,3-2, or 'none' "
        "(default: one chain of all)")
    add("--device-opt", type=device_option, action="append", default=[],
        metavar="[N:]K=V", help="property of every chip, or of chip N")
    add("--switch", type=number(0, MAX_CHIPS), default=0, metavar="N",
        help="put the first N chips behind one PCIe switch")
    add("--hotplug", action="store_true", help="give the ports hot-plug")
    add("--suspend", action="store_true",
        help="wake the guest from a suspend to RAM, with its folders intact")
    add("--cache-folder", action="store_true",
        help="allow writable shared mappings in the current folder, at the "
        "price of not seeing what the host changes there")
    add("--iommu", choices=IOMMU_MODES, default="off",
        help="Intel IOMMU with interrupt remapping, or SMMU (default: off)")
    add("--non-coherent", action="store_true",
        help="do not mark the PCIe host as cache-coherent (arm64)")
    add("--memory", type=size, default="2G", metavar="SIZE",
        help="guest memory (default: 2G)")
    add("--high-memory", action="store_true",
        help="have some memory above 4 GiB; on arm64 that takes 4G in all")
    add("--cma", type=size, metavar="SIZE",
        help="size of the area for contiguous DMA buffers, as in 8M")
    add("--cpus", type=number(1, 16), default=2, metavar="N",
        help="guest CPUs (default: 2)")
    add("--qemu-arg", action="append", default=[], metavar="A",
        help="one more argument for QEMU")

    add = parser.add_argument_group("the guest").add_argument
    add("--debug-kernel", action="store_true",
        help="boot the kernel with KUnit, KASAN, lockdep and kmemleak")
    kernels = [*STOCK, DMEM]
    add("--kernel", type=shaped("|".join(map(re.escape, kernels)), "one of " + ", ".join(kernels)),
        default=os.environ.get("M50_KERNEL") or None, metavar="NAME",
        help=f"boot this kernel of Debian's, even with --debug-kernel: "
        f"{', '.join(STOCK)}; or {DMEM}, which is built with that cgroup "
        f"(default: $M50_KERNEL, or {SERIES})")
    add("--append", action="append", default=[], metavar="A",
        help="more for the kernel's command line")
    add("--module-opt", type=shaped(r"[\w-]+=.*", "KEY=VALUE"),
        action="append", default=[], metavar="K=V",
        help="parameter of m50.ko")
    add("--no-module", action="store_true", help="do not load m50.ko")
    return parser


def unavailable(options: argparse.Namespace) -> str | None:
    """What the options ask for that their architecture does not have."""
    if options.arch == ARM64:
        wanted = {"--suspend": options.suspend,
                  "--debug-kernel": options.debug_kernel and not options.kernel,
                  f"--kernel {DMEM}": options.kernel == DMEM}
    else:
        wanted = {"--non-coherent": options.non_coherent,
                  f"--kernel {options.kernel}": options.kernel in ARM64_ONLY}
    return next((option for option, given in wanted.items() if given), None)


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    ours: list[str] = []
    rest = iter(arguments)
    for word in rest:
        if word == "--":
            break
        # argparse would take the value in "--qemu-arg -S" for an option.
        if word == "--qemu-arg" and (value := next(rest, None)) is not None:
            word += "=" + value
        ours.append(word)
    parser = make_parser()
    options, unknown = parser.parse_known_args(ours)
    if unknown:
        parser.error(f"'{unknown[0]}' is no option; a command follows '--'")
    options.command = list(rest)
    if option := unavailable(options):
        parser.error(f"{option} is not available on {options.arch.name}")
    # From here on, no name means the debug kernel.
    if not options.debug_kernel:
        options.kernel = options.kernel or SERIES
    if options.switch > options.chips:
        parser.error(f"--switch {options.switch} needs that many --chips")
    for chip, _ in options.device_opt:
        if chip is not None and chip >= options.chips:
            parser.error(f"--device-opt names chip {chip}, but chips count "
                         f"from 0 and --chips is {options.chips}")
    if options.links is None:
        options.links = [list(range(options.chips))]
    linked = [chip for chain in options.links for chip in chain]
    for chip in linked:
        if chip >= options.chips:
            parser.error(f"--links names chip {chip}, but chips count from 0 "
                         f"and --chips is {options.chips}")
        if linked.count(chip) > 1:
            parser.error(f"--links names chip {chip} twice")
    return options
