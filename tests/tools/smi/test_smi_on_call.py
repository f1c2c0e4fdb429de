# SPDX-License-Identifier: MIT
"""From an alert to the culprit; draining; and the manual's steps of an upgrade."""

import json
import re
import tarfile
import textwrap

import numpy as np
import onnx
import pytest

import guest_shell
import modules
import promtool
from demo.plan import lay_out
from importer.graph import convert
from onnx_models import single
from vm.host import BUILD, ROOT

BDFS = ["0000:01:00.0", "0000:02:00.0"]
CHIP = f"/sys/bus/pci/drivers/m50/{BDFS[0]}"
RUN = "tcim-run add.m50 --input x.npy"
VENDOR = "m50-xh2a-client add.plan x.bin y.bin"
HASTY = "HDPL_API_TIMEOUT=300000"
CONTAINER, UID = "0123456789abcdef" * 4, "6f1c2a34-0b7e-4c55-9d10-aa55bb66cc77"
SLICE = (f"/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod{UID.replace('-', '_')}"
         f".slice/cri-containerd-{CONTAINER}.scope")
ODD, ESCAPED = "<中>\"'\n\x1b[1m", r"<\xe4\xb8\xad>\x22\x27\x0a\x1b[1m"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("call")
    onnx.save(single("Add", (2, 3), np.float32([1, 2, 3])), str(folder / "add.onnx"))
    (folder / "add.m50").write_bytes(convert(folder / "add.onnx", 1))
    (folder / "add.plan").write_bytes(lay_out(convert(folder / "add.onnx", 1)))
    (folder / "odd.m50").write_bytes(modules.hanging(ODD))
    (folder / "long.m50").write_bytes(modules.hanging("中" * 38 + "end"))
    np.save(folder / "x.npy", np.zeros((2, 3), "f4"))
    (folder / "x.bin").write_bytes(bytes(24))
    return folder


@pytest.fixture(scope="module")
def sh(folder):
    with guest_shell.boot(folder, "--chips", "2") as sh:
        sh(f"set -e; echo 0 >{CHIP}/backoff_limit_ms; modprobe m50_xh2a; "
           "mount -t cgroup2 cgroup2 /sys/fs/cgroup; mount -t tmpfs tmpfs /var/log; "
           f"mkdir -p /var/log/pods/team_chat-0_{UID}")
        yield sh


def within(cgroup, command):
    folder = f"/sys/fs/cgroup{cgroup}"
    return f"(mkdir -p {folder}; echo 0 >{folder}/cgroup.procs; {command})"


def chip(sh):
    return sh("hm_smi -d 0 --json").json["devices"][0]


def events_of(sh, command, count, arguments=""):
    sh(f"rm -f /run/events; hm_smi events -d 0 -n {count} {arguments} >/run/events 2>&1 &")
    sh.until("[ -s /run/events ]")
    done = sh(command, None)
    sh.until(f"[ $(wc -l </run/events) = {count} ]")
    return done, sh("cat /run/events").out.splitlines()


def test_every_output_names_the_pod_the_model_and_the_operator(sh, folder):
    done, events = events_of(
        sh, "m50-fault 0 hang; " + within(SLICE, f"{HASTY} {RUN} --retries 0"), 3, "--json")
    model = str(folder / "add.m50")
    assert f"model '{model}', operator 'it (Add)', kernel 1 of 2: it hung" in done.err
    names = {"model": model, "operator": "it (Add)", "cgroup": SLICE, "container": CONTAINER,
             "pod_uid": UID, "pod": "team/chat-0"}
    assert chip(sh)["last_hang"].items() >= names.items() <= json.loads(events[2]).items()
    listing, dump = sh("hm_smi").out, sh(f"cat {CHIP}/coredumps/0").out
    for key, name in names.items():
        assert f"    {key}: {name}\n" in listing
        assert (f"  {key}: {name}\n" in dump) == (key in ("model", "operator", "cgroup"))
    assert "Hung_Pod               : team/chat-0\n" in sh("hm_smi -a").out
    assert f"model '{model}', operator 'it (Add)', cgroup '{SLICE}'\n" in sh("busybox dmesg").out
    assert re.search('m50_last_hang_info{.*hung_pod="team/chat-0"} 1', sh("hm_smi metrics").out)


@pytest.mark.parametrize("cgroup, container, uid", [
    (f"/kubepods/besteffort/pod{UID}/{CONTAINER}", CONTAINER, UID),
    (f"/system.slice/docker-{CONTAINER}.scope", CONTAINER, None),
    (f"/machine.slice/libpod-{CONTAINER}.scope/container", CONTAINER, None),
    ("/system.slice/chat.service", None, None)])
def test_a_client_of_the_vendors_nodes_has_its_cgroup(sh, cgroup, container, uid):
    sh("m50-fault 0 hang; " + within(cgroup, f"{VENDOR} --timeout 300"))
    hang = chip(sh)["last_hang"]
    assert [hang[key] for key in ("cgroup", "container", "pod_uid", "model")] == [
        cgroup, container, uid, None]


def test_odd_names_stay_text(sh):
    done, events = events_of(sh, f"{HASTY} tcim-run odd.m50 --retries 0", 3)
    assert "operator '<中>\"'??[1m'" in done.err and chip(sh)["last_hang"]["operator"] == ODD
    metrics = sh("hm_smi metrics").out
    assert promtool.check_metrics(metrics) is None and json.dumps(ESCAPED) in metrics
    for text in (events[2], sh("hm_smi").out, sh("hm_smi -a").out,
                 sh(f"cat {CHIP}/coredumps/0").out, sh("busybox dmesg | grep 'hang in'").out):
        assert ESCAPED in text and re.fullmatch(r"[ -~\n]*", text)


def test_a_name_that_does_not_fit_keeps_its_end(sh):
    _, events = events_of(sh, f"{HASTY} tcim-run long.m50 --retries 0", 3)
    for text in events[2], sh("busybox dmesg").out, sh("hm_smi metrics").out.replace(r"\\", "\\"):
        assert re.search(r"operator[:= '\"]+(\\x[0-9a-f]{2}){50,}end", text)


def test_a_stall_names_its_job_before_the_time_out(sh):
    sh("m50-fault 0 ipu-hold; export HDPL_API_TIMEOUT=60000000; "
       f"{within(SLICE, RUN)} >/dev/null 2>&1 &")
    try:
        _, events = events_of(sh, "true", 2)
        listing, check = sh("hm_smi").out, sh("hm_smi check", None).out
        metrics = sh("hm_smi metrics").out
    finally:
        sh("m50-fault 0 ipu-release")
    sh.until(f"grep -qx 0 {CHIP}/clients")
    assert "warning (stall-0)" in events[1] and re.search(rf"WARN +{BDFS[0]} +stall", check)
    assert "operator: it (Add), pod: team/chat-0" in events[1]
    assert re.search('m50_stall_info{.*core="0".*stalled_pod="team/chat-0"} 1', metrics)
    assert re.search(r"stood still.*\n    model: .*add.m50\n    operator: it \(Add\)\n"
                     r"    pod: team/chat-0\n", listing)


def test_a_container_reads_its_own_process_ids(sh):
    inside = "unshare -pf --mount-proc"
    sh(f"{HASTY} tcim-run odd.m50 --retries 0", 1)
    host_pid = chip(sh)["last_hang"]["pid"]
    assert f"tcim-run[{host_pid} on the host]" in sh(f"{inside} hm_smi").out
    pid, *_, event = sh(
        f"{inside} sh -c 'hm_smi events -d 0 -n 3 --json >/run/inside & "
        "until [ -s /run/inside ]; do sleep 0.1; done; "
        f"{HASTY} tcim-run odd.m50 --retries 0 >/dev/null & echo $!; wait; cat /run/inside'"
    ).out.splitlines()
    event = json.loads(event)
    assert (event["pid"], event["host_pid"]) == (int(pid), chip(sh)["last_hang"]["pid"])
    assert event["pid"] != event["host_pid"]


def test_a_bundle_pairs_the_last_hang_with_its_own_dump(sh, folder):
    sh(f"m50-fault 0 hang; {HASTY} {RUN}; hm_smi bundle -o bundle.tar.gz")
    with tarfile.open(folder / "bundle.tar.gz") as tar:
        files = {member.name.rpartition("/")[2]: tar.extractfile(member).read().decode("latin1")
                 for member in tar}
    hang = json.loads(files["report.json"])["devices"][0]["last_hang"]
    assert f"time in us: {hang['time_us']}\n" in files["coredump.txt"]
    assert f"  pid: {hang['pid']}\n" in files["coredump.txt"]
    earlier = {name: text for name, text in files.items() if name.startswith("earlier-coredump-")}
    assert len(earlier) >= 3
    for name, text in earlier.items():
        time, = re.findall(r"\d+", name)
        assert f"time in us: {time}\n" in text and int(time) < hang["time_us"]


def test_a_penalty_is_told(sh):
    sh(f"echo 60000 >{CHIP}/backoff_limit_ms; rm -f /run/events; "
       "hm_smi events -d 0 >/run/events 2>&1 & echo $! >/run/events.pid")
    sh.until("[ -s /run/events ]")
    # The longest time-out sets the penalty, which must outlast the queries below.
    sh("HDPL_API_TIMEOUT=4000000 tcim-run odd.m50 --retries 0", 1)
    sh(f"{HASTY} tcim-run odd.m50 --retries 3", 1)
    sh.until("grep -q 'warning (penalty)' /run/events")
    sh(f"m50-fault 0 ipu-hold; HDPL_API_TIMEOUT=60000000 {RUN} >/dev/null 2>&1 & "
       "m50-fault 0 wait busy_tiles 1")
    process, = chip(sh)["processes"]
    assert 0 < process["penalty_ns"] <= 60e9
    assert f"penalty: tcim-run[{process['pid']}] gives way to other work" in sh("hm_smi").out
    sh(f"m50-fault 0 ipu-release; kill $(cat /run/events.pid); echo 0 >{CHIP}/backoff_limit_ms")
    sh.until(f"[ ! -e /proc/{process['pid']}/fd/0 ]")
    assert re.search(rf"WARN +{BDFS[0]} +penalties", sh("hm_smi check", None).out)


def test_after_a_fatal_pcie_error_the_loss_of_memory_is_plain(sh):
    assert "memory kept" in sh("hm_smi").out and "lost" not in sh("hm_smi").out
    _, events = events_of(sh, "m50-fault 0 aer fatal", 3)
    sh.until(f"grep -qx 1 {CHIP}/last_reset_memory_lost")
    assert "memory lost" in events[2]
    assert "memory: lost with this fault\n" in sh(f"cat {CHIP}/coredumps/0").out
    for command in "hm_smi", "hm_smi -f Last_Reset":
        assert re.search(r"aer .*, memory lost\n", sh(command).out)
    sh("hm_smi -r 0")
    assert "has lost its memory 1 time." in sh("hm_smi").out


def test_drain(sh):
    sh(f"m50-fault 0 ipu-hold; (HDPL_API_TIMEOUT=60000000 {RUN} --repeat 3; echo $? >/run/present) "
       ">/dev/null 2>&1 & m50-fault 0 wait busy_tiles 1")
    assert "refuses new clients, and still has 1" in sh("hm_smi drain 0").out
    assert "UNAVAILABLE" in (refused := sh(RUN, 1).err) and "drained for maintenance" in refused
    sh(f"! {VENDOR} && busybox dmesg | grep -q 'drained, so process' && {RUN} --device 1")
    assert "warning (drained)" in sh("hm_smi").out
    assert re.findall(r"m50_drained{.*} (\d)", sh("hm_smi metrics").out) == ["1", "0"]
    sh("timeout 1 hm_smi drain 0 --wait", 124)

    done = sh("m50-fault 0 ipu-release; hm_smi drain 0 --wait --json").json["devices"]
    assert [(found["drained"], found["clients"]) for found in done] == [(1, 0)]
    sh.until("grep -qx 0 /run/present")
    assert "as root" in sh(f"cp {BUILD}/bin/m50-smi /run; setpriv --reuid 5000 "
                           "/run/m50-smi undrain 0", 1).err
    _, events = events_of(sh, f"hm_smi undrain {BDFS[0]}", 3)
    assert "cleared (drained)" in events[2]
    sh(RUN)


def test_a_driver_that_cannot_drain_is_named_as_the_cause(sh):
    hide = (f"mount -t tmpfs tmpfs $(dirname {CHIP}) && mkdir {CHIP} && "
            f"ln -s /sys/bus/pci/devices/{BDFS[0]}/* {CHIP} && rm {CHIP}/drained {CHIP}/clients")
    assert "the driver that is loaded cannot drain; stop the clients" in sh(
        f"unshare -m sh -c '{hide} && hm_smi drain 0'", 1).err


def test_the_manuals_upgrade(sh):
    """The VM has one build of the driver, and no packages: the step that installs is left out."""
    section = (ROOT / "Documentation/on-call.rst").read_text().partition("Upgrading the driver")[2]
    steps = textwrap.dedent(re.search(r"::\n\n((?:  .*\n)+)", section)[1]).splitlines()
    assert steps[0].startswith("apt install")
    sh("rm -f /run/present; m50-fault 0 ipu-hold; (HDPL_API_TIMEOUT=60000000 "
       f"{VENDOR} --timeout 60000; echo $? >/run/present) >/dev/null 2>&1 & "
       "m50-fault 0 wait busy_tiles 1; "
       f"(until grep -qx 1 {CHIP}/drained; do sleep 0.1; done; m50-fault 0 ipu-release) &")
    sh("set -e\n" + "\n".join(steps[1:]))
    sh.until("grep -qx 0 /run/present")
    assert (chip(sh)["last_hang"], chip(sh)["drained"]) == (None, 0)
    sh(f"{RUN} && {VENDOR}")


def test_names_by_address_stay_when_another_chip_goes(sh):
    def names():
        text, spec = sh("hm_smi metrics --by-address").out, sh("hm_smi cdi --by-address").json
        assert promtool.check_metrics(text) is None
        return (re.findall(rf"^(.*{BDFS[1]}.*}}) ", text, re.M),
                {device["name"]: device for device in spec["devices"]})

    series, devices = names()
    assert list(devices) == [*BDFS, "all"]
    sh(f"echo {BDFS[0]} >/sys/bus/pci/drivers/m50/unbind")
    later_series, later_devices = names()
    assert len(later_series) > 30 and set(later_series) <= set(series)
    assert later_devices[BDFS[1]] == devices[BDFS[1]] and BDFS[0] not in later_devices
