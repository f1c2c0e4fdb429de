# SPDX-License-Identifier: MIT
"""hm_smi topo and check on the driver's own sysfs, and on a Soft-RoCE port."""

import pytest

import guest_shell
from check_report import faults, line_of
from vm.host import BUILD

A, B, ALONE = "0000:01:00.0", "0000:02:00.0", "0000:03:00.0"
CHIP = f"/sys/bus/pci/drivers/m50/{A}"
PORT = "rxe0/1"
ENDS = f"{A}/right", f"{B}/left"
# The checkout may be in a folder that other users cannot enter.
NOBODY = (f"mkdir -p /tmp/public && cp -a '{BUILD}/bin' '{BUILD}/lib' /tmp/public && "
          "chmod -R a+rX /tmp/public && "
          "setpriv --reuid 5000 --regid 5000 --clear-groups /tmp/public/bin/hm_smi")


@pytest.fixture(scope="module")
def sh(tmp_path_factory):
    with guest_shell.boot(tmp_path_factory.mktemp("check"), "--chips", "3", "--links", "0-1",
                          "--iommu", "on") as sh:
        until(sh, f"grep -qx up {CHIP}/ctc/right_state")
        yield sh


def until(sh, condition):
    sh(f"for _ in $(seq 600); do if {condition}; then exit 0; fi; sleep 0.05; done; exit 1")


def check(sh, options, status=0):
    return sh(f"hm_smi check --json {options}", status).json


def test_a_healthy_machine(sh):
    assert sh("hm_smi topo").out.startswith("Group 0: [0] === [1]\nGroup 1: [2]\n")
    report = check(sh, "--strict --expect chips=3")
    assert line_of(report, A, "speed") == ("PASS", "16 GT/s", "16 GT/s")
    assert line_of(report, ALONE, "width") == ("PASS", "4 lanes", "4 lanes")
    assert {line["name"] for line in report["checks"] if line["result"] == "SKIP"} == {
        "chain", "link", "ports"}
    assert faults(check(sh, "--expect chain=2", 3)) == {f"FAIL {ALONE} chain"}
    assert line_of(sh(f"{NOBODY} check --json --strict").json, A, "payload")[0] == "SKIP"


def test_a_cut_lane(sh):
    sh("m50-fault 0 link-down right --lane 2")
    until(sh, "hm_smi topo | grep -qF '[0] -(degraded)- [1]'")
    assert faults(check(sh, "--skip pcie", 3)) == {
        f"{result} {end} {name}" for end in ENDS
        for result, name in [("FAIL", "link"), ("FAIL", "lanes"), ("WARN", "drops")]}

    sh(f"m50-fault 0 link-up right && echo 1 >{CHIP}/ctc/retrain")
    until(sh, f"grep -qx up {CHIP}/ctc/right_state")
    assert faults(check(sh, "--skip pcie")) == {f"WARN {end} drops" for end in ENDS}
    assert faults(check(sh, "--skip pcie -i 0.01")) == set()


def test_an_aer_error(sh):
    sh("m50-fault 0 aer correctable")
    until(sh, f"grep -qx 'TOTAL_ERR_COR 1' {CHIP}/aer_dev_correctable")
    assert faults(check(sh, "--skip links --limit aer_correctable=0")) == {
        f"WARN {A} aer_correctable"}


def test_soft_roce(sh):
    only = "--skip pcie --skip links"
    sh("modprobe -d /run/m50 -a dummy crc32_generic ib_uverbs rdma_rxe && "
       "ip link add roce0 mtu 9000 type dummy && ip link set roce0 up && "
       "rdma link add rxe0 type rxe netdev roce0")
    report = check(sh, f"{only} --strict --expect ports=1 --expect rate=2.5 "
                       "--limit hw_counters/send_err=0 >good.json && cat good.json")
    assert line_of(report, PORT, "state") == ("PASS", "ACTIVE, LinkUp", "ACTIVE, LinkUp")
    assert line_of(report, PORT, "mtu") == ("PASS", "4096 bytes", "4096 bytes")
    assert line_of(report, PORT, "hw_counters/send_err") == ("PASS", "0", "at most 0")
    assert line_of(report, PORT, "manager")[0] == "SKIP"

    sh("ip link set roce0 mtu 1500")
    report = check(sh, f"{only} --peer good.json --expect rate=100", 3)
    assert faults(report) == {f"WARN {PORT} mtu", f"FAIL {PORT} peer-mtu", f"FAIL {PORT} rate"}
    assert line_of(report, PORT, "peer-mtu")[1:] == ("1024 bytes", f"4096 bytes, as {PORT}")

    sh("ip link set roce0 down")
    until(sh, "grep -qx 1 /sys/class/infiniband/rxe0/ports/1/hw_counters/link_downed")
    assert faults(check(sh, f"{only} --peer good.json --limit link_downed=0", 3)) == {
        f"FAIL {PORT} state", f"FAIL {PORT} link_downed", "FAIL host peer-ports"}
    sh("rdma link delete rxe0")
