# SPDX-License-Identifier: MIT
"""ONNX's own test cases, and some that they lack, through importer, library, driver and model."""

import re
import subprocess
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
import pytest

from guest_shell import VM
from importer import Refusal
from importer.graph import convert
from importer.operators import OPERATORS
from onnx_models import single, tensors

DATA = Path("/usr/share/libonnx-testdata/data")
SUITES = "node", "pytorch-converted", "pytorch-operator"

# The only cases that may be refused, and why. Every other case must run.
REFUSED = {
    r"node/test_\w+_uint8": "it has type uint8",
    r"node/test_clip_default_int8_\w+": "it has type int8",
    r"node/test_reshape_\w+": "it has type int64",
    r"node/test_identity_(opt|sequence)": "only tensors are supported",
    r"node/test_training_dropout\w*": "it has type bool",
    r"node/test_(maxpool_with_argmax|dropout_default_mask)\w*": "only its first output",
    r"(node|pytorch-converted)/test_\w*(pool_|Pool|Conv)3d\w*": "only 1-D and 2-D windows",
    r"pytorch-operator/test_operator_add(_\w+|constant)": "it has type double",
    r"pytorch-operator/test_operator_non_float_params": "it has type int64",
}
# The cases travel as archives, since each file on the host is slow to reach.
GUEST = """set -e; top=$PWD; mkdir /run/cases; cd /run/cases; tar xf "$top/in.tar"
for case in */*/; do
    set --
    for file in "$case"in*.npy; do [ ! -e "$file" ] || set -- "$@" --input "$file"; done
    tcim-run "$case"model.m50 "$@" --output "$case"out.npy >"$case"log 2>&1 || echo "$case"
done
tar cf "$top/out.tar" */*/log */*/out.npy"""


class Case(NamedTuple):
    model: onnx.ModelProto
    inputs: list
    expected: np.ndarray


def published_cases():
    for suite in SUITES:
        for path in sorted(DATA.glob(f"{suite}/*/model.onnx")):
            model = onnx.load(str(path))
            if all(node.op_type in OPERATORS for node in model.graph.node):
                name, data = f"{suite}/{path.parent.name}", path.parent / "test_data_set_0"
                if not model.graph.output[0].type.HasField("tensor_type"):
                    yield name, Case(model, [], None)
                    continue
                inputs, expected = tensors(data, "input"), tensors(data, "output")[0]
                yield name, Case(model, inputs, expected)
                if name.startswith("node/test_reshape"):
                    # Exporters store the shape, where these cases pass it at run time.
                    stored = single("Reshape", inputs[0].shape, inputs[1], opset=14)
                    stored.graph.node[0].attribute.extend(model.graph.node[0].attribute)
                    yield f"stored-shape/{path.parent.name}", Case(stored, inputs[:1], expected)


def numpy_cases():
    rng = np.random.default_rng(2)

    def values(*shape):
        return rng.standard_normal(shape, np.float32)

    def case(expected, op, x, *constants, **attributes):
        return Case(single(op, x.shape, *constants, **attributes), [x], np.float32(expected))

    x, row, column, stack = values(2, 3, 4), values(4), values(3), values(5, 1, 4, 2)
    line, volume = values(1, 1, 6), values(2, 3, 2, 3, 4)
    a, b, c, d, e, f = line.ravel()
    return {
        "softmax_opset_11": case(np.exp(x) / np.exp(x).sum((1, 2), keepdims=True),
                                 "Softmax", x, opset=11),
        "add_opset_6_axis": case(x + column[:, None], "Add", x, column,
                                 opset=6, broadcast=1, axis=1),
        "mul_both_broadcast": case(x[:, :1] * column[:, None], "Mul", x[:, :1], column[:, None]),
        "reshape_opset_4": case(x.reshape(2, 12), "Reshape", x, opset=4, shape=[0, -1]),
        "matmul_broadcast": case(x @ stack, "MatMul", x, stack),
        "matmul_by_vector": case(x @ row, "MatMul", x, row),
        "matmul_of_vector": case(row @ stack, "MatMul", row, stack),
        "matmul_vectors": case(row @ row, "MatMul", row, row),
        "gemm_column_bias": case(x[0] @ x[1].T + column[:, None], "Gemm", x[0], x[1],
                                 column[:, None], transB=1),
        "global_pool_3d": case(volume.mean((2, 3, 4), keepdims=True), "GlobalAveragePool", volume),
        "conv_same_dilated": case([[[b, a + c, b + d, c + e, d + f, e]]], "Conv", line,
                                  np.ones((1, 1, 2), "f4"), dilations=[2], auto_pad="SAME_LOWER"),
        "maxpool_ceil_drops_window": case([[[max(a, b), max(d, e)]]], "MaxPool", line,
                                          kernel_shape=[2], strides=[3], ceil_mode=1),
        "avgpool_ceil_counts_pads": case([[[(a + b) / 3, (b + c + d) / 3, (d + e + f) / 3, f / 2]]],
                                         "AveragePool", line, kernel_shape=[3], strides=[2],
                                         pads=[1, 1], ceil_mode=1, count_include_pad=1),
        "avgpool_dilated": case([[[(a + e) / 2, (b + f) / 2]]], "AveragePool", line,
                                opset=19, kernel_shape=[2], dilations=[4]),
        "dropout_not_training": case(x, "Dropout", x, np.float32(0.5), np.array(False)),
    }


CASES = {**dict(published_cases()), **{f"numpy/{k}": v for k, v in numpy_cases().items()}}
REASONS = {name: reason for name in CASES for pattern, reason in REFUSED.items()
           if re.fullmatch(pattern, name)}


def import_case(name, folder):
    onnx.save(CASES[name].model, str(folder / "model.onnx"))
    (folder / "model.m50").write_bytes(convert(folder / "model.onnx", 1))


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Run every case that must run, in one boot."""
    top = tmp_path_factory.mktemp("cases")
    for name in CASES.keys() - REASONS.keys():
        (top / name).mkdir(parents=True)
        import_case(name, top / name)
        for index, array in enumerate(CASES[name].inputs):
            np.save(top / name / f"in{index}.npy", array)
    subprocess.check_call(["tar", "cf", "in.tar", *(path.name for path in top.iterdir())], cwd=top)
    failed = subprocess.check_output([*VM, "--timeout", "600", "--", "sh", "-c", GUEST],
                                     cwd=top, stdin=subprocess.DEVNULL, text=True)
    subprocess.check_call(["tar", "xf", "out.tar"], cwd=top)
    return top, failed.split()


@pytest.mark.parametrize("name", [name for name in CASES if name not in REASONS])
def test_matches(name, results):
    top, failed = results
    assert f"{name}/" not in failed, (top / name / "log").read_text()
    actual, expected = np.load(top / name / "out.npy"), CASES[name].expected
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("name", REASONS)
def test_refused(name, tmp_path):
    with pytest.raises(Refusal, match=REASONS[name]):
        import_case(name, tmp_path)


def test_every_operator_has_a_published_case_that_must_run():
    suites = Counter(name.split("/")[0] for name in CASES)
    for suite, count in suites.items():
        refused = sum(name.startswith(f"{suite}/") for name in REASONS)
        print(f"\n{suite}: {count} cases, {count - refused} to run, {refused} to refuse", end="")
    covered = {node.op_type for name, case in CASES.items() for node in case.model.graph.node
               if name.startswith(("node/", "stored-shape/")) and name not in REASONS}
    assert covered == set(OPERATORS), "is libonnx-testdata installed?"
