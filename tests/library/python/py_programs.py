# SPDX-License-Identifier: MIT
"""The manual's examples through hangs, and what a program hears when it finds no chip."""

import ctypes
import io
import os
import runpy
import stat
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import numpy as np
from common import (BUILT, CHIPS, ROOT, SHORT_US, Case, W, fault, filled, in_child, infer, load,
                    node_of, path_of, sysfs, wait_until)
from tcim_lite.runtime import Module, get_device_num

ROWS = np.array([filled(value) for value in range(30)])
CLONE_NEWNS = 0x20000


def run(program, *models, data=ROWS[1]):
    done = subprocess.run([BUILT / program, *map(path_of, models)], input=data.tobytes(),
                          capture_output=True, env={"HDPL_API_TIMEOUT": str(SHORT_US)})
    return done.returncode, np.frombuffer(done.stdout, "f4").reshape(-1, 2, 4), done.stderr.decode()


class Examples(Case):
    def test_c_chain_through_a_hang_that_wipes_memory(self):
        fault("reset-fail always --upto ipu")
        fault("hang --kernel last")
        status, result, errors = run("chain", "add", "other")
        self.assertEqual((status, errors), (0, "chain: TIMEOUT, trying again\n"))
        self.assertEqual(sysfs("last_reset_rung"), "flr")
        self.same(result, [2 * W + 101])

    def test_cpp_fork_rules_through_a_hang_that_wipes_memory(self):
        fault("reset-fail always --upto ipu")
        fault("hang --after 10")
        status, result, errors = run("rerun", "add", data=ROWS)
        self.assertEqual((status, errors.count("\n"), errors.count("it hung")), (0, 1, 1), errors)
        self.assertEqual(sysfs("last_reset_rung"), "flr")
        self.same(result, ROWS + W)

    def test_c_and_cpp_give_up_on_a_model_that_always_hangs(self):
        for command in ("chain", "add", "hang"), ("rerun", "hang"):
            hangs = sysfs("stats/hangs")
            status, result, errors = run(*command)
            self.assertEqual((status, result.size, sysfs("stats/hangs")), (1, 0, hangs + 4), errors)

    def workers(self, errors):
        """As a script, but without the time that a new Python takes to start."""
        np.save("/tmp/rows.npy", ROWS)
        arguments = ["workers.py", str(path_of("add")), "/tmp/rows.npy", "/tmp/results.npy"]
        with mock.patch.multiple(sys, argv=arguments, stderr=errors), \
                mock.patch.dict(os.environ, HDPL_API_TIMEOUT="1000000"):
            runpy.run_path(str(ROOT / "Documentation/examples/workers.py"), run_name="__main__")

    def test_python_manual_rules_through_a_held_reset(self):
        errors, threads, real_sync = io.StringIO(), set(), Module.sync
        under_way = threading.Barrier(3, lambda: (fault("ipu-hold"), fault("reset-hold")), 60)

        def sync(module):
            """Once every thread has a result, all their next runs stand still."""
            real_sync(module)
            if threading.get_ident() not in threads:
                threads.add(threading.get_ident())
                under_way.wait()

        with mock.patch.object(Module, "sync", sync), ThreadPoolExecutor(1) as pool:
            program = pool.submit(self.workers, errors)
            try:
                wait_until(lambda: "UNAVAILABLE" in errors.getvalue() or program.done())
            finally:
                fault("clear")
            program.result()
        self.same(np.load("/tmp/results.npy"), ROWS + W)
        for status in "UNAVAILABLE", "ERR_KERNEL", "TIMEOUT":
            self.assertIn(f"{status}, trying again", errors.getvalue())

    def test_python_stops_at_a_fatal_error(self):
        fault("hang --after 10")
        with mock.patch.dict(os.environ, TCIM_XH2_AUTO_RESET="0"), \
                self.assertRaisesRegex(SystemExit, "ERR_FATAL.*hm_smi -r 0"):
            self.workers(io.StringIO())


class NoChip(Case):
    def both_say(self, status, words):
        with self.fails(status, words):
            load("add")
        code, _, errors = run("rerun", "add")
        self.assertEqual(code, 1)
        self.assertIn(words, errors)

    def test_no_permission(self):
        def as_user():
            os.setgroups([])
            os.setgid(1000)
            os.setuid(1000)
            self.both_say("PERMISSION_DENIED", "join its group")

        in_child(as_user)

    def test_a_container_sees_its_one_chip(self):
        def contained():
            number, first = node_of(1).stat().st_rdev, node_of(0)
            self.assertEqual(ctypes.CDLL(None).unshare(CLONE_NEWNS), 0)
            subprocess.check_call(f"mount --make-rprivate / && mount -t tmpfs none {first.parent}",
                                  shell=True)
            self.both_say("UNINITIALIZED", "give a container one")
            os.mknod(first, stat.S_IFCHR | 0o600, number)
            jobs = sysfs("stats/jobs", 1)
            self.assertEqual(get_device_num(), 1)
            self.same(infer(load("add"), 1), W + 1)
            self.same(run("rerun", "add")[1], [W + 1])
            self.assertEqual(sysfs("stats/jobs", 1), jobs + 2)

        in_child(contained)

    def test_no_module_and_no_card(self):
        subprocess.check_call(["rmmod", "m50"])
        try:
            self.both_say("UNINITIALIZED", "modprobe m50")
            for chip in CHIPS:
                (chip / "remove").write_text("1")
            self.both_say("OUT_OF_RANGE", "lspci")
            self.assertEqual(get_device_num(), 0)
        finally:
            Path("/sys/bus/pci/rescan").write_text("1")
            subprocess.check_call(["modprobe", "m50"])
            wait_until(lambda: get_device_num() == 2)
