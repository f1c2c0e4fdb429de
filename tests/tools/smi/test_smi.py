# SPDX-License-Identifier: MIT
"""hm_smi as an operator uses it, and the kernel's files that it reads."""

import contextlib
import json
import re
import tarfile

import numpy as np
import onnx
import pytest

import guest_shell
import promtool
import vendor_layout
from importer.graph import convert
from onnx_models import single
from vm.host import BUILD, ROOT

BDFS = ["0000:01:00.0", "0000:02:00.0"]
CHIPS = [f"/sys/bus/pci/drivers/m50/{bdf}" for bdf in BDFS]
RUN = "add.m50 --input x.npy"
HANG = f"m50-fault 0 hang; HDPL_API_TIMEOUT=500000 tcim-run {RUN}"
# The checkout may be in a folder that other users cannot enter.
USER = ("cd /tmp/public; PATH=$PWD/bin:$PATH; export PATH; "
        "setpriv --reuid 5000 --clear-groups --regid")
OUTSIDER, MEMBER = f"{USER} 5000", f"{USER} render"

# Quotes, a newline, an escape code in both its forms, a character, and a byte that is none.
NAME = b"a\"'\\\n\x1b[1m\xc2\x9b\xe4\xb8\xad\xff"
ESCAPED = r"a\x22\x27\x5c\x0a\x1b[1m\xc2\x9b\xe4\xb8\xad\xff"
ODD_PROGRAM = "\"/run/$(printf '%s')\"" % "".join(f"\\{byte:03o}" for byte in NAME)

QUERIES = ["", "-a", "-d 0", "-f SN Temperature", "watch -n 2 -i 0.01", "events -n 1", "metrics",
           "cdi", "bundle -o /tmp/public/bundle.tar.gz"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("smi")
    onnx.save(single("Add", (2, 3), np.float32([1, 2, 3])), str(folder / "add.onnx"))
    (folder / "add.m50").write_bytes(convert(folder / "add.onnx", 1))
    np.save(folder / "x.npy", np.zeros((2, 3), "f4"))
    return folder


@pytest.fixture(scope="module")
def sh(folder):
    with guest_shell.boot(folder, "--chips", "2", "--device-opt", "1:bar2-dead=on",
                          "--device-opt", "1:temperature=61500", "--device-opt", "1:core-mask=2",
                          "--module-opt", f"core_mask={BDFS[1]}=2",
                          "--module-opt", "firmware_timeout_ms=300") as sh:
        sh(f"mkdir -m 777 /tmp/public && cp -a add.m50 x.npy '{BUILD}/bin' '{BUILD}/lib' "
           "/tmp/public && chmod -R a+rX /tmp/public")
        sh(f"ln -s /tmp/public/bin/tcim-run {ODD_PROGRAM}; echo 0 >{CHIPS[0]}/backoff_limit_ms")
        yield sh


def chip(sh, index=0, prefix=""):
    return sh(f"{prefix} hm_smi -d {index} --json").json["devices"][0]


def objects(text):
    """Standard output that is nothing but versioned JSON, an object a line."""
    found = [json.loads(line, parse_constant=pytest.fail) for line in text.splitlines()]
    assert found and all(item["version"] == 1 and "error" in item for item in found)
    return found


def samples(text):
    assert promtool.check_metrics(text) is None
    pairs = (line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#"))
    return {re.sub(r',bdf="[^"]*"', "", key): float(value) for key, value in pairs}


def assert_plain(text):
    assert re.fullmatch(r"[ -~\n]*", text), text


def unpack(path):
    with tarfile.open(path) as tar:
        return {member.name.removeprefix("m50-support/"): tar.extractfile(member).read()
                for member in tar}


@contextlib.contextmanager
def held_job(sh, program="tcim-run"):
    """Gives the PID of a process whose job stays on chip 0 until the block ends."""
    pid = int(sh(f"m50-fault 0 ipu-hold; export HDPL_API_TIMEOUT=60000000; {program} {RUN} "
                 ">/dev/null 2>&1 & echo $!; m50-fault 0 wait busy_tiles 1").out.split()[0])
    try:
        yield pid
    finally:
        sh("m50-fault 0 ipu-release")
        sh.until(f"grep -qx 0 {CHIPS[0]}/clients")


@contextlib.contextmanager
def watching(sh, count, arguments="-d 0 --json", prefix=""):
    """Gives a list that has this many lines of a new watcher once the block ends."""
    lines = []
    sh(f"rm -f /run/events; {prefix} hm_smi events {arguments} -n {count} >/run/events 2>&1 &")
    sh.until("[ -s /run/events ]")
    yield lines
    sh.until(f"[ $(wc -l </run/events) = {count} ]")
    lines += sh("cat /run/events").out.splitlines()


def test_table(sh):
    rows = [line.split() for line in sh("hm_smi").out.splitlines()]
    assert rows[1] == ["0", "/dev/accel/accel0", BDFS[0], "ready", "45", "C", "0%", "0/12160*",
                       "0", "msi", "x1"]
    assert rows[2][:5] == ["1", "/dev/accel/accel1", BDFS[1], "ready", "62"]
    assert BDFS[0] not in sh("hm_smi -d1").out


def test_a_process_shows_its_priority_share_and_time_out_and_its_stalled_job(sh):
    with held_job(sh, f"TCIM_PRIORITY=low {ODD_PROGRAM}") as pid:
        sh.until(f"[ $(cat {CHIPS[0]}/core0_job/still_us) -gt 2000000 ]")
        device, text, metrics = chip(sh), sh("hm_smi").out, samples(sh("hm_smi metrics").out)
        sh(f"kill -9 {pid}")
        sh.until(f"grep -qx 1 {CHIPS[0]}/core0_job/owner_gone")
        gone = sh("hm_smi").out
    process, = device["processes"]
    assert [process[key] for key in ("priority", "share_percent", "timeout_ns", "penalty_ns")] == [
        "low", 50, 60 * 10**9, 0]
    assert [core["job"] and core["job"]["pid"] for core in device["cores"]] == [pid, None]
    assert re.search(rf"{pid} .* low +50% +60  {re.escape(ESCAPED)}\n", text)
    assert re.search(rf"core 0: job 1 of {re.escape(ESCAPED)}\[{pid}\], uid 0, "
                     r"has stood still for \d+\.\d s of 60 s", text)
    assert f"[{pid}], which is gone, uid 0" in gone
    assert metrics['m50_core_stall_seconds{device="0",core="0"}'] > 2
    assert metrics['m50_core_stall_seconds{device="0",core="1"}'] == 0


def test_vendor_layout_and_parsers(sh):
    with held_job(sh, ODD_PROGRAM):
        sh.until(f"grep -qx 10000 {CHIPS[0]}/core0_load")
        text, alone = sh("hm_smi -a 2>&1").out, sh("hm_smi -a -d 1").out
        used = chip(sh)["memory_used"]
    vendor_layout.check_columns(text)
    vendor_layout.check_columns(alone)
    busy, idle = vendor_layout.parse_strictly(text)
    assert [busy[key] for key in ("Dev", "Vendor", "BDF", "Average_Util", "Core0_Util")] == [
        "0", "Houmo", BDFS[0], 50, "100.0 %"]
    assert (busy["DDR_Memory_Total"], busy["DDR_Memory_Free"]) == (
        12159.9, round(12159.875 - used / 2**20, 1))
    assert [idle[key] for key in ("Core_Num", "Core0_Util", "Core1_Util", "Chip_Temp")] == [
        "1", None, "0.0 %", "61.5 C"]
    assert busy["Group_Id"] == idle["Group_Id"] == "0"
    assert {busy["Chip_Id"], idle["Chip_Id"]} == {"0", "1"}
    assert not any(busy[key] for key in ("SN", "Model", "Core0", "DDR0", "Voltage", "Board_Power"))

    for key in set(map(str.strip, vendor_layout.KEYS)) - {"Core0", "Core1"}:
        assert re.match(rf"{key} *:", alone[alone.index(key):]), key
    assert vendor_layout.first_occurrence(alone, "BDF") == BDFS[1]
    assert vendor_layout.first_occurrence(alone, "Cur_BandWidth").split("GT/s x") == [
        "16.0 ", " 4lane"]


def test_fields(sh):
    text = sh("hm_smi -a -f bdf DDR_Memory_Infos -d 1").out
    assert re.findall(r"^ *(\w+) *:", text, re.M) == [
        "BDF", "DDR_Memory_Infos", "DDR_Memory_Free", "DDR_Memory_Total"]
    assert sh("hm_smi -f SN Dev --json").json["devices"][1]["fields"] == {"Dev": "1", "SN": None}
    assert [d["Avail_Core_Id"] for d in vendor_layout.parse_strictly(sh("hm_smi -a -vvv").out)] == [
        "0,1", "1"]


def test_module_and_tool_have_one_version(sh):
    assert sh("hm_smi --version").out.split() == [
        "hm_smi", sh("hm_smi --json").json["driver_version"]]


def test_sensors(sh):
    found = sh("sensors -j 'm50-*'").json
    assert sorted(value["temp1"]["temp1_input"] for value in found.values()) == [45, 61.5]


def test_sensor_puts_its_window_back(sh):
    def moves():
        return sh("m50-fault 1 stats").json["window_moves"]

    before = moves()
    sh("m50-fault 1 temperature 61000")
    sh.until(f"grep -qx 61000 {CHIPS[1]}/hwmon/*/temp1_input")
    # There and back, for each of two words.
    assert moves() - before == 4


def test_processes_and_who_may_see_them(sh):
    with held_job(sh, f"{MEMBER} tcim-run") as pid:
        first, later = chip(sh), chip(sh)
        own = chip(sh, prefix=MEMBER)
        assert chip(sh, 1)["processes"] == []
        assert re.search(rf"^0 +{pid} +5000 +1 +1 +[\d.]+  normal +\d+% +60  tcim-run$",
                         sh("hm_smi").out, re.M)
        other = sh(f"{OUTSIDER} hm_smi").out
    process, = first["processes"]
    assert (process["pid"], process["uid"], process["name"]) == (pid, 5000, "tcim-run")
    assert process["device_memory"] == first["memory_used"] > 0 and process["host_memory"] > 0
    assert 0 < process["busy_ns"] < later["processes"][0]["busy_ns"]
    assert ([p["pid"] for p in own["processes"]], own["hidden_clients"]) == ([pid], 0)
    assert "  tcim-run\n" not in other and "Device 0 has 1 client of other users" in other
    assert "join its group 'render'" in other


def test_a_shared_descriptor_counts_once(sh):
    process, = sh("exec 5</dev/accel/accel0 6<&5 7</dev/accel/accel0; "
                  "hm_smi --json; :").json["devices"][0]["processes"]
    assert process["clients"] == 2


def test_an_odd_name_stays_text(sh, folder):
    name = NAME.decode(errors="replace")
    with held_job(sh, ODD_PROGRAM):
        for command in ("hm_smi", "hm_smi -a", "hm_smi watch -n 1"):
            text = sh(command).out
            assert_plain(text)
            assert f" {ESCAPED}\n" in text
        text = sh("hm_smi --json").out
        assert_plain(text)
        assert json.loads(text)["devices"][0]["processes"][0]["name"] == name
        text = sh("hm_smi metrics").out
        assert_plain(text)
        assert sum(f",name={json.dumps(ESCAPED)}" in key for key in samples(text)) == 5

    hang = HANG.replace("tcim-run", ODD_PROGRAM)
    with watching(sh, 3, "-d 0") as lines:
        sh(hang)
    with watching(sh, 3) as events:
        sh(hang)
    assert f", in {ESCAPED}[" in lines[2] and json.loads(events[2])["name"] == name
    assert chip(sh)["last_hang"]["name"] == name
    assert_plain("\n".join(lines + events))
    for command in ("hm_smi", "hm_smi -a", f"cat {CHIPS[0]}/last_hang/comm",
                    f"cat {CHIPS[0]}/devcoredump/data", "busybox dmesg | grep 'hang in'"):
        text = sh(command).out
        assert_plain(text)
        assert ESCAPED in text, command

    sh("hm_smi bundle -o odd.tar.gz")
    for member, data in unpack(folder / "odd.tar.gz").items():
        if not member.endswith(("/config", "/telemetry")):
            assert_plain(data.decode())


def test_bundle(sh, folder):
    sh(f"echo 1 >{CHIPS[0]}/devcoredump/data", None)
    sh.until(f"[ ! -e {CHIPS[0]}/devcoredump ]")
    sh(HANG)
    sh.until(f"[ -e {CHIPS[0]}/devcoredump ]")
    path = folder / sh("hm_smi bundle --json").json["file"]
    files = unpack(path)
    assert path.stat().st_mode & 0o777 == 0o600
    assert files["0000-01-00.0/coredump.txt"].decode() == sh(
        f"cat {CHIPS[0]}/devcoredump/data").out
    assert "0000-02-00.0/coredump.txt" not in files
    assert files["0000-02-00.0/config"][:4] == bytes.fromhex("6b1f000c")
    telemetry = files["0000-02-00.0/telemetry"]
    assert (len(telemetry), telemetry[:4]) == (4096, b"A2HX")
    routes = re.findall(rb"found (\w+), kept (\w+)", files["0000-02-00.0/msi_routes"])
    assert len(routes) == 8 and any(int(found, 16) for found, _ in routes)
    assert "0000-02-00.0/efuse" not in files
    asked = unpack(folder / sh("hm_smi bundle --efuse -o efuse.tar.gz --json").json["file"])
    assert len(asked["0000-02-00.0/efuse"]) == 1024
    assert b"hang in tcim-run[" in files["kernel.log"]
    assert b"m50.firmware_timeout_ms: 300\n" in files["system.txt"]
    assert json.loads(files["report.json"])["devices"][0]["last_hang"]["name"] == "tcim-run"
    assert "lacks 0000-01-00.0/coredump.txt" in sh(f"{MEMBER} hm_smi bundle").out


@pytest.mark.parametrize("fault, cure, subject, text, sample, value", [
    ("link-down right --lane 1", "link-up right", "link-right", "with 3 of 4 lanes",
     'm50_chip_link_lanes{device="0",side="right"}', 3),
    ("temperature 118000", "temperature 45000", "temperature", "118 C",
     'm50_temperature_celsius{device="0"}', 118)])
def test_a_warning_comes_and_goes(sh, fault, cure, subject, text, sample, value):
    assert chip(sh)["warnings"] == {}
    with watching(sh, 3) as lines:
        sh(f"m50-fault 0 {fault}")
        sh.until("grep -q warning /run/events")
        sh.until(f"hm_smi -d 0 | grep -q 'warning ({subject}): .*{text}'")
        metrics = samples(sh("hm_smi metrics").out)
        sh(f"m50-fault 0 {cure}")
    assert metrics[sample] == value
    assert [(event["event"], event["subject"]) for event in objects("\n".join(lines))] == [
        ("status", None), ("warning", subject), ("cleared", subject)]


def test_pcie_errors_are_told_and_counted(sh):
    with watching(sh, 2) as lines:
        sh("m50-fault 0 aer correctable")
    assert json.loads(lines[1])["text"] == "correctable PCIe errors: 1 in all"
    metrics = samples(sh("hm_smi metrics").out)
    assert metrics['m50_pcie_errors_total{device="0",kind="correctable"}'] == 1
    rules = re.findall(r"m50_\w+", (ROOT / "packaging/m50-alerts.yml").read_text())
    assert set(rules) <= set(re.findall(r"TYPE (\w+)", sh("hm_smi metrics").out))


def test_health_returns_and_equal_faults_count_twice(sh):
    def step(command, status=0):
        """What a new watcher sees of the command, and the metrics afterwards."""
        with watching(sh, 3) as lines:
            sh(command, status)
        events = objects("\n".join(lines))
        assert [event["event"] for event in events] == ["status", "change", "change"]
        return ([(event["state"], event["reset_count"] - start["reset_count"]) for event in events],
                events[2], samples(sh("hm_smi metrics").out))

    start = chip(sh)
    for count in (1, 2):
        states, end, metrics = step(HANG)
        assert states == [("ready", count - 1), ("resetting", count - 1), ("ready", count)]
        assert (end["cause"], end["rung"], end["memory_lost"]) == (["hang"], "ipu", False)
        hang = chip(sh)["last_hang"]
        assert (hang["pid"], hang["uid"], hang["job"]) == (end["pid"], 0, 1)
        assert 0 <= end["time_us"] - hang["time_us"] < 30e6
        assert metrics['m50_hangs_total{device="0"}'] == start["stats"]["hangs"] + count

    states, end, metrics = step("m50-fault 0 reset-fail always; hm_smi -r 0", 1)
    assert states == [("ready", 2), ("resetting", 2), ("failed", 2)]
    assert metrics['m50_state{device="0",state="failed"}'] == 1
    assert 'm50_temperature_celsius{device="0"}' not in metrics
    assert "did not acknowledge" in chip(sh)["last_reset_error"]

    # Of two chips, it finds the one that needs it.
    states, end, metrics = step("m50-fault 0 clear; hm_smi -rd")
    assert states == [("failed", 2), ("resetting", 2), ("ready", 3)]
    assert (end["rung"], end["memory_lost"], end["pid"]) == ("full", True, None)
    assert [metrics[f'm50_state{{device="0",state="{state}"}}']
            for state in ("ready", "resetting", "failed", "lost")] == [1, 0, 0, 0]
    now = chip(sh)
    assert {cause: count - start["resets"][cause] for cause, count in now["resets"].items()
            if count != start["resets"][cause]} == {"hang": 2, "manual-full": 1}
    assert metrics['m50_reset_causes_total{device="0",cause="hang"}'] == now["resets"]["hang"]
    assert chip(sh, 1)["reset_count"] == 0 and "Run 'hm_smi -r" not in sh("hm_smi").out


def test_full_reset_does_not_guess(sh):
    assert "name one" in sh("hm_smi -rd", 1).err
    assert chip(sh, 1)["generation"] == 1
    assert sh("hm_smi -rd 0 --json").json["reset"]["rung"] == "full"


def test_events_where_no_uevent_comes(sh):
    with watching(sh, 2, prefix="unshare -Un") as lines:
        sh("hm_smi -r 0")
    before, after = objects("\n".join(lines))
    assert (after["event"], after["reset_count"]) == ("status", before["reset_count"] + 1)


def test_cdi_gives_a_container_one_chip(sh, folder):
    sh("hm_smi cdi -o cdi.json")
    spec = json.loads((folder / "cdi.json").read_text())
    assert spec == sh("hm_smi cdi").json
    assert (spec["cdiVersion"], spec["kind"]) == ("0.5.0", "m50.local/accel")
    nodes = {device["name"]: [node["path"] for node in device["containerEdits"]["deviceNodes"]]
             for device in spec["devices"]}
    assert nodes["all"] == nodes["0"] + nodes["1"] == nodes[BDFS[0]] + nodes[BDFS[1]]
    node, = nodes["1"]
    inside = sh(f"unshare -m sh -ec 'cp -a {node} /run/node; mount -t tmpfs none /dev/accel; "
                f"mv /run/node {node}; tcim-run {RUN} >/dev/null; hm_smi --json'").json
    assert [(c["device"], c["bdf"]) for c in inside["devices"]] == [(0, BDFS[1])]


def test_output_files(sh):
    assert "m50_devices 2\n" in sh("hm_smi metrics -o /run/m.prom; cat /run/m.prom*").out
    assert "No space left" in sh("hm_smi metrics -o /dev/full", 1).err
    assert "Not a directory" in sh("hm_smi bundle -o /dev/null/b --json", 1).json["error"]
    assert "cdiVersion" in sh("hm_smi cdi -o /run/new/cdi/m.json; cat /run/new/cdi/m.json").out
    assert "m50_devices 2\n" in sh("cd /run; touch outside inside; mount --bind outside inside; "
                                   "hm_smi metrics -o inside; umount inside; cat outside").out
    assert "cannot print" in sh("hm_smi watch >/dev/full", 1).err


def check_queries(sh, state, prefix=""):
    """Runs every query with --json, and returns what the listing says of chip 0."""
    for query in QUERIES:
        for item in objects(sh(f"{prefix} timeout 20 hm_smi {query} --json").out):
            assert item["error"] is None
            assert item.get("devices", [item])[0]["state"] == state, query
    text = sh(f"{prefix} hm_smi -a 2>&1").out
    vendor_layout.check_columns(text)
    assert vendor_layout.parse_strictly(text)[0]["State"] == state
    assert samples(sh(f"{prefix} hm_smi metrics").out)[
        f'm50_state{{device="0",state="{state}"}}'] == 1
    return chip(sh, prefix=prefix)


def readings(found):
    return [found[key] for key in ("temperature_celsius", "load_percent", "link_gts", "ring_bar")]


def test_json_of_a_ready_chip(sh):
    assert readings(check_queries(sh, "ready")) == [45, 0, 16, 2]


def test_json_of_a_forbidden_chip(sh):
    assert check_queries(sh, "ready", OUTSIDER)["accessible"] is False
    for user in (OUTSIDER, MEMBER):
        for command in ("-r 0", "-rd 0", "selftest -d 0"):
            assert "as root" in sh(f"{user} hm_smi {command} --json", 1).json["error"]


def test_json_of_a_resetting_chip(sh):
    sh("echo 600000 >/sys/module/m50/parameters/reset_timeout_ms; m50-fault 0 reset-hold; "
       "hm_smi -rd 0 >/dev/null 2>&1 & m50-fault 0 wait resets_held 1")
    try:
        assert readings(check_queries(sh, "resetting")) == [None] * 4
    finally:
        sh("m50-fault 0 reset-release; echo 2000 >/sys/module/m50/parameters/reset_timeout_ms")
    sh.until(f"grep -qx ready {CHIPS[0]}/state")


def test_json_of_a_lost_chip(sh):
    with watching(sh, 3) as lines:
        sh("m50-fault 0 gone")
    assert json.loads(lines[2])["state"] == "lost"
    assert readings(check_queries(sh, "lost")) == [None] * 4
    assert sh("hm_smi -r 0 --json", 1).json["reset"] is None
    assert not sh("hm_smi selftest -d 0 --json", 1).json["selftest"][0]["passed"]
    assert chip(sh, 1)["temperature_celsius"] > 0
    sh("m50-fault 0 back; m50-fault 0 wait firmware_up 1; hm_smi -r 0")


def test_every_file_is_documented(sh):
    def files():
        return set(sh(f"cd /sys/bus/pci/devices/{BDFS[0]}; find . -type f -printf '%P\\n'"
                      ).out.split())

    manual = re.findall(r"^  What: +(\S+)", (ROOT / "Documentation/sysfs.rst").read_text(), re.M)
    actual = sh("echo /sys/module/m50/version /sys/module/m50/parameters/*").out.split()
    with held_job(sh) as pid:
        actual += set(re.findall(r"^(?:drm|m50)-\S+", sh(f"cat /proc/{pid}/fdinfo/*").out, re.M))
    actual += re.findall(r'"(M50_\w+=)', (ROOT / "kernel/monitor/notify.c").read_text())

    # The driver's files are those that go when it does, less those of the kernel's own classes.
    bound = files() | {"devcoredump/data"}
    with watching(sh, 3) as lines:
        sh(f"echo {BDFS[0]} >/sys/bus/pci/drivers/m50/unbind")
        sh.until("grep -q removed /run/events")
        ours = bound - files()
        sh(f"echo {BDFS[0]} >/sys/bus/pci/drivers/m50/bind")
    actual += [re.sub(r"hwmon\d+", "hwmon<N>", f"/sys/bus/pci/drivers/m50/<address>/{name}")
               for name in ours
               if not re.match(r"accel/|msi_irqs/|hwmon/\w+/(power/|uevent)", name)]

    assert sorted(actual) == sorted(re.sub(r"=.*", "=", name) for name in manual)
    assert [(event["event"], event["bdf"]) for event in objects("\n".join(lines))] == [
        ("status", BDFS[0]), ("removed", BDFS[0]), ("status", BDFS[0])]


def test_json_with_no_chip(sh):
    def check(words, status):
        for query in (*QUERIES[:-1], "-r 0", "-rd", "selftest"):
            done = sh(f"hm_smi {query} --json", status)
            assert words in done.json["error"] and words in done.err
            assert not done.json.get("devices")
        assert words in sh("hm_smi bundle --json").json["listing_error"]
        metrics = samples(sh("hm_smi metrics", status).out)
        assert metrics.pop("m50_collected_timestamp_seconds") and metrics == {"m50_devices": 0}

    sh("hm_smi watch -i 0.1 --json >/run/watch 2>&1 & echo $! >/run/watch.pid")
    sh.until("[ -s /run/watch ]")
    sh("rmmod m50")
    sh.until("grep -q 'modprobe m50' /run/watch")
    sh("kill $(cat /run/watch.pid)")
    check("modprobe m50", 9)
    sh("; ".join(f"echo 1 >/sys/bus/pci/devices/{bdf}/remove" for bdf in BDFS) + "; modprobe m50")
    check("no M50 card", 1)
