# SPDX-License-Identifier: MIT
"""The stand-in operators against NumPy, and what the decoder refuses."""

import itertools
import math
import random

import numpy as np
import pytest

import qtest_driver as hw

BAD_CODE, BAD_OPCODE, BAD_PARAMS, BAD_ARGUMENT, BAD_ADDRESS, OVERLAP = range(
    1, 7)
A, B = hw.DDR - hw.TO_IPU + (1 << 20), hw.DDR - hw.TO_IPU + (1 << 30)
UNIT_WINDOW = [1] * 12 + [0, 0]


def tensor(*shape):
    generator = np.random.default_rng([len(shape), *shape])
    return generator.standard_normal(shape).astype(np.float32)


def six(values, fill):
    return [fill] * (6 - len(values)) + list(values)


def strides(view):
    return six([step // 4 for step in view.strides], 0)


def check(chip, expected, opcode, *arguments):
    """Runs on one core and on two; arrays stand for their addresses."""
    words = [chip.place(item.tobytes()) if isinstance(item, np.ndarray)
             else item for item in arguments]
    size, results = 4 * expected.size, set()
    for tiles in (0x0F, 0xFF):
        target = chip.allocate(size + 4)
        assert chip.run(chip.kernel(opcode, target, *words), tiles=tiles)
        results.add(chip.download(target + hw.TO_IPU, size + 4))
    [result] = results
    assert result[size:] == b"\x6b" * 4
    np.testing.assert_allclose(np.frombuffer(result[:size], np.float32),
                               expected.ravel(), rtol=2e-7, atol=1e-12)


def test_relu(chip):
    x = np.array([-1, 2, np.nan, -np.inf, np.inf], np.float32)
    check(chip, np.array([0, 2, np.nan, 0, np.inf]), hw.RELU, x, 5)


def test_relu_in_place(chip):
    x = chip.place(np.float32([-1, 2]).tobytes())
    assert chip.run(chip.kernel(hw.RELU, x, x, 2))
    assert chip.download(x + hw.TO_IPU, 8) == np.float32([0, 2]).tobytes()


@pytest.mark.parametrize("opcode,function", [(hw.ADD, np.add),
                                             (hw.MUL, np.multiply)])
def test_broadcast(chip, opcode, function):
    for left, right in (((3, 4, 5), (5,)), ((1,), (1,)), ((2, 0), (1,)),
                        ((2, 1, 3, 1, 2, 3), (4, 1, 5, 2, 1))):
        a, b = tensor(*left), tensor(*right)
        wide_a, wide_b = np.broadcast_arrays(a, b)
        check(chip, function(a, b), opcode, a, b, *six(wide_a.shape, 1),
              *strides(wide_a), *strides(wide_b))


def test_transpose(chip):
    x = tensor(2, 3, 4, 2, 3, 5)
    for view in (x.transpose(5, 2, 0, 4, 1, 3), x[0, 0, ::2, :, :2].T):
        check(chip, view, hw.TRANSPOSE, x, *six(view.shape, 1), *strides(view))


@pytest.mark.parametrize("left,right", [
    ((5, 7), (3, 7)), ((2, 1, 3, 1, 4, 6), (3, 1, 2, 5, 6)), ((1, 9), (1, 9)),
    ((3, 0), (2, 0)), ((90, 200), (70, 200))])
def test_matmul_with_transposed_right_side(chip, left, right):
    a, b = tensor(*left), tensor(*right)
    turned = b.swapaxes(-1, -2)
    expected = a.astype(float) @ turned
    batch = expected.shape[:-2]
    check(chip, expected, hw.MATMUL, a, b, *six(expected.shape, 1), left[-1],
          *strides(np.broadcast_to(a, batch + left[-2:])),
          *strides(np.broadcast_to(turned, batch + turned.shape[-2:])))


@pytest.mark.parametrize("shape", [(3, 10, 1), (2, 5, 7), (1, 1, 1)])
def test_softmax(chip, shape):
    x = tensor(*shape) + np.float32(10000)
    power = np.exp(x.astype(float) - x.max(1, keepdims=True))
    check(chip, power / power.sum(1, keepdims=True), hw.SOFTMAX, x, *shape)


class Window:
    """Random geometry, whose output may overhang the pads as in ceil_mode."""

    def __init__(self, seed):
        pick = random.Random(seed).randint
        (self.input, self.size, self.stride, self.dilation, self.before,
         self.after) = ([pick(low, high), pick(low, high)] for low, high in
                        ((1, 9), (1, 3), (1, 3), (1, 3), (0, 3), (0, 3)))
        self.output = [1 + max(0, math.ceil(
            (self.input[i] + self.before[i] + self.after[i] - 1 -
             (self.size[i] - 1) * self.dilation[i]) / self.stride[i]))
            for i in range(2)]
        self.x = tensor(2, 6, *self.input)
        self.arguments = [self.x, *self.x.shape, *self.output, *self.size,
                          *self.stride, *self.dilation, *self.before]

    def taps(self, x, pad, beyond):
        """What each output sees, as (N, C, OH, OW, KH * KW)."""
        x = np.pad(x.astype(float), [(0, 0), (0, 0),
                                     *zip(self.before, self.after)],
                   constant_values=pad)
        x = np.pad(x, [(0, 0), (0, 0), (0, 20), (0, 20)],
                   constant_values=beyond)
        return np.stack([
            x[:, :, ky * self.dilation[0]::self.stride[0],
              kx * self.dilation[1]::self.stride[1]]
            [:, :, :self.output[0], :self.output[1]]
            for ky, kx in itertools.product(*map(range, self.size))], -1)


def test_conv(chip):
    for seed in range(24):
        w, groups = Window(seed), (1, 2, 6)[seed % 3]
        weights, bias = tensor(12, 6 // groups, *w.size), tensor(12)
        taps = w.taps(w.x, 0, 0)
        expected = np.einsum(
            "ngchwk,gmck->ngmhw", taps.reshape(2, groups, -1, *taps.shape[2:]),
            weights.reshape(groups, 12 // groups, 6 // groups, -1)
        ).reshape(2, 12, -1) + (bias[:, None] if seed % 2 else 0)
        check(chip, expected, hw.CONV, *w.arguments, weights,
              bias if seed % 2 else 0, 12, groups)


def test_max_pool(chip):
    for seed in range(24):
        w = Window(seed)
        w.x[0, 0, 0, 0] = np.nan
        check(chip, w.taps(w.x, -np.inf, -np.inf).max(-1), hw.MAXPOOL,
              *w.arguments)


@pytest.mark.parametrize("count_pad", [0, 1])
def test_average_pool(chip, count_pad):
    for seed in range(24):
        w = Window(seed)
        count = w.taps(np.ones_like(w.x), count_pad, 0).sum(-1)
        check(chip, w.taps(w.x, 0, 0).sum(-1) / np.maximum(count, 1),
              hw.AVGPOOL, *w.arguments, *w.after, count_pad)


@pytest.mark.parametrize("reason,kernel", [
    (BAD_OPCODE, [15]),
    (BAD_PARAMS, [hw.NOP, 0]),
    (BAD_PARAMS, [hw.COPY, A, B]),
    (BAD_ARGUMENT, [hw.DELAY, 3600000001]),
    (BAD_ARGUMENT, [hw.RELU, A, B, 2**62 + 1]),
    (BAD_ARGUMENT, [hw.TRANSPOSE, A, B, *[2**16] * 6, *[0] * 6]),
    (BAD_ARGUMENT, [hw.TRANSPOSE, A, B, *[2] * 6, *[2**64 - 1] * 6]),
    (BAD_ARGUMENT, [hw.MATMUL, A, B, B, *[1] * 6, 2**24 + 1, *[0] * 12]),
    (BAD_ARGUMENT, [hw.CONV, A, B, *UNIT_WINDOW, B, 0, 1, 0]),
    (BAD_ARGUMENT, [hw.CONV, A, B, *UNIT_WINDOW, B, 0, 2, 2]),
    (BAD_ARGUMENT, [hw.MAXPOOL, A, B, *[1] * 8, *[0] * 6]),
    (BAD_ARGUMENT, [hw.AVGPOOL, A, B, *UNIT_WINDOW, 0, 0, 2]),
    (BAD_ADDRESS, [hw.RELU, A + 1, B, 1]),
    (BAD_ADDRESS, [hw.COPY, A, hw.DDR, 1]),
    (BAD_ADDRESS, [hw.COPY, A, 2**64 - 1, 2]),
    (BAD_ADDRESS, [hw.COPY, 0x20FFFFF, B, 2]),
    (BAD_ADDRESS, [hw.TRANSPOSE, A, B, *[2] * 6, *[2**31 - 1] * 6]),
    (OVERLAP, [hw.COPY, A, A + 1, 2]),
    (OVERLAP, [hw.SOFTMAX, A, A, 1, 1, 1]),
])
def test_refused(chip, reason, kernel):
    assert not chip.run(chip.kernel(*kernel))
    assert chip.read(hw.ERR_INFO) == reason


def test_refused_code_and_parameter_addresses(chip):
    code, params = chip.kernel(hw.NOP)
    for reason, kernel in ((BAD_CODE, (0, params)), (BAD_CODE, (A, params)),
                           (BAD_PARAMS, (code, 0)), (BAD_PARAMS, (code, A))):
        assert chip.reset_ipu() and not chip.run(kernel)
        assert chip.read(hw.ERR_INFO) == reason
