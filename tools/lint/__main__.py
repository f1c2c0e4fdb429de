# SPDX-License-Identifier: MIT
"""The checks. Each returns its findings as text; any text is a failure."""

import functools
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from vm import checkout, kernels, qemu_base
from vm.host import BUILD, HERE, JOBS, ROOT, Error, environment, output

from . import layers

WORK = BUILD / "lint"
KERNEL = ("kernel/", "uapi/")
# Tests need no type annotations. The runner is no test.
UNTYPED = re.compile(r"tests/(?!runner/(?!test_))")
LICENCES = {
    "Kbuild": "GPL-2.0-only",
    "kernel/": "GPL-2.0-only",
    "uapi/": "GPL-2.0(-only)? WITH Linux-syscall-note",
    "qemu-device/": "GPL-2.0-or-later",
    "": "MIT",
}


@functools.cache
def tree() -> list[str]:
    names = output(["git", "ls-files", "-z", "--cached", "--others",
                    "--exclude-standard"], ROOT).split("\0")
    return [name for name in names if (ROOT / name).is_file()]


def head(name: str) -> str:
    with (ROOT / name).open(errors="replace") as file:
        return file.read(400)


def files(suffixes: str, marker: str = "") -> list[str]:
    """Files with one of the suffixes, or with a marker near their start."""
    return [name for name in tree() if name.endswith(tuple(suffixes.split()))
            or marker and re.search(marker, head(name))]


def python_files() -> list[str]:
    return files(".py", r"\A#!.*python")


def shell_files() -> list[str]:
    return files(".sh", r"\A#!.*sh\n|\n# shellcheck shell=")


def c_files(kernel: bool) -> list[str]:
    return [name for name in files(".c .h .cpp .hpp")
            if name.startswith(KERNEL) == kernel]


def findings(*command: str | Path, silent: bool = False) -> str:
    """What a failing command prints; if it should be silent, all it prints."""
    done = subprocess.run(
        command, cwd=ROOT, env=environment() | {"LC_ALL": "C.UTF-8"},
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT, text=True, errors="replace")
    if done.returncode:
        return done.stdout or f"{command[0]}: status {done.returncode}\n"
    return done.stdout if silent else ""


def each(check: Callable[[str], str], names: Iterable[str]) -> str:
    with ThreadPoolExecutor(JOBS) as pool:
        return "".join(pool.map(check, names))


def spdx() -> str:
    text = ""
    for name in files(".c .h .cpp .hpp .py .mk .rst Kbuild Kconfig Makefile", r"\A#!"):
        licence = next(value for prefix, value in LICENCES.items()
                       if name.startswith(prefix))
        if not re.search(rf"SPDX-License-Identifier: {licence}\s", head(name)):
            text += f"{name}: needs SPDX-License-Identifier: {licence}\n"
    return text


def flake8() -> str:
    return findings("flake8", *python_files())


def mypy() -> str:
    sources = [name for name in python_files() if not UNTYPED.match(name)]
    return findings("mypy", "--config-file=.mypy.ini", "--strict",
                    f"--cache-dir={WORK}/mypy", "--scripts-are-modules",
                    *sources)


def shellcheck() -> str:
    return findings("shellcheck", *shell_files())


def sphinx() -> str:
    return findings(sys.executable, "-m", "sphinx", "-q", "-E", "-W",
                    "--keep-going", "Documentation", WORK / "html")


def clang_format() -> str:
    return findings("clang-format", "--dry-run", "-Werror",
                    *c_files(kernel=False))


def compile_commands() -> list[dict[str, object]]:
    """How make compiles each file, and how m50-vm compiles the model."""
    steps: list[dict[str, object]] = []
    for line in output(["make", "-nB", "vm-programs"], ROOT).replace(
            "\\\n", " ").splitlines():
        if " -c " in line:
            words = shlex.split(line)
            steps.append({"directory": str(ROOT), "file": words[-1],
                          "arguments": words})
    compiler = [word for word in checkout.model_compiler()
                if not word.startswith(("-W", "-fzero-", "-ftrivial-"))]
    for path in map(str, checkout.MODEL.glob("*.c")):
        steps.append({"directory": str(qemu_base.get() / "objects"),
                      "file": path, "arguments": [*compiler, "-c", path]})
    return steps


def clang_tidy() -> str:
    (WORK / "compile_commands.json").write_text(json.dumps(compile_commands()))
    ours = "(^|/)(lib|tools|tests|qemu-device|Documentation)/"
    return each(
        lambda name: findings("clang-tidy", "--quiet", "-p", WORK,
                              f"--header-filter={ours}", name),
        [name for name in c_files(kernel=False)
         if name.endswith((".c", ".cpp"))])


# Its macros stand in for the kernel's, and must take and do what those do.
COMPAT_EXEMPT = "COMPLEX_MACRO,MACRO_ARG_REUSE,MACRO_ARG_UNUSED,MACRO_WITH_FLOW_CONTROL"


def checkpatch() -> str:
    script = kernels.source() / "scripts/checkpatch.pl"
    # Strict checks that these files cannot meet: user space has no BIT(),
    # TRACE_EVENT has a layout of its own, the name of an attribute or a hook
    # is a token, and a loop's macro names its variable often.
    exempt = {
        "m50_accel.h": "BIT_MACRO",
        "m50_events.h": "BIT_MACRO",
        "m50_xh2a.h": "BIT_MACRO",
        "trace.h": "PARENTHESIS_ALIGNMENT,OPEN_ENDED_LINE",
        "sysfs.c": "MACRO_ARG_REUSE",
        "jobs.c": "MACRO_ARG_REUSE",
        "linked.c": "MACRO_ARG_REUSE",
        "types.h": "MACRO_ARG_PRECEDENCE",
    }
    return each(lambda name: findings(
        "perl", script, "--no-tree", "--strict", "--quiet", "--terse",
        "--ignore", COMPAT_EXEMPT if name.startswith("kernel/compat/")
        else exempt.get(os.path.basename(name), ""),
        "--show-types", "--file", name), c_files(kernel=True))


def kernel_doc() -> str:
    return findings("perl", kernels.source() / "scripts/kernel-doc", "-none",
                    *c_files(kernel=True), silent=True)


def kernel_layers() -> str:
    return layers.check({
        name.removeprefix("kernel/"): (ROOT / name).read_text()
        for name in c_files(kernel=True)
        if name.startswith("kernel/") and not name.startswith("kernel/tests/")})


def sparse_and_w1() -> str:
    # From scratch, since make repeats no warning for an object that it has.
    shutil.rmtree(WORK / "module", ignore_errors=True)
    # Sparse does not see the unlock of a guard(). Lockdep checks the balance.
    return findings(HERE / "kbuild", kernels.debug().headers, WORK / "module",
                    "-s", f"-j{JOBS}", "W=1", "C=1", "CF=-Wno-context",
                    checkout.KUNIT, "modules", silent=True)


CHECKS = {check.__name__.replace("_", "-"): check for check in (
    spdx, flake8, mypy, shellcheck, sphinx, clang_format, clang_tidy,
    checkpatch, kernel_doc, kernel_layers, sparse_and_w1)}


def main() -> int:
    only = os.environ.get("ONLY", "").replace(",", " ").split()
    for word in only:
        if not any(word in name for name in CHECKS):
            sys.exit(f"lint: '{word}' is none of: {' '.join(CHECKS)}")
    WORK.mkdir(parents=True, exist_ok=True)
    status = 0
    for name, check in CHECKS.items():
        if only and not any(word in name for word in only):
            continue
        start = time.monotonic()
        try:
            text = check()
        except (Error, OSError) as error:
            text = f"{error}\n"
        print(f"{text}{'FAIL' if text else 'ok  '} {name} "
              f"({time.monotonic() - start:.0f} s)", flush=True)
        status |= bool(text)
    return status


if __name__ == "__main__":
    sys.exit(main())
