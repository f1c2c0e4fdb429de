# SPDX-License-Identifier: MIT
"""The parts of m50-vm that need no boot."""

import re
import time

import pytest

from vm import cache, kernels, machine, options, session, splats, streams


@pytest.mark.parametrize("line", [
    "WARNING: CPU: 0 PID: 1 at kernel/m50_job.c:10 m50_job_run+0x1/0x2 [m50]",
    "WARNING: possible circular locking dependency detected",
    "BUG: KASAN: slab-use-after-free in m50_job_run+0x1/0x2 [m50]",
    "BUG: sleeping function called from invalid context at mm/slab.h:1",
    "kernel BUG at lib/list_debug.c:29!",
    "UBSAN: shift-out-of-bounds in kernel/m50_ipu.c:1:2",
    "INFO: task jobs:81 blocked for more than 120 seconds.",
    "rcu: INFO: rcu_preempt detected stalls on CPUs/tasks:",
    "DMAR: [DMA Read NO_PASID] Request device [01:00.0] fault addr 0xff000 "
    "[fault reason 0x06] PTE Read access is not set",
    "DMA-API: m50 0000:01:00.0: device driver tries to free DMA memory",
    "Kernel panic - not syncing: sysrq triggered crash"])
def test_splat_is_found(line):
    text = f"[ 1.0] before\n[ 2.0] {line}\n[ 2.1] trace\n"
    assert splats.in_console(text) == [f"[ 2.0] {line}", "[ 2.1] trace"]


@pytest.mark.parametrize("line", [
    "DMA-API: preallocated 65536 debug entries",
    "DMA-API: debugging enabled by kernel config",
    "DMAR: Intel(R) Virtualization Technology for Directed I/O",
    "kasan: KernelAddressSanitizer initialized",
    "PM: DEBUG: suspend test",
    "m50 0000:01:00.0: job hung; reset took 3 ms"])
def test_ordinary_line_is_no_splat(line):
    assert splats.in_console(f"[ 1.0] {line}\n") == []


def test_expected_splat_hides_no_other():
    expected = [re.compile("first")]
    assert splats.in_console("BUG: first\n", expected) == []
    assert splats.in_console("BUG: first\nBUG: second\n", expected) == [
        "BUG: second"]


def test_only_the_models_guest_errors_count():
    text = "Invalid read at addr 0xFED40000\nm50-1: closed window\n"
    assert splats.in_model_log(text) == ["m50-1: closed window"]
    assert not splats.in_model_log("m50_reset_chip m50-0 flr")


def test_taint_of_an_outside_module_is_no_fault():
    assert splats.in_taint(1 << 12 | 1 << 13 | 1 << 18) == []
    assert splats.in_taint(1 << 12 | 1 << 9) == ["a warning"]


@pytest.mark.parametrize("size", range(1, 16))
def test_end_mark_is_found_across_reads(size):
    data = b"a\xff\xffen\xff"
    wire = data + b"\xffend"
    chunks = [wire[i:i + size] for i in range(0, len(wire), size)]
    assert b"".join(streams.until_mark(chunks, b"\xffend")) == data


def test_output_without_a_mark_is_not_lost():
    assert b"".join(streams.until_mark([b"a\xffe"], b"\xffend")) == b"a\xffe"


@pytest.mark.parametrize("event, patience", [
    ("started", 0), ("exit", 0), ("taint", 0), ("finished", session.LAST_SECONDS)])
def test_no_step_waits_long_after_the_time_limit(event, patience):
    run = session.Session(False, "end", limit=1, grace=20)
    run.deadline = time.monotonic() - 20
    run.outcome.last_event = event
    assert run.patience() == patience


def test_arguments_are_kept_whole():
    parsed = options.parse(["--qemu-arg", "-S", "--", "a b", "--", "--chips"])
    assert parsed.qemu_arg == ["-S"]
    assert parsed.command == ["a b", "--", "--chips"]


@pytest.mark.parametrize("words, cause", [
    ("--chips 13", "0 to 12"), ("--device-opt 1:a=b", "chip 1"),
    ("--device-opt a", "KEY=VALUE"), ("--switch 2", "--chips"),
    ("--links 0-1", "chip 1"), ("--links 0-0", "twice"), ("--links 0-", "chains"),
    ("--memory lots", "size"), ("ls", "follows '--'")])
def test_bad_option_names_its_cause(words, cause, capsys):
    with pytest.raises(SystemExit):
        options.parse(words.split())
    assert cause in capsys.readouterr().err


def test_one_chips_option_overrides_the_common_one():
    parsed = options.parse(
        "--chips 2 --device-opt 1:a=x,y --device-opt a=z".split())
    assert [text for text in machine.chips(parsed) if text[:4] == "m50,"] == [
        "m50,id=m50-0,bus=m50-port-0,a=z",
        "m50,id=m50-1,bus=m50-port-1,ctc-left=m50-0,a=z,a=x,,y"]


@pytest.mark.parametrize("words, lefts", [
    ("", "-012"), ("--links none", "----"), ("--links 0-1,3-2", "-03-"),
    ("--links 2-0-3", "2--0")])
def test_links_name_each_chips_left_neighbour(words, lefts):
    parsed = options.parse(f"--chips 4 {words}".split())
    assert "".join(text.partition("ctc-left=m50-")[2] or "-"
                   for text in machine.chips(parsed) if text[:4] == "m50,") == lefts


def test_dropped_kernel_option_is_found():
    wanted = ["CONFIG_A=y", "CONFIG_B=y", "CONFIG_C=n", "CONFIG_D=n"]
    config = "CONFIG_A=y\n# CONFIG_B is not set\nCONFIG_D=y\n"
    assert kernels.dropped_options(wanted, config) == [
        "CONFIG_B=y", "CONFIG_D=n"]


def test_cache_keeps_only_finished_builds(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))

    def broken(path):
        (path / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cache.entry("thing", ["a"], "building", broken)
    built = []
    first = cache.entry("thing", ["a"], "building", built.append)
    assert not (first / "half").exists()
    assert cache.entry("thing", ["a"], "building", built.append) == first
    second = cache.entry("thing", ["b"], "building", built.append)
    assert built == [first, second] and first != second
