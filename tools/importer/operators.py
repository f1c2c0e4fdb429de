# SPDX-License-Identifier: MIT
"""Lowers each ONNX operator to stand-in launches: see Documentation/standin.rst."""

import math
from functools import partial
from typing import Callable, Sequence

import numpy as np

from . import Refusal, require
from .module import MAX_SIZE, Module, Op, Shape, Tensor
from .node import Node, read_tensor

STRIDED_RANK = 6
MAX_TERMS = 1 << 24


def _pad(values: Sequence[int], fill: int, rank: int = STRIDED_RANK) -> list[int]:
    require(len(values) <= rank, f"rank {len(values)} is above this operator's limit of {rank}")
    return [fill] * (rank - len(values)) + list(values)


def _strides(shape: Shape) -> list[int]:
    """Return a dense tensor's strides, with 0 wherever it can broadcast."""
    return [0 if size == 1 else math.prod(shape[axis + 1:]) for axis, size in enumerate(shape)]


def _broadcast(a: Shape, b: Shape) -> Shape:
    rank = max(len(a), len(b))
    pairs = list(zip(_pad(a, 1, rank), _pad(b, 1, rank)))
    require(all(x == y or 1 in (x, y) for x, y in pairs),
            f"shapes {list(a)} and {list(b)} do not broadcast")
    return tuple(y if x == 1 else x for x, y in pairs)


def _terms(count: int) -> int:
    require(count <= MAX_TERMS, f"one result needs {count} terms; the limit is {MAX_TERMS}")
    return count


def _axis(axis: int, rank: int, last: int) -> int:
    require(-rank <= axis <= last, f"axis {axis} is out of range for rank {rank}")
    return axis + rank if axis < 0 else axis


def _elementwise(module: Module, op: Op, a: Tensor, b: Tensor) -> Tensor:
    shape = _broadcast(a.shape, b.shape)
    return module.launch(op, shape, a, b, *_pad(shape, 1), *_pad(_strides(a.shape), 0),
                         *_pad(_strides(b.shape), 0))


def _arithmetic(op: Op, module: Module, node: Node) -> Tensor:
    a, b = node.input(0), node.input(1)
    if node.opset < 7:
        # These opsets align b with an axis of a, not always with its last ones.
        spare = len(a.shape) - len(b.shape)
        axis = node.integer("axis", spare)
        if node.integer("broadcast", 0):
            require(0 <= axis <= spare, f"shape {list(b.shape)} does not fit at axis {axis}")
            b = b.view(b.shape + (1,) * (spare - axis))
    return _elementwise(module, op, a, b)


def _product(module: Module, a: Tensor, b: Tensor, flip_a: int = 0, flip_b: int = 0) -> Tensor:
    def operand(tensor: Tensor, flip: int) -> tuple[Shape, list[int]]:
        strides, step = _pad(_strides(tensor.shape), 0), -1 if flip else 1
        return tensor.shape[-2:][::step], strides[:-2] + strides[-2:][::step]

    (rows, depth), a_strides = operand(a, flip_a)
    (b_depth, columns), b_strides = operand(b, flip_b)
    require(depth == b_depth, f"shapes {list(a.shape)} and {list(b.shape)} cannot be multiplied")
    shape = (*_broadcast(a.shape[:-2], b.shape[:-2]), rows, columns)
    return module.launch(Op.MATMUL, shape, a, b, *_pad(shape, 1), _terms(depth), *a_strides,
                         *b_strides)


def _matmul(module: Module, node: Node) -> Tensor:
    a, b = node.input(0), node.input(1)
    require(a.shape and b.shape, "an input is a scalar")
    a_vector, b_vector = len(a.shape) == 1, len(b.shape) == 1
    result = _product(module, a.view((1,) * a_vector + a.shape), b.view(b.shape + (1,) * b_vector))
    *batch, rows, columns = result.shape
    return result.view(batch + [rows] * (not a_vector) + [columns] * (not b_vector))


def _gemm(module: Module, node: Node) -> Tensor:
    def scale(tensor: Tensor, factor: float) -> Tensor:
        scalar = Tensor.constant(np.array(factor, np.float32))
        return tensor if factor == 1 else _elementwise(module, Op.MUL, tensor, scalar)

    a, b, c = node.input(0), node.input(1), node.optional(2)
    alpha, beta = node.attribute("alpha", "FLOAT", 1), node.attribute("beta", "FLOAT", 1)
    node.ignore("broadcast")
    require(len(a.shape) == len(b.shape) == 2, "A and B must be matrices")
    result = _product(module, a, b, node.integer("transA", 0), node.integer("transB", 0))
    result = scale(result, alpha)
    if c is None or beta == 0:
        return result
    require(_broadcast(result.shape, c.shape) == result.shape, "C is larger than the product")
    return _elementwise(module, Op.ADD, result, scale(c, beta))


def _image(node: Node) -> Tensor:
    x = node.input(0)
    require(len(x.shape) in (3, 4),
            f"only 1-D and 2-D windows are supported, and the input has shape {list(x.shape)}")
    return x


def _window(node: Node, x: Tensor, kernel: list[int],
            ceil: int = 0) -> tuple[list[int], list[int], list[int]]:
    """Return the output's spatial sizes, the window[14] arguments and the two end pads."""
    sizes = x.shape[2:]
    rank = len(sizes)
    strides, dilations = (node.integers(name, [1] * rank) for name in ("strides", "dilations"))
    pads = node.integers("pads", [0] * 2 * rank)
    for name, values, count, least in (("kernel_shape", kernel, rank, 1),
                                       ("strides", strides, rank, 1),
                                       ("dilations", dilations, rank, 1),
                                       ("pads", pads, 2 * rank, 0)):
        require(len(values) == count and all(least <= value <= MAX_SIZE for value in values),
                f"{name} must be {count} values from {least} to {MAX_SIZE}, not {values}")
    mode = node.attribute("auto_pad", "STRING", b"").decode(errors="replace") or "NOTSET"
    require(mode in ("NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"),
            f"auto_pad {mode!r} is unknown")
    require(mode == "NOTSET" or not any(pads), "it has both pads and auto_pad")
    require(mode != "VALID" or not ceil, "runtimes disagree on ceil_mode with auto_pad VALID")

    before, after, out = pads[:rank], pads[rank:], []
    for axis, (size, stride) in enumerate(zip(sizes, strides)):
        extent = (kernel[axis] - 1) * dilations[axis] + 1
        require(extent <= MAX_SIZE, f"the dilated window is larger than {MAX_SIZE}")
        if mode.startswith("SAME"):
            total = max((size - 1) // stride * stride + extent - size, 0)
            before[axis] = (total + (mode == "SAME_LOWER")) // 2
            after[axis] = total - before[axis]
        slack = size + before[axis] + after[axis] - extent
        steps = -(-slack // stride) if ceil else slack // stride
        if ceil and steps * stride >= size + before[axis]:
            steps -= 1  # No window may start in the padding at the end.
        require(steps >= 0, "the window is larger than the padded input")
        out.append(steps + 1)
    window = [size for values in (sizes, out, kernel, strides, dilations)
              for size in _pad(values, 1, 2)]
    return out, [*x.shape[:2], *window, *_pad(before, 0, 2)], _pad(after, 0, 2)


def _conv(module: Module, node: Node) -> Tensor:
    x, weights, bias = _image(node), node.input(1), node.optional(2)
    groups = node.integer("group", 1)
    require(len(weights.shape) == len(x.shape) and 1 <= groups <= MAX_SIZE
            and weights.shape[1] * groups == x.shape[1] and weights.shape[0] % groups == 0,
            f"weights {list(weights.shape)} in {groups} group(s) do not fit input {list(x.shape)}")
    maps, _, *kernel = weights.shape
    require(node.integers("kernel_shape", kernel) == kernel, "kernel_shape is not the weights'")
    require(bias is None or bias.shape == (maps,), f"the bias must have shape [{maps}]")
    _terms(math.prod(weights.shape[1:]))
    out, window, _ = _window(node, x, kernel)
    return module.launch(Op.CONV, (x.shape[0], maps, *out), x, *window, weights, bias or 0, maps,
                         groups)


def _pool(op: Op, module: Module, node: Node, whole: bool = False) -> Tensor:
    x = node.input(0) if whole else _image(node)
    shape = x.shape
    if whole:
        require(len(shape) >= 3, "the input has no spatial dimension")
        x = x.view((*shape[:2], math.prod(shape[2:])))
    kernel = [x.shape[2]] if whole else node.integers("kernel_shape")
    _terms(math.prod(kernel))
    node.ignore("storage_order")
    out, window, after = _window(node, x, kernel, node.integer("ceil_mode", 0))
    if op == Op.AVGPOOL:
        window += [*after, int(node.integer("count_include_pad", 0) != 0)]
    return module.launch(op, (*shape[:2], *_pad(out, 1, len(shape) - 2)), x, *window)


def _relu(module: Module, node: Node) -> Tensor:
    x = node.input(0)
    return module.launch(Op.RELU, x.shape, x, x.size)


def _softmax(module: Module, node: Node) -> Tensor:
    x = node.input(0)
    rank = len(x.shape)
    start = _axis(node.integer("axis", 1 if node.opset < 13 else -1), rank, rank - 1)
    # Before opset 13, Softmax runs over all the axes from the given one on.
    end = rank if node.opset < 13 else start + 1
    return module.launch(Op.SOFTMAX, x.shape, x, math.prod(x.shape[:start]),
                         _terms(math.prod(x.shape[start:end])), math.prod(x.shape[end:]))


def _transpose(module: Module, node: Node) -> Tensor:
    x = node.input(0)
    axes = list(range(len(x.shape)))
    order = node.integers("perm", axes[::-1])
    require(sorted(order) == axes, f"perm {order} is not a permutation of {len(axes)} axes")
    shape, strides = ([values[axis] for axis in order] for values in (x.shape, _strides(x.shape)))
    return module.launch(Op.TRANSPOSE, shape, x, *_pad(shape, 1), *_pad(strides, 0))


def _reshape(_: Module, node: Node) -> Tensor:
    x = node.input(0)
    if node.opset < 5:
        wanted = node.integers("shape")
    else:
        data = node.input(1).data
        if data is None or data.dtype != np.int64:
            raise Refusal("the new shape must be an int64 constant")
        wanted = data.ravel().tolist()
    copy_zeros = not node.integer("allowzero", 0)
    shape = [x.shape[axis] if size == 0 and copy_zeros and axis < len(x.shape) else size
             for axis, size in enumerate(wanted)]
    if shape.count(-1) == 1 and 0 not in shape:
        shape[shape.index(-1)] = x.size // -math.prod(shape)
    require(min(shape, default=0) >= 0 and math.prod(shape) == x.size,
            f"shape {list(x.shape)} cannot become {wanted}")
    return x.view(shape)


def _flatten(_: Module, node: Node) -> Tensor:
    x = node.input(0)
    axis = _axis(node.integer("axis", 1), len(x.shape), len(x.shape))
    return x.view((math.prod(x.shape[:axis]), math.prod(x.shape[axis:])))


def _constant(_: Module, node: Node) -> Tensor:
    for kind, dtype in ("FLOAT", "f4"), ("FLOATS", "f4"), ("INT", "i8"), ("INTS", "i8"):
        value = node.attribute(f"value_{kind.lower()}", kind)
        if value is not None:
            return Tensor.constant(np.array(value, dtype))
    value = node.attribute("value", "TENSOR")
    require(value is not None, "only dense, numeric constants are supported")
    return read_tensor(value, node.folder)


def _dropout(_: Module, node: Node) -> Tensor:
    node.ignore("ratio", "seed")
    node.optional(1)
    training = node.optional(2)
    require(node.integer("is_test", node.opset >= 7)
            and (training is None or training.data is not None and not training.data.any()),
            "training mode is not supported; export the model for inference")
    return node.input(0)


OPERATORS: dict[str, Callable[[Module, Node], Tensor]] = {
    "Add": partial(_arithmetic, Op.ADD),
    "AveragePool": partial(_pool, Op.AVGPOOL),
    "Constant": _constant,
    "Conv": _conv,
    "Dropout": _dropout,
    "Flatten": _flatten,
    "Gemm": _gemm,
    "GlobalAveragePool": partial(_pool, Op.AVGPOOL, whole=True),
    "GlobalMaxPool": partial(_pool, Op.MAXPOOL, whole=True),
    "Identity": lambda _, node: node.input(0),
    "MatMul": _matmul,
    "MaxPool": partial(_pool, Op.MAXPOOL),
    "Mul": partial(_arithmetic, Op.MUL),
    "Relu": _relu,
    "Reshape": _reshape,
    "Softmax": _softmax,
    "Transpose": _transpose,
}
