# SPDX-License-Identifier: MIT
"""tcim-run and hm_smi as a user runs them, in one machine with two chips."""

import json

import numpy as np
import onnx
import pytest

import guest_shell
from importer.graph import convert
from onnx_models import single
from vm.host import BUILD

X = np.arange(6, dtype="f4").reshape(2, 3)
BIAS = np.float32([10, 20, 30])
RUN = "HDPL_API_TIMEOUT=500000 tcim-run add.m50 --input x.npy"
FIRST, SECOND = "0000:01:00.0", "0000:02:00.0"
CHIP = "/sys/class/accel/accel{}/device"
# The checkout may be in a folder that other users cannot enter.
AS_USER = "cd /tmp/public; PATH=$PWD/bin:$PATH setpriv --reuid 5000 --clear-groups --regid"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tools")
    onnx.save(single("Add", X.shape, BIAS), str(folder / "add.onnx"))
    module = convert(folder / "add.onnx", 1)
    for name, data in {"add": module, "short": module[:-9],
                       "corrupt": module[:-9] + b"\1" + module[-8:]}.items():
        (folder / f"{name}.m50").write_bytes(data)
    for name, array in {"x": X, "fortran": X.astype(">f4", order="F"), "rows": [X, -X, 2 * X],
                        "turned": X.T, "double": X.astype("f8"), "int": X.astype("i4")}.items():
        np.save(folder / f"{name}.npy", array)
    (folder / "short.npy").write_bytes((folder / "x.npy").read_bytes()[:-1])
    return folder


@pytest.fixture(scope="module")
def machine(folder):
    with guest_shell.boot(folder, "--chips", "2") as sh:
        sh(f"mkdir /tmp/public && cp -a add.m50 x.npy '{BUILD}/bin' '{BUILD}/lib' /tmp/public && "
           "chmod -R a+rX /tmp/public")
        sh(f"echo 0 | tee {CHIP.format('*')}/backoff_limit_ms")
        yield sh


@pytest.fixture
def sh(machine, folder):
    (folder / "y.npy").unlink(missing_ok=True)
    return machine


def chips(sh):
    return sh("hm_smi --json").json["devices"]


def assert_result(folder, expected=X + BIAS):
    np.testing.assert_array_equal(np.load(folder / "y.npy"), expected)


def test_run(sh, folder):
    done = sh("tcim-run add.m50 --input fortran.npy --output y.npy")
    assert done[1:] == ("runs 1, loads 1, mismatches 0, OK 1\n", "")
    assert_result(folder)


def test_threads_repeat_a_batch_through_a_hang(sh, folder):
    report = sh("m50-fault 0 hang --after 9; HDPL_API_TIMEOUT=500000 tcim-run add.m50 --batch "
                "--input rows.npy --output y.npy --threads 4 --repeat 5 --json").json
    assert report["statuses"] == {"OK": 60, "TIMEOUT": 1}
    assert (report["runs"], report["loads"], report["mismatches"]) == (60, 4, 0)
    assert [r["failed_ms"] >= 500 for r in report["recoveries"]] == [True]
    assert_result(folder, np.stack([X, -X, 2 * X]) + BIAS)


def test_only_the_hung_chip_is_reset(sh, folder):
    before, model = chips(sh), sh("m50-fault 0 stats").json
    report = sh(f"m50-fault 1 hang; {RUN} --output y.npy --device 1 --json").json
    assert (report["statuses"], report["loads"]) == ({"OK": 1, "TIMEOUT": 1}, 1)
    assert_result(folder)
    after = chips(sh)
    assert [b["reset_count"] - a["reset_count"] for a, b in zip(before, after)] == [0, 1]
    assert (after[1]["last_reset_rung"], after[1]["last_reset_cause"]) == ("ipu", ["hang"])
    assert sh("m50-fault 0 stats").json["reset_requests"] == model["reset_requests"]


def test_retries_are_bounded(sh, folder):
    done = sh(f"m50-fault 0 hang; {RUN} --output y.npy --retries 0", 1)
    assert "TIMEOUT: gave up at attempt 1" in done.err
    assert not (folder / "y.npy").exists()


def test_auto_reset_off_leaves_the_chip_failed_until_hm_smi(sh, folder):
    requests = sh("m50-fault 0 stats").json["reset_requests"]
    done = sh(f"m50-fault 0 hang; TCIM_XH2_AUTO_RESET=0 {RUN} --json", 1)
    assert done.json["statuses"] == {"ERR_FATAL": 1} and f"hm_smi -r {FIRST}" in done.err
    assert "ERR_FATAL" in sh(RUN, 1).err
    assert [chip["state"] for chip in chips(sh)] == ["failed", "ready"]
    assert f"Device 0 is failed. Run 'hm_smi -r {FIRST}'" in sh("hm_smi").out
    assert sh("m50-fault 0 stats").json["reset_requests"] == requests

    assert "as root" in sh(f"{AS_USER} render hm_smi -r 0", 1).err
    assert "memory kept" in sh(f"hm_smi -r {FIRST}").out
    sh(f"{RUN} --output y.npy")
    assert_result(folder)


def test_failed_reset_gives_a_nonzero_exit_and_the_node_stays(sh):
    done = sh("m50-fault 0 reset-fail always; hm_smi -r 0 --json", 1)
    assert done.json["reset"] is None and "self-test" in done.err
    assert [chip["state"] for chip in chips(sh)] == ["failed", "ready"]
    reset = sh("m50-fault 0 clear; hm_smi -r 0 --full --json").json["reset"]
    assert (reset["rung"], reset["memory_lost"]) == ("full", True)


def test_monitors_answer_during_a_reset_that_ctrl_c_does_not_end(sh):
    limit = "/sys/module/m50/parameters/reset_timeout_ms"
    usual = int(sh(f"cat {limit}; echo 600000 >{limit}").out)
    done = sh("m50-fault 0 reset-hold; env --default-signal=INT hm_smi -r 0 --full & tool=$!; "
              "m50-fault 0 wait resets_held 1; kill -INT $tool; wait $tool; [ $? = 130 ] || exit; "
              "for i in 1 2 3 4 5 6 7 8; do hm_smi -d 0 --json & done; wait; "
              f"m50-fault 0 reset-release; echo {usual} >{limit}")
    states = [json.loads(line)["devices"][0]["state"] for line in done.out.splitlines()]
    assert states == ["resetting"] * 8
    assert sh(f"{RUN} --json").json["statuses"] == {"OK": 1}


@pytest.mark.parametrize("arguments, status, words", [
    ("short.m50 -i x.npy", 1, "INVALID_ARGUMENT: short.m50: truncated"),
    ("corrupt.m50 -i x.npy", 1, "checksum"),
    ("add.onnx -i x.npy", 1, "m50-import"),
    ("add.m50 -i turned.npy", 1, "its shape is (3, 2), but the input 'x' has the shape (2, 3)"),
    ("add.m50 -i rows.npy", 1, "add --batch"),
    ("add.m50 -i double.npy", 1, "float64"),
    ("add.m50 -i int.npy", 1, "its type is int32, but the input 'x' is float32"),
    ("add.m50 -i short.npy", 1, "short.npy: truncated"),
    ("add.m50 -i absent.npy", 1, "No such file"),
    ("add.m50 -i x.npy x.npy", 1, "has 1 input ('x'), but --input names 2 files"),
    ("add.m50 -i x.npy -d 2", 1, "there is no device 2"),
    ("add.m50 -i x.npy --threads 0", 2, "from 1 to 256"),
    ("-i x.npy", 2, "name a .m50 module"),
])
def test_bad_input_is_named_and_keeps_the_old_output(sh, folder, arguments, status, words):
    (folder / "y.npy").write_text("old")
    done = sh(f"tcim-run {arguments} --output y.npy", status)
    assert words in done.err and not done.out
    assert (folder / "y.npy").read_text() == "old"


def test_bad_output(sh, folder):
    assert "choose a new name" in sh(f"{RUN} --output ./x.npy", 1).err
    assert "No such file" in sh(f"{RUN} --output absent/y.npy", 1).err
    assert "No space left" in sh(f"{RUN} --output /dev/full", 1).err
    np.testing.assert_array_equal(np.load(folder / "x.npy"), X)


def test_no_permission(sh):
    done = sh(f"{AS_USER} 5000 env {RUN} --json", 1)
    assert "PERMISSION_DENIED" in done.json["error"] and "'render'" in done.err
    assert len(sh(f"{AS_USER} 5000 hm_smi --json").json["devices"]) == 2
    sh(f"{AS_USER} render env {RUN}")


def test_container_sees_its_one_chip(sh):
    empty = "cp -a /dev/accel/accel1 /dev/kept; mount -t tmpfs none /dev/accel"
    done = sh(f"unshare -m sh -ec '{empty}; hm_smi || cp -a /dev/kept /dev/accel/accel1; "
              f"rm /dev/kept; {RUN} >/dev/null; hm_smi --json'")
    assert "give a container one" in done.err
    assert [(c["device"], c["bdf"]) for c in done.json["devices"]] == [(0, chips(sh)[1]["bdf"])]


def test_a_pci_address_goes_wherever_a_number_does(sh):
    before = [chip["stats"]["jobs"] for chip in chips(sh)]
    sh(f"{RUN} --device {SECOND} && {RUN} --device {SECOND[5:]}")
    after = [chip["stats"]["jobs"] for chip in chips(sh)]
    assert after[0] == before[0] and after[1] >= before[1] + 2
    assert [chip["device"] for chip in sh(f"hm_smi -d {SECOND} --json").json["devices"]] == [1]
    assert sh(f"hm_smi events -n 1 -d {SECOND} --json").json["device"] == 1
    assert sh(f"hm_smi -r {SECOND[5:]} --json").json["reset"]["bdf"] == SECOND
    assert SECOND in sh(f"hm_smi topo -d {SECOND}").out
    checks = sh(f"hm_smi check -d {SECOND} --json", None).json["checks"]
    assert {line["subject"] for line in checks if line["name"] == "driver"} == {SECOND}
    for command in RUN, "hm_smi", "hm_smi reset", "hm_smi selftest", "hm_smi check", "hm_smi topo":
        assert "no device 0000:7f:00.0" in sh(f"{command} -d 0000:7f:00.0", 1).err
    assert f"{FIRST}, {SECOND}" in sh("hm_smi -rd", 1).err


def test_m50_fault_takes_an_address(sh):
    sh(f"m50-fault {SECOND} hang")
    assert sh(f"HDPL_API_TIMEOUT=200000 {RUN} -d 1 --retries 0", 1).err.count("TIMEOUT")
    assert "no chip is at 7f:00.0" in sh("m50-fault 7f:00.0 hang", 1).err


def test_a_job_that_was_given_the_second_chip(sh):
    sh("mkdir /run/groups && mount -t cgroup -o devices none /run/groups && mkdir /run/groups/job"
       " && echo 'c 261:0 rwm' >/run/groups/job/devices.deny")
    job = "sh -c 'echo $$ >/run/groups/job/cgroup.procs; exec env \"$@\"' sh"
    sh(f"{job} {RUN}")
    sh(f"{job} {RUN} -d 1")
    sh(f"{job} python3 -c 'from tcim_lite import runtime; runtime.DevManager(0)'")
    for command in RUN, "hm_smi reset":
        assert "device cgroup" in sh(f"{job} {command} -d {FIRST}", 1).err
    assert not sh(f"{job} tcim-prof record -o /run/prof -- env {RUN}").err
    assert sh(f"tcim-prof report /run/prof --chip {SECOND} --json").json["operators"]


def test_refusals_name_their_true_cause(sh):
    for prefix, cause in (("setpriv --bounding-set -sys_admin", "lacks"),
                          ("unshare -Ur", "only in its user namespace")):
        for command in "-r", "-rd", "selftest -d":
            error = sh(f"{prefix} hm_smi {command} 1", 1).err
            assert "CAP_SYS_ADMIN" in error and cause in error
            assert f"'hm_smi {command} {SECOND}'" in error
    for command in RUN, "hm_smi", "hm_smi check", "hm_smi topo", "hm_smi -r 0":
        assert "sysfs is not visible" in sh(
            f"unshare -m sh -c 'mount -t tmpfs none /sys; {command}'", 1).err
    assert "join its group 'render'" in sh(f"{AS_USER} 5000 hm_smi").out


def test_names_do_not_decide_what_a_node_or_module_is(sh):
    sh("cp add.m50 /run/add.hmm && tcim-run /run/add.hmm --input x.npy")
    sh("ln -s accel0 /dev/accel/accel-slot1")
    found = [chip["node"] for chip in chips(sh)]
    sh("rm /dev/accel/accel-slot1")
    assert found == ["/dev/accel/accel0", "/dev/accel/accel1"]


def test_lost_chip_and_the_way_back(sh, folder):
    done = sh(f"m50-fault 0 gone; {RUN} --json", 1)
    assert "off the bus" in done.json["error"]
    assert [chip["state"] for chip in chips(sh)] == ["lost", "ready"]
    sh(f"{RUN} --device 1")
    advice = sh("hm_smi -r 0", 1).err.partition("rescan: ")[2]
    sh(f"m50-fault 0 back; m50-fault 0 wait firmware_up 1; {advice}")
    assert [chip["state"] for chip in chips(sh)] == ["ready", "ready"]
    sh(f"{RUN} --output y.npy")
    assert_result(folder)


def test_no_module_and_no_card(sh):
    def assert_told(words):
        listing = sh("hm_smi --json", 9).json
        assert listing["devices"] == [] and words in listing["error"]
        report = sh(f"{RUN} --json", 1).json
        assert report["timeout_ms"] is None and words in report["error"]

    addresses = [chip["bdf"] for chip in chips(sh)]
    sh("rmmod m50")
    assert_told("modprobe m50")
    for address in addresses:
        sh(f"echo 1 >/sys/bus/pci/devices/{address}/remove")
    assert_told("no M50 card")
    sh(f"echo 1 >/sys/bus/pci/rescan && modprobe m50 && {RUN}")
