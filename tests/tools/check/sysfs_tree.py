# SPDX-License-Identifier: MIT
"""A made-up sysfs of a healthy host, for tests to spoil."""

import json
import os
import struct
import subprocess

from vm.host import BUILD

# Two linked chips below one switch.
ROOT_PORT, SWITCH = "0000:00:01.0", "0000:01:00.0"
SLOT_A, SLOT_B = "0000:02:00.0", "0000:02:01.0"
A, B = "0000:03:00.0", "0000:04:00.0"
IB, ROCE = "mlx5_0/1", "mlx5_1/1"
VERBS = "tests/verbs/libibverbs.so.1"

THRESHOLDS = {
    **dict.fromkeys(["symbol_error", "link_error_recovery", "link_downed", "port_rcv_errors",
                     "local_link_integrity_errors", "excessive_buffer_overrun_errors"], 10),
    **dict.fromkeys(["port_xmit_discards", "VL15_dropped", "port_rcv_remote_physical_errors",
                     "port_rcv_switch_relay_errors", "port_rcv_constraint_errors",
                     "port_xmit_constraint_errors"], 100),
    "port_xmit_wait": 1000,
}


def config(payload, read_request=512):
    """Configuration space with power management, and then PCI Express."""
    space = bytearray(256)
    space[0x34] = 0x40
    space[0x40:0x42] = 0x01, 0x70
    space[0x70] = 0x10
    struct.pack_into("<H", space, 0x78, 0x081f | (payload.bit_length() - 8) << 5
                     | (read_request.bit_length() - 8) << 12)
    return bytes(space)


def aer(kind, count):
    return f"Undefined 0\nTLP {count}\nTOTAL_ERR_{kind} {count}"


def side(name, state, peer=""):
    values = dict(state=state, width=4 if peer else 0, peer=peer, drops=0, retrains=0)
    return {f"ctc/{name}_{key}": value for key, value in values.items()}


class Tree:
    def __init__(self, root):
        self.root = root
        for folder in "bus/pci/devices", "bus/pci/drivers/m50":
            (root / folder).mkdir(parents=True)
        self.add_function([ROOT_PORT], 8)
        self.add_function([ROOT_PORT, SWITCH], 8)
        self.add_function([ROOT_PORT, SWITCH, SLOT_A], 4)
        self.add_function([ROOT_PORT, SWITCH, SLOT_B], 4)
        self.add_chip([ROOT_PORT, SWITCH, SLOT_A, A], 0, side("right", "up", B))
        self.add_chip([ROOT_PORT, SWITCH, SLOT_B, B], 1, side("left", "up", A))
        self.add_port(IB, "InfiniBand")
        self.add_port(ROCE, "Ethernet")

    def folder(self, subject):
        if "/" in subject:
            return self.root / "class/infiniband" / subject.replace("/", "/ports/")
        return self.root / "bus/pci/devices" / subject

    def write(self, subject, files):
        """A value of None removes the file."""
        for name, value in files.items():
            path = self.folder(subject) / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)
            if value is not None:
                path.write_bytes(value if isinstance(value, bytes) else f"{value}\n".encode())

    def add_function(self, path, lanes):
        real = self.root.joinpath("devices/pci0000:00", *path)
        real.mkdir(parents=True)
        self.folder(path[-1]).symlink_to(real)
        self.write(path[-1], dict(
            modalias="pci:v00008086d00001234sv0", config=config(256),
            current_link_speed="16.0 GT/s PCIe", max_link_speed="16.0 GT/s PCIe",
            current_link_width=lanes, max_link_width=lanes, aer_dev_correctable=aer("COR", 0),
            aer_dev_nonfatal=aer("NONFATAL", 0), aer_dev_fatal=aer("FATAL", 0)))

    def add_chip(self, path, position, links):
        self.add_function(path, 4)
        (self.root / "bus/pci/drivers/m50" / path[-1]).symlink_to(self.folder(path[-1]))
        vendor = "1EC8" if position else "1F6B"
        self.write(path[-1], {
            "modalias": f"pci:v0000{vendor}d00000C00sv00000000sd00000000bc05sc80i00",
            "state": "ready", "irq_mode": "msi", "irq_vectors": 8, "iommu_group/type": "DMA-FQ",
            "hwmon/hwmon3/temp1_input": 45000, "core0_job/job": "", "stats/backoffs": 0,
            "drained": 0, "ctc/group": 0, "ctc/position": position, "ctc/size": 2,
            **side("left", "none"), **side("right", "none"), **links})

    def add_port(self, name, layer):
        managed = layer == "InfiniBand"
        self.write(name, {
            "link_layer": layer, "state": "4: ACTIVE", "phys_state": "5: LinkUp",
            "rate": "100 Gb/sec (4X EDR)", "mtus": 55, "lid": "0x1a" if managed else "0x0",
            "sm_lid": "0x1" if managed else "0x0", "hw_counters/out_of_buffer": 0,
            "gids/0": "fe80:0000:0000:0000:0002:c903:0001:0203",
            **{f"counters/{counter}": 0 for counter in THRESHOLDS}})

    def run(self, *arguments):
        environment = dict(os.environ, LD_LIBRARY_PATH=str((BUILD / VERBS).parent),
                           FAKE_ADAPTERS=str(self.root / "class/infiniband"))
        return subprocess.run([BUILD / "bin/hm_smi", "--sysfs", self.root, *arguments],
                              env=environment, capture_output=True, text=True, timeout=60)

    def check(self, *arguments):
        """The report, whose verdict must agree with its lines and the exit status."""
        done = self.run("check", "--json", *arguments)
        report = json.loads(done.stdout)
        results = [line["result"] for line in report["checks"]]
        failed = "FAIL" in results or ("--strict" in arguments and "WARN" in results)
        assert done.returncode == report["exit_status"] == (3 if failed else 0)
        assert report["passed"] == (not failed) == (report["error"] is None)
        assert report["totals"] == {r: results.count(r) for r in ("PASS", "WARN", "FAIL", "SKIP")}
        assert all(line["seen"] and line["expected"] and line["remedy"]
                   for line in report["checks"] if line["result"] in ("WARN", "FAIL"))
        return report
