# SPDX-License-Identifier: MIT
"""tcim-prof on real workloads, all recorded in one boot with two chips."""

import collections
import json
import struct
import subprocess

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import modules
import traces
from vm.host import BUILD, ROOT

DELAY, COPY, RELU = 1, 3, 4
IMAGE = 1, 32, 48, 48
RUN = "tcim-run --input x.npy --repeat"
SCRIPT = f"""
set -e
record() {{ name=$1; shift; tcim-prof record -o "$name" "$@" >"$name.out"; }}
record split --insight -- tcim-run net.m50 --input image.npy --repeat 4
record uneven --kernels -- sh -c '{RUN} 12 slow.m50; {RUN} 12 quick.m50 --device 1'
record even --kernels -- sh -c '{RUN} 12 mixed.m50 & {RUN} 12 mixed.m50 --device 1; wait'
record steps -- python3 -S steps.py '{BUILD}/lib/libtcim.so'

echo 1 | tee /sys/class/accel/accel0/device/drain_ms >/sys/class/accel/accel0/device/drain_limit_ms
m50-fault 0 hang
HDPL_API_TIMEOUT=600000 record hang -- sh -c '{RUN} 2 long.m50 --threads 2 &
    {RUN} 12 slow.m50 --device 1; wait'
HDPL_API_TIMEOUT=500000 record named --kernels -- sh -c '! tcim-run stuck.m50 --retries 0'
HDPL_API_TIMEOUT=60000000 tcim-run stuck.m50 --retries 0 --device 1 >/dev/null 2>&1 &
until [ "$(cat /sys/class/accel/accel1/device/core0_job/still_us)" -gt 0 ]; do sleep 0.1; done \\
    2>/dev/null
record unfinished --all --duration 1
kill $!
echo 100 >/sys/class/accel/accel1/device/timeout_max_ms
until grep -qx 1 /sys/class/accel/accel1/device/reset_count; do sleep 0.1; done

mkdir -m 777 /tmp/public
cp -a tiny.m50 x.npy '{BUILD}/bin' '{BUILD}/lib' /tmp/public
chmod -R a+rX /tmp/public
user() {{ (cd /tmp/public; PATH=$PWD/bin:$PATH setpriv --reuid 5000 --clear-groups \\
    --regid "$(stat -c %g /dev/accel/accel0)" "$@"); }}
user tcim-prof record -o user -- sh -c '{RUN} 30 tiny.m50; sleep 1; {RUN} 30 tiny.m50' >user.out
cp -r /tmp/public/user .
user tcim-prof record -o all --all --duration 0 2>refused || true

unshare -Tf --monotonic 1000 tcim-prof record -o shifted -- \\
    unshare -Tf --monotonic 5000 {RUN} 5 quick.m50 >shifted.out
unshare -m sh -c 'mount -o remount,bind,ro /tmp
    tcim-prof record -o read-only -- {RUN} 5 quick.m50' >read-only.out
mkdir /run/small
mount -t tmpfs -o size=300k small /run/small
tcim-prof record -o /run/small --all -- {RUN} 1000 tiny.m50 >full.out 2>full.err ||
    echo $? >full.status
cp -r /run/small full

# As a recorder leaves it when it is killed.
mkdir /sys/kernel/tracing/instances/tcim-prof-1
tcim-prof record -o all --all &
until [ -s all/trace_view.json ]; do sleep 0.1; done
record second --all --duration 0
user {RUN} 5 tiny.m50 >all.out
kill $!
wait $!
ls /sys/kernel/tracing/instances >instances
"""
# Straight on the library, which starts far sooner than NumPy does under emulation.
STEPS = """
import ctypes, sys, time
lib, device, module = ctypes.CDLL(sys.argv[1]), ctypes.c_void_p(), ctypes.c_void_p()
assert not lib.tcim_device_open(0, ctypes.byref(device))
assert not lib.tcim_module_load_file(device, b"slow.m50", None, ctypes.byref(module))
assert not lib.tcim_module_set_input(module, b"x", None, bytes(24), ctypes.c_size_t(24))
for _ in range(3):
    lib.tcim_prof_step()
    time.sleep(0.15)
    assert not lib.tcim_module_run(module, 0) and not lib.tcim_module_sync(module)
"""


def delay(microseconds, size=24):
    """A module: Delay, then Relu and Copy on `size` bytes, then y = x."""
    tensor = {"dtype": "F32", "shape": [6]}
    description = {
        "inputs": [{"name": "x", **tensor}], "outputs": [{"name": "y", **tensor}],
        "scratch_size": 2 * size,
        "launches": [{"code": [0, 8], "args": [microseconds]},
                     {"code": [8, 8], "args": [["scratch", 0], ["scratch", size], size // 4]},
                     {"code": [16, 8], "args": [["scratch", size], ["scratch", 0], size]},
                     {"code": [16, 8], "args": [["output", 0, 0], ["input", 0, 0], 24]}],
    }
    code = b"".join(struct.pack("<4sHH", b"M50S", 1, op) for op in (DELAY, RELU, COPY))
    return modules.pack(modules.header(description, b"", code), b"", code)


def convolutions():
    x, y = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)
            for name, shape in (("x", IMAGE), ("y", None)))
    nodes = [helper.make_node("Conv", [source, weights], [result])
             for source, weights, result in ("xvh", "hwy")]
    stored = [numpy_helper.from_array(np.full((32, 32, 3, 3), value, "f4"), name)
              for name, value in (("v", 1), ("w", 2))]
    return helper.make_model(helper.make_graph(nodes, "test", [x], [y], stored),
                             opset_imports=[helper.make_opsetid("", 13)])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prof")
    for name, microseconds in ("long", 400000), ("slow", 60000), ("quick", 5000), ("tiny", 1):
        (folder / f"{name}.m50").write_bytes(delay(microseconds))
    (folder / "mixed.m50").write_bytes(delay(200000, 16 << 20))
    for name, shape in ("x", 6), ("image", IMAGE):
        np.save(folder / f"{name}.npy", np.ones(shape, "f4"))
    (folder / "stuck.m50").write_bytes(modules.hanging("attention"))
    (folder / "steps.py").write_text(STEPS)
    onnx.save(convolutions(), str(folder / "net.onnx"))
    subprocess.check_call([ROOT / "tools/m50-import", "net.onnx", "--chips", "2", "-o", "net.m50"],
                          cwd=folder)
    subprocess.check_call([ROOT / "tools/m50-vm", "--timeout", "600", "--chips", "2", "--",
                           "sh", "-c", SCRIPT], cwd=folder, stdin=subprocess.DEVNULL)
    return folder


def report(path):
    return json.loads(subprocess.check_output([BUILD / "bin/tcim-prof", "report", path, "--json"]))


def test_a_user_records_children_with_an_arrow_from_each_call(folder):
    events = traces.load(folder / "user")
    calls = [event for event in events if event["name"] == "tcim_module_run"]
    marks = [event for event in events if event["name"] == "Submit"]
    assert len(calls) == len(marks) == len(traces.of_kind(events, "job")) == 60
    assert len({call["pid"] for call in calls}) == 2
    for call, mark in zip(calls, marks):
        assert call["tid"] == mark["tid"] and call["ts"] < mark["ts"] < call["ts"] + call["dur"]


def test_time_namespaces_shift_nothing(folder):
    events = traces.load(folder / "shifted")
    calls = [event for event in events if event["name"] == "tcim_module_run"]
    runs = traces.of_kind(events, "compute")
    assert len(calls) == len(runs) == 5
    for call, run in zip(calls, runs):
        assert call["ts"] < run["ts"] < call["ts"] + call["dur"]
        # The driver notes the start after the doorbell, so only the end has a bound.
        assert run["ts"] + run["dur"] >= call["ts"] + 5000
    assert not report(folder / "shifted")["warnings"]


def test_a_read_only_tmp_costs_nothing(folder):
    events = traces.load(folder / "read-only")
    assert sum(event.get("lane") == "Computing" for event in events) == 5


def test_a_full_disk_keeps_what_fits_and_says_so(folder):
    assert "runs 1000," in (folder / "full.out").read_text()
    assert (folder / "full.status").read_text() == "1\n"
    assert "No space left" in (folder / "full.err").read_text()
    assert (folder / "full/trace_view.json").stat().st_size > 200_000
    assert json.loads((folder / "full/trace_view.json").read_text())
    found = report(folder / "full")
    assert found["lost_events"] and found["operators"]
    assert any("No space left" in warning for warning in found["warnings"])


def test_a_hang(folder):
    events = traces.load(folder / "hang")
    jobs = traces.of_kind(events, "job")
    guilty, = (job for job in jobs if "guilty" in job["name"])
    assert guilty["process"].startswith("Chip 0") and guilty["dur"] >= 600000
    phases = {event["name"] for event in traces.of_kind(events, "recovery")}
    assert {"Quiesce", "Reset (ipu)", "Self-test"} <= phases
    assert collections.Counter(job["args"]["status"] for job in jobs) == {"OK": 16, "ETIMEDOUT": 1}
    assert sum("(rerun)" in job["name"] for job in jobs) == 1
    assert sum("(cut off)" in run["name"] for run in traces.of_kind(events, "wasted")) == 1


@pytest.mark.parametrize("name, outcome, least_us", [("named", "hung", 500000),
                                                     ("unfinished", "unfinished", 1000000)])
def test_the_hung_kernel_is_drawn_and_its_time_is_not_free(folder, name, outcome, least_us):
    events, found = traces.load(folder / name), report(folder / name)
    kernel, = traces.of_kind(events, "hang")
    assert kernel["name"] == f"attention ({outcome})" and kernel["lane"] == "Core 0 kernels"
    hang, = found["hangs"]
    assert (hang["outcome"], hang["kernel"], hang["operator"], hang["model"]) == (
        outcome, "2 of 3", "attention", str(folder / "stuck.m50"))
    assert bool(hang["recovery_us"]) == (outcome == "hung")
    totals, = found["overlap"]
    assert totals["stopped_us"] >= float(kernel["dur"]) >= least_us
    assert totals["stopped_us"] == float(sum(
        event["dur"] for event in events if event.get("lane") == "Hung or resetting"))
    assert not any(kernel["ts"] <= event["ts"] < kernel["ts"] + least_us
                   for event in events if event.get("lane") == "Free")


def test_overlap_lanes_agree_with_the_report(folder):
    lanes = {"Computing": "computing_us", "Communication": "communication_us",
             "Communication(Not Overlapped)": "not_overlapped_us", "Free": "free_us"}
    for chip, totals in enumerate(report(folder / "split")["overlap"]):
        rank = folder / f"split/chip{chip}_ascend_pt"
        assert (rank / f"profiler_info_{chip}.json").exists()
        events = traces.load(rank / "ASCEND_PROFILER_OUTPUT")
        for lane, key in lanes.items():
            assert float(sum(event["dur"] for event in events
                             if event.get("lane") == lane)) == totals[key]
    assert chip == 1 and totals["communication_us"] > 0


def test_operators_and_links(folder):
    events = traces.load(folder / "split")
    names = {event["name"] for event in traces.of_kind(events, "kernel", "communication")}
    assert {"Conv", "Recv"} <= names <= {"Conv", "Copy", "Send", "Recv"}
    assert any(event["args"]["out"] for event in events if event["name"] == "Chip link bytes/s")


def test_steps_and_counters(folder):
    events = traces.load(folder / "steps")
    steps = [event for event in events if event.get("lane") == "Steps"]
    runs = traces.of_kind(events, "compute")
    assert len(steps) == len(runs) == 3
    for step, run in zip(steps, runs):
        preparing, computing = step["args"]["preparing_us"], step["args"]["computing_us"]
        assert preparing >= 150000 and preparing + computing >= 150000 + 60000
        assert computing == run["dur"]
        assert sum(step["args"].values()) == step["dur"]
    moved = {event["name"] for event in events
             if event["ph"] == "C" and any(event["args"].values())}
    assert {"Device memory", f"Device memory of {traces.of_kind(events, 'call')[0]['pid']}",
            "Core 0 utilisation", "PCIe bytes/s", "Temperature", "CPU", "Memory"} <= moved


def test_all_sees_another_user(folder):
    jobs = traces.of_kind(traces.load(folder / "all"), "job")
    same = traces.of_kind(traces.load(folder / "user"), "job")[0]
    assert [job["args"]["tag"] for job in jobs] == 5 * [same["args"]["tag"]]
    assert "root" in (folder / "refused").read_text()
    assert not (folder / "instances").read_text()


@pytest.mark.parametrize("kind, given, withheld", [
    ("host_bound", "user", "even"), ("small_copies", "user", "split"), ("resets", "hang", "even"),
    ("slow_chip", "uneven", "even"), ("communication_not_hidden", "split", "even"),
    ("dominant_kernel", "even", "user")])
def test_advice(folder, kind, given, withheld):
    assert [kind in {row["kind"] for row in report(folder / name)["advice"]}
            for name in (given, withheld)] == [True, False]
