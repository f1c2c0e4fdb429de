# SPDX-License-Identifier: MIT
"""The example of Documentation/module-format.rst, written without the importer."""

import json
import struct
import zlib

CODE = b"M50S\1\0\4\0M50S\1\0\3\0"
WEIGHTS = struct.pack("<10f", *range(10))


def description():
    return {
        "inputs": [{"name": "x", "dtype": "F32", "shape": [1, 10]},
                   {"name": "cache", "dtype": "F32", "shape": [10], "state": True}],
        "outputs": [{"name": "y", "dtype": "F32", "shape": [1, 10]}],
        "scratch_size": 40,
        "launches": [
            {"code": [0, 8], "args": [["scratch", 0], ["input", 0, 0], 10]},
            {"code": [8, 8], "args": [["output", 0, 0], ["scratch", 0], 40]},
            {"code": [8, 8], "args": [["input", 1, 0], ["weights", 0], 40]}]}


def staged():
    """Two stages. The code is that of the example, which the library cannot tell."""
    one = description()
    relu, copy, _ = one["launches"]
    return {"inputs": one["inputs"][:1], "outputs": one["outputs"], "stages": [
        {"scratch_size": 40, "send": [0, 40],
         "launches": [relu, {"code": [8, 8], "args": [["weights", 40]]}]},
        {"scratch_size": 48, "receive": [8, 40],
         "launches": [{"code": [8, 8], "args": [["scratch", 48]]}, copy]}]}


def staged_header(described=None, stages=2):
    """All the weights are the first stage's."""
    result = header(described or staged())
    result["__metadata__"]["version"] = "2"
    end = result["crc32"]["data_offsets"][0]
    for stage in range(1, stages):
        result[f"weights.{stage}"] = {"dtype": "U8", "shape": [0], "data_offsets": [end, end]}
    return result


def header(described=None, weights=WEIGHTS, code=CODE):
    result = {"__metadata__": {"format": "m50", "version": "1", "target": "standin",
                               "module": json.dumps(described or description())}}
    at = 0
    for name, size in ("code", len(code)), ("weights", len(weights)), ("crc32", 4):
        result[name] = {"dtype": "U8", "shape": [size], "data_offsets": [at, at + size]}
        at += size
    return result


def pack(head=None, weights=WEIGHTS, code=CODE):
    """Return a file with a true checksum around any header, given as an object or as bytes."""
    text = head if isinstance(head, bytes) else json.dumps(head or header(None, weights)).encode()
    body = struct.pack("<Q", len(text)) + text + code + weights
    return body + struct.pack("<I", zlib.crc32(body))


def hanging(name: str) -> bytes:
    """Return a module with no tensors, whose second kernel of three has this name and hangs."""
    nop, hang = {"code": [0, 8], "args": []}, {"code": [8, 8], "args": [], "name": name}
    description = {"inputs": [], "outputs": [], "scratch_size": 0, "launches": [nop, hang, nop]}
    code = b"".join(struct.pack("<4sHH", b"M50S", 1, opcode) for opcode in (0, 2))
    return pack(header(description, b"", code), b"", code)
