# SPDX-License-Identifier: MIT
"""Builds what is stale of this checkout: the model, driver and programs.

Everything is written under build/; the cache is only read.
"""

import hashlib
import json
import shlex
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import cross, qemu_base
from .arches import AMD64, Arch
from .host import BUILD, HERE, JOBS, ROOT, Error, output, say
from .kernels import SERIES, Kernel

MODEL = ROOT / "qemu-device"
EVENTS = MODEL / "trace-events"
# The model is compiled as QEMU compiles this device of its own.
TEMPLATE = "hw/nvme/ctrl.c"
# See qemu-device/tcg-*.c.
WRAP = "-Wl,--wrap=iotlb_to_section,--wrap=memory_region_section_get_iotlb,--wrap=helper_pause"
KUNIT = "CONFIG_DRM_ACCEL_M50_KUNIT_TEST=m"


def digest(files: Iterable[Path], *words: object) -> str:
    state = hashlib.sha256(repr(words).encode())
    for path in sorted(files):
        state.update(bytes(path) + b"\0" + path.read_bytes())
    return state.hexdigest()


def refresh(target: Path, key: str, build: Callable[[], object]) -> None:
    """Call build() unless target was last built from the same key."""
    stamp = target.with_name(target.name + ".key")
    if target.exists() and stamp.exists() and stamp.read_text() == key:
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    stamp.unlink(missing_ok=True)
    build()
    stamp.write_text(key)


def qemu_command(arch: Arch, field: str, ending: str) -> list[str]:
    """One of the commands that built QEMU. They run in its objects folder."""
    for step in json.loads((qemu_base.get(arch) / "commands.json").read_text()):
        if step["command"] and step[field].endswith(ending):
            return shlex.split(step["command"])
    raise Error(f"QEMU's build has no step for {ending}")


def trace_source(arch: Arch, kind: str) -> Path:
    """The "h" or "c" file that QEMU's tracetool makes of the model's events."""
    tool = qemu_base.get(arch) / "source/scripts/tracetool.py"
    target = BUILD / "vm" / arch.label("qemu") / f"trace-m50.{kind}"
    refresh(target, digest([EVENTS], tool),
            lambda: output([sys.executable, "-B", tool, "--backend=log",
                            "--group=m50", f"--format={kind}", EVENTS, target]))
    return target


def model_compiler(arch: Arch = AMD64) -> list[str]:
    command = qemu_command(arch, "file", TEMPLATE)
    return [*command[:command.index("-MD")], "-g", "-Werror",
            "-iquote", str(trace_source(arch, "h").parent)]


def link_qemu(arch: Arch, program: Path) -> None:
    say("building the model into QEMU")
    folder = qemu_base.get(arch) / "objects"
    compiler = model_compiler(arch)
    headers = [*MODEL.glob("*.h"), trace_source(arch, "h")]
    sources = [*sorted(MODEL.glob("*.c")), trace_source(arch, "c")]

    def compile_one(source: Path) -> str:
        target = program.with_name(source.stem + ".o")
        refresh(target, digest([source, *headers], folder, compiler),
                lambda: output([*compiler, "-c", source, "-o", target],
                               folder))
        return str(target)

    with ThreadPoolExecutor(JOBS) as pool:
        objects = list(pool.map(compile_one, sources))
    linker = qemu_command(arch, "output", program.name)
    at = linker.index("-o")
    # By rename, since the old program may be running.
    fresh = program.with_name("linking")
    linker[at:at + 2] = ["-o", str(fresh), *objects]
    output([*linker, WRAP, "-lm"], folder)
    fresh.replace(program)


def qemu(arch: Arch = AMD64) -> Path:
    program = BUILD / "vm" / arch.label("qemu") / qemu_base.program(arch)
    refresh(program, digest([*MODEL.glob("*.[ch]"), EVENTS], qemu_base.get(arch)),
            lambda: link_qemu(arch, program))
    return program


def driver(kernel: Kernel) -> list[Path]:
    """Both modules and, for the debug kernel, that of the KUnit suites."""
    if not (ROOT / "Kbuild").exists():
        return []
    folder = BUILD / "vm" / kernel.name
    order = folder / "modules.order"
    options = [KUNIT] if kernel.name == "debug" else kernel.make_options
    # The linters find the warnings of the usual series.
    if kernel.name not in ("debug", SERIES):
        options += ["KCFLAGS=-Werror"]
    sources = [path for top in ("kernel", "uapi")
               for path in (ROOT / top).rglob("*") if path.is_file()]

    def build() -> None:
        say(f"building the driver for the {kernel.name} kernel")
        output([*kernel.wrapper, HERE / "kbuild", kernel.headers, folder, "-s",
                f"-j{JOBS}", *options, "modules"])

    refresh(order, digest([ROOT / "Kbuild", *sources], kernel, options), build)
    names = {Path(line).stem for line in order.read_text().splitlines()}
    return [path for path in sorted(folder.rglob("*.ko"))
            if path.stem in names]


def programs(arch: Arch = AMD64, target: str = "vm-programs") -> None:
    make = cross.make(arch) if arch.foreign else ["make", "-s", f"-j{JOBS}"]
    output([*make, target], ROOT)
