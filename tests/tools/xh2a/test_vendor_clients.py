# SPDX-License-Identifier: MIT
"""A client of the vendor's nodes alone: how it comes through hangs, and what an operator sees."""

import contextlib
import json
import re
import subprocess
import tarfile

import numpy as np
import onnx
import pytest

import guest_shell
import mnist
import traces
from demo.plan import lay_out
from importer.graph import convert
from onnx_models import single
from vm.host import BUILD, ROOT

BDFS = ["0000:01:00.0", "0000:02:00.0"]
CHIP = f"/sys/bus/pci/drivers/m50/{BDFS[0]}"
CLIENT = "m50-xh2a-client"
X, BIAS = np.arange(6, dtype="f4").reshape(2, 3), np.float32([1, 2, 3])
LONG = "--timeout 60000"
MEMBER = "cd /tmp/public; setpriv --reuid 5000 --clear-groups --regid"
# An unknown request, with the magic letter of the IPU node.
UNKNOWN_REQUEST = ("! python3 -S -c 'import fcntl; fcntl.ioctl(3, 0x4363)' 3</dev/xh2a_ipu0 "
                   "2>/dev/null")

needs_mnist = pytest.mark.skipif(not mnist.MODEL.is_dir(),
                                 reason=f"no mnist_8 in M50_TEST_DATA ({mnist.DATA})")


def store(folder, name, source, inputs):
    module = convert(source, 1)
    (folder / f"{name}.m50").write_bytes(module)
    (folder / f"{name}.plan").write_bytes(lay_out(module))
    np.save(folder / f"{name}.npy", inputs)
    inputs.tofile(folder / f"{name}.in")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("xh2a")
    onnx.save(single("Add", X.shape, BIAS), str(folder / "add.onnx"))
    store(folder, "add", folder / "add.onnx", X)
    if mnist.MODEL.is_dir():
        store(folder, "mnist", mnist.MODEL / "model.onnx", mnist.samples("input"))
    return folder


@pytest.fixture(scope="module")
def machine(folder):
    with guest_shell.boot(folder, "--chips", "2", "--links", "none") as sh:
        sh(f"echo 0 >{CHIP}/backoff_limit_ms; mkdir -m 777 /tmp/public; "
           f"cp add.* '{BUILD}/bin/{CLIENT}' '{BUILD}/bin/m50-smi' /tmp/public; "
           "chmod a+rX /tmp/public/*")
        yield sh


@pytest.fixture
def sh(machine):
    machine("[ -d /sys/module/m50_xh2a ] || modprobe m50_xh2a")
    return machine


def errors(report):
    return re.findall(r"^xh2a_error=\d+:(\w+)", report, re.M)


@contextlib.contextmanager
def background(sh, name, command):
    """Runs a command that must succeed by the end of the block, with its output in NAME.log."""
    sh(f"rm -f /run/{name}; ({command} >{name}.log 2>&1; echo $? >/run/{name}) >/dev/null 2>&1 &")
    yield
    sh.until(f"[ -s /run/{name} ]")
    assert sh(f"cat /run/{name}").out == "0\n", sh(f"cat {name}.log").out


def counter(sh, name):
    return sh("m50-fault 0 stats").json[name]


def test_the_client_has_no_library_of_ours(built):
    needed = subprocess.check_output(["readelf", "-d", built(f"bin/{CLIENT}")], text=True)
    assert re.findall(r"NEEDED.*\[(\w+)", needed) == ["libc"]


class TestMnist:
    pytestmark = needs_mnist
    VENDOR = f"{CLIENT} mnist.plan mnist.in mnist.out"
    NATIVE = "tcim-run mnist.m50 --batch --json --input mnist.npy --output native.npy"

    def outcome(self, folder):
        """Checks both clients' outputs, and returns their errors."""
        wanted = mnist.samples("output")
        rounds = np.fromfile(folder / "mnist.out", "f4").reshape(-1, *wanted.shape)
        assert len(rounds)
        for outputs in *rounds, np.load(folder / "native.npy"):
            np.testing.assert_allclose(outputs, wanted, rtol=0, atol=mnist.TOLERANCE)
        native = json.loads((folder / "native.log").read_text())
        assert native["mismatches"] == 0 and native["statuses"].pop("OK") >= len(wanted)
        return errors((folder / "vendor.log").read_text()), native["statuses"]

    def test_its_own_hang_costs_it_one_group(self, sh, folder):
        hangs = counter(sh, "hangs")
        sh("m50-fault 0 hang --core 0 --after 1")
        with background(sh, "vendor", f"{self.VENDOR} --timeout 2000"):
            sh(f"m50-fault 0 wait hangs {hangs + 1} >/dev/null; {self.NATIVE} >native.log")
        assert self.outcome(folder) == (["ETIMEDOUT"], {})

    def test_a_group_that_waits_sees_nothing_of_anothers_hang(self, sh, folder):
        hangs = counter(sh, "hangs")
        sh("m50-fault 0 hang")
        with background(sh, "native", f"HDPL_API_TIMEOUT=2000000 {self.NATIVE}"):
            sh(f"m50-fault 0 wait hangs {hangs + 1} >/dev/null; {self.VENDOR} {LONG} >vendor.log")
        assert self.outcome(folder) == ([], {"TIMEOUT": 1})

    def test_a_group_that_anothers_hang_cuts_off_is_cancelled(self, sh, folder):
        sh(f"echo 100 >{CHIP}/drain_limit_ms; m50-fault 0 hang --core 1")
        hangs = counter(sh, "hangs")
        with background(sh, "vendor", f"{self.VENDOR} --cores 2 {LONG}"):
            sh(f"m50-fault 0 wait hangs {hangs + 1} >/dev/null; m50-fault 0 hang --core 0; "
               f"HDPL_API_TIMEOUT=1000000 {self.NATIVE} >native.log")
        sh(f"echo 5000 >{CHIP}/drain_limit_ms")
        assert self.outcome(folder) == (["ECANCELED"], {"TIMEOUT": 1})

    def test_both_stay_right_while_they_share_the_chip(self, sh, folder):
        """The vendor's client is fed until the other has ended."""
        feed = "until [ -s /run/native ]; do cat mnist.in; done"
        sh("rm -f /run/native mnist.out")
        with background(sh, "vendor", f"{feed} | {CLIENT} {LONG} mnist.plan /dev/stdin mnist.out"):
            sh.until("[ -s mnist.out ]")
            with background(sh, "native", f"{self.NATIVE} --repeat 30"):
                pass
        assert self.outcome(folder) == ([], {})


def listing(sh):
    return sh("m50-smi --json").json


def metrics(sh):
    lines = sh("m50-smi metrics").out.splitlines()
    return {key: float(value) for key, value in
            (line.rsplit(" ", 1) for line in lines if not line.startswith("#"))}


def bundle(sh, folder):
    sh("m50-smi bundle -o bundle.tar.gz")
    with tarfile.open(folder / "bundle.tar.gz") as tar:
        return {member.name.removeprefix("m50-support/"): tar.extractfile(member).read()
                for member in tar}


def test_only_the_group_render_may_use_the_nodes(sh):
    sh.until("[ \"$(stat -c '%a %G' /dev/xh2a_* | sort -u)\" = '660 render' ]")
    run = f"./{CLIENT} add.plan add.in /dev/null"
    assert "xh2a_runs=1" in sh(f"{MEMBER} render {run}").out
    assert "Permission denied" in sh(f"{MEMBER} 5000 {run}", 1).err


def test_it_is_among_the_processes_and_metrics(sh):
    sh("m50-fault 0 ipu-hold")
    with background(sh, "vendor", f"{CLIENT} {LONG} add.plan add.in add.out"):
        sh("m50-fault 0 wait busy_tiles 1")
        (busy, idle), samples, text = listing(sh)["devices"], metrics(sh), sh("m50-smi").out
        other = sh(f"{MEMBER} 5000 ./m50-smi").out
        sh("m50-fault 0 ipu-release")
    pid = int(re.search(r"xh2a_pid=(\d+)", sh("cat vendor.log").out)[1])
    process, = busy["processes"]
    assert (process["pid"], process["name"], process["clients"]) == (pid, CLIENT, busy["clients"])
    assert process["device_memory"] == busy["memory_used"] > 0 and process["busy_ns"] > 0
    assert (busy["hidden_clients"], idle["processes"]) == (0, [])
    assert re.search(rf"^0 +{pid} +0 +1 +\d+ +[\d.]+  normal +\d+% +60  {CLIENT}$", text, re.M)
    assert "Device 0 has 2 clients of other users" in other
    assert samples[f'm50_process_device_memory_bytes{{device="0",bdf="{BDFS[0]}",pid="{pid}",'
                   f'name="{CLIENT}"}}'] == process["device_memory"]


def test_its_hang_is_in_the_listing_the_coredump_and_the_timeline(sh, folder):
    sh(f"echo 1 >{CHIP}/devcoredump/data", None)
    sh.until(f"[ ! -e {CHIP}/devcoredump ]")
    before = listing(sh)["devices"][0]["stats"]["hangs"]
    report = sh("m50-fault 0 hang --core 0; "
                f"tcim-prof record --all -o prof -- {CLIENT} add.plan add.in add.out").out
    pid = int(re.search(r"xh2a_pid=(\d+)", report)[1])
    assert errors(report) == ["ETIMEDOUT"]
    assert (folder / "add.out").read_bytes() == (X + BIAS).tobytes()

    hang = listing(sh)["devices"][0]["last_hang"]
    assert (hang["pid"], hang["name"]) == (pid, CLIENT)
    assert metrics(sh)[f'm50_hangs_total{{device="0",bdf="{BDFS[0]}"}}'] == before + 1
    sh.until(f"[ -e {CHIP}/devcoredump ]")
    files = bundle(sh, folder)
    assert f"process: {CLIENT}\n  pid: {pid}\n" in files["0000-01-00.0/coredump.txt"].decode()
    assert f"hang in {CLIENT}[{pid}]" in files["kernel.log"].decode()

    events = traces.load(folder / "prof")
    assert [job["args"]["status"] for job in traces.of_kind(events, "job")] == ["ETIMEDOUT", "OK"]
    assert traces.of_kind(events, "recovery")
    assert any(event["name"] == f"Device memory of {pid}" for event in events)


def test_refused_requests_are_counted_and_in_the_bundle(sh, folder):
    before = listing(sh)["xh2a"]["refused"]
    sh(f"{UNKNOWN_REQUEST}; {UNKNOWN_REQUEST}")
    assert listing(sh)["xh2a"]["refused"] == metrics(sh)["m50_xh2a_refused_total"] == before + 2
    assert f"Requests refused there: {before + 2}. 'm50-smi bundle'" in sh("m50-smi").out
    files = bundle(sh, folder)
    assert b"4363" in files["xh2a-refusals.txt"]
    assert len(re.findall(rb"refused.*4363", files["kernel.log"])) == 1
    assert b"m50_xh2a.max_groups: " in files["system.txt"]
    assert "lacks xh2a-refusals.txt" in sh(f"{MEMBER} render ./m50-smi bundle").out


def test_the_manuals_strace_recipe(sh, folder):
    manual = (ROOT / "Documentation/vendor-runtime.rst").read_text()
    recipe = re.search(r"strace .* -o m50.strace .*", manual)[0]
    sh("m50-fault 0 hang --core 0; " + recipe.replace("PROGRAM", f"{CLIENT} add.plan add.in y"))
    failed, = sh(re.search(r"grep .* m50.strace", manual)[0]).out.splitlines()
    assert re.search(r"ioctl\(\d+</dev/xh2a_ipu0>, .*0x43, 0x3, 0x40.* ETIMEDOUT", failed)
    assert errors((folder / "m50.log").read_text()) == ["ETIMEDOUT"]


def cdi(sh):
    return {device["name"]: sorted(node["path"] for node in device["containerEdits"]["deviceNodes"])
            for device in sh("m50-smi cdi").json["devices"]}


def test_cdi_gives_a_container_one_chips_nodes(sh, folder):
    nodes = cdi(sh)
    assert nodes["all"] == sorted(sh("echo /dev/accel/* /dev/xh2a_*").out.split())
    assert set(nodes["0"]) & set(nodes["1"]) == {"/dev/xh2a_ctl0"}
    assert len(nodes["0"]) == len(nodes["1"])
    chip = listing(sh)["devices"][1]["xh2a"]["device_id"]
    sh(f"mkdir /run/dev; cp -a --parents {' '.join(nodes['1'])} /run; unshare -m sh -ec "
       f"'mount --bind /run/dev /dev; {CLIENT} --chip {chip} add.plan add.in inside.out'")
    assert (folder / "inside.out").read_bytes() == (X + BIAS).tobytes()


def test_library_messages_name_m50_smi_too(sh):
    assert "m50-smi lists them" in sh("m50-smi -d 2", 1).err


def test_the_listing_gives_the_vendors_number_of_each_chip(sh):
    for verb, bdfs in ("unbind", BDFS), ("bind", reversed(BDFS)):
        for bdf in bdfs:
            sh(f"echo {bdf} >/sys/bus/pci/drivers/m50/{verb}")
    assert "served: device 0 as xh2a_ipu1, device 1 as xh2a_ipu0.\n" in sh("m50-smi").out
    assert [chip["fields"] for chip in sh("m50-smi -f Xh2a_Id --json").json["devices"]] == [
        {"Xh2a_Id": "1"}, {"Xh2a_Id": "0"}]
    assert "/dev/xh2a_ipu1" in cdi(sh)["0"]


def test_without_the_module(sh, folder):
    sh("rmmod m50_xh2a")
    report = listing(sh)
    assert report["xh2a"] is report["devices"][0]["xh2a"] is None
    assert "nodes are not served" in sh("m50-smi").out
    assert len(cdi(sh)["all"]) == 2 and "m50_xh2a_refused_total" not in metrics(sh)
    assert "xh2a-refusals.txt" not in bundle(sh, folder)
    assert "modprobe m50_xh2a" in sh(f"{CLIENT} add.plan add.in add.out", 1).err
