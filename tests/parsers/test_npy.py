# SPDX-License-Identifier: MIT
"""tcim-run's .npy reader and writer, against files that NumPy writes."""

import io
import itertools
import struct
import subprocess

import numpy as np
import pytest

TYPES = "i1 u1 i2 u2 i4 u4 f2 f4".split()
VALUES = np.arange(24, dtype="f4").reshape(2, 3, 4)
REFUSED = 3


def saved(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def with_header(text, data=VALUES.tobytes()):
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(text)) + text.encode() + data


@pytest.fixture
def copy(built, tmp_path):
    """Return the array as the reader saw it, or the text of its refusal."""
    program = built("tests/parsers/npy_copy")

    def copy(data, pipe=False):
        (tmp_path / "in.npy").write_bytes(data)
        with (tmp_path / "in.npy").open("rb") as file:
            done = subprocess.run([program], capture_output=True,
                                  **{"input": data} if pipe else {"stdin": file})
        assert done.returncode in (0, REFUSED), done.stderr.decode()
        return done.stderr.decode() if done.returncode else np.load(io.BytesIO(done.stdout))
    return copy


def assert_same(actual, expected):
    assert not isinstance(actual, str), actual
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype.newbyteorder("<"))
    assert actual.flags.c_contiguous
    np.testing.assert_array_equal(actual, expected)


@pytest.mark.parametrize("code", TYPES)
def test_each_version_order_and_byte_order(copy, code):
    for version, order, endian in itertools.product((1, 2, 3), "CF", "<>"):
        array = (VALUES * 1237 % 30011).astype("i4").astype(endian + code, order=order)
        assert_same(copy(saved(array, (version, 0))), array)


def test_shapes(copy):
    for shape in (), (1,), (7,), (0,), (3, 0, 2), (5, 1, 3), (2, 3) * 4 + (2,):
        values = np.arange(np.prod(shape), dtype="f4").reshape(shape)
        for array in values, values.T:
            assert_same(copy(saved(array)), array)


def test_pipe(copy):
    assert_same(copy(saved(VALUES.T), pipe=True), VALUES.T)
    assert "truncated" in copy(saved(VALUES)[:-1], pipe=True)


@pytest.mark.parametrize("text", [
    "{'descr': '<f4', 'fortran_order': False, 'shape': (2L, 3L, 4L), }     \n",
    '{"shape":(2,3,4,),"fortran_order":False,"descr":"<f4"}',
    "{'descr': '<f4',\r\n\t'fortran_order': False, 'shape': ( 2 , 3 , 4 ) }\r\n",
], ids=["python-2", "other-writer", "spacing"])
def test_other_headers_that_numpy_reads(copy, text):
    data = with_header(text)
    assert_same(copy(data), np.load(io.BytesIO(data)))


@pytest.mark.parametrize("dtype, name", [
    ("f8", "float64"), (">f8", "float64"), ("i8", "int64"), ("u8", "uint64"), ("?", "bool"),
    ("c8", "complex64"), ("O", "object"), ("<U3", "<U3"), ("<M8[s]", "<M8[s]"),
    ([("a", "f4"), ("温", "i2")], "structured"),
], ids=lambda value: ascii(value)[:12])
@pytest.mark.filterwarnings("ignore:Stored array in format 3.0")
def test_other_types_are_refused_by_name(copy, dtype, name):
    assert name in copy(saved(np.zeros(3, dtype)))


def test_truncation(copy):
    data = saved(VALUES)
    for size in 6, 7, 8, 9, 10, 60, 127, 128, len(data) - 1:
        assert "truncated" in copy(data[:size]), size


def test_files_that_are_not_one_array(copy):
    archive = io.BytesIO()
    np.savez(archive, x=VALUES)
    assert ".npz" in copy(archive.getvalue())
    assert "more data follows" in copy(saved(VALUES) * 2)
    for data in b"", b"1.0,2.0,3.0\n", VALUES.tobytes():
        assert "not a .npy file" in copy(data)


@pytest.mark.parametrize("old, new, words", [
    ("(2, 3, 4)", "(-2, 3, 4)", "corrupt"),
    ("(2, 3, 4)", "(2, 3, 4", "corrupt"),
    ("'fortran_order': False, ", "", "corrupt"),
    ("False", "0", "corrupt"),
    ("<f4", "=f4", "no byte order"),
    ("(2, 3, 4)", "(2, 3, 4, 1, 1, 1, 1, 1, 1, 1)", "10 dimensions"),
    ("(2, 3, 4)", f"({2**32}, {2**32})", "larger than the limit"),
    ("(2, 3, 4)", f"({2**64 + 24},)", "larger than the limit"),
    ("(2, 3, 4)", f"({2**32},)", "truncated"),
])
def test_bad_header(copy, old, new, words):
    text = "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3, 4), }"
    assert words in copy(with_header(text.replace(old, new)))


def test_unknown_version_and_huge_header(copy):
    assert "version 4.0" in copy(b"\x93NUMPY\4\0" + saved(VALUES, (2, 0))[8:])
    assert "the limit is 65535" in copy(b"\x93NUMPY\2\0\xff\xff\xff\xff{")
