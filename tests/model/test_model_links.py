# SPDX-License-Identifier: MIT
"""Chip links: training, the mailbox, resets, cuts, and SEND and RECV."""

import random

import pytest

import qtest_driver as hw
import qtest_links as ctc
from qtest_driver import RECV, SEND
from qtest_links import LEFT, RIGHT

BUFFER = 16384


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


def send(chip, side, data, tiles=0x0F):
    chip.submit(chip.kernel(SEND, chip.place(data), side, len(data)), tiles=tiles)


def receive(chip, side, size, tiles=0x0F):
    """Returns a function that reads what has arrived."""
    address = chip.allocate(size)
    chip.submit(chip.kernel(RECV, address, side, size), tiles=tiles)
    return lambda: chip.download(address + hw.TO_IPU, size)


def retrain(*chips):
    for chip in chips:
        chip.train()
    chip.vm.advance(ctc.TRAIN_MS)


@pytest.fixture
def pair(chain):
    chips = chain(2)
    for chip in chips:
        assert chip.reset_ipu()
    retrain(*chips)
    return chips


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_lanes_come_up_in_their_time_and_in_either_order(chain, order):
    a, b = chips = chain(2, "ctc-train-us=3000")
    for number in order:
        a.vm.advance(10)
        assert chips[number].train() == [[7, 7, None, None], [None, None, 7, 7]][number]
    a.vm.advance(2.9)
    assert (a.lanes(RIGHT), b.lanes(LEFT)) == (0, 0)
    a.vm.advance(0.1)
    assert [chip.lanes(side) for chip in chips for side in (LEFT, RIGHT)] == [0, 15, 15, 0]


def test_unused_side_with_a_clock_starts_and_stays_down(chain):
    chip, = chain(1, "ctc-idle-clock=on")
    assert chip.train() == [None] * 4
    chip.vm.advance(200)
    assert (chip.lanes(LEFT), chip.lanes(RIGHT)) == (0, 0)
    chip.post(LEFT, 1)


def test_lanes_of_equal_role_stay_down(pair):
    a, b = pair
    b.prepare()
    b.start_block(0)
    b.start_block(1, [step for step in range(1, 16) if step != 14])
    a.vm.advance(10)
    assert a.lanes(RIGHT) == 3


@pytest.mark.parametrize("steps,error", [
    ([2], "before VPH"), ([1, 2, 4, 5], "before PMA power"),
    ([1, 2, 3, 5], "SRAM bypassed"), ([1, 2, 3, 4, 6], "PERST"),
    ([*range(1, 7), 8], "before it was initialised"),
    ([*range(1, 8), 9], "before the SRAM was loaded"),
    ([*range(1, 11), 12], "before PhyStatus"),
    ([*range(1, 10), 14], "registers are in reset"),
    ([*range(1, 13), 15], "before the MAC and its clock"),
    ([*range(1, 14), 15, 14], "role changed")])
def test_step_out_of_order_is_a_guest_error(chain, steps, error):
    chip, = chain(1, "ctc-idle-clock=on")
    chip.prepare()
    chip.start_block(0, steps)
    chip.expect_error(error, len(ctc.start_up(0)[steps[-1]]))


def test_other_misuse(chain):
    chip, = chain(1)
    top = ctc.block_base(0)
    assert chip.read(top + ctc.CRG) == hw.ONES
    chip.expect_error("clock is off")
    chip.set(ctc.CLOCKS, 0x780000)
    chip.read(top + ctc.CRG)
    chip.expect_error("before the NIU is connected")
    chip.prepare()
    for address in (ctc.SOFT_RESET, ctc.CLOCKS, ctc.NIU_CTRL, top + ctc.CRG):
        chip.write(address, 0)
        chip.expect_error("unknown meaning")
    chip.start_block(0, [1])
    chip.clear(top + ctc.LOW_POWER, 7)
    chip.expect_error("in the order")
    chip.write(ctc.MAILBOX[LEFT], 5)
    chip.expect_error("mailbox word")
    for address in (ctc.CHIP_ID, top + 0xC0000, ctc.block_base(1) + 0x200004):
        chip.read(address)
        chip.expect_error("unmapped")
    chip.clear(ctc.SOFT_RESET, ctc.PHYS)
    chip.read(top + ctc.CRG)
    chip.expect_error("in reset")


def test_mailbox_finds_neighbours_in_any_pci_order(chain):
    chips = chain(3, order=[2, 0, 1])
    retrain(*chips)
    for chip in chips:
        chip.post(LEFT, 0x10 + chip.number)
        chip.post(RIGHT, 0x20 + chip.number)
    assert [(chip.mail(LEFT), chip.mail(RIGHT)) for chip in chips] == [
        (0x22, 0x11), (0x20, 0), (0, 0x10)]


def test_stale_word_survives_a_phy_reset_only(pair):
    a, b = pair
    a.post(RIGHT, 7)
    b.pulse_reset()
    a.post(RIGHT, 8)
    assert (b.mail(LEFT), a.lanes(RIGHT)) == (7, 0)
    b.pulse_reset(ctc.PHYS | ctc.CONTROLLERS)
    assert b.mail(LEFT) == 0
    assert [chip.stats()["ctc_phy_resets"] for chip in pair] == [1, 3]


@pytest.mark.parametrize("how", ["flr", "full", "gone"])
def test_deeper_resets_restore_the_defaults(pair, how):
    a, b = pair
    a.post(RIGHT, 7)
    if how == "gone":
        b.fault("gone")
        b.fault("back")
    else:
        b.flr() if how == "flr" else b.send(7)
    b.revive()
    assert a.lanes(RIGHT) == 0
    assert b.read(ctc.CLOCKS) & 0x780000 == 0 and b.stats()["ctc_chip_id"] != 1
    retrain(b)
    assert (a.lanes(RIGHT), b.mail(LEFT)) == (15, 0)


@pytest.mark.parametrize("end", [0, 1])
def test_cut_lanes_stay_down_until_restored_and_retrained(pair, end):
    a, b = pair
    a.fault("link-down right --lane 2")
    retrain(pair[end])
    assert (a.lanes(RIGHT), b.lanes(LEFT)) == (11, 11)
    b.fault("link-up left")
    a.vm.advance(200)
    assert a.lanes(RIGHT) == 11
    retrain(pair[end])
    assert a.lanes(RIGHT) == 15
    b.fault("link-flap left")
    a.vm.advance(200)
    assert a.lanes(RIGHT) == 0
    retrain(pair[end])
    assert (a.stats()["ctc_right_lanes"], b.stats()["ctc_drops"]) == (4, 2)
    assert "no link on its left" in a.vm.fault_tool("0 link-down left").stderr


def test_both_directions_at_once(pair):
    a, b = pair
    there, back = noise(100001, 1), noise(70003, 2)
    at_a = receive(a, RIGHT, len(back), 0xF0)
    send(a, RIGHT, there)
    send(b, LEFT, back)
    at_b = receive(b, LEFT, len(there), 0xF0)
    assert a.idle(0xFF) and b.idle(0xFF)
    assert (at_b(), at_a()) == (there, back)
    stats = a.stats()
    assert (stats["ctc_sent_bytes"], stats["ctc_received_bytes"]) == (100001, 70003)


def test_stalled_receiver_holds_its_sender_back(pair):
    a, b = pair
    data = noise(5 * BUFFER)
    b.fault("ipu-hold")
    arrived = receive(b, LEFT, len(data))
    send(a, RIGHT, data)
    assert not a.idle() and a.pointers() == [0] * 4
    assert (a.stats()["stalled_tiles"], b.stats()["ctc_in_flight"]) == (4, BUFFER)
    b.fault("ipu-release")
    assert a.idle() and b.idle() and arrived() == data


def test_ipu_reset_leaves_stale_data_in_the_link(pair):
    a, b = pair
    send(a, RIGHT, b"stale")
    assert a.idle() and a.reset_ipu() and b.reset_ipu()
    send(a, RIGHT, b"fresh")
    arrived = receive(b, LEFT, 5)
    assert b.idle() and arrived() == b"stale"


def test_drop_discards_data_and_strands_transfers(pair):
    a, b = pair
    send(a, RIGHT, noise(2 * BUFFER))
    receive(a, RIGHT, 1, 0xF0)
    assert not a.idle()
    a.fault("link-flap right --lane 3")
    retrain(b)
    assert (b.stats()["ctc_discarded_bytes"], b.stats()["ctc_in_flight"]) == (BUFFER, 0)
    send(b, LEFT, b"x")
    arrived = receive(b, LEFT, 5)
    assert not a.idle(0x0F) and not a.idle(0xF0) and not b.idle()
    assert a.stats()["ctc_stranded"] == 2
    assert a.reset_ipu()
    send(a, RIGHT, b"fresh")
    assert b.idle() and arrived() == b"fresh"


@pytest.mark.parametrize("flaw", ["lane", "id"])
def test_data_needs_four_lanes_and_consecutive_ids(pair, flaw):
    a, b = pair
    a.fault("link-flap right --lane 1") if flaw == "lane" else b.write(ctc.CHIP_ID, 2)
    send(a, RIGHT, b"data")
    assert not a.idle()
    retrain(b) if flaw == "lane" else b.write(ctc.CHIP_ID, 1)
    assert a.idle() and b.stats()["ctc_in_flight"] == 4


@pytest.mark.parametrize("side,tiles", [(2, 0x0F), (RIGHT, 0xFF)])
def test_bad_transfer_is_a_kernel_fault(chip, side, tiles):
    send(chip, side, b"data", tiles)
    chip.vm.advance(10)
    assert chip.read(hw.ERR_INFO) == 4
