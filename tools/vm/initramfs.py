# SPDX-License-Identifier: MIT
"""The guest's first file system: busybox, modules and what to run."""

import grp
import lzma
import os
import shlex
import shutil
import struct
import subprocess
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

from . import cache
from .host import BUILD, HERE, ROOT, output
from .kernels import Kernel

BOOT_MODULES = ["virtio_pci", "virtio_console", "9pnet_virtio", "9p",
                "overlay"]
# The stand-in kernel that does nothing: magic, version 1, opcode 0.
SELFTEST = struct.pack("<4sHH", b"M50S", 1, 0)
PASSED_ON = ("TCIM_", "HDPL_", "M50_", "TERM", "NO_COLOR")


def load_order(kernel: Kernel, names: Iterable[str]) -> list[Path]:
    """The files of these modules, each after those it needs."""
    wanted = {name.replace("-", "_") for name in names}
    files: list[str] = []
    for line in (kernel.modules / "modules.dep").read_text().splitlines():
        module, _, needs = line.partition(":")
        name = module.rpartition("/")[2].partition(".")[0].replace("-", "_")
        if name in wanted:
            files += [*reversed(needs.split()), module]
    return [kernel.modules / file for file in dict.fromkeys(files)]


def add_modules(tree: Path, kernel: Kernel, driver: list[Path]) -> None:
    names = list(BOOT_MODULES)
    for module in driver:
        # Debugging information is nine tenths of the file, and the guest has no use for it.
        output([f"{kernel.arch.triple}-strip", "--strip-debug", module,
                "-o", tree / "m50" / module.name])
        needs = output(["modinfo", "-F", "depends", module])
        names += needs.strip().split(",")
    # Unpacked here, since the guest is far slower at it.
    for index, path in enumerate(load_order(kernel, names)):
        data = path.read_bytes()
        (tree / f"modules/{index:02}-{path.stem}").write_bytes(
            lzma.decompress(data) if path.suffix == ".xz" else data)
    (tree / "m50/lib/modules" / kernel.release).symlink_to(kernel.modules)


def group_file() -> str:
    """The host's groups, with render among them."""
    groups = {group.gr_name: group.gr_gid for group in grp.getgrall()}
    groups.setdefault("render", min(set(range(200, 60000)) -
                                    set(groups.values())))
    return "".join(f"{name}:x:{gid}:\n" for name, gid in groups.items())


def settings(options: Namespace, cwd: Path, terminal: bool, end: str,
             usr: Path) -> str:
    """Shell text that gives the guest's scripts their variables and CMD."""
    env = {k: v for k, v in os.environ.items() if k.startswith(PASSED_ON)} | {
        "PATH": f"{BUILD}/bin:{ROOT}/tools:/usr/sbin:/usr/bin:/sbin:/bin",
        "PYTHONPATH": f"{ROOT}/lib/python",
        "PYTHONDONTWRITEBYTECODE": "1",
        "HOME": "/run/home",
        "LANG": "C.UTF-8",
        "MODPROBE_OPTIONS": "-d /run/m50",
        "M50_MODULE": "/run/m50/m50.ko",
    }
    size = shutil.get_terminal_size()
    variables = {
        "cwd": cwd, "checkout": ROOT, "cache": cache.folder(), "end": end,
        "usr": usr, "programs": options.arch.build,
        "cache_folder": "yes" * options.cache_folder,
        "load": "" if options.no_module else "yes",
        # On a busy host, the model can be slower than any chip at the self-test's kernel.
        "parameters": " ".join(["selftest_timeout_ms=1000", *options.module_opt]),
        "terminal": f"rows {size.lines} cols {size.columns}" * terminal,
    }
    # The host's env and sh, so that no busybox applet stands in for CMD.
    command = ["/usr/bin/env", "-i", *(f"{k}={v}" for k, v in env.items()),
               "/bin/sh", "-c", 'exec "$@"', "m50-vm",
               *(options.command or ["bash"])]
    lines = [f"{k}={shlex.quote(str(v))}" for k, v in variables.items()]
    return "\n".join([*lines, f"set -- {shlex.join(command)}\n"])


def write(image: Path, kernel: Kernel, driver: list[Path], text: str,
          usr: Path) -> None:
    tree = image.with_suffix(".tree")
    for name in ("modules", "m50/bin", "m50/firmware/houmo",
                 "m50/lib/modules"):
        (tree / name).mkdir(parents=True)
    shutil.copy(usr / "bin/busybox", tree / "m50/bin")
    shutil.copy(HERE / "guest/init", tree)
    for name in ("session", "modprobe"):
        shutil.copy(HERE / "guest" / name, tree / "m50")
    (tree / "m50/firmware/houmo/m50-selftest.bin").write_bytes(SELFTEST)
    (tree / "m50/group").write_text(group_file())
    (tree / "m50/settings").write_bytes(os.fsencode(text))
    add_modules(tree, kernel, driver)
    output(["chmod", "-R", "a+rX", tree])
    names = "".join(f"{path.relative_to(tree)}\n"
                    for path in sorted(tree.rglob("*")))
    with image.open("wb") as sink:
        subprocess.run(["cpio", "--quiet", "-o", "-H", "newc", "-R", "0:0"],
                       cwd=tree, input=names.encode(), stdout=sink, check=True)
