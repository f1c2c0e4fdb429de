# SPDX-License-Identifier: MIT
"""m50-import on the host: what it reads, writes and refuses. Other files check the results."""

import json
import os
import random
import re
import resource
import struct
import subprocess
import zlib
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper

from importer import Refusal
from importer.cli import main
from importer.graph import convert
from onnx_models import branching, single

ROOT = Path(__file__).resolve().parents[3]
TOOL = ROOT / "tools/m50-import"
WEIGHTS = np.arange(18, dtype="f4").reshape(2, 1, 3, 3)
IMAGE = [1, 1, 5, 5]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def conv(shape=IMAGE, **attributes):
    return single("Conv", shape, WEIGHTS, **attributes)


def edited(model, edit):
    edit(model.graph)
    return model


def run(model, *options):
    Path("m.onnx").write_bytes(model if isinstance(model, bytes) else model.SerializeToString())
    return main(["m.onnx", "-o", "m.m50", *options])


def imported(model, *options):
    """Return the description and the weights of the module, after checking its container."""
    assert run(model, *options) == 0
    data = Path("m.m50").read_bytes()
    assert data[-4:] == struct.pack("<I", zlib.crc32(data[:-4]))
    start = 8 + struct.unpack_from("<Q", data)[0]
    header = json.loads(data[8:start])
    assert start + header["crc32"]["data_offsets"][1] == len(data)
    weights = data[start:][slice(*header["weights"]["data_offsets"])]
    return json.loads(header["__metadata__"]["module"]), weights


def external(location):
    model = conv()
    tensor = model.graph.initializer[0]
    onnx.external_data_helper.set_external_data(tensor, location, offset=8, length=WEIGHTS.nbytes)
    tensor.ClearField("raw_data")
    return model


def test_split_gives_each_stage_its_own_weights_and_share_of_the_work():
    whole = len(imported(branching())[1])
    description, first = imported(branching(), "--chips", "3")
    assert len(first) < whole / 4 and Path("m.m50").stat().st_size < whole + 8192
    convolutions = [sum(launch["code"][0] == 8 * 7 for launch in stage["launches"])
                    for stage in description["stages"]]
    assert convolutions == [1, 1, 1]


def test_more_chips_than_kernels(capsys):
    assert run(conv(), "--chips", "2") == 1
    assert "1 kernel(s) to share among 2 chips" in capsys.readouterr().err
    for chips in "0", "17":
        with pytest.raises(SystemExit):
            run(conv(), "--chips", chips)


def test_ports_and_weights():
    description, weights = imported(conv())
    assert description["inputs"] == [{"name": "x", "dtype": "F32", "shape": IMAGE}]
    assert description["outputs"] == [{"name": "y", "dtype": "F32", "shape": [1, 2, 3, 3]}]
    assert weights.startswith(WEIGHTS.tobytes())


@pytest.mark.parametrize("symbol", ["N", None, -1])
@pytest.mark.parametrize("options, batch", [([], 1), (["--batch", "7"], 7)])
def test_symbolic_batch(symbol, options, batch):
    description, _ = imported(conv([symbol, 1, 5, 5]), *options)
    assert description["outputs"][0]["shape"] == [batch, 2, 3, 3]


def test_every_way_to_store_weights_gives_the_same_module():
    typed, listed, constant = conv(), conv(), conv()
    typed.graph.initializer[0].CopyFrom(
        helper.make_tensor("c0", onnx.TensorProto.FLOAT, WEIGHTS.shape, WEIGHTS.ravel().tolist()))
    listed.graph.input.append(
        helper.make_tensor_value_info("c0", onnx.TensorProto.FLOAT, WEIGHTS.shape))
    constant.graph.node.insert(
        0, helper.make_node("Constant", [], ["c0"], value=constant.graph.initializer.pop()))
    Path("m.data").write_bytes(b"8 bytes." + WEIGHTS.tobytes() + b"more")
    expected = imported(conv())
    for model in typed, listed, constant, external("m.data"):
        assert imported(model) == expected


def test_truncated_external_data(capsys):
    Path("m.data").write_bytes(bytes(40))
    assert run(external("m.data")) == 1
    assert "initializer 'c0': its float data cannot be read" in capsys.readouterr().err


def test_names_stay_text():
    model = single("Relu", [3])
    model.graph.output[0].name = model.graph.node[0].output[0] = name = '输出 "y"\\\n'
    assert imported(model)[0]["outputs"][0]["name"] == name


def test_launch_limit(capsys):
    def chain(count):
        model = single("Identity", [1])
        last = model.graph.node.pop()
        names = ["x", *map(str, range(count))]
        last.input[0] = names[-1]
        model.graph.node.extend(
            [*(helper.make_node("Relu", [a], [b]) for a, b in zip(names, names[1:])), last])
        return model

    assert len(imported(chain(1022))[0]["launches"]) == 1023
    assert run(chain(1023)) == 1
    assert "more than 1023 kernel launches" in capsys.readouterr().err


REFUSALS = {
    "node 'it' (Sigmoid): the operator is not supported": single("Sigmoid", [3]),
    "node 'it' (Relu): domain 'org.example'": single("Relu", [3], domain="org.example"),
    "node 'it' (Relu): attribute 'alpha' is not supported": single("Relu", [3], alpha=0.5),
    "attribute 'axis' must have type INT": single("Softmax", [3], axis=0.0),
    "too many inputs": single("Relu", [3], WEIGHTS),
    "input 1 is missing": single("Add", [3]),
    "opset 99 is unknown": single("Relu", [3], opset=99),
    "only its first dimension may be symbolic": conv([1, 1, "H", "W"]),
    "larger than 1 GiB": single("Relu", [1 << 29]),
    "more than 2147483647 elements": single("Relu", [1 << 40, 1 << 40]),
    "rank 9 is above 8": single("Relu", [1] * 9),
    "rank 7 is above this operator's limit of 6": single("Transpose", [2] * 7),
    "the limit is 16777216": single("Softmax", [1 << 25]),
    "a constant has type float64": single("Add", [3], np.ones(3)),
    "shapes [4] and [2, 1, 3, 3] do not broadcast": single("Add", [4], WEIGHTS),
    "cannot be multiplied": single("MatMul", [2, 4], WEIGHTS),
    "C is larger than the product": single("Gemm", [1, 3], WEIGHTS[0, 0], WEIGHTS[0, 0]),
    "axis 2 is out of range": single("Softmax", [2, 2], axis=2),
    "not a permutation": single("Transpose", [2, 2], perm=[0, 0]),
    "shape [6] cannot become [4, -1]": single("Reshape", [6], np.array([4, -1])),
    "cannot become [-1, -1]": single("Reshape", [1], np.array([-1, -1])),
    "do not fit input [1, 2, 5, 5]": conv([1, 2, 5, 5]),
    "kernel_shape is not the weights'": conv(kernel_shape=[2, 2]),
    "strides must be 2 values from 1": conv(strides=[0, 1]),
    "pads must be 4 values from 0": conv(pads=[-1, 0, 0, 0]),
    "both pads and auto_pad": conv(pads=[1] * 4, auto_pad="VALID"),
    "larger than the padded input": conv([1, 1, 2, 2]),
    "the bias must have shape [2]": single("Conv", IMAGE, WEIGHTS, np.ones(3, "f4")),
    "training mode": single("Dropout", [3], np.float32(0.5), np.array(True)),
    "but the model declares [1, 2, 5, 5]": conv(declared=[1, 2, 5, 5]),
    "or earlier node gives 'c0'": edited(conv(), lambda graph: graph.initializer.pop()),
    "output 'y': it is listed twice": edited(conv(), lambda g: g.output.append(g.output[0])),
    "external data 'gone.data' is missing": external("gone.data"),
    "'../m.data' is outside the model's folder": external("../m.data"),
    "'/m.data' is outside the model's folder": external("/m.data"),
    "no graph with outputs": b"",
    "not an ONNX model": b"PK\x03\x04 a zip file, as PyTorch saves",
    "git lfs pull": b"version https://git-lfs.github.com/spec/v1\n",
}


@pytest.mark.parametrize("reason", REFUSALS)
def test_refusal_names_the_cause_and_keeps_the_output(reason, capsys):
    Path("m.m50").write_text("older")
    assert run(REFUSALS[reason]) == 1
    assert reason in capsys.readouterr().err
    assert Path("m.m50").read_text() == "older"


def test_every_missing_operator_is_named_at_once(capsys):
    model = single("Sigmoid", [3], opset=99)
    body = helper.make_graph([helper.make_node("Erf", [], [], "inner")], "body", [], [])
    model.graph.node.extend([helper.make_node("Sigmoid", [], []), helper.make_node("Relu", [], []),
                             helper.make_node("Relu", [], [], domain="org.example"),
                             helper.make_node("Loop", [], [], body=body)])
    assert run(model) == 1
    assert capsys.readouterr().err.splitlines() == [
        "m50-import: cannot import m.onnx: 4 operators are missing; see --help",
        "  node 'it' (Sigmoid) and 1 more: the operator is not supported",
        "  node #3 (Relu): domain 'org.example' is not supported",
        "  node #4 (Loop): the operator is not supported",
        "  node 'inner' (Erf): the operator is not supported"]


@pytest.mark.parametrize("opset", [25, 26, 27])
def test_current_opsets_give_the_same_module(opset):
    older, current = branching(), branching()
    older.opset_import[0].version, current.opset_import[0].version = 13, opset
    assert imported(current) == imported(older)


def test_every_truncation_is_refused(capsys):
    data = conv().SerializeToString()
    for size in range(len(data)):
        assert run(data[:size]) == 1
        assert "truncated or corrupt" in capsys.readouterr().err


@pytest.mark.filterwarnings("ignore")
def test_corruption_raises_only_refusals():
    rng = random.Random(1)
    samples = [model.SerializeToString() for model in REFUSALS.values()
               if not isinstance(model, bytes)]
    refused = 0
    for _ in range(3000):
        data = bytearray(rng.choice(samples))
        for _ in range(rng.randint(1, 3)):
            data[rng.randrange(len(data))] = rng.choice([0, 1, 2, 255, rng.randrange(256)])
        Path("m.onnx").write_bytes(data)
        try:
            convert(Path("m.onnx"), 1)
        except Refusal:
            refused += 1
    assert 0 < refused < 3000


def test_failed_write_keeps_the_output():
    onnx.save(conv(), "m.onnx")
    Path("m.m50").write_text("older")
    result = subprocess.run(
        [TOOL, "m.onnx", "-o", "m.m50"], capture_output=True, text=True,
        env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    assert result.returncode == 1
    assert result.stderr == "m50-import: cannot write m.m50: File too large\n"
    assert Path("m.m50").read_text() == "older"
    assert sorted(os.listdir()) == ["m.m50", "m.onnx"]


@pytest.mark.parametrize("model, output, reason", [
    ("gone.onnx", "m.m50", "cannot import gone.onnx: No such file"),
    (".", "m.m50", "cannot import .: Is a directory"),
    ("m.onnx", "gone/m.m50", "cannot write gone/m.m50: No such file"),
    ("m.onnx", "./m.onnx", "would overwrite the model"),
])
def test_bad_paths(model, output, reason, capsys):
    onnx.save(conv(), "m.onnx")
    assert main([model, "-o", output]) == 1
    assert reason in capsys.readouterr().err
    assert onnx.load("m.onnx") == conv()


def test_version_is_the_projects():
    version = re.search(r"^VERSION := (.*)", (ROOT / "Makefile").read_text(), re.M)[1]
    assert subprocess.check_output([TOOL, "--version"], text=True) == f"m50-import {version}\n"
