# SPDX-License-Identifier: MIT
"""tcim-prof report, on traces whose figures are known."""

import gzip
import json
import random
import re
import subprocess
from xml.etree import ElementTree

import pytest

EPOCH = 1736408883000000


def meta(what, pid, tid=0, **args):
    return {"ph": "M", "name": what, "pid": pid, "tid": tid, "args": args}


def task(ts, dur, name="A", cat="kernel", chip=0, **args):
    return {"ph": "X", "name": name, "cat": cat, "pid": 100 + chip, "tid": 1, "ts": ts, "dur": dur,
            "args": args}


def series(count, period, dur, start=0, **more):
    return [task(start + i * period, dur, **more) for i in range(count)]


CHIPS = [event for chip in (0, 1) for event in (
    meta("process_name", 100 + chip, name=f"Chip {chip}"),
    meta("process_labels", 100 + chip, labels="NPU"),
    meta("thread_name", 100 + chip, 1, name="Core 0"))]
SMALL = CHIPS + [task(10, 5), task(20, 10, "B", note="é"), task(12, 1, chip=1),
                 {"ph": "X", "name": "run", "pid": 7, "tid": 7, "ts": 5, "dur": 30}]
TEXT = json.dumps(SMALL)


@pytest.fixture(scope="module")
def program(built):
    return built("bin/tcim-prof")


@pytest.fixture
def run(program, tmp_path):
    def run(trace, *options):
        data = json.dumps(trace) if isinstance(trace, list) else trace
        (tmp_path / "trace_view.json").write_bytes(data.encode() if isinstance(data, str) else data)
        return subprocess.run([program, "report", ".", *options], cwd=tmp_path,
                              capture_output=True, text=True)
    return run


@pytest.fixture
def report(run):
    def report(trace, *options):
        done = run(trace, "--json", *options)
        assert (done.returncode, done.stderr) == (0, "")
        found = json.loads(done.stdout)
        assert (found["version"], found["error"]) == (1, None)
        return found
    return report


def test_summary(report):
    events = [task(1000 * i, i) for i in range(1, 201)] + [task(0, 1, "B")]
    found = report(CHIPS + events, "--top=1")
    assert found["operators"] == [
        {"name": "A", "count": 200, "total_us": 20100, "mean_us": 100.5, "p99_us": 198}]
    assert found["operators_omitted"] == 1


@pytest.mark.parametrize("options, ids", [
    ("--from 11 --to 16", [3, 1]), ("--search b", [1]), ("--lane core", [0, 2, 1]),
    ("--lane core --chip 1", [2]), ("--search nothing", [])])
def test_filters(report, options, ids):
    assert [row["id"] for row in report(SMALL, *options.split())["slices"]] == ids


def test_detail(report, run):
    assert report(SMALL, "--slice=1")["detail"] == {
        "id": 1, "start_us": 15, "duration_us": 10, "process": "Chip 0", "lane": "Core 0",
        "name": "B", "kind": "kernel", "args": {"note": "é"}}
    assert "no slice 4" in run(SMALL, "--slice=4").stderr


@pytest.mark.parametrize("seed", range(5))
def test_overlap_of_an_ascend_trace_agrees_with_sets(report, seed):
    rng, events, busy = random.Random(seed), [], {1: set(), 2: set()}
    for _ in range(60):
        pid, start, length = rng.choice([1, 2]), rng.randrange(5000), rng.randrange(1, 150)
        counts = rng.random() < 0.7
        events.append({"ph": "X", "name": "x", "pid": pid, "tid": int(counts), "dur": length / 1000,
                       "ts": f"{EPOCH + start // 1000}.{start % 1000:03}",
                       "args": {"Task Type": "AI_CORE" if counts and pid == 1 else "SDMA"}})
        busy[pid].update(range(start, start + length * counts))
    events += [meta("process_name", 2, name="HCCL"), meta("thread_name", 2, 1, name="Group 0"),
               meta("process_labels", 1, labels="NPU"), meta("process_labels", 2, labels="NPU")]
    either = busy[1] | busy[2]
    assert report(events)["overlap"] == [{
        "device": 0, "computing_us": len(busy[1]) / 1000, "communication_us": len(busy[2]) / 1000,
        "not_overlapped_us": len(busy[2] - busy[1]) / 1000,
        "free_us": (max(either) + 1 - min(either) - len(either)) / 1000, "stopped_us": 0}]


ADVICE = {
    "host_bound": (series(20, 100, 10), series(20, 100, 90)),
    "dominant_kernel": [[task(0, long), task(long, 10, "B"), task(long + 10, 10, "C")]
                        for long in (90, 15)],
    "small_copies": [series(200, 9, 1, cat="dma", bytes=size) for size in (64, 1 << 20)],
    "communication_not_hidden": [[task(0, 100), task(start, 50, cat="communication")]
                                 for start in (90, 55)],
    "slow_chip": [series(20, 10, 10) + series(20, dur, dur, chip=1) for dur in (20, 11)],
    "resets": [series(20, 10, 10) + [task(200, 900, cat=cat), task(1100, 10)]
               for cat in ("wasted", "compute")],
}


@pytest.mark.parametrize("kind", ADVICE)
def test_advice(report, kind):
    given = [[row["kind"] for row in report(CHIPS + events)["advice"]] for events in ADVICE[kind]]
    assert given == [[kind], []]


@pytest.mark.parametrize("data", [
    json.dumps({"before": {"traceEvents": 1}, "traceEvents": SMALL, "after": 1.5}),
    "\ufeff" + json.dumps(SMALL, indent=1).replace("\n", "\r\n"),
    gzip.compress(TEXT.encode(), mtime=0),
    TEXT[:-1] + ",]",
    json.dumps(SMALL[::-1]),
    json.dumps([{**event, "pid": str(event["pid"])} for event in SMALL]),
    json.dumps(SMALL[:-1] + [{"ph": phase, "name": "run", "pid": 7, "tid": 7, "ts": ts}
                             for phase, ts in (("B", 5), ("E", 3.5e1))]),
], ids="wrapped windows gzip comma reversed text-ids begin-end".split())
def test_other_spellings(report, data):
    assert report(data) == report(SMALL)


def test_truncated(report):
    for size in range(len(TEXT) - 200, len(TEXT), 13):
        found = report(TEXT[:size])
        assert "truncated" in found["warnings"][0]
        assert found["slice_count"] == sum(json.dumps(event) in TEXT[:size] for event in SMALL[6:])


def test_merged_kernels_are_counted(report):
    assert report(CHIPS + series(2, 9, 1, kernels=3))["warnings"][0].endswith(": 4.")


def test_bad_times_are_counted(report):
    found = report(SMALL + [task("1,5", 1), task(1, -1), task(1e300, 1), task(None, 1)])
    assert found["slice_count"] == 4 and found["warnings"][0].endswith(": 4.")


@pytest.mark.parametrize("data, cause", [
    ("", "empty"), ("name,ts\n", "not a Chrome trace"), (TEXT.encode("utf-16"), "UTF-16"),
    ('{"a": 1}', "no traceEvents"), ("[1]", "must be an object"), ('[{"a" 1}]', "byte 6: not JSON"),
    (TEXT + TEXT, "more text")], ids=range(7))
def test_refusals(run, data, cause):
    done = run(data)
    assert (done.returncode, done.stdout) == (1, "") and cause in done.stderr


@pytest.mark.parametrize("data, option, cause", [
    ("[1]", "--top=1", "must be an object"), (TEXT, "--slice=4", "no slice 4"),
    (TEXT, "--svg=/dev/null/a.svg", "cannot create /dev/null/a.svg: Not a"),
    (TEXT, "--html=/dev/full", "cannot write")], ids=range(4))
def test_a_failure_is_json_too(run, data, option, cause):
    done = run(data, option, "--json")
    found = json.loads(done.stdout)
    assert (done.returncode, found["version"]) == (1, 1) and cause in found["error"]
    assert done.stderr == f"tcim-prof: {found['error']}\n"


def test_names_stay_text(run, report, tmp_path):
    name = "</svg><script>\"'&"
    trace = json.dumps(CHIPS + [task(1, 9, name + "\x1b@"), meta("thread_name", 100, 1, name=name)])
    trace = trace.encode().replace(b"@", b"\xff")
    assert report(trace)["operators"][0]["name"] == name + "??"
    assert name + "??" in run(trace, "--html=page.html", "--svg=lanes.svg").stdout
    assert "<script" not in (tmp_path / "page.html").read_text()
    assert name in ElementTree.parse(tmp_path / "lanes.svg").getroot().itertext()


def test_a_hang_is_not_free_time_and_the_page_shows_it(report, tmp_path):
    def phase(ts, dur, name):
        return task(ts, dur, name, "recovery") | {"tid": 2}

    name = "<b>net</b>"
    trace = CHIPS + [
        meta("thread_name", 100, 2, name="Recovery"), task(0, 1e6),
        task(3e6, 14.5e6, "Job 0x1 (guilty)", "wasted", pid=7), task(3e6, 2e6) | {"tid": 3},
        phase(17.5e6, 100, "Drain"), phase(17.5e6 + 100, 4900, "Reset (ipu)")]
    old = report(trace)
    assert [old["overlap"][0][f"{key}_us"] for key in ("computing", "free", "stopped")] == [
        3e6, 2e6, 12.505e6]
    assert [(row["pid"], row["duration_us"], row["recovery_us"]) for row in old["hangs"]] == [
        (7, 14.5e6, 5000)]

    trace.append(task(5e6, 12.5e6, "n (hung)", "hang", pid=7, kernel=48, of=50, operator="n",
                      model=name) | {"tid": 3})
    assert report(trace, "--html=new/page.html")["hangs"] == [{
        "start_us": 5e6, "duration_us": 12.5e6, "recovery_us": 5000, "device": 0, "pid": 7,
        "outcome": "hung", "kernel": "49 of 50", "operator": "n", "model": name}]
    page = (tmp_path / "new/page.html").read_text()
    assert re.findall("middle'>(.*?)<", page) == [f"{n} s" for n in range(0, 17, 2)]
    for text in "in 17.5 s;", ">12.5 s<", ">5 ms<", "Reset (ipu), 4.9 ms", "class='reset'":
        assert text in page
    assert name not in page and "&#60;b&#62;net" in page


@pytest.mark.parametrize("options, first, last", [
    ("--from 1000050 --to 1000750", "1.0001 s", "1.0007 s"), ("--to 0.004", "0 ns", "4 ns"),
    ("--to 30000", "0 ms", "30 ms")])
def test_ticks_are_round(report, tmp_path, options, first, last):
    report(CHIPS + [task(0, 2e6)], "--svg=lanes.svg", *options.split())
    ticks = re.findall("middle'>(.*?)<", (tmp_path / "lanes.svg").read_text())
    assert (ticks[0], ticks[-1]) == (first, last)


def test_the_page_does_not_grow_with_the_trace(report, tmp_path):
    assert report(CHIPS + series(50000, 2, 1), "--html=page.html")["slice_count"] == 50000
    assert (tmp_path / "page.html").stat().st_size < 200000


def test_a_chip_is_named_by_its_address_in_the_trace(run):
    trace = SMALL + [meta("process_name", 101, name="Chip 1 (0000:0a:00.0)")]
    expected = run(trace, "--chip", "1").stdout
    assert expected != run(trace).stdout
    for address in "0000:0a:00.0", "0A:00.0":
        assert run(trace, "--chip", address).stdout == expected
    assert "no chip at 0001:0a:00.0" in run(trace, "--chip", "0001:0a:00.0").stderr
