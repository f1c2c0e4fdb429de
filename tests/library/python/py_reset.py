# SPDX-License-Identifier: MIT
"""Hangs, Ctrl+C, the GIL, device control and reset callbacks."""

import contextlib
import gc
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

from common import (CHIPS, LONG_US, MATRIX, SHORT_US, Case, W, fault, filled, in_child, infer, load,
                    node_of, ready, sysfs, wait_until)
from tcim_lite import FatalError, Status, dev_ctrl
from tcim_lite.runtime import Option, Stream, Tensor, get_device_num

hal = dev_ctrl.HalDeviceFactory.create("Xh2HalBackend")
IOCTL, FUTEX, CLOCK_NANOSLEEP = {"x86_64": ("16", "202", "230"),
                                 "aarch64": ("29", "98", "115")}[os.uname().machine]


def is_asleep(thread, *calls):
    return Path(f"/proc/self/task/{thread.native_id}/syscall").read_text().split()[0] in calls


class Hangs(Case):
    def hold_reset(self):
        guilty = ready("hang", timeout_us=SHORT_US)
        fault("reset-hold")
        guilty.run()
        fault("wait resets_held 1")
        return guilty

    @contextlib.contextmanager
    def interrupted(self, call, *faults_after):
        """Ctrl+C comes once this thread is asleep, from one that needs the GIL to send it."""
        def press():
            wait_until(lambda: is_asleep(threading.main_thread(), call))
            os.kill(os.getpid(), signal.SIGINT)
            for command in faults_after:
                fault(command)

        # From a script, Python may start with SIGINT ignored.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        thread = threading.Timer(0.1, press)
        thread.start()
        with self.assertRaises(KeyboardInterrupt):
            yield
        thread.join()

    def test_a_hang_is_told_once_and_gives_no_output(self):
        add = ready("add", timeout_us=SHORT_US)
        fault("hang")
        add.run()
        with self.fails("TIMEOUT", "run it again"):
            add.sync()
        add.sync()
        with self.fails("TIMEOUT"):
            add.get_output("y")
        add.run(True)
        self.same(add.get_output("y"), W + 1)

    def test_a_device_tensor_gives_no_output_of_the_run_before(self):
        add = ready("add", timeout_us=SHORT_US)
        y = add.get_dev_output("y")
        add.run(True)
        fault("hang")
        with self.fails("TIMEOUT"):
            infer(add, 2)
        for call in y.numpy, y.to_device, add.get_dev_output("y").to_host:
            with self.fails("TIMEOUT", "a run that failed"):
                call()
        add.run(True)
        self.same(y, W + 2)

    def test_each_module_of_a_stream_learns_that_its_run_failed(self):
        stream, hang, add = Stream(timeout_us=SHORT_US), ready("hang"), ready("add")
        for module in hang, add:
            module.set_stream(stream)
            module.run()
        add.set_input("x", filled(2))
        with self.fails("TIMEOUT"):
            stream.sync()
        stream.sync()
        with self.fails("ERR_KERNEL"):
            add.sync()
        self.same(infer(add, 2), W + 2)
        hang.set_stream(Stream())
        with self.fails("TIMEOUT"):
            hang.sync()
        hang.sync()

    def test_only_a_fail_fast_stream_notices_a_reset(self):
        waits, hasty = ready("add"), ready("add", fail_fast=True)
        waits.run(True)
        hasty.run(True)
        guilty = self.hold_reset()
        with self.fails("UNAVAILABLE"):
            infer(hasty, 2)
        waits.run()
        fault("reset-release")
        waits.sync()
        with self.fails("TIMEOUT"):
            guilty.sync()
        self.same(infer(hasty, 2), W + 2)

    def test_fatal_error_ends_a_retry_loop(self):
        add, retries = ready("add", timeout_us=SHORT_US), 0
        with self.assertRaisesRegex(FatalError, "ERR_FATAL.*hm_smi -r 0") as caught:
            for setting in "client", "never", "never":
                (CHIPS[0] / "auto_reset").write_text(setting)
                fault("hang")
                try:
                    infer(add, 1)
                except RuntimeError:
                    retries += 1
        (CHIPS[0] / "auto_reset").write_text("client")
        self.assertEqual((retries, caught.exception.status), (1, Status.ERR_FATAL))
        self.assertRaises(FatalError, load, "add")
        self.assertIs(hal.ipu_reset(0), Status.OK)
        self.same(infer(add, 2), W + 2)

    def test_ctrl_c_ends_each_wait_for_a_run_and_the_run_goes_on(self):
        add, stream = ready("add"), Stream(timeout_us=LONG_US)
        add.set_stream(stream)
        fault("ipu-hold")
        for call in (lambda: add.run(True), add.sync, stream.sync, lambda: add.get_output("y"),
                     lambda: add.set_input("x", filled(2)), lambda: add.set_stream(Stream())):
            with self.interrupted(IOCTL):
                call()
        for _ in range(255):
            add.run()
        with self.interrupted(IOCTL):
            add.run()
        jobs = sysfs("stats/jobs")
        fault("ipu-release")
        self.same(add.get_output("y"), W + 1)
        self.assertEqual(sysfs("stats/jobs"), jobs + 256)

    def test_ctrl_c_ends_each_wait_for_a_reset(self):
        decode, tensor = ready("decode"), Tensor(MATRIX).to_device()
        guilty = self.hold_reset()
        for call in (tensor.numpy, Tensor(MATRIX).to_device, lambda: Tensor(MATRIX).copy_to(tensor),
                     lambda: decode.set_input("cache", W), lambda: decode.get_dev_input("x"),
                     decode.run):
            with self.interrupted(CLOCK_NANOSLEEP):
                call()
        with self.interrupted(FUTEX):
            load("add")
        with self.interrupted(IOCTL):
            guilty.sync()
        self.assertEqual(sysfs("state"), "resetting")
        fault("reset-release")
        with self.fails("TIMEOUT"):
            guilty.sync()
        self.same(infer(decode, 2), W + 2)

    # So that the slice in which Ctrl+C comes is the one that takes the error.
    @mock.patch("tcim_lite._libtcim.SLICE_US", 2 * LONG_US)
    def test_ctrl_c_does_not_lose_a_streams_error(self):
        stream, hang = Stream(timeout_us=SHORT_US), ready("hang")
        hang.set_stream(stream)
        fault("reset-hold")
        hang.run()
        with self.interrupted(IOCTL, "wait resets_held 1", "reset-release"):
            stream.sync()
        with self.fails("TIMEOUT", "hung"):
            stream.sync()
        stream.sync()

    # Else the GIL would change hands between the slices in any case.
    @mock.patch("tcim_lite._libtcim.SLICE_US", 2 * LONG_US)
    def test_a_waiting_thread_holds_no_gil(self):
        add, other = ready("add"), load("add", Option(1))
        fault("ipu-hold")
        waiter = threading.Thread(target=add.run, args=[True])
        waiter.start()
        wait_until(lambda: is_asleep(waiter, IOCTL))
        self.same(infer(other, 3), W + 3)
        self.assertTrue(waiter.is_alive())
        fault("ipu-release")
        waiter.join()

    def test_later_runs_do_not_prolong_a_sync(self):
        stream, slow = Stream(), ready("slow")
        slow.set_stream(stream)
        fault("ipu-hold")
        slow.run()
        with ThreadPoolExecutor(1) as pool:
            thread = pool.submit(threading.current_thread).result()
            sync = pool.submit(stream.sync)
            wait_until(lambda: is_asleep(thread, IOCTL))
            jobs = sysfs("stats/jobs")
            for _ in range(8):
                slow.run()
            time.sleep(0.1)  # Two slices of the wait.
            fault("ipu-release")
            sync.result()
        self.assertLess(sysfs("stats/jobs"), jobs + 9)


class Control(Case):
    def register(self, phase, device_id, callback):
        handle = getattr(hal, f"register_{phase}_reset_callback")(device_id, callback)
        self.addCleanup(hal.unregister_reset_callback, handle)
        return handle

    def test_callbacks_fire_for_a_manual_reset_and_not_for_an_automatic_one(self):
        log, before = [], sysfs("reset_count")

        def note(name):
            return lambda device_id: log.append((name, device_id, sysfs("reset_count") - before))

        self.register("post", 0, note("post"))
        self.register("pre", 0, note("pre"))
        self.register("pre", 0, note("second"))
        self.register("pre", 1, note("other chip"))
        hal.unregister_reset_callback(self.register("pre", 0, note("gone")))
        with self.fails("TIMEOUT"):
            ready("hang", timeout_us=SHORT_US).run(True)
        self.assertEqual((log, sysfs("reset_count")), ([], before + 1))
        dev_ctrl.HalDeviceFactory.create().ipu_reset(0)
        self.assertEqual(log, [("pre", 0, 1), ("second", 0, 1), ("post", 0, 2)])

    def test_a_callback_that_raises_stops_nothing(self):
        log, before = [], sysfs("reset_count")
        self.register("pre", 0, lambda _: 1 / 0)
        self.register("pre", 0, log.append)
        self.register("post", 0, log.append)
        self.assertRaises(ZeroDivisionError, hal.ipu_reset, 0)
        self.assertEqual((log, sysfs("reset_count")), ([0, 0], before + 1))

    def test_ctrl_c_cannot_break_a_manual_reset(self):
        def press():
            fault("wait resets_held 1")
            os.kill(os.getpid(), signal.SIGINT)
            fault("reset-release")

        states = []
        signal.signal(signal.SIGINT, signal.default_int_handler)
        self.register("post", 0, lambda _: states.append(sysfs("state")))
        fault("reset-hold")
        with ThreadPoolExecutor(1) as pool, self.assertRaises(KeyboardInterrupt):
            pool.submit(press)
            hal.ipu_reset(0)
        self.assertEqual(states, ["ready"])

    def test_bad_resets(self):
        def as_user():
            os.setgid(node_of(0).stat().st_gid)
            os.setuid(1000)
            with self.fails("PERMISSION_DENIED", "root"):
                hal.ipu_reset(0)

        in_child(as_user)
        with self.fails("OUT_OF_RANGE"):
            hal.ipu_reset(1 << 32)
        with self.fails("OUT_OF_RANGE", "no device 2"):
            hal.register_pre_reset_callback(2, print)
        self.assertRaises(TypeError, hal.register_post_reset_callback, 0, None)
        with self.fails("UNSUPPORTED"):
            dev_ctrl.HalDeviceFactory.create("Xh1")

    def test_queries(self):
        add = ready("add")
        status, memory = hal.get_mem_info(0)
        self.assertEqual((status, hal.get_device_count()), (0, 2))
        self.assertEqual((memory.mem_total, memory.mem_used, memory.mem_avail),
                         (sysfs("memory_total") >> 20, memory.mem_total - memory.mem_avail,
                          sysfs("memory_total") - sysfs("memory_used") >> 20))
        fault("ipu-hold")
        add.run()
        wait_until(lambda: hal.get_ipu_util_rate(0) == (Status.OK, 50))
        for query in hal.get_ipu_frequency, hal.get_dvfs_mode:
            self.assertEqual(query(0), (Status.UNSUPPORTED, None))
        self.assertIs(hal.set_dvfs_mode(0, dev_ctrl.DvfsMode.ON_DEMAND), Status.UNSUPPORTED)
        for query in hal.get_mem_info, hal.get_ipu_util_rate, hal.get_ipu_frequency:
            self.assertEqual(query(2), (Status.OUT_OF_RANGE, None))

    def test_a_chip_is_known_by_its_new_number(self):
        gc.collect()  # While chip 0 is open, it would come back as another node.
        old, driver = load("add", Option(1)), (CHIPS[0] / "driver").resolve()
        (driver / "unbind").write_text(CHIPS[0].name)
        try:
            with self.fails("OUT_OF_RANGE", "no device 1"):
                Option(1)
            load("add").set_dev_input("x", old.get_dev_output("y"))
        finally:
            (driver / "bind").write_text(CHIPS[0].name)

    def test_a_chip_that_came_back_is_opened_anew(self):
        old = load("add", Option(1))
        (CHIPS[1] / "remove").write_text("1")
        Path("/sys/bus/pci/rescan").write_text("1")
        wait_until(lambda: get_device_num() == 2)
        self.same(infer(load("add", Option(1)), 1), W + 1)
        self.assertRaises(FatalError, infer, old, 1)
