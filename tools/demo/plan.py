# SPDX-License-Identifier: MIT
"""Lays a module out for m50-xh2a-client, which has no parser. xh2a/plan.h has the format."""

import json
import math
import struct

from importer.module import FLOAT

PAGE = 4096
MAX_ARGS = 32


def lay_out(module: bytes) -> bytes:
    """Return the plan of an imported module with one stage, one input and one output."""
    length, = struct.unpack_from("<Q", module)
    header, data = json.loads(module[8:8 + length]), module[8 + length:]
    description = json.loads(header["__metadata__"]["module"])
    (source,), (result,) = description["inputs"], description["outputs"]
    code, weights = (data[slice(*header[name]["data_offsets"])] for name in ("code", "weights"))

    sizes = {"code": len(code), "weights": len(weights), "scratch": description["scratch_size"],
             "input": math.prod(source["shape"]) * FLOAT,
             "output": math.prod(result["shape"]) * FLOAT}
    starts, end = {}, 0
    for name, size in sizes.items():
        starts[name] = end
        end += size + -size % PAGE
    image = code.ljust(starts["weights"], b"\0") + weights

    kernels = []
    for launch in description["launches"]:
        args = launch["args"]
        addresses = sum(1 << index for index, arg in enumerate(args) if isinstance(arg, list))
        values = [starts[arg[0]] + arg[-1] if isinstance(arg, list) else arg for arg in args]
        kernels.append(struct.pack(f"<{5 + MAX_ARGS}Q", *launch["code"], addresses, 0, len(args),
                                   *values, *[0] * (MAX_ARGS - len(args))))
    return b"".join([struct.pack("<8s7Q", b"M50PLAN1", end, len(image), starts["input"],
                                 sizes["input"], starts["output"], sizes["output"], len(kernels)),
                     *kernels, image])
