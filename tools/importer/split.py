# SPDX-License-Identifier: MIT
"""Cuts a module into pipeline stages, and joins them with SEND and RECV."""

import itertools
import math

from . import require
from .module import FLOAT, MAX_PORT_BYTES, Launch, Module, Op, Stage, Tensor, aligned

MAX_CHIPS = 16
LEFT, RIGHT = 0, 1


def _work(launch: Launch) -> int:
    """Estimate a launch's time, as the terms that it sums."""
    numbers = [arg for arg in launch.args if isinstance(arg, int)]
    tensors = [arg for arg in launch.args if isinstance(arg, Tensor)]
    terms = 1
    if launch.op == Op.MATMUL:
        terms = numbers[6]
    elif launch.op == Op.CONV:
        terms = math.prod(tensors[1].shape[1:])
    elif launch.op in (Op.MAXPOOL, Op.AVGPOOL):
        terms = numbers[6] * numbers[7]
    return 1 + launch.result.size * terms


def _cuts(launches: list[Launch], chips: int) -> list[int]:
    """Return where each stage starts, such that all have work, and about as much."""
    before = [0, *itertools.accumulate(map(_work, launches))]
    starts = [0]
    for left in range(chips, 1, -1):
        done = before[starts[-1]]
        goal = done + (before[-1] - done) / left
        starts.append(min((abs(before[at] - goal), at)
                          for at in range(starts[-1] + 1, len(launches) - left + 2))[1])
    return starts


def _crossing(launches: list[Launch], cut: int) -> list[Tensor]:
    """Return the inputs and earlier results that the launches from a cut on read."""
    later = {launch.result.address for launch in launches[cut:]}
    return list({arg.address: arg for launch in launches[cut:] for arg in launch.args
                 if isinstance(arg, Tensor) and arg.data is None
                 and arg.address not in later}.values())


def _join(sender: Stage, receiver: Stage, tensors: list[Tensor]) -> None:
    """End one stage and start the next, with the tensors side by side in one block."""
    *offsets, size = [0, *itertools.accumulate(aligned(t.size * FLOAT) for t in tensors)]
    require(size <= MAX_PORT_BYTES, "more than 1 GiB would pass from one chip to the next")

    if len(tensors) == 1 and size and sender.address(tensors[0])[0] == "scratch":
        start = int(sender.address(tensors[0])[1])
    else:
        size = size or FLOAT
        start = sender.allocate(size)
        for tensor, offset in zip(tensors, offsets):
            sender.emit(Op.COPY, ("scratch", start + offset), tensor, tensor.size * FLOAT)
    sender.emit(Op.SEND, ("scratch", start), RIGHT, size)
    sender.hops["send"] = start, size

    start = receiver.allocate(size)
    receiver.emit(Op.RECV, ("scratch", start), LEFT, size)
    receiver.hops["receive"] = start, size
    for tensor, offset in zip(tensors, offsets):
        receiver.places[tensor.address] = start + offset


def split(module: Module, chips: int) -> list[Stage]:
    """Return a stage for each chip. The first has the inputs, and the last the outputs."""
    launches = module.launches
    computing = [launch for launch in launches if launch.result.address[0] != "output"]
    require(chips == 1 or chips <= len(computing),
            f"it has {len(computing)} kernel(s) to share among {chips} chips; lower --chips")
    starts = _cuts(computing, chips)
    stages = [Stage() for _ in starts]
    for index, (start, end) in enumerate(zip(starts, [*starts[1:], len(launches)])):
        if index:
            _join(stages[index - 1], stages[index], _crossing(launches, start))
        stages[index].add(launches[start:end])
    return stages
