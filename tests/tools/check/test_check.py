# SPDX-License-Identifier: MIT
"""Each fault in a made-up sysfs trips its own lines of hm_smi check, and no other."""

import os
import shutil
import threading

import pytest

from check_report import faults, line_of
from sysfs_tree import (A, B, IB, ROCE, ROOT_PORT, SLOT_A, SLOT_B, SWITCH, THRESHOLDS, aer,
                        config)

EXPECT = [f"--expect={pair}" for pair in "chips=2 chain=2 ports=2 rate=100 mtu=4096".split()]
GEN3 = "8.0 GT/s PCIe"


def both_ends(**values):
    return {A: {f"ctc/right_{key}": value for key, value in values.items()},
            B: {f"ctc/left_{key}": value for key, value in values.items()}}


def at_both_ends(result, *names):
    return [f"{result} {end} {name}" for end in (f"{A}/right", f"{B}/left") for name in names]


# The files to spoil, the options, and the lines that must trip.
CASES = [
    ({}, "--expect chips=4", ["FAIL host chips"]),
    ({A: {"state": "failed"}}, "", [f"FAIL {A} driver"]),
    ({A: {"state": "resetting"}}, "", [f"WARN {A} driver"]),
    ({A: {"state": "lost", "max_link_width": 63, "config": b"\xff" * 256}}, "",
     [f"FAIL {A} driver"]),
    ({A: {"iommu_group/type": "identity"}}, "", [f"WARN {A} iommu"]),
    ({B: {"irq_mode": "polling"}}, "", [f"WARN {B} interrupts"]),
    ({SLOT_A: {"current_link_speed": GEN3}}, "", [f"FAIL {A} speed"]),
    ({SLOT_B: {"current_link_width": 2}}, "", [f"FAIL {B} width"]),
    ({SLOT_B: {"current_link_width": 0}}, "", [f"FAIL {B} width"]),
    ({ROOT_PORT: {"current_link_width": 4}}, "", [f"FAIL {SWITCH} width"]),
    ({ROOT_PORT: {"current_link_speed": GEN3}}, "", [f"FAIL {SWITCH} speed"]),
    ({SLOT_A: {"current_link_speed": GEN3, "max_link_speed": GEN3}}, "", [f"WARN {A} speed"]),
    ({SLOT_A: {"current_link_width": 1, "max_link_width": 1}}, "", [f"WARN {A} width"]),
    ({SLOT_A: {"max_link_width": 16, "max_link_speed": "32.0 GT/s PCIe"}}, "", []),
    ({A: {"config": config(512)}}, "", [f"FAIL {A} payload"]),
    ({A: {"config": config(128)}}, "", [f"FAIL {A} payload"]),
    ({A: {"config": config(128, read_request=128)}}, "", [f"WARN {A} payload"]),
    ({ROOT_PORT: {"config": config(128)}}, "", [f"FAIL {A} payload", f"FAIL {B} payload"]),
    ({A: {"aer_dev_correctable": aer("COR", 10)}}, "", []),
    ({A: {"aer_dev_correctable": aer("COR", 11)}}, "", [f"WARN {A} aer_correctable"]),
    ({SWITCH: {"aer_dev_nonfatal": aer("NONFATAL", 1)}}, "", [f"FAIL {SWITCH} aer_nonfatal"]),
    ({ROOT_PORT: {"aer_dev_fatal": aer("FATAL", 1)}}, "", [f"FAIL {ROOT_PORT} aer_fatal"]),
    ({B: {"aer_dev_fatal": aer("FATAL", 1)}}, "--limit aer_fatal=1", []),

    ({A: {"hwmon/hwmon3/temp1_input": 94999}}, "", []),
    ({A: {"hwmon/hwmon3/temp1_input": 118000}}, "", [f"WARN {A} temperature"]),
    ({B: {"core1_job/still_us": 1000000}}, "", [f"WARN {B} stall"]),
    ({B: {"stats/backoffs": 1}}, "", [f"WARN {B} penalties"]),
    ({A: {"drained": 1}}, "", [f"WARN {A} drained"]),

    ({}, "--expect chain=4", [f"FAIL {A} chain", f"FAIL {B} chain"]),
    (both_ends(state="down", width=0), "", at_both_ends("FAIL", "link", "lanes")),
    (both_ends(state="degraded", width=3), "", at_both_ends("FAIL", "link", "lanes")),
    (both_ends(state="training", width=0), "", at_both_ends("WARN", "link")),
    (both_ends(drops=1), "", at_both_ends("WARN", "drops")),
    (both_ends(drops=1), "--limit drops=1", []),
    ({B: {"ctc/left_peer": SWITCH}}, "", at_both_ends("FAIL", "symmetry")),
    ({B: {"ctc/left_width": 2}}, "", [*at_both_ends("FAIL", "symmetry"), f"FAIL {B}/left lanes"]),
    ({B: {"ctc/left_state": "none"}}, "", [f"FAIL {A}/right symmetry"]),

    ({}, "--expect ports=3", ["FAIL host ports"]),
    ({IB: {"state": "1: DOWN", "phys_state": "2: Polling", "rate": "10 Gb/sec (4X SDR)",
           "lid": "0xffff"}}, "--expect rate=100", [f"FAIL {IB} state"]),
    ({IB: {"phys_state": "6: LinkErrorRecovery"}}, "", [f"FAIL {IB} state"]),
    ({IB: {"state": None}}, "", [f"WARN {IB} state"]),
    ({IB: {"state": "2: INIT"}}, "", [f"FAIL {IB} state", f"FAIL {IB} manager"]),
    ({IB: {"sm_lid": "0x0"}}, "", [f"FAIL {IB} manager"]),
    ({IB: {"lid": "0xffff"}}, "", [f"FAIL {IB} manager"]),
    ({IB: {"rate": "25 Gb/sec (1X EDR)"}}, "", [f"WARN {IB} rate"]),
    ({ROCE: {"rate": "25 Gb/sec (1X EDR)"}}, "", []),
    ({ROCE: {"rate": "2.5 Gb/sec (1X SDR)"}}, "--expect rate=2.6", [f"FAIL {ROCE} rate"]),
    ({ROCE: {"rate": None}}, "--expect rate=100", [f"FAIL {ROCE} rate"]),
    ({ROCE: {"mtus": 35}}, "", [f"WARN {ROCE} mtu"]),
    ({ROCE: {"mtus": 35}}, "--expect mtu=1024", [f"FAIL {IB} mtu"]),
    ({ROCE: {"mtus": None}}, "--expect mtu=4096", [f"FAIL {ROCE} mtu"]),
    ({IB: {"counters/symbol_error": 1}}, "--limit symbol_error=0", [f"FAIL {IB} symbol_error"]),
    ({IB: {"counters/port_xmit_wait": 2**63}}, f"--limit port_xmit_wait={2**63}", []),
    ({ROCE: {"counters/link_downed": None, "hw_counters/link_downed": 11}}, "",
     [f"FAIL {ROCE} link_downed"]),
    ({ROCE: {"hw_counters/out_of_buffer": 6}}, "--limit hw_counters/out_of_buffer=5",
     [f"FAIL {ROCE} hw_counters/out_of_buffer"]),
    *(({IB: {f"counters/{name}": limit + 1}, ROCE: {f"counters/{name}": limit}}, "",
       [f"{'WARN' if name == 'port_xmit_wait' else 'FAIL'} {IB} {name}"])
      for name, limit in THRESHOLDS.items()),
]


@pytest.mark.parametrize("files, options, tripped", CASES,
                         ids=[case[2][0] if case[2] else "harmless" for case in CASES])
def test_fault(tree, files, options, tripped):
    for subject, changes in files.items():
        tree.write(subject, changes)
    assert faults(tree.check(*options.split())) == set(tripped)


def test_a_healthy_host_passes_every_check_and_each_has_a_fault_above(tree):
    report = tree.check("--strict", *EXPECT)
    skipped = {(line["subject"], line["name"]) for line in report["checks"]
               if line["result"] != "PASS"}
    assert skipped == {(f"{A}/left", "link"), (f"{B}/right", "link"), (ROCE, "manager")}
    tripped = {line.split()[2] for case in CASES for line in case[2]}
    assert {line["name"] for line in report["checks"]} <= tripped


def test_values_seen_and_expected(tree):
    tree.write(SLOT_A, {"current_link_speed": "2.5 GT/s PCIe", "config": config(128)})
    tree.write(IB, {"mtus": 45})
    report = tree.check()
    assert line_of(report, A, "speed") == ("FAIL", "2.5 GT/s", "16 GT/s")
    assert line_of(report, A, "payload") == ("FAIL", "256, 128, 256, 256 bytes", "all equal")
    assert line_of(report, SWITCH, "width") == ("PASS", "8 lanes", "8 lanes")
    assert line_of(report, IB, "mtu") == ("WARN", "2048 bytes", "4096 bytes")
    assert line_of(report, IB, "manager") == ("PASS", "LID 26, manager 1", "both assigned")


def test_what_cannot_be_read_is_skipped_and_not_passed(tree):
    tree.write(A, {"config": config(256)[:64], "aer_dev_fatal": None})
    tree.write(B, {"config": bytes([0x40] * 256)})  # the capabilities form a loop
    tree.write(SLOT_A, {"current_link_speed": "Unknown"})
    tree.write(IB, {"counters/symbol_error": "N/A (no PMA)", "counters/link_downed": "",
                    "counters/VL15_dropped": None, "counters/VL15_dropped/unreadable": 0,
                    "counters/port_xmit_wait": -1, "rate": None, "sm_lid": None, "mtus": None})
    report = tree.check("--strict")
    assert report["passed"]
    for subject, names in {A: "payload aer_fatal speed", B: "payload",
                           IB: "symbol_error link_downed VL15_dropped port_xmit_wait rate "
                               "manager mtu"}.items():
        assert {line_of(report, subject, name)[0] for name in names.split()} == {"SKIP"}


def test_no_iommu_no_driver_no_chip(tree):
    shutil.rmtree(tree.folder(A) / "iommu_group")
    (tree.root / "bus/pci/drivers/m50" / B).unlink()
    assert faults(tree.check()) == {f"WARN {A} iommu", f"FAIL {B} driver"}
    shutil.rmtree(tree.root / "bus")
    assert faults(tree.check()) == {"FAIL host chips"}
    assert tree.check("--expect", "chips=0")["passed"]


def test_strict_fails_on_a_warning(tree):
    tree.write(IB, {"counters/port_xmit_wait": 5000})
    assert tree.check()["passed"] and not tree.check("--strict")["passed"]


@pytest.mark.parametrize("word, passed", [
    ("rdma", True), ("mlx5_0", True), (IB, True), ("state", True),
    ("pcie", False), ("mlx5", False), (ROCE, False)])
def test_skip(tree, word, passed):
    tree.write(IB, {"state": "1: DOWN"})
    assert tree.check("--skip", word)["passed"] == passed


def test_one_chip_alone(tree):
    tree.write(A, {"state": "failed"})
    assert tree.check("-d", "1")["passed"] and not tree.check("-d", "0")["passed"]
    done = tree.run("check", "-d", "2")
    assert done.returncode == 1 and "no device 2" in done.stderr


def check_over_an_interval(tree, path, first, meanwhile):
    """The first reading comes through a pipe, and waits until the change is made."""
    def serve():
        with open(path, "w") as pipe:
            meanwhile()
            pipe.write(f"{first}\n")

    path.unlink()
    os.mkfifo(path)
    threading.Thread(target=serve, daemon=True).start()
    return tree.check("-i", "0.01")


@pytest.mark.parametrize("subject, file, name, first, second, result, seen", [
    (IB, "counters/symbol_error", "symbol_error", 500, 510, "PASS", "+10 (total 510)"),
    (IB, "counters/symbol_error", "symbol_error", 500, 511, "FAIL", "+11 (total 511)"),
    (IB, "counters/symbol_error", "symbol_error", 500, 2, "WARN", "fell from 500 to 2"),
    (IB, "counters/symbol_error", "symbol_error", 65535, 65535, "WARN", "+0 (total 65535)"),
    (IB, "counters/symbol_error", "symbol_error", "N/A (no PMA)", 3, "WARN", "new (total 3)"),
    (IB, "counters/port_xmit_wait", "port_xmit_wait", 9000, 10001, "WARN", "+1001 (total 10001)"),
    (A, "aer_dev_fatal", "aer_fatal", aer("FATAL", 2), aer("FATAL", 2), "PASS", "+0 (total 2)"),
    (A, "aer_dev_fatal", "aer_fatal", aer("FATAL", 2), aer("FATAL", 3), "FAIL", "+1 (total 3)"),
])
def test_growth(tree, subject, file, name, first, second, result, seen):
    report = check_over_an_interval(tree, tree.folder(subject) / file, first,
                                    lambda: tree.write(subject, {file: second}))
    assert line_of(report, subject, name)[:2] == (result, seen)
    assert len(faults(report)) == (result != "PASS") and report["interval_s"] == 0.01


def test_a_drop_and_losses_within_the_interval(tree):
    def meanwhile():
        tree.write(A, {"ctc/right_drops": 8})
        tree.folder(B).unlink()
        shutil.rmtree(tree.root / "class/infiniband/mlx5_1")

    tree.write(A, {"ctc/right_drops": 7})
    last_file = tree.folder(ROCE) / "hw_counters/out_of_buffer"
    report = check_over_an_interval(tree, last_file, 0, meanwhile)
    assert line_of(report, f"{A}/right", "drops") == ("WARN", "+1 (total 8)", "at most +0")
    assert faults(report) == {"FAIL host chips", "FAIL host ports", f"WARN {A}/right drops",
                              f"FAIL {A}/right symmetry"}


@pytest.mark.parametrize("arguments, words", [
    ("check --limit symbol_errors=1", "does not know 'symbol_errors'"),
    ("check --limit symbol_error", "is not NAME=NUMBER"),
    ("check --limit symbol_error=-1", "'-1' is not a number"),
    ("check --limit drops=1.5", "'1.5' is not a number"),
    (f"check --limit drops={2**64}", "is not a number"),
    ("check --expect rate=2,5", "'2,5' is not a number"),
    ("check --expect speed=16", "does not know 'speed'"),
    ("check --peer a --peer b", "once only"),
    ("topo --strict", "does not go with 'topo'"),
])
def test_wrong_usage(tree, arguments, words):
    done = tree.run(*arguments.split())
    assert (done.returncode, done.stdout) == (2, "") and words in done.stderr
