# SPDX-License-Identifier: MIT
"""Builds the packages from a clone of HEAD, and uses them on a fresh Debian system.

`make test-packages` runs this. Each test goes on from where the last one ended.
"""

import os
import re
import shlex
import subprocess

import numpy as np
import onnx
import pytest

import guest_shell
import standin
from demo.plan import lay_out
from importer.graph import convert
from onnx_models import single
from standin import SERVICE
from vm import arches, checkout, debian_root, initramfs, kernels
from vm.host import ROOT, output

ARCH = arches.ALL[os.environ.get("DEB_ARCH", "amd64")]
CLIENT = ARCH.build / "bin/m50-xh2a-client"
PACKAGES = ("libtcim-dev libtcim-runtime-lite0 libtcim0 m50-dkms m50-smi m50-tools "
            "python3-tcim-lite").split()
X = np.arange(6, dtype="f4").reshape(2, 3)
BIAS = np.float32([10, 20, 30])
CARD = "/sys/bus/pci/devices/0000:01:00.0"
ALIAS = "pci:v00001F6Bd00000C00sv0sd0bc05sc80i00"
UDEV = "/lib/systemd/systemd-udevd --daemon >/dev/null 2>&1"
PYTHON_APP = """
import numpy as np
from tcim_lite import runtime
module = runtime.load("add.m50")
module.set_input(module.get_input_name(0), np.load("x.npy"))
module.run()
module.sync()
np.save("python.npy", module.get_output(module.get_output_name(0)).numpy())
"""


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    clone = tmp_path_factory.mktemp("elsewhere") / "clone"
    output(["git", "clone", ROOT.as_uri(), clone])
    return clone


@pytest.fixture(scope="module")
def folder(tmp_path_factory, clone):
    """What the guest sees as /mnt."""
    folder = tmp_path_factory.mktemp("guest")
    subprocess.check_call(["make", "deb", f"DEB_ARCH={ARCH.name}"], cwd=clone)
    output(["cp", *clone.glob("build/deb/*.deb"), clone / "Documentation/examples/retry.c", folder])
    onnx.save(single("Add", X.shape, BIAS), str(folder / "add.onnx"))
    (folder / "add.plan").write_bytes(lay_out(convert(folder / "add.onnx", 1)))
    checkout.programs(ARCH, str(CLIENT.relative_to(ROOT)))
    output(["cp", CLIENT, folder])
    np.save(folder / "x.npy", X)
    X.tofile(folder / "x.bin")
    (folder / "app.py").write_text(PYTHON_APP)
    standin.build_module(folder, kernels.stock(arch=ARCH))
    standin.write_tool(folder / "vendor-smi", [(CARD.rpartition("/")[2], 2, "0, 1")])
    (folder / SERVICE).write_text(standin.UNIT)
    return folder


@pytest.fixture(scope="module")
def staged(tmp_path_factory, clone):
    """A root that has had `make install-module`."""
    root, kernel = tmp_path_factory.mktemp("staged"), kernels.stock(arch=ARCH)
    subprocess.check_call(["make", "install-module", f"DESTDIR={root}", f"KDIR={kernel.headers}",
                           *kernel.make_options], cwd=clone)
    output(["depmod", "-b", root, kernel.release])
    return root


def foreign_needs(folder):
    """What the packages depend on or recommend, apart from each other."""
    lines = (output(["dpkg-deb", "--field", deb, field]).strip()
             for deb in folder.glob("*.deb") for field in ("Depends", "Recommends"))
    return sorted({need for line in lines for need in line.split(", ")
                   if need and need.split()[0] not in PACKAGES})


@pytest.fixture(scope="module")
def machine(folder, staged):
    kernel, disk = kernels.stock(arch=ARCH), folder.parent / "disk"
    below = output(["modinfo", "-F", "depends", next(staged.rglob("m50.ko*"))]).strip().split(",")
    debian_root.write(disk, kernel, [*foreign_needs(folder), "pkgconf", "systemd"], sorted(
        path.name.partition(".")[0] for path in initramfs.load_order(kernel, below)))
    try:
        with guest_shell.boot(folder, "--arch", ARCH.name, "--no-module", "--timeout", "7200",
                              "--qemu-arg=-drive", "--qemu-arg",
                              f"file={disk},format=raw,if=none,id=root,cache=unsafe",
                              "--qemu-arg=-device", "--qemu-arg=nvme,drive=root,serial=root") as sh:
            # The system's own udev is to set the modes, not the VM's stand-in for it.
            sh("set -e; kill $(/run/m50/bin/busybox pidof nodes); "
               "modprobe -a nvme crc32c_generic ext4; mkdir /run/root; "
               "until [ -e /dev/nvme0n1 ]; do sleep 0.1; done; "
               "mount -t ext4 /dev/nvme0n1 /run/root; mount --bind . /run/root/mnt; "
               "mount -t tmpfs tmpfs /run/root/run; "
               "for top in dev proc sys; do mount --rbind /$top /run/root/$top; done")
            yield sh
    finally:
        disk.unlink()


@pytest.fixture(scope="module")
def debian(machine):
    """Runs a command on the fresh system, whose udev is running."""
    def run(command, status=0):
        return machine("chroot /run/root env -i PATH=/usr/sbin:/usr/bin SYSTEMD_IGNORE_CHROOT=1 "
                       f"DEBIAN_FRONTEND=noninteractive sh -ec {shlex.quote(command)}", status)

    run(f"{UDEV}; useradd -m -G render member; "
        "useradd outsider; cp /mnt/add.* /mnt/x.* /mnt/app.py /mnt/retry.c ~member; "
        "cp /mnt/m50-xh2a-client ~member; chmod a+rX ~member/*")
    return run


@pytest.fixture(scope="module")
def member(debian):
    return lambda command: debian(
        "cd ~member; setpriv --reuid member --regid member --init-groups "
        f"env HDPL_API_TIMEOUT=500000 sh -ec {shlex.quote(command)}")


def owner(debian):
    """The module that has the card."""
    return debian(f"readlink {CARD}/driver/module || :").out.strip().rpartition("/")[2]


def owner_after_boot(debian):
    """Unload both drivers, and have a new udev find the card, as at boot."""
    debian("for name in m50_xh2a m50 xh2a_drv; do "
           "[ ! -d /sys/module/$name ] || rmmod $name; done; "
           f"udevadm control --exit; {UDEV}; udevadm trigger --settle --action=add {CARD}; "
           "udevadm settle")
    return owner(debian)


def test_lintian_has_no_error(clone, folder):
    assert sorted(deb.name.split("_")[0] for deb in folder.glob("*.deb")) == PACKAGES
    assert {deb.stem.split("_")[2] for deb in folder.glob("*.deb")} == {ARCH.name, "all"}
    subprocess.check_call(["lintian", "--fail-on", "error", *clone.glob("build/deb/*.changes")])


def test_dkms_gets_the_drivers_files_with_their_modes(clone, folder):
    listing = output(["dpkg-deb", "--contents", next(folder.glob("m50-dkms_*.deb"))])
    shipped = {name: mode == "x" for mode, name in
               re.findall(r"^-..(.).* \./usr/src/m50-[^/]*/(.*)", listing, re.M)}
    tracked = output(["git", "ls-files", "-s", "Kbuild", "kernel", "uapi", ":!kernel/tests"], clone)
    assert shipped == {"dkms.conf": False} | {
        line.split()[-1]: line.startswith("100755") for line in tracked.splitlines()}


def test_make_install_leaves_the_module_to_be_asked_for(staged):
    def loaded(name, *configuration):
        return output(["modprobe", "-d", staged, "-S", kernels.stock(arch=ARCH).release,
                       "--show-depends", "-C", *configuration, name])

    assert "/m50.ko" in loaded(ALIAS, "/dev/null")
    assert "/m50.ko" not in loaded(ALIAS, staged / "lib/modprobe.d")
    assert "/m50.ko" in loaded("m50", staged / "lib/modprobe.d")
    assert "m50_xh2a" not in loaded(ALIAS, "/dev/null")
    assert re.search(r"/m50\.ko.*/m50_xh2a\.ko",
                     loaded("m50_xh2a", staged / "lib/modprobe.d"), re.S)


def test_install_beside_the_vendors_sdk(debian):
    debian("find /etc /usr /var/lib/dkms | sort >/run/before")
    debian("apt-get --yes install /mnt/m50-dkms_*.deb /mnt/m50-smi_*.deb")
    added = debian("find /etc /usr | sort | comm -13 /run/before -").out.split()
    assert "/usr/bin/m50-smi" in added
    assert [name for name in added if re.search(r"hm_smi|tcim|\.so\b|^/usr/include", name)] == []
    assert re.fullmatch(r"m50/.*: installed\n", debian("dkms status").out)
    for module in "m50", "m50_xh2a":
        assert "/updates/dkms/" in debian(f"modinfo -n {module}").out
        assert "DKMS" in debian(f"modinfo -F signer {module}").out
    assert owner(debian) == ""
    assert owner_after_boot(debian) == ""


def test_the_vendors_driver_keeps_its_card(debian):
    debian("cp /mnt/xh2a_drv.ko /lib/modules/$(uname -r)/kernel; depmod")
    assert owner_after_boot(debian) == "xh2a_drv"
    assert debian("stat -c '%a %G' /dev/xh2a_ctl0").out == "666 root\n"
    debian("[ ! -d /sys/module/m50 ]; modprobe m50")
    assert owner(debian) == "xh2a_drv"
    assert "another driver has the M50" in debian("m50-smi", 1).err
    debian("modprobe m50_xh2a", 1)
    assert debian("stat -c '%a %G' /dev/xh2a_ctl0").out == "666 root\n"


def test_switch(debian):
    debian(f"modprobe -r m50; cp /mnt/{SERVICE} /etc/systemd/system; systemctl enable {SERVICE}; "
           "modprobe -r xh2a_drv; modprobe xh2a_drv memory_mib=256; "
           "m50-switch --vendor-tool /mnt/vendor-smi m50")
    assert owner(debian) == "m50"
    debian(f"systemctl is-enabled {SERVICE}", 1)
    assert owner_after_boot(debian) == "m50"
    debian("modprobe xh2a_drv", 1)
    debian("[ ! -d /sys/module/xh2a_drv ]; [ ! -d /sys/module/m50_xh2a ]")


def test_the_vendors_nodes_come_at_boot_and_serve_a_member_of_render(debian, member, folder):
    debian("rmmod m50; /lib/systemd/systemd-modules-load; udevadm settle")
    assert set(debian("stat -c '%a %G' /dev/xh2a_*").out.splitlines()) == {"660 render"}
    chip, = member("m50-smi --json").json["devices"]
    assert chip["xh2a"]["device_id"] == 0 and "memory_total" not in chip["assumed"]
    member("./m50-xh2a-client add.plan x.bin xh2a.bin")
    debian("cp ~member/xh2a.bin /mnt")
    assert (folder / "xh2a.bin").read_bytes() == (X + BIAS).tobytes()


def test_install_the_rest(debian):
    debian("apt-get --yes install /mnt/lib*.deb /mnt/m50-tools_*.deb /mnt/python3-*.deb")


def test_a_member_of_render_runs_a_model_through_a_hang(machine, debian, member, folder):
    member("m50-import add.onnx -o add.m50")
    machine("m50-fault 0 hang --after 3")
    report = member("tcim-run add.m50 --input x.npy --output y.npy --repeat 10 --json").json
    assert (report["statuses"], report["loads"]) == ({"OK": 10, "TIMEOUT": 1}, 1)
    assert [chip["reset_count"] for chip in member("hm_smi --json").json["devices"]] == [1]
    debian("cp ~member/y.npy /mnt")
    np.testing.assert_array_equal(np.load(folder / "y.npy"), X + BIAS)


def test_others_may_not(debian):
    assert "render" in debian("cd ~member; setpriv --reuid outsider --regid outsider --init-groups "
                              "tcim-run add.m50 --input x.npy", 1).err


def test_programs_of_ones_own(debian, member, folder):
    member("cc retry.c $(pkg-config --cflags --libs tcim) -o retry; ./retry add.m50 <x.bin >y.bin; "
           "python3 app.py")
    debian("cp ~member/y.bin ~member/python.npy /mnt")
    assert (folder / "y.bin").read_bytes() == (X + BIAS).tobytes()
    np.testing.assert_array_equal(np.load(folder / "python.npy"), X + BIAS)


def test_switch_back(debian):
    debian(f"m50-switch vendor; systemctl is-enabled {SERVICE}")
    assert owner(debian) == "xh2a_drv"
    assert owner_after_boot(debian) == "xh2a_drv"
    debian(f"systemctl disable {SERVICE}; "
           f"rm /etc/systemd/system/{SERVICE} /lib/modules/$(uname -r)/kernel/xh2a_drv.ko")


def test_removal_leaves_nothing(debian):
    debian(f"m50-import --version; apt-get --yes purge {' '.join(PACKAGES)}")
    assert debian("dkms status").out == ""
    debian("modinfo m50", 1)
    debian("modinfo m50_xh2a", 1)
    changed = debian("find /etc /usr /var/lib/dkms | sort | comm -3 /run/before -").out.split()
    # DKMS makes one signing key for all of its modules, and keeps it.
    assert [name for name in changed if not name.startswith("/var/lib/dkms/mok.")] == []
