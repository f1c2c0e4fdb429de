# SPDX-License-Identifier: MIT
"""The C++ and Python APIs as `make install` leaves them, and what needs no chip."""

import ctypes
import importlib
import json
import pickle
import subprocess
import sys

import numpy as np
import pytest

import modules
from vm.host import ROOT

TYPES = "i1 u1 i2 u2 i4 u4 f2 f4".split()


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    subprocess.check_call(["make", "-s", "install-user", f"DESTDIR={root}"], cwd=ROOT)
    return root / "usr/local"


@pytest.fixture(scope="module")
def rt(prefix):
    """The installed package, from where Debian's Python would look under /usr/local."""
    folder = prefix / "lib/python{}.{}/dist-packages".format(*sys.version_info)
    assert (folder / "tcim_lite/py.typed").exists()
    sys.path.insert(0, str(folder))
    yield importlib.import_module("tcim_lite").runtime
    sys.path.remove(str(folder))


@pytest.fixture(scope="module")
def cpp_cast(prefix):
    subprocess.check_call(["c++", "-std=c++17", "-Wall", "-Wextra", "-Wpedantic", "-Werror",
                           "-Iinclude", ROOT / "tests/library/cast.cpp", "-o", "cast", "-Llib",
                           "-ltcim_runtime_lite", f"-Wl,-rpath,{prefix}/lib"], cwd=prefix)
    return lambda array, to: np.frombuffer(subprocess.check_output(
        [prefix / "cast", *map(str, (TYPES.index(array.dtype.str[1:]), TYPES.index(to),
                                     array.size))], input=array.tobytes()), to)


def samples(dtype):
    """Every 16-bit pattern; for float32 also each tie between halves, and its neighbours."""
    if np.dtype(dtype).itemsize < 4:
        return np.arange(1 << 16, dtype="u2").view(dtype)
    bits = np.random.default_rng(1).integers(0, 1 << 32, 1 << 14, "u4")
    halves = np.arange(0x7c00, dtype="u2").view("f2").astype("f4")
    ties = ((halves + np.append(halves[1:], np.float32(65536))) / 2).view("u4")
    return np.concatenate([bits, bits >> 15, ties - 1, ties, ties + 1,
                           np.array([0x7f800000, 0xff800000, 1 << 31], "u4")]).view(dtype)


@pytest.mark.parametrize("source", TYPES)
def test_both_apis_cast_alike_and_floats_as_numpy(rt, cpp_cast, source):
    array = samples(source)
    for target in TYPES:
        got = cpp_cast(array, target)
        others = [rt.Tensor(rt.TensorInfo(array.shape, source), array).astype(target).numpy()]
        if target[0] == "f":
            with np.errstate(all="ignore"):
                others.append(array.astype(target))
        for other in others:
            np.testing.assert_array_equal(got, other, strict=True)
            assert (np.signbit(got) == np.signbit(other))[got == 0].all()


def test_python_uses_the_installed_library(rt, prefix):
    assert f"{prefix}/lib/libtcim.so.0" in open("/proc/self/maps").read()
    assert rt.get_version() in subprocess.check_output([prefix / "bin/tcim-run", "--version"],
                                                       text=True).split()


def test_python_has_the_c_layouts_and_numbers(rt, prefix):
    c = importlib.import_module("tcim_lite._libtcim")
    facts = {f"TCIM_{status.name}": status.value for status in rt.Status} | {
        f"TCIM_{name}": getattr(c, name) for name in (
            "INPUT", "OUTPUT", "UNTIL_ENDED", "UNTIL_ROOM", "STATE_RESETTING", "STREAM_FAIL_FAST",
            "MAX_RANK")}
    for name, mirror in {"location": c.Location, "device_info": c.DeviceInfo,
                         "load_options": c.LoadOptions}.items():
        facts[f"sizeof(struct tcim_{name})"] = ctypes.sizeof(mirror)
        facts |= {f"offsetof(struct tcim_{name}, {field})": getattr(mirror, field).offset
                  for field, _ in mirror._fields_}
    source = "#include <tcim/tcim.h>\n" + "".join(
        f'_Static_assert({name} == {value}, "{name}");\n' for name, value in facts.items())
    subprocess.run(["cc", "-Iinclude", "-fsyntax-only", "-xc", "-"], input=source, text=True,
                   cwd=prefix, check=True)


def test_model_info_needs_no_chip(rt, tmp_path):
    (tmp_path / "a.m50").write_bytes(modules.pack())
    assert json.loads(rt.Module.load_model_info(tmp_path / "a.m50")) == {
        "model_version": "", "custom_msg": "", "core_num": 1, "weights_size": 40,
        "scratch_size": 40, "chip_num": 1, "version": 1,
        "inputs": [{"name": "x", "dtype": "float32", "shape": [1, 10], "state": False},
                   {"name": "cache", "dtype": "float32", "shape": [10], "state": True}],
        "outputs": [{"name": "y", "dtype": "float32", "shape": [1, 10], "state": False}]}
    with pytest.raises(RuntimeError, match="INVALID_ARGUMENT.*cannot open"):
        rt.Module.load_model_info(tmp_path / "missing")


def test_the_importers_texts_come_back(rt, prefix, tmp_path):
    def convert(*options):
        return subprocess.run([prefix / "bin/m50-import", "-o", tmp_path / "a.m50", *options,
                               "/usr/share/libonnx-testdata/data/node/test_relu/model.onnx"],
                              capture_output=True, text=True)

    assert convert("--model-version", "20260102", "--custom-msg", '"é"\n').returncode == 0
    info = json.loads(rt.Module.load_model_info(tmp_path / "a.m50"))
    assert (info["model_version"], info["custom_msg"]) == ("20260102", '"é"\n')
    for text in "x" * 16385, b"\xff":
        assert "bytes of UTF-8" in convert("--custom-msg", text).stderr


def test_errors_cross_processes(rt):
    for kind, status in (rt.StatusError, rt.Status.TIMEOUT), (rt.FatalError, rt.Status.ERR_FATAL):
        error = pickle.loads(pickle.dumps(kind(status, "why")))
        assert (type(error), error.status, str(error)) == (kind, status, f"{status.name}: why")
        assert isinstance(error, RuntimeError) == (kind is rt.StatusError)


def test_tensor_info(rt):
    info = rt.TensorInfo((2, np.int64(3)), "f2")
    assert (info.shape, info.dtype, info.mem_size, info.format.name) == ([2, 3], "f2", 12, "ND")
    assert info.ascontiguous() == info != info.astype(np.uint8) == rt.TensorInfo([2, 3], "u1")
    assert repr(rt.Tensor(info)) == "<Tensor float16[2, 3] on CPU>"


@pytest.mark.parametrize("shape, dtype", [
    ([1], "f8"), ([1], ">f4"), ([1], object), ([-1], "f4"), ([1] * 9, "f4"), ([1 << 61, 0], "f4")])
def test_bad_tensor_info(rt, shape, dtype):
    with pytest.raises(rt.StatusError, match="INVALID_ARGUMENT"):
        rt.TensorInfo(shape, dtype)


def test_host_tensors_are_views_and_their_copies_are_not(rt):
    array = np.array([[0.5, 1.5, np.nan], [-2.5, 1e9, -np.inf]], "f4").T
    tensor = rt.Tensor(rt.TensorInfo([1, 3, 2], "f4"), array)
    assert tensor.astype("i1").numpy().tolist() == [[[0, -2], [2, 127], [0, -128]]]
    copy = tensor.to_host(to_contiguous=True)
    rt.Tensor(tensor.info).copy_to(tensor)
    assert not array.any() and copy.numpy()[0, 1, 0] == 1.5
    assert rt.Tensor(rt.TensorInfo([], "f4"), np.float32(2.5)).astype("u1").numpy().tolist() == 2


def test_tensors_refuse_what_does_not_fit(rt):
    info = rt.TensorInfo([2, 3], "f4")
    tensor, frozen = rt.Tensor(info), np.broadcast_to(np.float32(1), (2, 3))
    for call in (lambda: rt.Tensor(info, np.zeros((2, 3))), lambda: tensor.astype("i8"),
                 lambda: rt.Tensor(info, np.zeros(6, "f4")),
                 lambda: tensor.copy_to(tensor.astype("i4")),
                 lambda: tensor.cast_to(rt.Tensor(rt.TensorInfo([3, 2], "f4"))),
                 lambda: tensor.copy_to(rt.Tensor(info, frozen))):
        with pytest.raises(rt.StatusError, match="INVALID_ARGUMENT"):
            call()
