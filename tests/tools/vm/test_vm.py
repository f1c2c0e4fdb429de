# SPDX-License-Identifier: MIT
"""m50-vm passes on what CMD does, and fails when the guest goes wrong."""

import os
import select
import signal
import subprocess
from pathlib import Path

import pytest

import guest_shell
from vm import kernels
from vm.host import output

VM = [*guest_shell.VM, "--chips", "0", "--timeout", "300"]
FAULTY_MODULE = """
#include <linux/module.h>
#include <linux/slab.h>

static int __init faulty_init(void)
{
    char *volatile block;

    /* Many, since a stale copy of one pointer hides that one leak. */
    for (int i = 0; i < 32; i++)
        block = kmalloc(1234, GFP_KERNEL);
    kfree(block);
    return READ_ONCE(block[0]) & 0;
}
module_init(faulty_init);
MODULE_LICENSE("Dual MIT/GPL");
"""


def in_long_run(test):
    test.__test__ = guest_shell.LONG
    return test


def boot(script, *options, arguments=(), stdin=b"", cwd=None):
    return subprocess.run(
        [*VM, *options, "--", "sh", "-c", script, "sh", *arguments],
        input=stdin, cwd=cwd, capture_output=True)


@pytest.fixture(scope="module", autouse=True)
def built():
    subprocess.run([*VM, "--build-only"], check=True)


def test_command_runs_as_if_on_the_host(tmp_path):
    folder = tmp_path / "it's a, folder"
    folder.mkdir()
    (tmp_path / "beside").write_text("seen\n")
    data = bytes(range(256)) * 4096
    words = ["a b", "", "$HOME", "'\"", "*", "two\nlines", "é", "--"]
    done = boot("""cat; printf '[%s]' "$@" >/dev/stderr; cp ../beside written
        touch /usr/m50-vm-test 2>/dev/null && exit 1
        echo changed >../beside; sleep 1000 & exit 42""",
                arguments=words, stdin=data, cwd=folder)
    assert done.stderr.decode() == "".join(f"[{word}]" for word in words)
    assert done.stdout == data
    assert done.returncode == 42
    assert (folder / "written").read_text() == "seen\n"
    assert (tmp_path / "beside").read_text() == "seen\n"


def test_panic_fails_the_run():
    done = boot("echo c >/proc/sysrq-trigger")
    assert done.returncode == 125
    assert b"Kernel panic" in done.stderr


@in_long_run
def test_debug_kernel_reports_bad_access_and_leak(tmp_path):
    (tmp_path / "faulty.c").write_text(FAULTY_MODULE)
    (tmp_path / "Kbuild").write_text("obj-m := faulty.o\n")
    output(["make", "-C", kernels.debug().headers, f"M={tmp_path}", "modules"])
    done = boot("insmod faulty.ko && echo loaded", "--debug-kernel", "--memory", "768M",
                cwd=tmp_path)
    assert done.stdout == b"loaded\n"
    assert done.returncode == 125
    assert b"BUG: KASAN: slab-use-after-free in faulty_init" in done.stderr
    assert b"unreferenced object" in done.stderr


@pytest.mark.parametrize("options, access, mapped", [
    ([], "ACCESS_COPY", b"old"),
    *[(["--cache-folder"], "ACCESS_WRITE", b"new")] * guest_shell.LONG])
def test_shared_folder_takes_appends_programs_and_mappings(tmp_path, options, access, mapped):
    (tmp_path / "map.py").write_text(f"""import mmap
with open("mapped", "r+b") as file, mmap.mmap(file.fileno(), 0, access=mmap.{access}) as memory:
    assert memory[:] == b"old"
    memory[:] = b"new"
""")
    (tmp_path / "mapped").write_bytes(b"old")
    # The second CPU lets a stat() meet a write.
    done = boot("""set -e; exec 3>>log
        while :; do [ -s log ] || :; done & watcher=$!
        for i in $(seq 1 300); do echo $i >>log; done & other=$!
        for i in $(seq 301 600); do echo $i >&3; done
        wait $other; kill $watcher
        cp /bin/echo .; ./echo ran; python3 -S map.py""", "--cpus", "2", *options, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, b"ran\n"), done.stderr
    assert sorted(map(int, (tmp_path / "log").read_text().split())) == [*range(1, 601)]
    assert (tmp_path / "mapped").read_bytes() == mapped


def test_time_limit():
    done = boot("sleep 1000", "--timeout", "1")
    assert done.returncode == 124
    assert b"time limit of 1 s" in done.stderr


@in_long_run
def test_time_limit_holds_when_nobody_reads():
    with subprocess.Popen([*VM, "--timeout", "2", "--", "yes"], stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as vm:
        assert vm.wait(300) == 124


@in_long_run
def test_killing_the_guests_helpers_ends_the_run():
    done = boot("""[ $(cat /proc/1/oom_score_adj) = -1000 ] &&
        [ $(cat /proc/self/oom_score_adj) = 0 ] && kill -KILL -1""")
    assert done.returncode == 125
    assert b"output was lost" in done.stderr


@pytest.mark.parametrize("number", [signal.SIGKILL] + [signal.SIGINT] * guest_shell.LONG)
def test_signal_leaves_no_qemu(number):
    with subprocess.Popen(
            ["env", "--default-signal=INT", *VM, "--", "sh", "-c",
             "echo up; sleep 1000"],
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as vm:
        assert vm.stdout.readline() == b"up\n"
        children = Path(f"/proc/{vm.pid}/task/{vm.pid}/children").read_text()
        qemu = os.pidfd_open(int(children))
        vm.send_signal(number)
        assert vm.wait() != 0
    assert select.select([qemu], [], [], 60)[0]
    os.close(qemu)
