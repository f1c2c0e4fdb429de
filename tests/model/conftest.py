# SPDX-License-Identifier: MIT
import contextlib
import tempfile
from pathlib import Path

import pytest

import qtest_machine
from qtest_driver import Chip


@pytest.fixture(scope="session")
def qemu():
    return qtest_machine.build()


@pytest.fixture
def power_on(qemu):
    """Makes chips. A guest error that the test did not expect fails it."""
    chips = []
    with contextlib.ExitStack() as stack:
        def make(*options):
            # pytest's own folders are too deep for a socket's name.
            folder = stack.enter_context(tempfile.TemporaryDirectory())
            machine = qtest_machine.Machine(
                qemu, Path(folder), "".join(f",{text}" for text in options))
            stack.callback(machine.close)
            chips.append(Chip(machine))
            return chips[-1]

        yield make
        for chip in chips:
            stats = chip.stats()
            assert stats["guest_errors"] == chip.errors_expected, (
                stats["last_error"])


@pytest.fixture
def chip(power_on):
    """A default chip with its rings set up."""
    chip = power_on()
    assert chip.reset_ipu()
    return chip
