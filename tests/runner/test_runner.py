# SPDX-License-Identifier: MIT
"""The test runner never takes a broken program for a passing one."""

import threading
from pathlib import Path

import pytest

from runner import boots, lanes, pytests, tap
from vm.host import Error

KUNIT = """KTAP version 1
1..1
    KTAP version 1
    # Subtest: suite
    1..3
    ok 1 plain
        KTAP version 1
        # Subtest: table
        ok 1 row a
        {row} 2 row b
    {row} 2 table
    ok 3 absent # SKIP no device
{row} 1 suite
"""


@pytest.mark.parametrize("text, status, totals", [
    ("1..2\nok 1 a\nok 2 - b\n", 0, "2 passed, 0 failed"),
    ("ok\n# not ok\nokay\n1..1\n", 0, "1 passed, 0 failed"),
    ("1..2\nok 1\nnot ok 2\n", 1, "1 passed, 1 failed"),
    ("1..1\nnot ok 1\n", 0, "0 passed, 1 failed"),
    ("1..1\nnot ok 1 # SKIP\n", 0, "0 passed, 1 failed"),
    ("1..1\nok 1 a # skip why\n", 0, "0 passed, 0 failed, 1 skipped"),
    ("1..0 # SKIP why\n", 0, "0 passed, 0 failed, 1 skipped"),
    ("1..0\n", 0, "0 passed, 1 failed"),
    ("", 0, "0 passed, 1 failed"),
    ("ok 1\n", 0, "1 passed, 1 failed"),
    ("1..2\nok 1\n", 0, "1 passed, 1 failed"),
    ("1..1\nok 1\nok 2\n", 0, "2 passed, 1 failed"),
    ("1..1\nok 1\n", 1, "1 passed, 1 failed"),
    ("1..1\nok 1\n", 124, "1 passed, 1 failed"),
    ("1..2\nok 1\n", 139, "1 passed, 1 failed"),
    ("1..1\nok 1\n", -6, "1 passed, 1 failed"),
    ("1..1\nok 1\nBail out! why\n", 0, "1 passed, 1 failed"),
    ("1..1\n    1..2\n    ok 1\nok 1\n", 0, "1 passed, 1 failed"),
    ("1..1\n    ok 1\nnot ok 1\n", 0, "1 passed, 1 failed"),
    ("1..1\nok 1\n    not ok 1\n", 0, "1 passed, 1 failed"),
    (KUNIT.format(row="ok"), 0, "3 passed, 0 failed, 1 skipped"),
    (KUNIT.format(row="not ok"), 0, "2 passed, 1 failed, 1 skipped"),
])
def test_tap(text, status, totals):
    assert str(tap.parse(text, status)) == totals


def test_nested_failure_is_named_in_full():
    failed = tap.parse(KUNIT.format(row="not ok")).failed
    assert failed == ["suite: table: row b"]


def test_skip_can_be_refused():
    tally = tap.parse(KUNIT.format(row="ok"))
    tally.refuse_skips()
    assert str(tally) == "3 passed, 1 failed"


def test_output_is_split_by_program():
    lines = ["a\n", "mark 0\n", "other 1\n", "mark 3\n", "cut off"]
    assert list(boots.split_output(lines, "mark")) == [
        ("a\n", 0), ("other 1\n", 3), ("cut off", None)]


def test_other_work_runs_beside_the_guests():
    done, meeting = [], threading.Barrier(3, timeout=60)
    lanes.run([meeting.wait, meeting.wait, lambda: done.append("guest")],
              [meeting.wait, lambda: done.append("other")], 2)
    assert sorted(done) == ["guest", "other"]


def test_long_run_adds_arguments(monkeypatch):
    boot = boots.Boot("b", "--chips 2", ["jobs"], long_vm="--debug-kernel")
    monkeypatch.delenv("M50_LONG", raising=False)
    assert boot.arguments() == ["--chips", "2"]
    monkeypatch.setenv("M50_LONG", "1")
    assert boot.arguments() == ["--chips", "2", "--debug-kernel"]


def test_long_run_adds_programs(monkeypatch, tmp_path):
    table = tmp_path / "boots.toml"
    table.write_text('[[boot]]\nname="a"\nvm=""\nprograms=["p"]\nlong_programs=["q"]')
    monkeypatch.delenv("M50_LONG", raising=False)
    assert boots.load(table)[0].programs == ["p"]
    monkeypatch.setenv("M50_LONG", "1")
    assert boots.load(table)[0].programs == ["p", "q"]


def test_program_in_no_boot_is_found():
    table = [boots.Boot("b", "", ["X=1 jobs --fast"])]
    assert boots.never_run(table, [Path("x/jobs"), Path("x/job")]) == ["job"]


@pytest.mark.parametrize("text", [
    "", "[[boot]", '[[boot]]\nname="a"\nvm=""\nprogram=["p"]',
    '[[boot]]\nname="a"\nvm=""\nprograms="p"',
    '[[boot]]\nname="a"\nvm=""\nprograms=["p"]\n' * 2])
def test_bad_table_is_refused(tmp_path, text):
    table = tmp_path / "boots.toml"
    table.write_text(text)
    with pytest.raises(Error, match="boots.toml"):
        boots.load(table)


@pytest.mark.parametrize("source, totals", [
    ("import pytest\ndef test_a(): pass\ndef test_b(): assert 0\n"
     "def test_c(): pytest.skip('why')\n", "1 passed, 1 failed, 1 skipped"),
    ("import absent_module\n", "0 passed, 1 failed"),
    ("import os\ndef test_a(): os._exit(0)\n", "0 passed, 1 failed"),
    ("", "0 passed, 1 failed")])
def test_pytest_is_counted(tmp_path, source, totals):
    (tmp_path / "test_it.py").write_text(source)
    assert str(pytests.run(tmp_path / "test_it.py")[0]) == totals
