# SPDX-License-Identifier: MIT
"""QEMU with no guest: the test is the CPU, and it moves the clock itself."""

import base64
import json
import os
import socket
import subprocess

from vm import checkout, qemu_base
from vm.host import BUILD, ROOT, locked

FAULT_TOOL = "build/bin/m50-fault"
TIMEOUT = 120
SUFFIX = {1: "b", 2: "w", 4: "l", 8: "q"}


def build():
    """Returns the start of QEMU's command line."""
    with locked(BUILD / "vm/lock", "building this checkout"):
        subprocess.run(["make", "-s", FAULT_TOOL], cwd=ROOT, check=True)
        program = checkout.qemu()
    words = [str(program), "-nodefaults", "-display", "none",
             "-machine", "q35,sata=off,smbus=off,i8042=off", "-m", "5G",
             "-global", "ICH9-LPC.acpi-pci-hotplug-with-bridge-support=off",
             "-accel", "qtest"]
    for folder in qemu_base.firmware_folders():
        words += ["-L", str(folder)]
    return words


def listen(path):
    server = socket.socket(socket.AF_UNIX)
    server.bind(str(path))
    server.listen()
    server.settimeout(TIMEOUT)
    return server


def send(stream, line):
    stream.write(line.encode() + b"\n")
    stream.flush()


class Machine:
    def __init__(self, qemu, folder, *chips):
        """Each of `chips` is the text of that chip's options."""
        devices = []
        for n, options in enumerate(chips):
            devices += [
                "-device", f"pcie-root-port,id=slot{n},addr=1{n},chassis=1,slot={n}",
                "-device", f"m50,id=m50-{n},bus=slot{n}{options}"]
        self.selected = 0
        self.log = folder / "log"
        self.fault_socket = folder / "fault"
        with listen(folder / "qtest") as qtest, listen(folder / "qmp") as qmp:
            self.process = subprocess.Popen([
                *qemu, "-qtest", f"unix:{folder}/qtest", "-qtest-log", "none",
                "-qmp", f"unix:{folder}/qmp",
                "-qmp", f"unix:{self.fault_socket},server=on,wait=off",
                "-d", "guest_errors", "-D", self.log, *devices])
            self.qtest = self.accept(qtest)
            self.monitor = self.accept(qmp)
        self.qmp("qmp_capabilities")

    @staticmethod
    def accept(server):
        with server.accept()[0] as connection:
            connection.settimeout(TIMEOUT)
            return connection.makefile("rwb")

    def close(self):
        self.process.kill()
        self.process.wait()
        self.qtest.close()
        self.monitor.close()

    def qmp(self, command, **arguments):
        send(self.monitor, json.dumps({"execute": command, "arguments": arguments}))
        while True:
            reply = json.loads(self.monitor.readline())
            assert "error" not in reply
            if "return" in reply:
                return reply["return"]

    def fault_tool(self, line):
        return subprocess.run(
            [ROOT / FAULT_TOOL, *line.split()], capture_output=True, text=True,
            env={**os.environ, "M50_QMP": str(self.fault_socket)},
            timeout=TIMEOUT)

    def command(self, line):
        send(self.qtest, line)
        status, _, result = self.qtest.readline().decode().strip().partition(" ")
        assert status == "OK", f"{line[:60]}: {status} {result}"
        return result

    def read(self, address, size=4):
        return int(self.command(f"read{SUFFIX[size]} {address}"), 16)

    def write(self, address, value, size=4):
        self.command(f"write{SUFFIX[size]} {address} {value}")

    def read_bytes(self, address, size):
        return base64.b64decode(self.command(f"b64read {address} {size}"))

    def write_bytes(self, address, data):
        text = base64.b64encode(data).decode()
        self.command(f"b64write {address} {len(data)} {text}")

    def advance(self, milliseconds):
        self.command(f"clock_step {round(milliseconds * 1e6)}")
