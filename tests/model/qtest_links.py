# SPDX-License-Identifier: MIT
"""Several chips in one machine, and the training of their links."""

import qtest_driver as hw

LEFT, RIGHT = 0, 1
CHIP_ID, SOFT_RESET, CLOCKS = 0x70000104, 0x7000103C, 0x70001044
NIU_CTRL, NIU_STATUS = 0x70030000, 0x70030004
PHYS, CONTROLLERS = 0x3C0000, 0x3FC00
CRG, LOW_POWER, POWER, SRAM = 0x4, 0x14, 0x114, 0x11C
MAC0, MAC1, STATUS0, STATUS1 = 0x40000, 0x80000, 0x10, 0x14
MAILBOX = (0x54200000, 0x55200000)
TRAIN_MS = 0.5


def block_base(block):
    return 0x54000000 + 0x800000 * block


def start_up(block):
    """Steps of (verb, register, bits), by their number in the sequence."""
    role = "clear" if block < 2 else "set"
    return {
        1: [("set", POWER, 0x20)],
        2: [("clear", LOW_POWER, bit) for bit in (4, 2, 1)],
        3: [("rises", POWER, 1 << 14)],
        4: [("clear", SRAM, 2)],
        5: [("clear", CRG, 4)],
        6: [("set", CRG, 8)],
        7: [("rises", SRAM, 0x10)],
        8: [("set", SRAM, 4)],
        9: [("set", CRG, 0x30)],
        10: [("set", CRG, 0x300)],
        11: [("falls", mac + STATUS0, 1 << 31) for mac in (MAC0, MAC1)],
        12: [("set", CRG, 0xC0)],
        13: [("set", CRG, 3)],
        14: [(role, mac, 1) for mac in (MAC0, MAC1)],
        15: [("set", mac, 4) for mac in (MAC0, MAC1)],
    }


class Slot:
    """The machine as one chip's driver sees it."""

    def __init__(self, machine, number):
        self.machine, self.number = machine, number

    def __getattr__(self, name):
        if self.machine.selected != self.number:
            hw.select_port(self.machine, self.number)
        return getattr(self.machine, name)


class LinkedChip(hw.Chip):
    def __init__(self, machine, number):
        super().__init__(Slot(machine, number), number)

    def set(self, address, bits):
        self.write(address, self.read(address) | bits)

    def clear(self, address, bits):
        self.write(address, self.read(address) & ~bits)

    def pulse_reset(self, bits=PHYS):
        self.clear(SOFT_RESET, bits)
        self.set(SOFT_RESET, bits)

    def prepare(self):
        self.pulse_reset()
        self.set(CLOCKS, 0x780000)
        self.set(NIU_CTRL, 0x2AAAAA80)
        assert any(self.read(NIU_STATUS) >> 6 == 0 for _ in range(3))

    def start_block(self, block, steps=range(1, 16)):
        """Returns the step at which a poll gave up, or None."""
        for step in steps:
            for verb, register, bits in start_up(block)[step]:
                address = block_base(block) + register
                if verb in ("set", "clear"):
                    getattr(self, verb)(address, bits)
                elif not any(bool(self.read(address) & bits) == (verb == "rises")
                             for _ in range(3)):
                    return step
        return None

    def train(self):
        self.prepare()
        self.write(CHIP_ID, self.number)
        return [self.start_block(block) for block in range(4)]

    def lanes(self, side):
        """A bit for each lane that is up."""
        mask = 0
        for lane in range(4):
            mac = block_base(2 * side + lane // 2) + (MAC0, MAC1)[lane % 2]
            up = self.read(mac + STATUS0) & 3 == 3
            assert up == (self.read(mac + STATUS1) & 0x3F == 0x11)
            mask |= up << lane
        return mask

    def post(self, side, word):
        self.write(MAILBOX[side], 0x10000 | word)

    def mail(self, side):
        return self.read(MAILBOX[side] + 4) & 0xFFFF

    def idle(self, tiles=0x0F):
        self.vm.advance(10)
        return self.pointers(tiles) == [self.tail[n] for n in hw.each(tiles)]
