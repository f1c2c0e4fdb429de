# SPDX-License-Identifier: MIT
"""Config space, windows, memory and properties."""

import struct
import subprocess

import pytest

import qtest_driver as hw
from qtest_driver import BAR0, BAR2, BAR4, CONFIG, DDR, ONES, POISON

CTRL2, TARGET_LO = BAR4 + 0x3104, BAR4 + 0x3114


def extended_capabilities(chip):
    found, offset = {}, 0x100
    while offset and (header := chip.vm.read(CONFIG + offset)):
        found[header & 0xFFFF] = offset
        offset = header >> 20
    return found


def test_identity(chip):
    assert chip.present()
    assert chip.vm.read(CONFIG + 8) >> 8 == 0x058000
    assert chip.vm.read(CONFIG + 0x2C) == 0x11001AF4
    # 32 vectors advertised, 64-bit, maskable
    assert chip.vm.read(CONFIG + hw.MSI + 2, 2) & 0x18E == 0x18A


@pytest.mark.parametrize("flr,aer,serial", [
    (True, True, True), (False, False, True), (False, True, False),
    (True, False, False)])
def test_optional_capabilities(power_on, flr, aer, serial):
    chip = power_on(*(f"{name}={'on' if value else 'off'}" for name, value in
                      (("flr", flr), ("aer", aer), ("serial", serial))))
    found = extended_capabilities(chip)
    assert (1 in found, 3 in found) == (aer, serial)
    assert bool(chip.vm.read(CONFIG + hw.DEVCAP) & 1 << 28) == flr
    chip.flr()
    assert chip.stats()["flrs"] == flr
    assert (chip.vm.fault_tool("0 aer fatal").returncode == 0) == aer


@pytest.mark.parametrize("severity,register,devsta", [
    ("correctable", 0x10, 1), ("nonfatal", 4, 2), ("fatal", 4, 4)])
def test_aer(chip, severity, register, devsta):
    chip.fault(f"aer {severity}")
    assert chip.vm.read(CONFIG + extended_capabilities(chip)[1] + register)
    assert chip.vm.read(CONFIG + hw.DEVCTL + 2, 2) & 7 == devsta


@pytest.mark.parametrize("option", [
    "ddr-size=128M", "ddr-size=97G", "core-mask=0", "core-mask=4",
    "bar0-size=3M", "bar2-size=2K", "vector-error=8", "ready-power=3",
    "efuse-row=251", "dpc-above=1", "ipu-hold=256", "hang=1", "gone=1"])
def test_bad_property_is_refused_by_name(qemu, option):
    result = subprocess.run([*qemu, "-device", f"m50,{option}"], text=True,
                            capture_output=True, timeout=120)
    assert result.returncode == 1
    assert option.split("=")[0] in result.stderr.rpartition(": ")[2]


@pytest.mark.parametrize("size", ["4K", "4M", "64M"])
def test_any_window_size_runs_kernels(power_on, size):
    chip = power_on(f"bar0-size={size}")
    assert chip.reset_ipu() and chip.works(0xFF)


def test_memory_starts_as_poison_and_takes_any_alignment(chip):
    chip.write(DDR + 4093, 0x0807060504030201, 8)
    assert chip.read(DDR + 4092) == 0x0302016B
    assert chip.read(DDR + 4100, 2) == 0x6B08
    assert chip.read(DDR + 8192) == chip.read(hw.SPM[1]) == POISON


def test_memory_ends_at_its_size(power_on):
    chip = power_on("ddr-size=48G")
    end = 0x2000000000 + (48 << 30)
    chip.write(end - 4, 5)
    assert chip.read(end - 4) == 5
    assert chip.read(end) == ONES
    chip.expect_error("unmapped chip address")


@pytest.mark.parametrize("dead", [False, True])
def test_bar2(power_on, dead):
    chip = power_on(f"bar2-dead={'on' if dead else 'off'}")
    chip.open_window(2, DDR)
    chip.vm.write(BAR2, 7)
    assert chip.vm.read(BAR2) == (ONES if dead else 7)
    assert chip.read(DDR) == (POISON if dead else 7)


def test_a_scratchpad_is_writable_from_its_start(chip):
    chip.upload(hw.SPM[0], b"dump")
    chip.write(hw.SPM[1], 7)
    assert (chip.download(hw.SPM[0], 4), chip.read(hw.SPM[1])) == (b"dump", 7)


@pytest.mark.parametrize("first,size,cores,fields", [
    (0, "12G", 3, [0, 0, 0]), (10, "48G", 3, [0x11, 3, 16]),
    (198, "18G", 2, [0x10, 2, 9]), (250, "256M", 1, [0x01, 0, 0])])
def test_efuse_rows_need_both_of_their_copies(power_on, first, size, cores, fields):
    chip = power_on(f"efuse-row={first}", f"ddr-size={size}", f"core-mask={cores}")
    tim1 = chip.download(hw.TIM1, 0x80000)
    words = struct.unpack_from("<256I", tim1, hw.EFUSE - hw.TIM1)
    assert words[first] == chip.read(hw.EFUSE + 4 * first)
    assert [(words[row] | (words[row + 1] if row <= 200 else words[row] >> 16)) & 0xFFFF
            for row in range(first, first + 6, 2)] == fields


@pytest.mark.parametrize("fault,read", [
    ("ipu-ones", lambda c: c.read(hw.queue(0) + hw.Q_PTR)),
    ("link-ones", lambda c: c.read(0x7000103C)),
    ("dma-ones", lambda c: c.vm.read(hw.TO_CHIP + hw.DMA_STATUS))])
def test_one_block_reads_as_all_ones(chip, fault, read):
    chip.fault(f"{fault} 2")
    assert chip.vm.read(hw.POWER) == chip.read(hw.LOAD) == 0
    assert [read(chip) == ONES for _ in range(3)] == [True, True, False]
    assert chip.stats()["all_ones_reads"] == 2


def test_accesses_are_counted_once(chip):
    before = chip.stats()
    chip.write(DDR, 1, 8)
    chip.read(DDR, 8)
    after = chip.stats()
    assert [after[key] - before[key] for key in
            ("mmio_writes", "mmio_reads", "window_moves")] == [6, 2, 1]


def test_telemetry_and_load(chip):
    chip.fault("temperature 71500")
    assert chip.read(hw.TELEMETRY) == 0x58483241
    assert chip.read(hw.TELEMETRY + 0x1C) == 71500
    chip.write(hw.LOAD, 10000 << 16 | 25)
    stats = chip.stats()
    assert (stats["load_core0"], stats["load_core1"]) == (25, 10000)


@pytest.mark.parametrize("message,misuse", [
    ("closed window", lambda c: c.vm.read(BAR2)),
    ("closed window", lambda c: (c.vm.write(CTRL2, 0), c.vm.write(BAR0, 0))),
    ("before its CTRL2 was read",
     lambda c: (c.open_window(0, DDR, read_back=False), c.vm.read(BAR0))),
    ("not a multiple", lambda c: c.open_window(0, DDR + 4096)),
    ("while the window is open", lambda c: c.vm.write(TARGET_LO, 0)),
    ("does not match BAR0", lambda c: c.vm.write(CTRL2, 0xC0000200)),
    ("BAR4 + 0x3304", lambda c: c.vm.write(BAR4 + 0x3304, 0)),
    ("BAR4 + 0x10", lambda c: c.vm.read(BAR4 + 0x10)),
    ("unmapped chip address 0xc", lambda c: c.read(0xC)),
    ("unmapped chip address", lambda c: c.read(0x41144090)),
    ("read-only", lambda c: c.write(hw.ERR_INFO, 0)),
    ("read-only", lambda c: c.write(hw.CPU_GATE + 4, 0)),
    ("32-bit", lambda c: c.read(hw.LOAD, 2)),
    ("32-bit", lambda c: c.vm.write(hw.TO_CHIP + 0x20, 0, 8)),
    ("firmware's memory", lambda c: c.write(hw.TELEMETRY, 0)),
    ("firmware's memory", lambda c: c.write(0x2007F00000, 0)),
    ("firmware's memory", lambda c: c.write(hw.EFUSE, 0)),
    ("chip sleeps", lambda c: (c.vm.write(BAR4 + 0xFCC, 2), c.vm.read(BAR0))),
    ("after a full-chip reset", lambda c: (c.write(0x7000106C, 1), c.vm.read(BAR0))),
    ("above 100%", lambda c: c.write(hw.LOAD, 10001)),
    ("LP_MODE", lambda c: c.write(hw.LP_MODE, 4)),
    ("NIU_CTRL", lambda c: c.write(hw.NIU_CTRL, 1)),
    ("disconnected", lambda c: (c.set_niu(False), c.read(hw.queue(0)))),
    ("disconnected", lambda c: (c.set_niu(False), c.write(hw.SPM[0], 0))),
    ("disconnected", lambda c: (c.set_niu(False), c.write(hw.NIU_CTRL, 0xA00),
                                c.read(hw.queue(0)))),
])
def test_misuse(chip, message, misuse):
    misuse(chip)
    chip.expect_error(message)
