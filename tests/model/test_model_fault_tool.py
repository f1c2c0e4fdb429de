# SPDX-License-Identifier: MIT
"""m50-fault's own behaviour. The other files test what the faults do."""

import json

import pytest


def test_stats(chip):
    assert json.loads(chip.vm.fault_tool("0 stats").stdout) == chip.stats()
    assert chip.vm.fault_tool("0 stats ipu_resets").stdout == "1\n"


def test_wait(chip):
    chip.fault("wait ipu_resets 1")
    result = chip.vm.fault_tool("0 wait ipu_resets 2 --timeout 10")
    assert result.returncode == 1
    assert "ipu_resets is 1, not 2" in result.stderr


def test_help_and_version(chip):
    for option, text in (("--help", "Usage:"), ("--version", "m50-fault 0.")):
        result = chip.vm.fault_tool(option)
        assert result.returncode == 0 and result.stdout.startswith(text)


@pytest.mark.parametrize("line,status,message", [
    ("", 2, "device number"),
    ("x hang", 2, "'x' is not a device number"),
    ("7 hang", 1, "m50-7"),
    ("0 explode", 2, "unknown command 'explode'"),
    ("0 hang 3", 2, "unexpected '3'"),
    ("0 hang --after", 2, "--after needs a number"),
    ("0 hang --after -1", 2, "not '-1'"),
    ("0 hang --after 4294967296", 2, "up to 4294967295"),
    ("0 hang --core 2", 2, "--core takes 0 or 1"),
    ("0 reset-fail", 2, "or always"),
    ("0 gone now", 2, "no operand"),
    ("0 stats nothing", 2, "no counter 'nothing'"),
    ("0 wait hangs", 2, "needs a number"),
])
def test_bad_command_changes_nothing(chip, line, status, message):
    result = chip.vm.fault_tool(line)
    assert (result.returncode, result.stdout) == (status, "")
    assert message in result.stderr
    assert chip.reset_ipu() and chip.works()
