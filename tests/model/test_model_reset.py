# SPDX-License-Identifier: MIT
"""The mailbox, each kind of reset, and resets that go wrong."""

import pytest

import qtest_driver as hw
from qtest_driver import DDR, MSG_SET, ONES, POISON, RESET_ACK

PORT_LINK_STATUS, PORT_SLOT_STATUS = hw.PORT + 0x66, hw.PORT + 0x6E
PORT_UNCORRECTABLE = hw.PORT + 0x104


def hang(chip):
    assert not chip.run(chip.kernel(hw.HANG))


def link_is_up(chip):
    return bool(chip.vm.read(PORT_LINK_STATUS, 2) & 0x2000)


def climb(chip, level):
    if level == "flr":
        chip.flr()
    elif level == "full":
        chip.send(7)
    elif level == "direct":
        chip.write(hw.CHIP_RESET, 1)
    elif level == "bus":
        chip.vm.write(hw.PORT + 0x3E, 0x40, 2)
        chip.vm.write(hw.PORT + 0x3E, 0, 2)
    chip.revive()


def test_ipu_reset_takes_its_time_and_keeps_only_ddr(chip):
    hang(chip)
    chip.write(DDR + 0x100000, 1)
    chip.write(hw.SPM[0] + 0x2000, 1)
    chip.request_ipu_reset()
    assert chip.vm.read(MSG_SET) == 0x100
    assert not chip.acknowledged(1.9)
    assert chip.vm.read(MSG_SET) == 0
    assert chip.acknowledged(0.2)
    chip.set_niu(True)
    assert chip.read(hw.queue(0) + hw.Q_CFG) == 0
    assert (chip.read(DDR + 0x100000), chip.read(hw.SPM[0] + 0x2000)) == (1, POISON)
    chip.set_up_rings()
    assert chip.works()


@pytest.mark.parametrize("level,counter", [
    ("flr", "flrs"), ("full", "chip_resets"), ("direct", "chip_resets"),
    ("bus", "bus_resets")])
def test_deeper_resets_lose_everything(chip, level, counter):
    hang(chip)
    chip.open_window(2, DDR)
    climb(chip, level)
    stats = chip.stats()
    assert {key for key in ("flrs", "chip_resets", "bus_resets")
            if stats[key]} == {counter}
    assert chip.vm.read(hw.BAR4 + 0x3504) == 0
    assert chip.read(DDR) == POISON
    assert chip.reset_ipu() and chip.works()


def test_full_reset_drops_the_link_and_firmware_boots_later(power_on):
    chip = power_on("ready-power=6")
    assert chip.vm.read(hw.POWER) == 6 and link_is_up(chip)
    chip.send(7)
    chip.vm.advance(49)
    assert not chip.present() and not link_is_up(chip)
    assert chip.vm.read(PORT_SLOT_STATUS, 2) & 0x100
    assert chip.vm.read(hw.POWER) == chip.vm.read(hw.BAR0) == ONES
    chip.vm.advance(2)
    assert chip.present() and link_is_up(chip)
    assert chip.vm.read(hw.CONFIG + hw.COMMAND, 2) == 0
    chip.configure()
    assert (chip.vm.read(hw.POWER), chip.read(hw.TELEMETRY)) == (0, ONES)
    chip.expect_error("before the firmware has trained the DDR")
    chip.request_ipu_reset()
    assert not chip.acknowledged(1000)
    assert (chip.vm.read(hw.POWER), chip.vm.read(MSG_SET)) == (6, 0)
    assert chip.reset_ipu()


def test_gone_and_back(chip):
    chip.submit(chip.kernel(hw.DELAY, 1000))
    chip.fault("gone")
    chip.vm.write(hw.BAR0, 0)
    chip.vm.advance(1000)
    assert not chip.present() and chip.vector() is None
    assert chip.vm.read(hw.BAR0) == chip.vm.read(MSG_SET) == ONES
    chip.fault("back")
    chip.revive()
    assert chip.read(DDR) == POISON
    assert chip.reset_ipu() and chip.works()


def test_reads_of_a_dead_chip_are_counted(chip):
    chip.fault("gone")
    for address in (hw.BAR0, hw.BAR2, hw.POWER, hw.CONFIG):
        assert chip.vm.read(address) == ONES
    stats = chip.stats()
    assert (stats["dead_reads"], stats["dead_config_reads"]) == (3, 1)


def test_port_reports_surprise_down(chip):
    def reported():
        status = chip.vm.read(PORT_UNCORRECTABLE)
        chip.vm.write(PORT_UNCORRECTABLE, status)
        return status == 0x20

    chip.fault("surprise-down 1")
    for level, expected in (("flr", False), ("full", True), ("full", False)):
        climb(chip, level)
        assert reported() == expected
    chip.fault("surprise-report")
    assert reported() and chip.stats()["surprise_downs"] == 2


@pytest.mark.parametrize("level", ["flr", "full", "bus"])
def test_deeper_resets_clear_aspm_and_the_routes(chip, level):
    routes = chip.routes()
    assert all(routes)
    chip.vm.write(hw.CONFIG + hw.LNKCTL, 1, 2)
    assert chip.vm.read(hw.CONFIG + hw.LNKCTL, 2) == 1
    climb(chip, level)
    assert chip.vm.read(hw.CONFIG + hw.LNKCTL, 2) == 0
    assert not any(chip.routes())
    assert chip.reset_ipu() and chip.works() and chip.vector() is None
    assert chip.stats()["interrupts_unrouted"] == 1
    for n, word in enumerate(routes):
        chip.write(hw.ROUTE + 4 * n, word)
    assert chip.works(0xF0) and chip.vector() == 1


def test_routes_and_scratchpads_can_be_kept(power_on):
    chip = power_on("keep-routes=on", "keep-spm=on")
    routes = chip.routes()
    chip.write(hw.SPM[0], 1)
    assert chip.reset_ipu() and chip.read(hw.SPM[0]) == 1
    climb(chip, "full")
    assert (chip.routes(), chip.read(hw.SPM[0])) == (routes, POISON)


@pytest.mark.parametrize("how", ["property", "fault"])
def test_firmware_that_resets_in_silence(power_on, how):
    chip = power_on("reset-ack=off") if how == "property" else power_on()
    if how == "fault":
        chip.fault("reset-silent on")
    chip.set_up_rings()
    hang(chip)
    assert not chip.reset_ipu()
    assert chip.read(hw.queue(0) + hw.Q_BASE) == 0
    chip.set_up_rings()
    assert chip.works()


def test_ipu_reset_ends_all_ones(chip):
    chip.fault("ipu-ones always")
    assert chip.reset_ipu() and chip.works()


@pytest.mark.parametrize("answer", [None, 0, 4])
def test_sleep_and_waking(power_on, answer):
    chip = power_on(f"holds-image={'off' if answer is None else 'on'}")
    for address in (DDR, hw.SPM[0], hw.LP_MODE, hw.CPU_GATE):
        chip.write(address, 1)
        assert chip.read(address) == 1
    chip.fault("sleep")
    assert chip.vm.read(hw.POWER) == 2 and not any(chip.routes())
    chip.send(2)
    chip.vm.advance(1)
    if answer is not None:
        chip.vm.advance(1000)
        assert chip.vm.read(hw.POWER) == 3
        chip.vm.write(hw.POWER, answer)
    assert chip.vm.read(hw.POWER) == 5
    chip.vm.advance(3)
    assert chip.vm.read(hw.POWER) == 6
    chip.send(3)
    assert (chip.read(DDR), chip.read(hw.SPM[0])) == (1, POISON)


def test_gone_in_mid_reset(chip):
    chip.send(7)
    chip.vm.advance(1)
    chip.fault("gone")
    chip.vm.advance(1000)
    assert not chip.present()
    chip.fault("clear")
    assert chip.present()


def test_failed_resets_are_counted_off(chip):
    chip.fault("reset-fail 2")
    assert [chip.reset_ipu() for _ in range(3)] == [False, False, True]


def test_useless_resets_are_counted_off(chip):
    chip.fault("reset-useless 2")
    for cured in (False, False, True):
        assert chip.reset_ipu()
        assert chip.works() == cured


@pytest.mark.parametrize("fault", ["reset-fail", "reset-useless"])
@pytest.mark.parametrize("upto,cured", [
    ("ipu", [True, True]), ("flr", [False, True]), ("full", [False, False])])
def test_a_deeper_reset_ends_the_fault(chip, fault, upto, cured):
    chip.fault(f"{fault} always --upto {upto}")
    assert not (chip.reset_ipu() and chip.works())
    for level, expected in zip(("flr", "full"), cured):
        climb(chip, level)
        assert (chip.reset_ipu() and chip.works()) == expected
    chip.fault("clear")
    assert chip.reset_ipu() and chip.works()


def test_reset_needs_pause(chip):
    chip.fault("reset-needs-pause")
    assert chip.reset_ipu() and chip.works()
    hang(chip)
    for pause, cured in ((500, False), (99, False), (100, True)):
        chip.vm.advance(pause)
        assert chip.reset_ipu()
        assert chip.works() == cured


def test_reset_delay(chip):
    chip.fault("reset-delay 500")
    chip.request_ipu_reset()
    assert not chip.acknowledged(501) and chip.acknowledged(2)


def test_held_ipu_reset(chip):
    chip.fault("reset-hold")
    chip.request_ipu_reset()
    assert not chip.acknowledged(5000)
    assert chip.stats()["resets_held"] == 1
    chip.fault("reset-release")
    assert chip.acknowledged() and chip.stats()["resets_held"] == 0


@pytest.mark.parametrize("level", ["flr", "full"])
def test_held_deeper_reset(chip, level):
    chip.fault(f"reset-hold {level}")
    assert chip.reset_ipu()
    chip.flr() if level == "flr" else chip.send(7)
    chip.vm.advance(5000)
    assert not chip.present() and chip.stats()["resets_held"] == 1
    chip.fault("reset-release")
    assert chip.present()


@pytest.mark.parametrize("when", ["on", "after-reset"])
def test_dead_firmware(chip, when):
    chip.fault(f"firmware-dead {when}")
    assert chip.reset_ipu() == (when == "after-reset")
    climb(chip, "direct")
    assert chip.present() and not chip.reset_ipu()
    chip.fault("firmware-dead off")
    assert chip.reset_ipu() and chip.works()


@pytest.mark.parametrize("message,misuse", [
    ("NIU disconnect", lambda c: c.send(8)),
    ("still set", lambda c: (c.set_niu(False), c.send(8))),
    ("read back", lambda c: (c.set_niu(False), c.write(RESET_ACK, 0),
                             c.send(8))),
    ("not modelled", lambda c: c.send(16)),
    ("MSG_MASK_E2", lambda c: (c.vm.write(hw.MSG_MASK_E2, ONES),
                               c.vm.write(MSG_SET, 0x80))),
    ("before the IPU reset had ended",
     lambda c: (c.request_ipu_reset(), c.vm.advance(1), c.set_niu(True),
                c.write(hw.queue(0), 0))),
])
def test_misuse(chip, message, misuse):
    misuse(chip)
    chip.expect_error(message)
