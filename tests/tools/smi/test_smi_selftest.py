# SPDX-License-Identifier: MIT
"""hm_smi selftest on chips that do and do not bear the driver's assumptions out."""

import pytest

import guest_shell

DRIVER = "/sys/bus/pci/drivers/m50"


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    # Chip 2 has half the memory that the driver is told of.
    with guest_shell.boot(tmp_path_factory.mktemp("selftest"), "--chips", "3",
                          "--device-opt", "ddr-size=256M", "--device-opt", "1:bar2-dead=on",
                          "--device-opt", "1:temperature=4000000000",
                          "--module-opt", "memory_mib=256,0000:03:00.0=512",
                          "--module-opt", "firmware_timeout_ms=300",
                          "--expect", "m50-2.*chip memory") as sh:
        yield sh


@pytest.fixture
def sh(machine):
    yield machine
    machine("m50-fault 0 clear; hm_smi -r 0")


def selftest(sh, arguments="-d 0", status=0):
    """The checks that did not hold, as NAME: (RESULT, DETAIL)."""
    chip, = sh(f"hm_smi selftest {arguments} --json", status).json["selftest"]
    assert chip["emulated"] and chip["passed"] == (status == 0)
    found = {check["name"]: (check["result"], check["detail"]) for check in chip["checks"]
             if check["result"] != "held"}
    assert found.pop("ipu-interrupt")[0] == "untested"
    if "--full" not in arguments:
        assert found.pop("full-reset")[0] == "untested"
    return found


def results(found):
    return {name: result for name, (result, _) in found.items()}


def test_all_holds_on_the_default_model(sh):
    before = sh("m50-fault 0 stats").json
    assert selftest(sh, "-d 0 --full") == {}
    after = sh("m50-fault 0 stats").json
    assert after["chip_resets"] - before["chip_resets"] == 1
    assert [after[key] - before[key] for key in ("hangs", "kernel_faults")] == [2, 0]
    copied, cleared = (after[key] - before[key] for key in ("dma_bytes", "sysdma_bytes"))
    assert copied > 32 << 20 and copied + cleared > 127 << 20
    assert sh("hm_smi --json").json["devices"][0]["memory_used"] == 0


def test_what_the_driver_can_do_without(sh):
    assert results(selftest(sh, "-d 1")) == {"bar2-window": "refuted", "telemetry": "refuted"}


def test_missing_interrupts(sh):
    sh("m50-fault 0 irq-drop always")
    assert results(selftest(sh)) == {"dma-interrupt": "refuted"}
    assert sh("hm_smi -d 0").out.splitlines()[1].endswith("polling")


def test_a_reset_that_needs_the_second_rung(sh):
    sh("m50-fault 0 reset-fail 1")
    assert selftest(sh) == {"ipu-reset": ("refuted", "it took the rung ipu-paused, because the "
                                          "firmware did not acknowledge the IPU reset")}


def test_a_chip_that_no_reset_mends(sh):
    sh("m50-fault 0 reset-useless always")
    found = selftest(sh, status=1)
    assert found.pop("ipu-reset") == ("failed", "the self-test's kernel did not finish")
    assert set(found.values()) == {("untested", "the chip is failed")} and len(found) == 10


def test_too_little_memory_and_the_other_chips_turn(sh):
    done = sh("hm_smi selftest", 1)
    assert done.out.count("is the QEMU model") == 3 and done.out.count(" 0 failed") == 2
    assert "RISC-V code, which is only an inference." in done.out
    assert "failed: beyond 64 MiB" in done.out and "memory_mib" in done.out
    assert "device 2 failed its self-test" in done.err


def start_held(sh):
    """Starts a self-test, and returns its PID once it is in a reset that is held."""
    return int(sh("m50-fault 0 reset-hold; "
                  "echo 60000 >/sys/module/m50/parameters/firmware_timeout_ms; "
                  "hm_smi selftest -d 0 >/run/held 2>&1 & echo $!; "
                  "m50-fault 0 wait resets_held 1").out.split()[0])


def output_of_held(sh):
    return sh("until grep -q 'untested[.]' /run/held; do sleep 0.1; done; cat /run/held").out


def test_a_transfer_that_the_driver_redoes_is_no_pass(sh):
    # The fault is armed between the reset, which has transfers of its own, and the checks.
    pid = start_held(sh)
    sh(f"kill -STOP {pid}; m50-fault 0 reset-release; "
       f"until grep -qx ready {DRIVER}/0000:01:00.0/state; do sleep 0.1; done; "
       f"m50-fault 0 dma-abort; kill -CONT {pid}")
    assert "back.\n" + " " * 17 + "failed: transfers that timed out or aborted: 1\n" in (
        output_of_held(sh))


def test_a_chip_in_use_is_left_alone(sh):
    before = sh("m50-fault 0 stats").json["reset_requests"]
    start_held(sh)
    assert "device 0 is in use" in sh("hm_smi selftest -d 0", 1).err
    assert sh("m50-fault 0 stats").json["reset_requests"] == before + 1
    sh("m50-fault 0 reset-release")
    assert " 0 failed" in output_of_held(sh)


def test_the_launch_is_left_out_where_no_reset_would_follow(sh):
    sh(f"echo never >{DRIVER}/0000:01:00.0/auto_reset")
    found = selftest(sh)
    sh(f"echo client >{DRIVER}/0000:01:00.0/auto_reset")
    assert found == {"launch": ("untested", "auto_reset is never")}


def test_it_needs_no_stand_in_kernel(sh):
    sh(f"rm /run/m50/firmware/houmo/m50-selftest.bin; cd {DRIVER}; "
       "echo 0000:01:00.0 >unbind; echo 0000:01:00.0 >bind")
    before = sh("m50-fault 0 stats").json["kernels_started"]
    assert results(selftest(sh)) == {"cores": "untested"}
    assert sh("m50-fault 0 stats").json["kernels_started"] == before + 2
