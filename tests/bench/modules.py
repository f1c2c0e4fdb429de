# SPDX-License-Identifier: MIT
"""The modules that the benchmark loads."""

import json
import struct
import zlib

import numpy as np

from demo import network
from demo.main import BATCH
from importer.graph import convert
from importer.module import Module, Op


def chain():
    """32 kernels from x to y."""
    module = Module()
    tensor = module.add_input("x", (1024,))
    for _ in range(31):
        tensor = module.launch(Op.RELU, tensor.shape, tensor, tensor.size)
    module.add_output("y", tensor)
    return module.serialise()


def write_large(path, size):
    """The same with `size` bytes of weights, as a hole in the file."""
    small = chain()
    end = 8 + struct.unpack_from("<Q", small)[0]
    header, code = json.loads(small[8:end]), small[end:-4]
    header["weights"].update(shape=[size], data_offsets=[len(code), len(code) + size])
    header["crc32"]["data_offsets"] = [len(code) + size, len(code) + size + 4]
    text = json.dumps(header).encode()
    start = struct.pack("<Q", len(text)) + text + code

    crc, zeroes = zlib.crc32(start), bytes(1 << 20)
    for _ in range(size // len(zeroes)):
        crc = zlib.crc32(zeroes, crc)
    with path.open("wb") as file:
        file.write(start)
        file.seek(len(start) + size)
        file.write(struct.pack("<I", crc))


def demo(folder):
    """The demo's network, untrained."""
    shapes = [(network.KERNEL ** 2, network.FILTERS), network.FILTERS,
              (network.POSITIONS * network.FILTERS, network.CLASSES), network.CLASSES]
    network.export(network.Weights(*(np.ones(shape, "f4") for shape in shapes)),
                   folder / "demo.onnx")
    return convert(folder / "demo.onnx", BATCH)


def write(folder):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "chain.m50").write_bytes(chain())
    (folder / "demo.m50").write_bytes(demo(folder))
    write_large(folder / "medium.m50", 16 << 20)
    write_large(folder / "large.m50", 2 << 30)
