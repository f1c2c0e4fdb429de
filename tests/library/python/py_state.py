# SPDX-License-Identifier: MIT
"""State through failed runs and deep resets, and the settings of sharing."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

from common import (CHIPS, LONG_US, SHORT_US, Case, W, fault, filled, infer, load, ready, sysfs,
                    wait_until, wipe)
from tcim_lite.runtime import Option, Stream, Tensor, WeightManager

RUNGS = {"ipu": "clear", "ipu-paused": "reset-fail 1", "flr": "reset-fail always --upto ipu",
         "full": "reset-fail always --upto flr"}


def fdinfo():
    return "".join(path.read_text() for path in Path("/proc/self/fdinfo").glob("*")
                   if path.exists())


class State(Case):
    def test_a_step_that_is_run_again_after_a_hang_counts_once(self):
        decode = ready("decode", timeout_us=SHORT_US)
        for step in range(1, 4):
            fault("hang --kernel last")
            with self.fails("TIMEOUT", "run it again"):
                decode.run(True)
            decode.run(True)
            self.same(decode.get_output("y"), W + step)

    def test_so_does_a_tensor_that_is_both_input_and_output(self):
        add = ready("staged", timeout_us=SHORT_US)
        both = add.get_dev_input("x")
        add.set_dev_output("y", both)
        fault("hang --kernel last")
        with self.fails("TIMEOUT", "run it again"):
            add.run(True)
        self.same(both, filled(1))
        add.run(True)
        self.same(both, W + 1)

    def test_state_that_is_written_before_the_sync_is_not_rolled_back(self):
        decode, resets = ready("decode", timeout_us=SHORT_US), sysfs("reset_count")
        cache = decode.get_dev_input("cache")
        fault("hang --kernel last")
        decode.run()
        wait_until(lambda: sysfs("reset_count") != resets)
        Tensor(cache.info, filled(7)).copy_to(cache)
        with self.fails("TIMEOUT", "cache"):
            decode.sync()
        self.same(cache, filled(7))

    def test_an_idempotent_update_is_left_as_it_is(self):
        prefill = ready("prefill", timeout_us=SHORT_US)
        prefill.set_idempotent("cache")
        fault("hang --kernel last")
        with self.fails("TIMEOUT", "run it again"):
            prefill.run(True)
        self.same(prefill.get_dev_input("cache"), filled(1))
        with self.fails("INVALID_ARGUMENT", "'y'"):
            prefill.set_idempotent("y")

    def test_three_conversations_come_through_every_rung(self):
        def converse(module, token):
            steps = 0
            while not finished:
                steps += 1
                self.same(infer(module, token), W + steps * token)
                progress[token] = steps

        def wait_for_all():
            before = dict(progress)
            wait_until(lambda: all(progress[token] > before[token] for token in progress)
                       or any(future.done() for future in futures))

        finished, progress = False, {1: 0, 2: 0, 3: 0}
        guilty, option = ready("hang", timeout_us=SHORT_US), Option(WeightManager(0))
        with mock.patch.dict(os.environ, TCIM_PRESERVE_STATE="1"), ThreadPoolExecutor() as pool:
            modules = [load("decode", option) for _ in progress]
            for module in modules:
                module.set_stream(Stream(timeout_us=LONG_US))
            futures = [pool.submit(converse, *pair) for pair in zip(modules, list(progress))]
            try:
                for rung, sabotage in RUNGS.items():
                    wait_for_all()
                    fault(sabotage)
                    with self.fails("TIMEOUT"):
                        guilty.run(True)
                    self.assertEqual(sysfs("last_reset_rung"), rung)
                wait_for_all()
            finally:
                finished = True
            for future in futures:
                future.result()

    def test_only_what_was_asked_for_is_preserved(self):
        plain = Tensor(ready("add").get_input_info("x"), filled(4)).to_device()
        with mock.patch.dict(os.environ, TCIM_PRESERVE_STATE="1"):
            kept = Tensor(plain.info, filled(5)).to_device()
        wipe()
        self.same(kept, filled(5))
        with self.fails("SESSION_EXPIRED"):
            plain.numpy()


class Settings(Case):
    def test_a_priority_comes_from_the_stream_or_else_the_environment(self):
        with mock.patch.dict(os.environ, TCIM_PRIORITY="low"):
            low = ready("add")
            self.assertIn("m50-priority:\tlow", fdinfo())
            high = ready("add", priority="high")
            self.assertIn("m50-priority:\thigh", fdinfo())
        self.same(infer(low, 1), infer(high, 1))

    def test_a_time_out_is_learned_on_request(self):
        (CHIPS[0] / "timeout_min_ms").write_text("1000")
        self.addCleanup((CHIPS[0] / "timeout_min_ms").write_text, "100")
        with mock.patch.dict(os.environ, TCIM_HANG_DETECTION="learned"):
            add = ready("add")
        for _ in range(33):
            self.assertIn(f"m50-timeout:\t{LONG_US * 1000} ns", fdinfo())
            add.run(True)
        self.assertNotIn(f"m50-timeout:\t{LONG_US * 1000} ns", fdinfo())

    def test_a_wrong_setting_is_named(self):
        for name in "TCIM_PRIORITY", "TCIM_HANG_DETECTION", "TCIM_PRESERVE_STATE":
            with mock.patch.dict(os.environ, {name: "yes"}):
                with self.fails("INVALID_ARGUMENT", f"{name} is 'yes'"):
                    infer(load("add"), 1)
        with self.fails("INVALID_ARGUMENT", "low, high"):
            Stream(priority="urgent")

    def test_the_limit_on_memory_is_named(self):
        (CHIPS[0] / "user_memory_mib").write_text("1")
        self.addCleanup((CHIPS[0] / "user_memory_mib").write_text, "0")
        with self.fails("RESOURCE_EXHAUSTED", "user_memory_mib"):
            load("add")
