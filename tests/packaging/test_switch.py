# SPDX-License-Identifier: MIT
"""m50-switch, between this driver and a stand-in that has the vendor's names."""

import os
import re

import pytest

import guest_shell
import standin
from standin import SERVICE
from vm import kernels

CHIPS = ["0000:01:00.0", "0000:02:00.0"]
SWITCH = "m50-switch --vendor-tool ./tool"
FOLDERS = "/etc/modprobe.d /etc/modules-load.d /etc/systemd/system"
LOAD = "insmod xh2a_drv.ko memory_mib=256,384"
OPTIONS = f"memory_mib={CHIPS[0]}=256,{CHIPS[1]}=384 core_mask={CHIPS[0]}=3,{CHIPS[1]}=2"


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("switch")
    standin.build_module(folder, kernels.stock(os.environ.get("M50_KERNEL") or kernels.SERIES))
    standin.write_tool(folder / "tool", [(CHIPS[0], 2, "0, 1"), (CHIPS[1], 1, "[1]")])
    standin.write_tool(folder / "vague", [(CHIPS[0], 2, "0, 1"), (CHIPS[1], 1, "N/A")])
    (folder / SERVICE).write_text(standin.UNIT)
    with guest_shell.boot(folder, "--no-module", "--chips", "2", "--links", "none",
                          "--device-opt", "0:ddr-size=256M", "--device-opt", "1:ddr-size=384M",
                          "--device-opt", "1:core-mask=2",
                          "--module-opt", "firmware_timeout_ms=300",
                          "--module-opt", "reset_timeout_ms=2000") as sh:
        sh("set -e; mount -t tmpfs tmpfs /mnt; mkdir /mnt/upper /mnt/work; "
           "mount -t overlay -o lowerdir=/etc,upperdir=/mnt/upper,workdir=/mnt/work overlay /etc; "
           f"mkdir -p {FOLDERS}; for folder in {FOLDERS}; do mount -t tmpfs tmpfs $folder; done; "
           f"cp {SERVICE} /etc/systemd/system; "
           f"echo 'install xh2a_drv {LOAD}' >/run/modprobe.d/standin.conf")
        yield sh


@pytest.fixture
def sh(machine):
    """A host as its owner has it."""
    machine("for name in m50_xh2a m50; do [ ! -d /sys/module/$name ] || rmmod $name; done; "
            "rm -f /etc/modprobe.d/* /etc/modules-load.d/*; modprobe xh2a_drv; "
            f"systemctl enable {SERVICE}")
    return machine


def host(sh):
    """Who has the chips, and all that decides it at the next boot."""
    return sh(f"for chip in {' '.join(CHIPS)}; do "
              "basename $(readlink /sys/bus/pci/devices/$chip/driver); done; "
              f"find {FOLDERS} ! -type d ! -name m50-cards.conf | sort").out.split()


def test_there_and_back(sh):
    before = host(sh)
    assert before[:2] == ["houmo,xh2a"] * 2
    assert "0 failed" in sh(f"{SWITCH} m50").out
    assert host(sh) == ["m50", "m50", "/etc/modprobe.d/m50-choice.conf",
                        "/etc/modules-load.d/m50.conf", f"/etc/systemd/system/{SERVICE}"]
    chips = sh("m50-smi --json").json["devices"]
    assert [(chip["core_mask"], chip["assumed"], bool(chip["xh2a"])) for chip in chips] == [
        (3, [], True), (2, [], True)]
    assert chips[1]["memory_total"] - chips[0]["memory_total"] == 128 << 20
    sh("modprobe xh2a_drv", 1)

    # Again, with no vendor's driver to ask and its service disabled already.
    assert OPTIONS in sh("m50-switch m50").out
    wrong = sh("m50-switch m50 --memory-mib 1", 1)
    assert "; m50 has the cards again" in wrong.err
    assert OPTIONS in sh("cat /etc/modprobe.d/m50-cards.conf").out
    assert [chip["memory_total"] for chip in sh("m50-smi --json").json["devices"]] == [
        chip["memory_total"] for chip in chips]

    holder = sh("exec 5<$(ls /dev/accel/* /dev/dri/renderD* 2>/dev/null | head -n 1); "
                "m50-switch vendor", 1)
    assert re.search(r"m50 is in use; .*: \d+ \(", holder.err)
    holder = sh("exec 5</dev/xh2a_ipu1; m50-switch vendor", 1)
    assert "m50_xh2a is in use" in holder.err and host(sh)[:2] == ["m50"] * 2
    sh("m50-switch vendor")
    assert host(sh) == before


def test_a_dry_run_shows_the_steps_and_changes_nothing(sh):
    before = host(sh)
    text = sh(f"{SWITCH} --dry-run m50").out
    for step in OPTIONS, "+ rmmod xh2a_drv", "m50-smi selftest", f"+ systemctl disable {SERVICE}":
        assert step in text
    assert host(sh) == before and sh("ls /etc/modprobe.d").out == ""


def test_it_names_the_programs_that_use_a_card(sh):
    before = host(sh)
    result = sh(f"exec 5</dev/xh2a_ctl0; sleep 600 & echo $!; exec 5<&-; {SWITCH} m50; "
                "status=$?; kill $!; wait; exit $status", 1)
    assert f"stop the programs that use the cards: {result.out.strip()} (" in result.err
    assert host(sh) == before


def test_it_goes_back_if_the_self_test_fails(sh):
    before = host(sh)
    result = sh(f"m50-fault 0 reset-fail always; {SWITCH} m50; status=$?; m50-fault 0 clear; "
                "exit $status", 1)
    assert result.err.endswith("the vendor's driver has the cards again\n")
    assert "Wrote m50-support-" in result.out and host(sh) == before
    assert sh("ls /etc/modprobe.d").out == ""


def test_a_service_that_was_disabled_stays_so(sh):
    sh(f"systemctl disable {SERVICE}")
    assert "systemctl" not in sh(f"{SWITCH} -n m50; m50-switch -n vendor").out


@pytest.mark.parametrize("arguments, status, cause", [
    ("", 2, "name a driver"),
    ("m50 vendor", 2, "one driver only"),
    ("m50 --core-mask", 2, "needs a value"),
    ("m50 --memory-mib '256 dma64=1'", 2, "takes a list"),
    ("m50", 1, "the vendor's hm_smi is not found"),
    ("m50 --vendor-tool false", 1, "'false -a -vvv' failed"),
    ("m50 --vendor-tool ./vague", 1, f"does not tell the cores of {CHIPS[1]}"),
])
def test_refusals(sh, arguments, status, cause):
    assert cause in sh(f"m50-switch {arguments}", status).err
    assert sh("ls /etc/modprobe.d; ls /sys/module | grep 'xh2a\\|m50'").out == "xh2a_drv\n"


def test_it_does_not_guess_without_the_vendors_driver(sh):
    assert "give --memory-mib and --core-mask" in sh("rmmod xh2a_drv; m50-switch m50", 1).err
