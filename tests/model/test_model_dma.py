# SPDX-License-Identifier: MIT
"""The host DMA engine."""

import random
import re
from pathlib import Path

import pytest

import qtest_driver as hw
from qtest_driver import (ABORTED, DDR, DOORBELL, HOST, INT_STATUS, POISON,
                          RUNNING, STOPPED, TO_CHIP, TO_HOST)


def start_word(chip, host=HOST, **changed):
    chip.vm.write(host, 0x12345678)
    chip.start_dma(TO_CHIP, host, DDR, 4, **changed)


def stop(chip):
    chip.vm.write(TO_CHIP + DOORBELL, 2)
    chip.vm.write(TO_CHIP, 0)


@pytest.mark.parametrize("address", [DDR + 3, hw.SPM[0] + 0x2000, hw.SPM[1] + 0x2001])
def test_round_trip(chip, address):
    data = random.Random(1).randbytes(200001)
    chip.upload(address, data)
    assert chip.download(address, len(data) + 1) == data + b"\x6b"
    assert chip.stats()["dma_bytes"] == 2 * len(data) + 1


def test_all_channels_at_once(chip):
    for channel in range(8):
        chip.vm.write(HOST + 4 * channel, channel + 1)
        chip.start_dma(TO_CHIP + 0x200 * channel, HOST + 4 * channel,
                       DDR + 4 * channel, 4)
    assert chip.stats()["dma_active"] == 8
    chip.vm.advance(1)
    assert [chip.read(DDR + 4 * n) for n in range(8)] == [*range(1, 9)]


def test_work_is_asynchronous_and_sliced(chip):
    chip.start_dma(TO_CHIP, HOST, DDR, 64 << 20)
    assert chip.stats()["dma_bytes"] == 0
    assert chip.dma_status(TO_CHIP, 0.01) == RUNNING
    stop(chip)
    assert chip.dma_status(TO_CHIP) == STOPPED
    assert 0 < chip.stats()["dma_bytes"] < 64 << 20
    assert (chip.read(DDR), chip.read(DDR + (63 << 20))) == (0, POISON)


def test_zeros_cost_no_host_memory(chip):
    def resident():
        status = Path(f"/proc/{chip.vm.process.pid}/status").read_text()
        return int(re.search(r"RssAnon:\s*(\d+)", status)[1]) << 10

    chip.write(DDR + 4096, 1)
    before = resident()
    chip.start_dma(TO_CHIP, HOST, DDR, 512 << 20)
    assert chip.dma_status(TO_CHIP, 100) == STOPPED
    assert resident() - before < 32 << 20
    assert chip.read(DDR + 4096) == chip.read(DDR + (511 << 20)) == 0


@pytest.mark.parametrize("setup,mask,vector", [
    (0x78, 0, 7), (0x50, 0, None), (0x79, 0, None), (0x78, 0x100, None)])
def test_interrupt(chip, setup, mask, vector):
    chip.vm.write(hw.CONFIG + hw.MSI_MASK, mask)
    start_word(chip, setup=setup)
    assert chip.dma_status(TO_CHIP) == STOPPED
    assert chip.vm.read(TO_CHIP + INT_STATUS) == 1
    assert chip.vector() == vector


def test_no_interrupt_until_the_last_is_cleared(chip):
    for clear, vector in ((7, 7), (0, None), (7, 7)):
        start_word(chip, setup=0x78, clear=clear)
        assert chip.dma_status(TO_CHIP) == STOPPED
        assert chip.vector() == vector


@pytest.mark.parametrize("dma64,status", [("on", STOPPED), ("off", RUNNING)])
def test_above_4_gib(power_on, dma64, status):
    chip = power_on(f"dma64={dma64}")
    start_word(chip, hw.HIGH_HOST)
    assert chip.dma_status(TO_CHIP, 5000) == status
    assert chip.read(DDR) == (0x12345678 if status == STOPPED else POISON)
    stop(chip)
    assert chip.dma_status(TO_CHIP) == STOPPED


def test_abort(chip):
    chip.fault("dma-abort")
    start_word(chip, setup=0x78)
    assert chip.dma_status(TO_CHIP) == ABORTED
    assert (chip.vm.read(TO_CHIP + INT_STATUS), chip.vector()) == (4, 7)
    assert chip.download(DDR, 1) == b"\x6b"


@pytest.mark.parametrize("until,after_stop,after_release,word", [
    ("stop", STOPPED, STOPPED, POISON),
    ("release", RUNNING, STOPPED, 0x12345678),
    ("reset", RUNNING, RUNNING, POISON)])
def test_stuck(chip, until, after_stop, after_release, word):
    chip.fault(f"dma-stuck --until {until}")
    start_word(chip)
    assert chip.dma_status(TO_CHIP, 5000) == RUNNING
    stop(chip)
    assert chip.reset_ipu()
    assert chip.dma_status(TO_CHIP) == after_stop
    chip.fault("dma-release")
    assert chip.dma_status(TO_CHIP) == after_release
    assert chip.read(DDR) == word
    chip.flr()
    assert chip.stats()["dma_active"] == 0


@pytest.mark.parametrize("message,transfer,changed", [
    ("list mode", (TO_CHIP, HOST, DDR, 4), {"control": 1}),
    ("while disabled", (TO_CHIP, HOST, DDR, 4), {"enable": 0}),
    ("size out of range", (TO_CHIP, HOST, DDR, 0), {}),
    ("outside chip memory", (TO_CHIP, HOST, hw.LOAD, 4), {}),
    ("outside chip memory", (TO_HOST, hw.SPM[0], HOST, 0x100001), {}),
    ("outside chip memory", (TO_HOST, 2**64 - 2, HOST, 4), {}),
    ("firmware's memory", (TO_CHIP, HOST, hw.TELEMETRY, 4), {}),
    ("not mapped memory", (TO_HOST, DDR, 1 << 39, 4), {}),
    ("not mapped memory", (TO_HOST, DDR, hw.MSG_SET, 4), {}),
])
def test_bad_transfer(chip, message, transfer, changed):
    chip.start_dma(*transfer, **changed)
    assert chip.dma_status(transfer[0]) == ABORTED
    chip.expect_error(message)


def test_without_bus_mastering(chip):
    chip.vm.write(hw.CONFIG + hw.COMMAND, 2, 2)
    start_word(chip)
    assert chip.dma_status(TO_CHIP) == ABORTED
    chip.expect_error("bus mastering")


def test_interrupt_with_no_address(chip):
    start_word(chip, setup=0x78, stop_msi=0)
    chip.vm.advance(1)
    chip.expect_error("no address")


@pytest.mark.parametrize("offset,value", [(0x28, 0), (0, 0), (DOORBELL, 1)])
def test_reprogramming_a_running_channel(chip, offset, value):
    start_word(chip)
    chip.vm.write(TO_CHIP + offset, value)
    chip.expect_error("while running")
    assert chip.dma_status(TO_CHIP) == STOPPED
    assert chip.read(DDR) == 0x12345678
