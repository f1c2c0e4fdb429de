# SPDX-License-Identifier: MIT
"""A power-off waits for no hung chip, and leaves no transfer running."""

import json
import os
import socket
import subprocess
import time

from vm import splats
from vm.host import ROOT


def ask(monitor, command, **arguments):
    monitor.write(json.dumps({"execute": command, "arguments": arguments}))
    monitor.flush()
    while "return" not in (reply := json.loads(monitor.readline())):
        assert "error" not in reply
    return reply["return"]


def bar_addresses(bus, name):
    return [region["address"] for port in bus["devices"]
            for device in port.get("pci_bridge", {}).get("devices", [])
            if device["qdev_id"] == name for region in device["regions"]]


def test_power_off_with_a_stuck_transfer_and_a_held_reset(tmp_path):
    log, path = tmp_path / "console", tmp_path / "qmp"
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(path))
        listener.listen()
        listener.settimeout(600)
        # With -no-shutdown, QEMU stays to be asked what the guest left.
        with subprocess.Popen(
                [ROOT / "tools/m50-vm", "--chips", "3", "--log", log,
                 "--qemu-arg=-no-shutdown", "--qemu-arg=-qmp",
                 f"--qemu-arg=unix:{path}", "--",
                 ROOT / "build/tests/bin/scenarios", "shutdown_"],
                env=os.environ | {"M50_POWER_OFF": "1"},
                stdin=subprocess.DEVNULL) as vm:
            try:
                with listener.accept()[0] as peer, peer.makefile("rw") as qmp:
                    ask(qmp, "qmp_capabilities")
                    deadline = time.monotonic() + 300
                    while ask(qmp, "query-status")["status"] != "shutdown":
                        assert time.monotonic() < deadline
                        time.sleep(0.2)
                    stuck, held = [
                        ask(qmp, "qom-get", path=chip, property="stats")
                        for chip in ("m50-0", "m50-1")]
                    bars = bar_addresses(ask(qmp, "query-pci")[0], "m50-2")
            finally:
                vm.terminate()

    assert (stuck["dma_active"], stuck["hung_tiles"]) == (0, 4)
    assert held["resets_held"] == 1
    assert stuck["guest_errors"] == held["guest_errors"] == 0
    # The chip that was in a full reset is set up, as the next kernel of a kexec needs.
    assert len(bars) == 3 and min(bars) > 0
    console = log.read_text(errors="replace")
    assert "reboot: Power down" in console
    assert not splats.in_console(console)
    # The driver would have waited a minute for the firmware.
    times = [float(line[1:line.index("]")]) for line in console.splitlines()
             if "case: shutdown_" in line or "Power down" in line]
    assert times[1] - times[0] < 45
