# SPDX-License-Identifier: MIT
"""The model's trace events."""

import qtest_driver as hw


def traced(chip, pattern, action):
    """The lines that the events of `pattern` log during action()."""
    start = len(chip.vm.log.read_text())
    chip.vm.qmp("trace-event-set-state", name=pattern, enable=True)
    action()
    chip.vm.qmp("trace-event-set-state", name=pattern, enable=False)
    return chip.vm.log.read_text()[start:].splitlines()


def test_nothing_is_traced_unasked(chip):
    assert chip.works()
    assert chip.vm.log.read_text() == ""


def test_windows(chip):
    assert traced(chip, "m50_window_*", lambda: (chip.write(hw.DDR, 7), chip.read(hw.DDR, 2))) == [
        "m50_window_close m50-0 BAR0",
        "m50_window_open m50-0 BAR0 at 0x2008000000",
        "m50_window_write m50-0 BAR0 0x2008000000 size 4 value 0x7",
        "m50_window_read m50-0 BAR0 0x2008000000 size 2 value 0x7"]


def test_doorbells(chip):
    assert traced(chip, "m50_doorbell", lambda: chip.works(0xF0)) == [
        f"m50_doorbell m50-0 tile {tile} adds 1 to 0 pending" for tile in range(4, 8)]


def test_dma(chip):
    def copy_and_abort():
        chip.upload(hw.DDR, b"12345")
        chip.fault("dma-abort")
        chip.start_dma(hw.TO_HOST + 0x200, hw.DDR, hw.HOST, 3)
        chip.vm.advance(1)

    assert traced(chip, "m50_dma_*", copy_and_abort) == [
        "m50_dma_start m50-0 read channel 0 chip 0x2008000000 host 0x1000000 size 5",
        "m50_dma_end m50-0 read channel 0 stopped with 0 left",
        "m50_dma_start m50-0 write channel 1 chip 0x2008000000 host 0x1000000 size 3",
        "m50_dma_end m50-0 write channel 1 aborted with 3 left"]


def test_system_dma(chip):
    def copy():
        chip.start_sysdma(hw.DDR, hw.SPM[0], 2, channel=1)
        chip.vm.advance(1)

    assert traced(chip, "m50_sysdma_*", copy) == [
        "m50_sysdma_start m50-0 channel 1 from 0x2008000000 to 0x80000000 size 16",
        "m50_sysdma_end m50-0 channel 1 done with 0 left"]


def test_interrupts(chip):
    def interrupt():
        chip.fault("irq-drop")
        assert chip.works() and chip.works(0xF0)
        chip.fault("irq-spurious 4")
        chip.start_dma(hw.TO_CHIP, hw.HOST, hw.DDR, 1, setup=0x78)
        chip.vm.advance(1)

    assert traced(chip, "m50_irq_*", interrupt) == [
        "m50_irq_lost m50-0 dropped",
        "m50_irq_ipu m50-0 core1 on vector 1",
        "m50_irq_spurious m50-0 on vector 2",
        "m50_irq_dma m50-0 address 0x8000 data 0x47"]


def test_resets(chip):
    assert traced(chip, "m50_reset_*", lambda: (chip.reset_ipu(), chip.send(7), chip.revive())) == [
        "m50_reset_ipu m50-0 wedged 0",
        "m50_reset_chip m50-0 full",
        "m50_reset_link m50-0 down",
        "m50_reset_link m50-0 up",
        "m50_reset_booted m50-0"]


def test_mailbox(chip):
    assert traced(chip, "m50_mailbox_*", chip.reset_ipu) == ["m50_mailbox_send m50-0 message 0x100"]
