# SPDX-License-Identifier: MIT
"""libtcim's module parser, through its public calls and with no device."""

import ctypes as c
import json
import os
from typing import NamedTuple

import numpy as np
import onnx
import pytest

import modules
from importer import Refusal
from importer.graph import convert
from onnx_models import single

GOOD = modules.pack()
TENSORS = [[("x", "float32", [1, 10], 40, False), ("cache", "float32", [10], 40, True)],
           [("y", "float32", [1, 10], 40, False)]]


class Tensor(c.Structure):
    _fields_ = [("name", c.c_char_p), ("dtype", c.c_int), ("rank", c.c_uint),
                ("shape", c.c_uint64 * 8), ("size", c.c_size_t), ("state", c.c_bool)]


class Outcome(NamedTuple):
    status: str
    message: str = ""
    tensors: list = []


@pytest.fixture(scope="module")
def load(built):
    """Load bytes or a path."""
    lib = c.CDLL(built("lib/libtcim.so"))
    lib.tcim_status_name.restype = lib.tcim_last_error.restype = c.c_char_p
    lib.tcim_dtype_name.restype = c.c_char_p
    lib.tcim_module_tensor.restype = c.POINTER(Tensor)

    def describe(module, side, index):
        t = lib.tcim_module_tensor(module, side, index).contents
        return (t.name.decode(), lib.tcim_dtype_name(t.dtype).decode(), t.shape[:t.rank], t.size,
                t.state)

    def load(source, offset=0, size=0):
        module = c.c_void_p()
        rest = (c.c_uint64 * 12)(offset, size), c.byref(module)
        status = (lib.tcim_module_load_memory(None, source, c.c_size_t(len(source)), *rest)
                  if isinstance(source, bytes)
                  else lib.tcim_module_load_file(None, bytes(source), *rest))
        if status:
            assert not module
            return Outcome(lib.tcim_status_name(status).decode(),
                           lib.tcim_last_error().decode(errors="replace"))
        tensors = [[describe(module, side, i) for i in range(lib.tcim_module_count(module, side))]
                   for side in (0, 1)]
        lib.tcim_module_release(module)
        return Outcome("OK", "", tensors)
    return load


def refused(outcome, words, status="INVALID_ARGUMENT"):
    assert outcome.status == status and words in outcome.message, outcome


def edited(tree, path, value):
    *parents, last = [int(key) if key.isdigit() else key for key in path.split(".")]
    node = tree
    for key in parents:
        node = node[key]
    node[last] = value
    return tree


def described(path, value):
    return modules.pack(modules.header(edited(modules.description(), path, value)))


def ports(count):
    return [{"name": f"t{i}", "dtype": "F32", "shape": [10]} for i in range(count)]


def test_the_manuals_example(load, tmp_path):
    (tmp_path / "a.m50").write_bytes(GOOD)
    assert load(GOOD) == load(tmp_path / "a.m50") == Outcome("OK", "", TENSORS)


def test_stages(load):
    assert load(modules.pack(modules.staged_header())).tensors == [TENSORS[0][:1], TENSORS[1]]
    for stages, words in (1, "section weights.1"), (3, "stages has 2"), (17, "more than 16"):
        refused(load(modules.pack(modules.staged_header(stages=stages))), words)


@pytest.mark.parametrize("path, value, words", [
    ("inputs.0.state", True, "cannot have state"),
    ("stages.0.send", None, "stage 0: send must be a list"),
    ("stages.0.send", [0, 0], "send is empty"),
    ("stages.1.receive", [9, 40], "reaches past scratch"),
    ("stages.1.receive", [0, 48], "as much as the stage before"),
    ("stages.1.launches", [], "a launch for each of its hops"),
    ("stages.0.launches.1.args.0", ["output", 0, 0], "another stage"),
    ("stages.1.launches.0.args.0", ["input", 0, 0], "another stage"),
    ("stages.1.launches.0.args.0", ["weights", 1], "from 0 to 0"),
    ("stages.0.launches.1.args.0", ["scratch", 48], "from 0 to 40")])
def test_bad_stages(load, path, value, words):
    refused(load(modules.pack(modules.staged_header(edited(modules.staged(), path, value)))), words)


def test_every_truncation(load):
    for size in range(len(GOOD)):
        refused(load(GOOD[:size]), "truncated")
    refused(load(GOOD + b"\0"), "too long")


def test_every_flipped_bit(load):
    for bit in range(8 * len(GOOD)):
        data = bytearray(GOOD)
        data[bit // 8] ^= 1 << bit % 8
        outcome = load(bytes(data))
        assert outcome.status in ("INVALID_ARGUMENT", "UNSUPPORTED"), bit
        if bit // 8 >= len(GOOD) - 60:
            refused(outcome, "checksum")


def test_checksum_covers_every_piece_of_large_weights(load):
    data = modules.pack(weights=np.random.default_rng(1).bytes(9 << 20))
    assert load(data).tensors == TENSORS
    for at in 1 << 20, 5 << 20, len(data) - 5:
        refused(load(data[:at] + bytes([data[at] ^ 1]) + data[at + 1:]), "checksum")


@pytest.mark.parametrize("path, value, words", [
    ("inputs", None, "inputs must be a list"),
    ("outputs", ports(1001), "the limit is 1000"),
    ("inputs.0", 7, "input 0: name must be"),
    ("inputs.0.name", "a\0b", "name must be"),
    ("inputs.0.name", "é" * 128, "1 to 255 bytes"),
    ("inputs.1.name", "x", "'x' is used twice"),
    ("inputs.0.dtype", "F64", "unknown dtype 'F64'"),
    ("inputs.0.dtype", "\x1b[2J\n", "unknown dtype '?[2J?'"),
    ("inputs.0.shape", [1] * 9, "the limit is 8"),
    ("inputs.0.shape", [-1], "whole number"),
    ("inputs.0.shape", [10.0], "whole number"),
    ("inputs.0.shape", [2**28 + 1], "larger than the limit"),
    ("inputs.0.shape", [2**30, 2**30, 16], "larger than the limit"),
    ("inputs.1.shape", [2**38 + 1], "larger than the limit"),
    ("inputs.1.state", 1, "true or false"),
    ("outputs.0.state", True, "only an input"),
    ("scratch_size", 2**40 + 1, "scratch_size must be"),
    ("launches", [{"code": [0, 8], "args": []}] * 1024, "the limit is 1023"),
    ("launches.0.code", [0, 0], "empty"),
    ("launches.0.code", [9, 8], "past its section"),
    ("launches.0.code", [2**64 - 1, 8], "the code's offset"),
    ("launches.0.args", [0] * 257, "the limit is 256"),
    ("launches.2.args.1", ["weights", 41], "launch 2: argument 1: the offset"),
    ("launches.0.args.0", ["scratch", 41], "from 0 to 40"),
    ("launches.0.args.0", ["output", 0, 41], "from 0 to 40"),
    ("launches.0.args.0", ["output", 1, 0], "there is no output 1"),
    ("launches.0.args.0", ["input", 0], "unknown kind"),
    ("launches.0.args.0", [], "unknown kind"),
    ("launches.0.args.0", 2**64 - 1, "a constant must be"),
    ("launches.0.args.0", "7", "a constant must be"),
], ids=lambda value: value if isinstance(value, str) and value.isascii() else "")
def test_bad_description(load, path, value, words):
    refused(load(described(path, value)), words)


def test_a_number_past_64_bits(load):
    """json-c clamps it, or since 0.17 refuses it."""
    outcome = load(described("launches.0.args.0", 2**64))
    refused(outcome, "not JSON" if "number expected" in outcome.message else "a constant must be")


@pytest.mark.parametrize("path, value", [
    ("outputs", ports(1000)),
    ("launches.0.name", 7),
    ("inputs.0.name", "é" * 127 + "x"),
    ("inputs.0.shape", [1] * 8),
    ("inputs.0.shape", []),
    ("inputs.0.shape", [2**28]),
    ("inputs.0.shape", [2**30, 2**30, 2**30, 0]),
    ("inputs.1.shape", [2**38]),
    ("scratch_size", 2**40),
    ("launches", [{"code": [0, 16], "args": []}] * 1023),
    ("launches.0.args", [2**63 - 2] * 256),
    ("launches.0.args.0", ["weights", 40]),
    ("from_a_later_version", {"a": [1]}),
], ids=lambda value: value if isinstance(value, str) and value.isascii() else "")
def test_description_at_its_limits(load, path, value):
    assert load(described(path, value))[:2] == ("OK", "")


@pytest.mark.parametrize("path, value, status, words", [
    ("__metadata__", {"format": "pt"}, "UNSUPPORTED", "m50-import"),
    ("__metadata__.version", "3", "UNSUPPORTED", "version is '3'"),
    ("__metadata__.target", "xh2", "UNSUPPORTED", "target is 'xh2'"),
    ("__metadata__.module", "[" * 5000, "INVALID_ARGUMENT", "description is not JSON"),
    ("__metadata__.requires", " sparse more", "UNSUPPORTED", "requires 'sparse',"),
    ("__metadata__.requires", ["sparse"], "INVALID_ARGUMENT", "string of words"),
    ("__metadata__.requires", "a\0", "INVALID_ARGUMENT", "string of words"),
    ("crc32.data_offsets", [48, 52], "INVALID_ARGUMENT", "overlap"),
    ("crc32.data_offsets", [2**62, 2**62 + 4], "INVALID_ARGUMENT", "truncated"),
    ("__metadata__.module", {}, "INVALID_ARGUMENT", "description is not"),
    ("weights", None, "INVALID_ARGUMENT", "section weights: it is missing"),
    ("weights.data_offsets", [8, 48], "INVALID_ARGUMENT", "overlap"),
    ("code.shape", [2**28 + 1], "INVALID_ARGUMENT", "section code: its size"),
    ("padding", " " * 2**20, "INVALID_ARGUMENT", "the limit is 1048576"),
], ids=lambda value: str(value)[:24])
def test_bad_header(load, path, value, status, words):
    refused(load(modules.pack(edited(modules.header(), path, value))), words, status)


@pytest.mark.parametrize("make", [modules.header, modules.staged_header])
def test_an_unknown_section_is_skipped_but_summed(load, make):
    header = edited(make(), "__metadata__.requires", "")
    header["notes"] = {"dtype": "F32", "shape": [2], "data_offsets": [56, 64]}
    header["crc32"]["data_offsets"] = [64, 68]
    data = modules.pack(header, modules.WEIGHTS + b"12345678")
    assert load(data) == load(modules.pack(make())) and load(data).status == "OK"
    refused(load(data.replace(b"12345678", b"12345679")), "checksum")


@pytest.mark.parametrize("placement_word, options_word", [(1, 0), (0, 1)])
def test_reserved_words_must_be_zero(built, placement_word, options_word):
    lib = c.CDLL(built("lib/libtcim.so"))
    lib.tcim_last_error.restype = c.c_char_p
    placement, options = (c.c_uint64 * 6)(), (c.c_uint64 * 12)()
    placement[-1], options[-1] = placement_word, options_word
    status = lib.tcim_module_load_memory_on(placement, GOOD, c.c_size_t(len(GOOD)), options,
                                            c.byref(c.c_void_p()))
    assert status == 4 and b"reserved words" in lib.tcim_last_error()


def test_header_text(load):
    text = json.dumps(modules.header()).encode()
    assert load(modules.pack(text + b"   ")).status == "OK"
    for bad in text + b"{}", text + b"\0", text[:-1], text.replace(b"cache", b"cach\xff"):
        refused(load(modules.pack(bad)), "the header is not")


def test_module_inside_a_larger_file(load):
    data = bytes(100) + GOOD + bytes(7)
    assert load(data, 100, len(GOOD)).tensors == TENSORS
    refused(load(data, 100), "too long")
    refused(load(data, 101, len(GOOD) + 7), "reach past", "OUT_OF_RANGE")
    refused(load(data, 2**64 - 1, 2), "reach past", "OUT_OF_RANGE")


def test_files_that_are_no_modules(load, tmp_path):
    refused(load(tmp_path / "absent.m50"), "No such file")
    refused(load(tmp_path), "regular file")
    os.mkfifo(tmp_path / "fifo")
    refused(load(tmp_path / "fifo"), "regular file")
    refused(load(single("Relu", [4]).SerializeToString()), "m50-import", "UNSUPPORTED")


def test_a_file_is_judged_by_its_contents_and_not_its_name(load, tmp_path):
    path = tmp_path / "net.hmm"
    refused(load(path), "No such file")
    path.write_bytes(bytes(range(64)))
    refused(load(path), "closed", "UNSUPPORTED")
    path.write_bytes(GOOD)
    assert load(path) == load(GOOD) and load(path).status == "OK"


def test_importer_and_library_agree_on_the_most_inputs(load, tmp_path):
    def imported(inputs):
        model = single("Relu", [4])
        model.graph.input.extend(
            onnx.helper.make_tensor_value_info(f"in{i}", onnx.TensorProto.FLOAT, [1])
            for i in range(1, inputs))
        onnx.save(model, str(tmp_path / "a.onnx"))
        return convert(tmp_path / "a.onnx", 1)

    assert len(load(imported(1000)).tensors[0]) == 1000
    with pytest.raises(Refusal, match="at most 1000 inputs"):
        imported(1001)
