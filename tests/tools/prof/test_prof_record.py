# SPDX-License-Identifier: MIT
"""tcim-prof record and the library's notes, as far as they go without a chip."""

import collections
import json
import os
import resource
import subprocess
import sys

import pytest

import traces
from vm.host import ROOT

PRELUDE = """
import ctypes, os, signal, sys
lib = ctypes.CDLL(sys.argv[1])
def mark(name):
    lib.tcim_prof_push(name)
    lib.tcim_prof_pop()
"""


@pytest.fixture(scope="module")
def program(built):
    return built("bin/tcim-prof")


@pytest.fixture
def record(program, tmp_path):
    def record(script, **options):
        return subprocess.run([program, "record", "-o", tmp_path, "--", sys.executable, "-c",
                               PRELUDE + script, ROOT / "build/lib/libtcim.so"],
                              env=os.environ | {"PYTHONPATH": str(ROOT / "lib/python")},
                              text=True, **({"stderr": subprocess.PIPE} | options))
    return record


def test_python_ranges_and_children(record, tmp_path):
    assert record("""
from tcim_lite import prof
with prof.range("outer"):
    mark(b'"\\\\<\\xff\\n')
    if not os.fork():
        mark(b"child")
        os._exit(0)
    os.wait()
lib.tcim_prof_pop()
sys.exit(3)""").returncode == 3
    inner, child, outer = traces.of_kind(traces.load(tmp_path), "range")
    assert [inner["name"], child["name"], outer["name"]] == ['"\\<??', "child", "outer"]
    assert inner["pid"] == outer["pid"] != child["pid"]
    assert outer["ts"] < inner["ts"] < outer["ts"] + outer["dur"]


@pytest.mark.parametrize("victim, number", [("getpid", 9), ("getppid", 15)])
def test_a_killed_program_leaves_a_trace(record, tmp_path, victim, number):
    done = record(f"mark(b'last'); os.kill(os.{victim}(), {number}); signal.pause()")
    assert done.returncode == 128 + number
    assert [event["name"] for event in traces.of_kind(traces.load(tmp_path), "range")] == ["last"]


def test_a_stopped_recorder_blocks_nobody_and_counts_its_losses(record, program, tmp_path):
    done = record("""
os.kill(os.getppid(), signal.SIGSTOP)
for _ in range(20000):
    mark(b"x")
os.kill(os.getppid(), signal.SIGCONT)""")
    report = json.loads(subprocess.check_output([program, "report", tmp_path, "--json"]))
    assert report["lost_events"] == 20000 - report["slice_count"] > 0
    assert f"{report['lost_events']} events were lost" in done.stderr


def test_a_missing_command(program, tmp_path):
    done = subprocess.run([program, "record", "-o", tmp_path, "--", tmp_path / "none"],
                          capture_output=True, text=True)
    assert done.returncode == 127 and "cannot run" in done.stderr


def test_the_trace_catches_up_while_the_program_pauses(record, tmp_path):
    assert record(f"""
import time
for number in range(2000):
    mark(b"%d." % number)
while '"1999."' not in open({str(tmp_path / "trace_view.json")!r}).read():
    time.sleep(0.05)
mark(b"2000.")""").returncode == 0
    assert [event["name"] for event in traces.of_kind(traces.load(tmp_path), "range")] == [
        f"{number}." for number in range(2001)]
    assert [path.name for path in tmp_path.iterdir()] == ["trace_view.json"]


def test_a_slot_that_a_dead_writer_took_is_counted_and_passed(record, tmp_path):
    done = record("""
import mmap
ring = mmap.mmap(os.open(os.environ["TCIM_PROF_RING_1"], os.O_RDWR), 0)
mark(b"before")
head, tail = (ctypes.c_uint.from_buffer(ring, offset) for offset in (0, 4))
head.value += 1
mark(b"after")
while tail.value != head.value:
    pass""")
    assert "1 events were lost" in done.stderr
    assert [event["name"] for event in traces.of_kind(traces.load(tmp_path), "range")] == [
        "before", "after"]


def test_threads_and_processes_share_the_ring(record, tmp_path):
    assert record("""
import threading
child = os.fork()
threads = [threading.Thread(target=lambda: [mark(b"x") for _ in range(1000)]) for _ in range(4)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
if child:
    os.wait()""").returncode == 0
    threads = collections.Counter(event["tid"]
                                  for event in traces.of_kind(traces.load(tmp_path), "range"))
    assert list(threads.values()) == 8 * [1000]


def limit_files(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def test_a_file_size_limit_keeps_the_earliest_events(record, program, tmp_path):
    done = record("""
import mmap
ring = mmap.mmap(os.open(os.environ["TCIM_PROF_RING_1"], os.O_RDWR), 0)
head, tail = (ctypes.c_uint.from_buffer(ring, offset) for offset in (0, 4))
for number in range(30000):
    mark(b"%d" % number)
    while head.value - tail.value > 4096:
        os.sched_yield()
print("done")""", preexec_fn=limit_files(2 << 20), stdout=subprocess.PIPE)
    assert (done.returncode, done.stdout) == (1, "done\n")
    assert "File too large" in done.stderr
    kept = [int(event["name"]) for event in traces.of_kind(traces.load(tmp_path), "range")]
    assert kept[:10000] == [*range(10000)]
    report = json.loads(subprocess.check_output([program, "report", tmp_path, "--json"]))
    assert report["lost_events"] + len(kept) >= 30000 > len(kept)
    assert any("File too large" in warning for warning in report["warnings"])


@pytest.mark.parametrize("size", [0, 4096])
def test_the_command_runs_even_if_nothing_can_be_kept(record, size):
    done = record("sys.exit(3)", preexec_fn=limit_files(size))
    assert done.returncode == 3
    assert "library calls are not recorded" in done.stderr and "File too large" in done.stderr


def test_closed_streams_stay_closed_and_out_of_the_trace(record, tmp_path):
    assert record("""
mark(b"x")
sys.exit(any((sys.stdin, sys.stdout, sys.stderr)))""",
                  preexec_fn=lambda: os.closerange(0, 3)).returncode == 0
    assert len(traces.of_kind(traces.load(tmp_path), "range")) == 1


def test_a_broken_pipe_for_messages_does_not_end_the_recording(record, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    done = record("""
os.kill(os.getppid(), signal.SIGSTOP)
for _ in range(9000):
    mark(b"x")
os.kill(os.getppid(), signal.SIGCONT)""", stderr=writer)
    os.close(writer)
    assert done.returncode == 0 and traces.of_kind(traces.load(tmp_path), "range")
