# SPDX-License-Identifier: MIT
"""Rings, tiles and their interrupts."""

import struct

import pytest

import qtest_driver as hw
from qtest_driver import (COPY, DELAY, DONE, NOP, Q_CFG, Q_PTR, Q_PUSH, TO_IPU,
                          descriptor, queue)

ENTRY = descriptor(0, 0)


def test_work_completes_later_and_interrupts_once(chip):
    chip.submit(chip.kernel(NOP), chip.kernel(DELAY, 5000))
    assert chip.read(queue(0) + Q_PTR) == 2
    chip.vm.advance(4.9)
    assert (chip.pointers(), chip.vector()) == ([1] * 4, None)
    chip.vm.advance(0.2)
    assert chip.read(queue(0) + Q_PTR) == DONE | hw.EMPTY | 2 << 16 | 2
    assert (chip.pointers(), chip.vector()) == ([2] * 4, 0)
    stats = chip.stats()
    assert [stats[key] for key in ("interrupts", "batches", "doorbells",
                                   "kernels_finished")] == [1, 1, 4, 2]


def test_no_interrupt_while_done_is_set(chip):
    chip.submit(chip.kernel(NOP))
    chip.vm.advance(1)
    assert chip.vector() == 0
    assert chip.works() and chip.vector() is None
    assert chip.works() and chip.vector() == 0


def test_only_tile_0_interrupts(chip):
    nop = chip.kernel(NOP)
    for tile in range(4):
        chip.push(tile, [descriptor(*nop, irq=tile != 0)])
    chip.vm.advance(1)
    assert [chip.read(queue(n) + Q_PTR) >> 31 for n in range(4)] == [
        0, 1, 1, 1]
    assert chip.vector() is None


@pytest.mark.parametrize("option,vectors,mask,expected", [
    ("seed=1", 8, 0, 1), ("vector-core1=6", 8, 0, 6),
    ("vector-core1=6", 4, 0, 2), ("seed=1", 1, 0, 0), ("seed=1", 0, 0, None),
    ("ipu-irq=off", 8, 0, None), ("seed=1", 8, 1 << 31, None),
    ("seed=1", 1, 2, None), ("irq-drop=1", 8, 0, None)])
def test_routing_and_mask(power_on, option, vectors, mask, expected):
    chip = power_on(option)
    chip.enable_msi(vectors)
    chip.vm.write(hw.CONFIG + hw.MSI_MASK, mask)
    assert chip.reset_ipu() and chip.works(0xF0)
    chip.vm.write(hw.CONFIG + hw.MSI_MASK, 0)
    assert chip.vector() == expected


def test_spurious_interrupt(chip):
    chip.fault("irq-spurious 0x20")
    assert chip.vector() == 5


def test_tiles_finish_in_any_order(chip):
    chip.fault("skew 1000000")
    nop, orders = chip.kernel(NOP), set()
    for count in range(1, 9):
        chip.submit(nop)
        order = []
        for _ in range(21):
            chip.vm.advance(0.05)
            order += [tile for tile, at in enumerate(chip.pointers())
                      if at == count and tile not in order]
        orders.add(tuple(order))
    assert {len(order) for order in orders} == {4}
    assert len({order[-1] for order in orders}) > 1


def test_a_late_tile_withholds_its_share_and_the_next_kernel(chip):
    source, middle, target = chip.place(b"abcdefgh"), *map(chip.allocate,
                                                           (8, 8))
    chip.fault("ipu-hold 0x40")
    assert not chip.run(chip.kernel(COPY, middle, source, 8), tiles=0xFF)
    assert chip.vector() == 0
    assert not chip.run(chip.kernel(COPY, target, middle, 8))
    assert chip.pointers(0xFF) == [1, 1, 1, 1, 1, 1, 0, 1]
    assert chip.download(middle + TO_IPU, 8) == b"abcdefkh"
    chip.fault("ipu-release")
    chip.vm.advance(1)
    assert chip.download(target + TO_IPU, 8) == b"abcdefgh"


def test_two_core_kernel_waits_for_both_cores(chip):
    slow, nop = chip.kernel(DELAY, 5000), chip.kernel(NOP)
    chip.submit(slow, tiles=0xF0)
    chip.submit(nop, tiles=0xFF)
    chip.vm.advance(4)
    assert chip.pointers(0xFF) == [0] * 8
    chip.vm.advance(2)
    assert chip.pointers(0xFF) == [1] * 4 + [2] * 4


def test_long_kernel_is_sliced_and_spares_the_other_core(chip):
    size = 16 << 20
    copy = chip.kernel(COPY, chip.allocate(size), chip.allocate(size), size)
    nop = chip.kernel(NOP)
    chip.submit(copy)
    chip.submit(nop, tiles=0xF0)
    chip.vm.advance(0.5)
    assert chip.pointers(0xFF) == [0] * 4 + [1] * 4
    chip.vm.advance(100)
    assert chip.pointers() == [1] * 4


def test_each_core_reads_parameters_from_its_own_spm(chip):
    target, code = chip.allocate(8), chip.kernel(COPY)[0]
    for spm, text in zip(hw.SPM, (b"aaaaaaaa", b"bbbbbbbb")):
        chip.upload(spm + 0x2001,
                    struct.pack("<5Q", 0, 3, target, chip.place(text), 8))
    assert chip.run((code, 0x2002001), tiles=0xFF)
    assert chip.download(target + TO_IPU, 8) == b"aaaabbbb"


def test_ring_fills_and_wraps(chip):
    nop = chip.kernel(NOP)
    assert chip.run(nop)
    for count in (255, 255, 255, 255, 4):
        chip.submit(*[nop] * count)
    assert chip.read(queue(0) + Q_PTR) == hw.FULL | 1 << 16 | 1
    chip.write(queue(0) + Q_PUSH, 1)
    chip.expect_error("overfills")
    chip.vm.advance(10)
    assert chip.stats()["kernels_finished"] == 1025
    assert chip.works()


@pytest.mark.parametrize("options,pointers", [
    ("", [0] * 4), ("--after 1", [2] * 4), ("--tile 2", [1, 1, 0, 1]),
    ("--tile 3 --kernel last", [2, 2, 2, 1]), ("--core 1", [4] * 4)])
def test_injected_hang(chip, options, pointers):
    nop = chip.kernel(NOP)
    chip.fault(f"hang {options}")
    chip.run(nop, nop)
    chip.run(nop, nop)
    assert chip.pointers() == pointers
    assert chip.works(0xF0) == (options != "--core 1")
    assert chip.stats()["hangs"] == 1
    assert chip.reset_ipu() and chip.works(0xFF)


def test_both_cores_hang(chip):
    chip.fault("hang --core 0")
    chip.fault("hang --core 1")
    assert not chip.works(0x0F) and not chip.works(0xF0)


@pytest.mark.parametrize("fields,reason,count", [("on", 2, 0x10002),
                                                 ("off", 0, 0)])
def test_kernel_fault_is_reported_but_no_guest_error(power_on, fields, reason,
                                                     count):
    chip = power_on(f"error-fields={fields}")
    assert chip.reset_ipu()
    chip.write(queue(0) + hw.DBG_CFG, 1)
    assert not chip.run(chip.kernel(NOP), chip.kernel(999))
    assert (chip.vector(), chip.stats()["kernel_faults"]) == (2, 1)
    assert chip.read(hw.ERR_INFO) == chip.read(0x4111C000) == reason
    assert chip.read(queue(0) + hw.DBG_COUNT) == count
    assert chip.reset_ipu() and chip.read(hw.ERR_INFO) == 0


def test_kernel_that_overwrites_a_ring_is_a_kernel_fault(chip):
    wild = chip.kernel(COPY, hw.RINGS - TO_IPU, chip.allocate(64), 64)
    assert not chip.run(wild, chip.kernel(NOP))
    assert chip.read(hw.ERR_INFO) == 7


def test_fused_off_core(power_on):
    chip = power_on("core-mask=2")
    assert chip.reset_ipu(0xF0)
    chip.push(4, [descriptor(0, 0, 0xF0)])
    chip.expect_error("CORE_ID")
    chip.write(hw.CORE_ID, 0)
    assert chip.reset_ipu(0xF0) and chip.works(0xF0)
    chip.write(hw.RINGS, 0)
    assert chip.read(queue(0) + Q_PTR) == hw.ONES
    chip.expect_error("fused-off")
    chip.push(4, [descriptor(0, 0, 0xFF)])
    chip.expect_error("TILES")


def test_doorbell_for_a_used_descriptor(chip):
    assert chip.works() and chip.reset_ipu()
    chip.write(queue(0) + Q_PUSH, 1)
    chip.expect_error("not freshly written")


@pytest.mark.parametrize("skipped", [0x2004, 0x7000, 0xD000])
def test_tile_that_was_not_set_up(power_on, skipped):
    chip = power_on()
    chip.set_up_rings(skip=skipped)
    chip.push(0, [ENTRY])
    chip.expect_error("were set up")


def test_rings_that_disagree(chip):
    kernels = [chip.kernel(NOP), chip.kernel(NOP)]
    for tile in range(4):
        chip.push(tile, [descriptor(*kernels[tile == 3])])
    chip.vm.advance(1)
    chip.expect_error("different kernels")


def ring(chip, count=1):
    chip.write(queue(0) + Q_PUSH, count)


def configure(chip, *values):
    for value in values:
        chip.write(queue(0) + Q_CFG, value)


@pytest.mark.parametrize("message,misuse", [
    ("not freshly written", lambda c: (c.fill(0, [ENTRY[:12]]), ring(c))),
    ("not freshly written", lambda c: (c.fill(0, [ENTRY]), ring(c, 2))),
    ("read back", lambda c: (c.fill(0, [ENTRY], read_back=False),
                             c.fill(1, [ENTRY]), ring(c))),
    ("wider than 8 bits", lambda c: ring(c, 256)),
    ("unconfigured", lambda c: (configure(c, 0x04000010), c.push(0, [ENTRY]))),
    ("SET raised", lambda c: configure(c, 0, 0x04000110)),
    ("known address", lambda c: configure(c, 0x03FF0010, 0x03FF0110)),
    ("holds work", lambda c: (c.push(0, [ENTRY]), configure(c, 0))),
    ("overwritten", lambda c: (c.push(0, [ENTRY]), c.write(hw.RINGS, 0))),
    ("malformed", lambda c: c.push(0, [descriptor(0, 0, irq=2)])),
    ("malformed", lambda c: c.push(0, [descriptor(0, 0, mode=2)])),
    ("malformed", lambda c: c.push(0, [descriptor(0, 0, reserved=1)])),
    ("LENGTH", lambda c: c.push(0, [descriptor(0, 0, mode=1, length=0)])),
    ("TILES", lambda c: c.push(0, [descriptor(0, 0, 0xF0)])),
    ("TILES", lambda c: c.push(0, [descriptor(0, 0, 0x01)])),
])
def test_misuse(chip, message, misuse):
    misuse(chip)
    chip.expect_error(message)
