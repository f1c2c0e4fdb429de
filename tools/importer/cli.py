# SPDX-License-Identifier: MIT
"""The command line of m50-import."""

import argparse
import contextlib
import os
import sys
import tempfile
from pathlib import Path
from typing import Optional

from . import Refusal, require
from .graph import convert
from .operators import OPERATORS
from .split import MAX_CHIPS

VERSION = "0.1.0"
METADATA = "model_version", "custom_msg"
MAX_TEXT_BYTES = 1 << 14


def _text(value: str) -> str:
    with contextlib.suppress(UnicodeError):
        if len(value.encode()) <= MAX_TEXT_BYTES:
            return value
    raise argparse.ArgumentTypeError(f"must be at most {MAX_TEXT_BYTES} bytes of UTF-8")


def _replace(path: Path, data: bytes) -> None:
    """Write the whole file, or leave what was there."""
    if path.exists() and not path.is_file():
        path.write_bytes(data)
        return
    path = path.resolve()
    with tempfile.TemporaryDirectory(prefix=".m50-import-", dir=path.parent) as folder:
        draft = Path(folder, path.name)
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)


def main(argv: Optional[list[str]] = None) -> int:
    """Run the tool and return its exit status."""
    parser = argparse.ArgumentParser(
        prog="m50-import",
        description="Convert a float32 ONNX model to a module for the QEMU model of the M50.",
        epilog=f"Operators: {', '.join(sorted(OPERATORS))}.")
    parser.add_argument("model", type=Path, metavar="MODEL.onnx")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="MODEL.m50")
    parser.add_argument("--batch", type=int, default=1, metavar="N",
                        help="the size of a symbolic first dimension (default: 1)")
    parser.add_argument("--chips", type=int, default=1, metavar="N",
                        help="split the model into a pipeline of N chips (default: 1)")
    for key in METADATA:
        parser.add_argument(f"--{key.replace('_', '-')}", type=_text, metavar="TEXT",
                            help=f"what the module's get_{key}() is to return")
    parser.add_argument("--version", action="version", version=f"%(prog)s {VERSION}")
    args = parser.parse_args(argv)
    if args.batch < 1:
        parser.error("--batch must be at least 1")
    if not 1 <= args.chips <= MAX_CHIPS:
        parser.error(f"--chips must be from 1 to {MAX_CHIPS}")

    action = f"import {args.model}"
    try:
        require(not (args.output.exists() and args.output.samefile(args.model)),
                "the output would overwrite the model; give -o another name")
        data = convert(args.model, args.batch, args.chips,
                       **{key: text for key in METADATA if (text := getattr(args, key))})
        action = f"write {args.output}"
        _replace(args.output, data)
    except (Refusal, OSError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        print(f"m50-import: cannot {action}: {reason}", file=sys.stderr)
        return 1
    return 0
