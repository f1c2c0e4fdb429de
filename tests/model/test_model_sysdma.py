# SPDX-License-Identifier: MIT
"""The system DMA engine, and the gate of its interrupt."""

import random

import pytest

import qtest_driver as hw
from qtest_driver import CPU_GATE, DDR, ONES, POISON, SYSDMA, SYSDMA_RUN

CPU_PENDING, CONFIG = CPU_GATE + 4, SYSDMA + 0x10
STATUS, CLEAR = SYSDMA + 0x188, SYSDMA + 0x198
DONE, BUS_ERROR = 3, 1 << 6
BYTES = 0x0020904000044000
TARGET, WORD = DDR + (8 << 20), 0x12345678


def start_word(chip, **changed):
    chip.write(DDR, WORD)
    chip.start_sysdma(DDR, TARGET, 1, **changed)


def outcome(chip):
    """The run bits and channel 0's status, after time for any transfer."""
    chip.vm.advance(10)
    return chip.read(SYSDMA_RUN), chip.read(STATUS)


@pytest.mark.parametrize("source,target", [
    (DDR, TARGET + 3), (DDR, hw.SPM[1] + 0x2000), (hw.SPM[0] + 8, TARGET)])
def test_words_and_a_tail_of_bytes(chip, source, target):
    data = random.Random(1).randbytes(200005)
    chip.upload(source, data)
    chip.start_sysdma(source, target, 25000)
    chip.start_sysdma(source + 200000, target + 200000, 5, channel=3, control=BYTES)
    assert (chip.read(SYSDMA_RUN), chip.stats()["sysdma_bytes"]) == (9, 0)
    assert outcome(chip) == (0, DONE)
    stats = chip.stats()
    assert (stats["sysdma_transfers"], stats["sysdma_bytes"], stats["dma_bytes"]) == (
        2, len(data), len(data))
    assert chip.download(target - 1, len(data) + 2) == b"\x6b" + data + b"\x6b"


def test_longest_transfer(chip):
    chip.write(DDR + (4 << 20) - 4, WORD)
    chip.start_sysdma(DDR, TARGET, 0x80000)
    assert outcome(chip) == (0, DONE)
    assert chip.read(TARGET + (4 << 20) - 4) == WORD


def test_interrupt_is_the_rise_of_a_gated_level(chip):
    start_word(chip)
    assert outcome(chip) == (0, DONE)
    assert (chip.read(CPU_PENDING), chip.vector()) == (1, None)
    chip.write(CPU_GATE, 0x101)
    assert chip.vector() == 4

    start_word(chip, channel=1)
    chip.vm.advance(1)
    chip.write(CLEAR, DONE, 8)
    assert (chip.read(CPU_PENDING), chip.vector()) == (1, None)

    chip.write(CLEAR + 0x100, DONE, 8)
    assert chip.read(CPU_PENDING) == 0
    start_word(chip)
    chip.vm.advance(1)
    assert chip.vector() == 4


@pytest.mark.parametrize("option,changed,vector", [
    ("vector-cpu=6", {}, 6), ("ipu-irq=off", {}, 4), ("sysdma-irq=off", {}, None),
    ("vector-cpu=4", {"signal": 0}, None), ("vector-cpu=4", {"config": 1}, None)])
def test_interrupt(power_on, option, changed, vector):
    chip = power_on(option)
    chip.write(CPU_GATE, 1)
    start_word(chip, **changed)
    assert (outcome(chip), chip.vector()) == ((0, DONE), vector)


def test_scratchpads_out_of_reach(power_on):
    chip = power_on("sysdma-spm=off")
    chip.start_sysdma(DDR, hw.SPM[0], 1)
    assert outcome(chip) == (0, BUS_ERROR)


@pytest.mark.parametrize("fault,expected", [
    ("sysdma-abort", (0, BUS_ERROR)), ("sysdma-dead absent", (ONES, ONES)),
    ("sysdma-dead frozen", (1, 0)), ("sysdma-dead hollow", (0, DONE))])
def test_faults_move_nothing(chip, fault, expected):
    chip.fault(fault)
    start_word(chip)
    assert (outcome(chip), chip.read(TARGET)) == (expected, POISON)


@pytest.mark.parametrize("until,after_stop,after_release,word", [
    ("stop", 0, 0, POISON), ("release", 1, 0, WORD), ("reset", 1, 1, POISON)])
def test_stuck(chip, until, after_stop, after_release, word):
    chip.fault(f"sysdma-stuck --until {until}")
    start_word(chip)
    assert outcome(chip) == (1, 0)
    chip.write(SYSDMA_RUN, 1 << 16, 8)
    assert outcome(chip)[0] == after_stop
    chip.fault("dma-release")
    assert (outcome(chip)[0], chip.read(TARGET)) == (after_release, word)
    chip.flr()
    assert chip.stats()["sysdma_active"] == 0


@pytest.mark.parametrize("keep,running,config", [("on", 1, 3), ("off", 0, 0)])
def test_ipu_reset(power_on, keep, running, config):
    chip = power_on(f"keep-sysdma={keep}", "sysdma-stuck=1")
    start_word(chip)
    assert chip.reset_ipu()
    assert (chip.read(SYSDMA_RUN), chip.read(CONFIG)) == (running, config)


@pytest.mark.parametrize("message,transfer,changed", [
    ("engine is disabled", (DDR, TARGET, 1), {"config": 0}),
    ("unproven", (DDR, TARGET, 1), {"control": BYTES | 1 << 4}),
    ("unproven", (DDR, TARGET, 1), {"limits": 0}),
    ("COUNT is too large", (DDR, TARGET, 0x80001), {}),
    ("not aligned", (DDR + 4, TARGET, 1), {}),
    ("overlap", (DDR, DDR + 15, 2), {}),
    ("overlap", (DDR + 8, DDR, 2), {}),
    ("outside chip memory", (hw.LOAD, TARGET, 1), {}),
    ("outside chip memory", (DDR, hw.SPM[0] + 0xFFFF9, 1), {}),
    ("firmware's memory", (DDR, hw.TELEMETRY, 1), {}),
])
def test_bad_transfer(chip, message, transfer, changed):
    chip.start_sysdma(*transfer, **changed)
    assert outcome(chip) == (0, BUS_ERROR)
    chip.expect_error(message)


@pytest.mark.parametrize("message,address,value,size", [
    ("started while running", SYSDMA_RUN, 0x10001, 8),
    ("reprogrammed while running", SYSDMA + 0x108, 0, 8),
    ("unknown channel", SYSDMA_RUN, 0x100010, 8),
    ("no 4-byte write", SYSDMA_RUN, 0x10000, 4),
    ("no 8-byte write", SYSDMA + 0x28, 0x10001, 8),
    ("no 8-byte write", STATUS, 0, 8),
])
def test_bad_write_changes_nothing(chip, message, address, value, size):
    start_word(chip)
    chip.write(address, value, size)
    chip.expect_error(message)
    assert (outcome(chip), chip.read(TARGET)) == ((0, DONE), WORD)
