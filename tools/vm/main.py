# SPDX-License-Identifier: MIT
"""m50-vm: build, boot, run a command and judge the run."""

import os
import secrets
import signal
import sys
import tempfile
import time
from argparse import Namespace
from pathlib import Path
from types import FrameType

from . import boards, checkout, initramfs, kernels, machine, splats, sysroots
from .host import BUILD, HERE, Error, locked, output, say, tail
from .options import parse
from .session import Outcome, Session, on_terminal

TIMED_OUT = 124
FAILED = 125
KEPT_LOGS = 100
SHOWN_LINES = 120
# How long after the time limit cleaning up may end. kmemleak's scans are slow.
GRACE_SECONDS = 20
DEBUG_GRACE_SECONDS = 120


class Overdue(BaseException):
    """The time limit has passed, and something on the host still blocks."""


def new_log() -> Path:
    folder = BUILD / "vm/logs"
    folder.mkdir(parents=True, exist_ok=True)
    for old in sorted(folder.glob("*.log"))[:-KEPT_LOGS]:
        old.unlink(missing_ok=True)
    return folder / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}.log"


def show(title: str, lines: list[str]) -> None:
    say(title)
    for line in lines[:SHOWN_LINES]:
        print(f"  {line}", file=sys.stderr)
    if len(lines) > SHOWN_LINES:
        print(f"  ({len(lines) - SHOWN_LINES} more lines)", file=sys.stderr)


def judge(options: Namespace, outcome: Outcome, console: Path,
          qemu_log: Path) -> int:
    """Say what went wrong, if anything, and choose the exit status."""
    if isinstance(outcome.output_error, BrokenPipeError):
        return 128 + signal.SIGPIPE
    kernel_text = console.read_text(errors="replace")
    qemu_text = qemu_log.read_text(errors="replace")
    splat = splats.in_console(kernel_text, options.expect)
    found = {
        "the kernel reported a bug:": splat,
        "the kernel is tainted by:": [] if splats.in_console(kernel_text)
        else splats.in_taint(outcome.taint),
        "the model reported guest errors:":
            splats.in_model_log(qemu_text, options.expect),
        "kmemleak reported leaks:": outcome.leaks,
        "the guest reported:": outcome.errors,
    }
    problems = {title: lines for title, lines in found.items() if lines}
    ending = tail(console, 40).splitlines()
    overran = outcome.timed_out and outcome.last_event in ("started",
                                                           "finished")
    if outcome.output_error:
        problems["cannot pass on the output:"] = [str(outcome.output_error)]
    elif overran:
        unread = " before the output was read" * (outcome.status is not None)
        problems[f"the time limit of {options.timeout} s passed{unread}"] = []
    elif outcome.timed_out:
        step = "booting" if outcome.status is None else "cleaning up"
        problems[f"the guest was stuck {step}:"] = ending
    elif outcome.last_event != "finished":
        problems["the VM stopped early:"] = (
            ending * (not splat or not outcome.last_event) +
            tail(qemu_log, 20).splitlines())
    if not problems and outcome.status is not None:
        return outcome.status
    for title, lines in problems.items():
        show(title, lines)
    if kernel_text:
        say(f"the kernel's console is in {console}")
    return TIMED_OUT if overran else FAILED


def boot(options: Namespace, scratch: Path) -> int:
    cwd = Path.cwd()
    if cwd.parts[1:2] in (("proc",), ("sys",)) or str(cwd) in ("/dev", "/run"):
        raise Error(f"the guest has its own {cwd}; start in another folder")
    if options.log and options.log.is_fifo():
        raise Error(f"--log takes a file that can be read back, and "
                    f"{options.log} is a pipe")
    terminal = not options.command and on_terminal()
    end = secrets.token_hex(16)
    image = scratch / "initramfs"
    arch = options.arch
    if arch.foreign:
        output([HERE / "install-packages", HERE / "cross-packages.txt"])
    kernel = (kernels.with_dmem() if options.kernel == kernels.DMEM
              else kernels.stock(options.kernel, arch) if options.kernel
              else kernels.debug())
    with locked(BUILD / "vm/lock", "building this checkout"):
        qemu = checkout.qemu(arch)
        driver = checkout.driver(kernel)
        checkout.programs(arch)
        # The guest mounts its own over these.
        for name in ("bin", "lib", "tests"):
            (BUILD / name).mkdir(exist_ok=True)
        usr = sysroots.guest_usr(arch) if arch.foreign else Path("/usr")
        if options.build_only:
            return 0
        initramfs.write(image, kernel, driver,
                        initramfs.settings(options, cwd, terminal, end, usr), usr)

    console = options.log or new_log()
    console.write_bytes(b"")
    qemu_log = scratch / "qemu.log"
    # At a wake-up, QEMU would load an ELF file again, over the sleeping kernel.
    linux = kernel.unpacked if kernel.unpacked and not options.suspend else kernel.image
    command = [
        qemu, "-kernel", linux, "-initrd", image, "-d", "guest_errors",
        "-chardev", f"file,id=console,path={machine.escaped(console)}",
        "-serial", "chardev:console", *machine.arguments(options, cwd),
        *options.qemu_arg]
    if options.non_coherent:
        command += ["-dtb", boards.non_coherent_tree(command, scratch)]
    session = Session(terminal, end, options.timeout,
                      DEBUG_GRACE_SECONDS if kernel.name == "debug"
                      else GRACE_SECONDS)
    if options.suspend:
        command += session.waker_arguments()
    outcome = session.run(command, qemu_log)
    status = judge(options, outcome, console, qemu_log)
    if said := qemu_log.read_bytes():
        with console.open("ab") as sink:
            sink.write(b"\nQEMU's messages:\n" + said)
    return status


def stop(number: int, _frame: FrameType | None) -> None:
    sys.exit(128 + number)


def give_up(_number: int, _frame: FrameType | None) -> None:
    raise Overdue


def run(options: Namespace) -> int:
    try:
        with tempfile.TemporaryDirectory(prefix="m50-vm.") as scratch:
            return boot(options, Path(scratch))
    except (Error, OSError) as error:
        say(str(error))
        return FAILED


def main() -> int:
    options = parse(sys.argv[1:])
    signal.signal(signal.SIGALRM, give_up)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, stop)
    # In the background of a terminal, input ends rather than stopping us.
    signal.signal(signal.SIGTTIN, signal.SIG_IGN)
    try:
        status = run(options)
        signal.setitimer(signal.ITIMER_REAL, 0)
        return status
    except Overdue:
        # An ordinary exit would flush standard error, and block again.
        os._exit(TIMED_OUT)
