# SPDX-License-Identifier: MIT
"""Describes the tree's interfaces. Run, it stores that as the baseline."""

import gzip
import inspect
import json
import re
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
# m50_xh2a.h is the vendor's interface, whose values tests/driver/xh2a checks.
HEADERS = [ROOT / "uapi/m50_accel.h", ROOT / "uapi/m50_events.h"]
LIBRARIES = ("libtcim", "libtcim_runtime_lite")
TARGETS = ("x86_64-linux-gnu", "i386-linux-gnu", "aarch64-linux-gnu", "armv7-linux-gnueabihf")


def run(*command, source=None):
    return subprocess.run(command, input=source, cwd=ROOT, check=True, text=True,
                          stdout=subprocess.PIPE).stdout


def clang(target, source, *options):
    """The host's asm/ will do: these targets agree on its types and ioctl numbers."""
    return run("clang", f"--target={target}", "-isystem", "/usr/include/libdrm",
               "-isystem", "/usr/include/x86_64-linux-gnu", "-Wpadded", "-Werror", *options,
               *(f"-include{header}" for header in HEADERS), "-xc", "-", source=source)


def uapi(target):
    """The value of each constant, the size of each structure, and where each field lies."""
    text = "".join(re.sub(r"/\*.*?\*/", "", header.read_text(), flags=re.S)
                   for header in HEADERS)
    names = re.findall(r"^(?:#define |\t)((?:DRM_(?:IOCTL_)?)?M50_\w+)[ ,]", text, re.M)
    values = {name: name for name in names}
    for name, body in re.findall(r"^struct (\w+) \{(.*?)\}", text, re.M | re.S):
        values[f"sizeof {name}"] = f"sizeof(struct {name})"
        for field in re.findall(r"(\w+)(?:\[\w+\])?;", body):
            values[f"{name}.{field} at"] = f"__builtin_offsetof(struct {name}, {field})"
            values[f"{name}.{field} size"] = f"sizeof(((struct {name} *)0)->{field})"
    source = "".join(f"const long long v{n} = {value};\n"
                     for n, value in enumerate(values.values()))
    numbers = re.findall(r"^@v\d+ = .* i64 (-?\d+)",
                         clang(target, source, "-S", "-emit-llvm", "-o", "-"), re.M)
    return dict(zip(values, map(int, numbers), strict=True))


def parameters(function):
    return [name + "=" * (parameter.default is not parameter.empty)
            for name, parameter in inspect.signature(function).parameters.items()]


def python():
    """Each public name, with its parameters if it is a function. "=" marks a default."""
    sys.path.insert(0, str(ROOT / "lib/python"))
    import tcim_lite

    found = {}

    def walk(path, thing):
        found[path] = parameters(thing) if inspect.isfunction(thing) else []
        if inspect.ismodule(thing):
            names = getattr(thing, "__all__", None) or [
                name for name, value in vars(thing).items() if not name.startswith("_")
                and getattr(value, "__module__", "") == thing.__name__]
        elif inspect.isclass(thing):
            names = [name for name in vars(thing)
                     if not name.startswith("_") or name == "__init__"]
        else:
            names = []
        for name in names:
            walk(f"{path}.{name}", getattr(thing, name))

    walk("tcim_lite", tcim_lite)
    return found


def library(name, *more):
    return run("abidw", *more, "--headers-dir", "lib/include", "--drop-private-types",
               "--exported-interfaces-only", "--no-corpus-path", "--no-comp-dir-path",
               "--no-show-locs", "--short-locs", "--no-elf-needed", f"build/lib/{name}.so")


if __name__ == "__main__":
    (HERE / "interface.json").write_text(
        json.dumps({"uapi": uapi(TARGETS[0]), "python": python()}, indent=0) + "\n")
    for name in LIBRARIES:
        text = library(name, *["--suppressions", HERE / "private.abignore"] * (name == "libtcim"))
        assert name != "libtcim" or "name='tcim_buffer'" in text, "this needs Debian 12's abidw"
        (HERE / f"{name}.abi.gz").write_bytes(gzip.compress(text.encode(), mtime=0))
