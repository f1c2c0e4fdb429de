# SPDX-License-Identifier: MIT
"""A small driver that keeps every rule, in steps that a test can leave out."""

import struct

ECAM = 0xB0000000
PORT = ECAM + (0x10 << 15)
CONFIG = ECAM + (1 << 20)
BAR0, BAR2, BAR4 = 0xC0000000, 0xC8000000, 0xD0000000
COMMAND, MSI, DEVCAP, DEVCTL, LNKCTL = 0x04, 0x50, 0x74, 0x78, 0x80
MSI_MASK = MSI + 0x10

POWER, MSG_SET, MSG_MASK_E2 = BAR4 + 0xFCC, BAR4 + 0xFD0, BAR4 + 0xFDC
CORE_ID, LOAD, RESET_ACK = 0x41000020, 0x700003C0, 0x700003E0
NIU_CTRL, NIU_STATUS, CHIP_RESET = 0x70030080, 0x70030084, 0x7000106C
CPU_GATE, ROUTE, LP_MODE = 0x48000080, 0x60500008, 0x7000029C
Q_BASE, Q_CFG, Q_PUSH, Q_PTR, DBG_CFG, DBG_COUNT = 0, 4, 8, 0xC, 0x10, 0x18
DONE, EMPTY, FULL = 1 << 31, 1 << 30, 1 << 29
ERR_INFO = 0x41144080

TELEMETRY, RINGS, DDR = 0x2007CFF000, 0x2007D00000, 0x2008000000
SPM = (0x80000000, 0x80400000)
TIM1, EFUSE = 0x70300000, 0x7037F000
TO_IPU = 0x1000000000
ONES, POISON = 0xFFFFFFFF, 0x6B6B6B6B

TO_HOST, TO_CHIP = BAR4 + 0x2000, BAR4 + 0x2100
DOORBELL, DMA_STATUS, INT_STATUS, INT_SETUP = 4, 0x80, 0x84, 0x88
RUNNING, ABORTED, STOPPED = 1, 2, 3
SYSDMA, SYSDMA_RUN = 0x48C10000, 0x48C10018

# Guest RAM. Interrupts are sent to RAM too, where a test can see them.
HOST, HIGH_HOST, MSI_TARGET, MSI_DATA = 0x1000000, 1 << 32, 0x8000, 0x40

(NOP, DELAY, HANG, COPY, RELU, ADD, MUL, TRANSPOSE, MATMUL, SOFTMAX, CONV,
 MAXPOOL, AVGPOOL, SEND, RECV) = range(15)
BOOT_MS = 150


def core_base(tile):
    return 0x41100000 + 0x100000 * (tile // 4)


def queue(tile):
    return core_base(tile) + 0x44000 + 0x20 * (tile % 4)


def each(tiles):
    return [tile for tile in range(8) if tiles >> tile & 1]


def descriptor(code, params, tiles=0x0F, irq=0, mode=0, length=8, reserved=0):
    return (code.to_bytes(5, "little") + struct.pack("<H", length) +
            params.to_bytes(5, "little") + bytes([irq, mode, tiles, reserved]))


def select_port(machine, number):
    """Gives the bus number and the addresses that all chips use to one port."""
    machine.command("outl 0xcf8 0x80000060")
    machine.command(f"outl 0xcfc {ECAM | 1}")
    for which, bus, command in ((machine.selected, 0, 4), (number, 0x010100, 6)):
        port = PORT + (which << 15)
        machine.write(port + 0x18, bus)
        machine.write(port + 0x20, BAR4 | BAR0 >> 16)
        machine.write(port + COMMAND, command, 2)
    machine.selected = number


class Chip:
    def __init__(self, machine, number=0):
        self.vm = machine
        self.number = number
        self.errors_expected = 0
        self.free = DDR
        self.vm.advance(BOOT_MS)
        self.configure()

    def configure(self):
        """Sets up config space, as after every reset of the function."""
        self.window = None
        for offset, base in ((0x10, BAR0), (0x18, BAR2), (0x20, BAR4)):
            self.vm.write(CONFIG + offset, ONES)
            if base == BAR0:
                self.bar_size = 2**32 - (self.vm.read(CONFIG + offset) & ~15)
            self.vm.write(CONFIG + offset, base)
            self.vm.write(CONFIG + offset + 4, 0)
        self.vm.write(CONFIG + COMMAND, 6, 2)
        self.enable_msi(8)

    def enable_msi(self, vectors):
        self.vm.write(CONFIG + MSI + 4, MSI_TARGET)
        self.vm.write(CONFIG + MSI + 12, MSI_DATA, 2)
        flags = (vectors.bit_length() - 1) << 4 | 1 if vectors else 0
        self.vm.write(CONFIG + MSI + 2, flags, 2)

    def vector(self):
        """The last interrupt since the previous call, or None."""
        data = self.vm.read(MSI_TARGET)
        self.vm.write(MSI_TARGET, 0)
        return data - MSI_DATA if data else None

    def stats(self):
        return self.vm.qmp("qom-get", path=f"m50-{self.number}", property="stats")

    def fault(self, line):
        result = self.vm.fault_tool(f"{self.number} {line}")
        assert result.returncode == 0, result.stderr

    def expect_error(self, text, count=1):
        self.errors_expected += count
        stats = self.stats()
        assert text in stats["last_error"]
        assert stats["guest_errors"] == self.errors_expected
        line = f"m50 m50-{self.number}: {stats['last_error']}\n"
        assert line in self.vm.log.read_text()

    def open_window(self, bar, target, read_back=True):
        region = BAR4 + 0x3100 + 0x200 * bar
        for offset, value in ((4, bar << 8), (0x14, target & ONES),
                              (0x18, target >> 32), (0, 0),
                              (4, 0xC0000000 | bar << 8)):
            self.vm.write(region + offset, value)
        if read_back:
            self.vm.read(region + 4)

    def reach(self, address):
        offset = address % self.bar_size
        if self.window != address - offset:
            self.window = address - offset
            self.open_window(0, self.window)
        return BAR0 + offset

    def read(self, address, size=4):
        return self.vm.read(self.reach(address), size)

    def write(self, address, value, size=4):
        self.vm.write(self.reach(address), value, size)

    def start_dma(self, channel, source, target, size, **changed):
        registers = {
            "clear": (0x8C, 7), "enable": (0, 1), "control": (0x34, 0),
            "src": (0x20, source & ONES), "src_hi": (0x24, source >> 32),
            "dst": (0x28, target & ONES), "dst_hi": (0x2C, target >> 32),
            "size": (0x1C, size), "stop_msi": (0x90, MSI_TARGET),
            "abort_msi": (0xA0, MSI_TARGET), "data": (0xA8, MSI_DATA | 7),
            "setup": (INT_SETUP, 0), "doorbell": (DOORBELL, 1)}
        for name, (offset, value) in registers.items():
            self.vm.write(channel + offset, changed.get(name, value))

    def dma_status(self, channel, milliseconds=10):
        self.vm.advance(milliseconds)
        return self.vm.read(channel + DMA_STATUS)

    def start_sysdma(self, source, target, items, channel=0, config=3, **changed):
        registers = {
            "source": (0, source), "target": (8, target), "count": (0x10, items - 1),
            "control": (0x18, 0x0020904000045B00), "limits": (0x20, 0x7F80 << 48),
            "enable": (0x80, 2**64 - 1), "signal": (0x90, 2**64 - 1), "clear": (0x98, 2**64 - 1)}
        self.write(SYSDMA + 0x10, config)
        for name, (offset, value) in registers.items():
            self.write(SYSDMA + 0x100 * (1 + channel) + offset, changed.get(name, value), 8)
        self.write(SYSDMA_RUN, 0x10001 << channel, 8)

    def upload(self, address, data):
        self.vm.write_bytes(HOST, data)
        self.start_dma(TO_CHIP, HOST, address, len(data))
        assert self.dma_status(TO_CHIP) == STOPPED

    def download(self, address, size):
        self.start_dma(TO_HOST, address, HOST, size)
        assert self.dma_status(TO_HOST) == STOPPED
        return self.vm.read_bytes(HOST, size)

    def allocate(self, size):
        """Returns the IPU's address of memory that nothing has written."""
        address = self.free
        self.free += (size // 4096 + 1) * 4096
        return address - TO_IPU

    def place(self, data):
        address = self.allocate(len(data))
        if data:
            self.upload(address + TO_IPU, data)
        return address

    def kernel(self, opcode, *arguments):
        """Returns the addresses of code and parameters."""
        code = self.place(struct.pack(
            f"<4sHH{2 + len(arguments)}Q", b"M50S", 1, opcode, 0,
            len(arguments), *arguments))
        return code, code + 8

    def set_niu(self, connected):
        self.write(NIU_CTRL, 0xA00 if connected else 0x500)
        assert any(bool(self.read(NIU_STATUS) & 0xF00) != connected
                   for _ in range(10))

    def send(self, bit):
        pending = self.vm.read(MSG_SET)
        self.vm.write(MSG_MASK_E2, 0xFFFF0000)
        self.vm.write(MSG_SET, pending | 1 << bit)

    def request_ipu_reset(self):
        self.set_niu(False)
        self.write(RESET_ACK, 0)
        self.read(RESET_ACK)
        self.send(8)

    def acknowledged(self, milliseconds=3):
        self.vm.advance(milliseconds)
        return self.read(RESET_ACK) == 1

    def set_up_rings(self, tiles=0xFF, skip=None):
        self.tail = [0] * 8
        for tile in each(tiles):
            base = core_base(tile) + 0x10000 * (tile % 4)
            self.write(queue(tile) + Q_BASE, 0x07D00000 + 0x4000 * tile)
            self.write(queue(tile) + Q_CFG, 0x04000010)
            self.write(queue(tile) + Q_CFG, 0x04000110)
            for offset, value in ((0x2004, 1), (0xD000, 0x12900), (0x7000, 1)):
                if offset != skip:
                    self.write(base + offset, value)

    def reset_ipu(self, tiles=0xFF):
        """Returns whether the firmware answered."""
        self.request_ipu_reset()
        answered = self.acknowledged()
        self.set_niu(True)
        if answered:
            self.set_up_rings(tiles)
        return answered

    def routes(self):
        return [self.read(ROUTE + 4 * n) for n in range(8)]

    def flr(self):
        self.vm.write(CONFIG + DEVCTL, 0x8000, 2)

    def present(self):
        return self.vm.read(CONFIG) == 0x0C001F6B

    def revive(self):
        self.vm.advance(50 + BOOT_MS + 1)
        self.configure()

    def fill(self, tile, descriptors, read_back=True):
        for entry in descriptors:
            address = RINGS + 0x4000 * tile + 16 * self.tail[tile]
            self.vm.write_bytes(self.reach(address), entry)
            self.tail[tile] = (self.tail[tile] + 1) % 1024
        if read_back:
            self.read(address)

    def push(self, tile, descriptors):
        self.fill(tile, descriptors)
        self.write(queue(tile) + Q_PUSH, len(descriptors))

    def submit(self, *kernels, tiles=0x0F):
        for tile in each(tiles):
            entries = [descriptor(*kernel, tiles) for kernel in kernels]
            if tile == each(tiles)[0]:
                entries[-1] = descriptor(*kernels[-1], tiles, irq=1)
            self.push(tile, entries)

    def pointers(self, tiles=0x0F):
        return [self.read(queue(tile) + Q_PTR) >> 16 & 0x3FF
                for tile in each(tiles)]

    def run(self, *kernels, tiles=0x0F):
        """Returns whether every tile finished them."""
        self.submit(*kernels, tiles=tiles)
        self.vm.advance(100)
        self.write(queue(each(tiles)[0]) + Q_PTR, DONE)
        return self.pointers(tiles) == [self.tail[n] for n in each(tiles)]

    def works(self, tiles=0x0F):
        return self.run(self.kernel(NOP), tiles=tiles)
