# SPDX-License-Identifier: MIT
"""Writes the modules of the API tests to a folder.

x, y and cache are float32[2, 4]. The weights are 1 MiB, and begin with w = 0, 1, ... 7.

add      y = x + w
other    y = x + w + 100, with other weights
prefill  cache = x; y = cache + w
decode   cache += x; y = cache + w
hang     as add, and then it hangs
slow     as add, after 0.25 s
split    y = x + w + w, on two chips
wide     copies each of 1000 inputs, x0 and so on, to its output
mirror   copies inputs of other types and shapes to its outputs
"""

import json
import struct
import sys
import zlib
from pathlib import Path

DELAY, HANG, COPY, ADD, SEND, RECV = 1, 2, 3, 5, 13, 14
CODE = b"".join(struct.pack("<4sHH", b"M50S", 1, opcode) for opcode in range(RECV + 1))
X, CACHE, Y = ["input", 0, 0], ["input", 1, 0], ["output", 0, 0]
W, SCRATCH = ["weights", 0], ["scratch", 0]


def tensor(name, dtype="F32", shape=(2, 4), **more):
    return {"name": name, "dtype": dtype, "shape": shape, **more}


def launch(opcode, *args):
    return {"code": [8 * opcode, 8], "args": args}


def add(to, a, b):
    return launch(ADD, to, a, b, *[1] * 5, 8, *[0, 0, 0, 0, 0, 1] * 2)


def module(*launches, inputs=(tensor("x"),), outputs=(tensor("y"),), first=0, stages=(),
           **metadata):
    weights = struct.pack("<8f", *range(first, first + 8)).ljust(1 << 20, b"\0")
    header = {"__metadata__": {
        "format": "m50", "version": "2" if stages else "1", "target": "standin", **metadata,
        "module": json.dumps({"inputs": inputs, "outputs": outputs, "scratch_size": 32,
                              "launches": launches, "stages": stages})}}
    more = [(f"weights.{n}", len(weights)) for n in range(1, len(stages))]
    at = 0
    for name, size in ("code", len(CODE)), ("weights", len(weights)), *more, ("crc32", 4):
        header[name] = {"dtype": "U8", "shape": [size], "data_offsets": [at, at + size]}
        at += size
    text = json.dumps(header).encode()
    body = struct.pack("<Q", len(text)) + text + CODE + weights * (1 + len(more))
    return body + struct.pack("<I", zlib.crc32(body))


def modules():
    stateful = tensor("x"), tensor("cache", state=True)
    mixed = tensor("count", "I32", [1]), tensor("häl\"f", "F16", [3]), tensor("none", "U8", [0, 2])
    return {
        "other": module(add(Y, X, W), first=100),
        "prefill": module(launch(COPY, CACHE, X, 32), add(Y, CACHE, W), inputs=stateful),
        "decode": module(add(SCRATCH, CACHE, X), launch(COPY, CACHE, SCRATCH, 32),
                         add(Y, CACHE, W), inputs=stateful),
        "staged": module(add(SCRATCH, X, W), launch(COPY, Y, SCRATCH, 32), launch(DELAY, 1)),
        "hang": module(add(Y, X, W), launch(HANG)),
        "slow": module(launch(DELAY, 250_000), add(Y, X, W)),
        "mirror": module(launch(COPY, Y, X, 4), launch(COPY, ["output", 1, 0], ["input", 1, 0], 6),
                         inputs=mixed, outputs=mixed),
        "wide": module(*(launch(COPY, ["output", i, 0], ["input", i, 0], 32) for i in range(1000)),
                       inputs=[tensor(f"x{i}") for i in range(1000)],
                       outputs=[tensor(f"y{i}") for i in range(1000)]),
        "split": module(stages=[
            {"scratch_size": 32, "send": [0, 32],
             "launches": [add(SCRATCH, X, W), launch(SEND, SCRATCH, 1, 32)]},
            {"scratch_size": 32, "receive": [0, 32],
             "launches": [launch(RECV, SCRATCH, 0, 32), add(Y, SCRATCH, W)]}]),
        # Last, as it stands for them all in build.mk.
        "add": module(add(Y, X, W), model_version="20260102", custom_msg="two\n\"lines\""),
    }


if __name__ == "__main__":
    for name, data in modules().items():
        Path(sys.argv[1], f"{name}.m50").write_bytes(data)
