# SPDX-License-Identifier: MIT
import contextlib
import tempfile
from pathlib import Path

import pytest

import qtest_machine
from qtest_driver import Chip, select_port
from qtest_links import LinkedChip


@pytest.fixture(scope="session")
def qemu():
    return qtest_machine.build()


@pytest.fixture
def boot(qemu):
    """Makes machines. A guest error that the test did not expect fails it."""
    chips = []
    with contextlib.ExitStack() as stack:
        def make(kind, options):
            # pytest's own folders are too deep for a socket's name.
            folder = stack.enter_context(tempfile.TemporaryDirectory())
            machine = qtest_machine.Machine(qemu, Path(folder), *(
                "".join(f",{text}" for text in texts) for texts in options))
            stack.callback(machine.close)
            select_port(machine, 0)
            made = [kind(machine, number) for number in range(len(options))]
            chips.extend(made)
            return made

        yield make
        for chip in chips:
            stats = chip.stats()
            assert stats["guest_errors"] == chip.errors_expected, (
                stats["last_error"])


@pytest.fixture
def power_on(boot):
    return lambda *options: boot(Chip, [options])[0]


@pytest.fixture
def chain(boot):
    """Makes untrained chips, wired from left to right in `order`."""
    def make(count, *common, order=None):
        options = [list(common) for _ in range(count)]
        order = order or range(count)
        for left, right in zip(order, order[1:]):
            options[right].append(f"ctc-left=m50-{left}")
        return boot(LinkedChip, options)
    return make


@pytest.fixture
def chip(power_on):
    """A default chip with its rings set up."""
    chip = power_on()
    assert chip.reset_ipu()
    return chip
