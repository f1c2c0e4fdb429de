# SPDX-License-Identifier: MIT
"""What the tests of the Python API share. ../models.py describes their modules."""

import contextlib
import gc
import os
import subprocess
import time
import traceback
import unittest
from pathlib import Path

import numpy as np
from tcim_lite import Status, StatusError, runtime

ROOT = Path(__file__).resolve().parents[3]
BUILT = ROOT / "build/tests/api"
CHIPS = sorted(path.resolve() for path in Path("/sys/bus/pci/drivers/m50").glob("0*"))
W = np.arange(8, dtype="f4").reshape(2, 4)
MATRIX = runtime.TensorInfo([2, 4], np.float32)
SHORT_US, LONG_US = 300_000, 60_000_000


def node_of(chip):
    for folder, pattern in ("accel", "accel/accel*"), ("dri", "drm/renderD*"):
        for entry in CHIPS[chip].glob(pattern):
            return Path("/dev", folder, entry.name)


def path_of(model):
    return BUILT / f"{model}.m50"


def load(model, option=None):
    return runtime.load(path_of(model), option=option)


def ready(model, **stream):
    """A module with x = 1, on a stream of its own."""
    module = load(model)
    module.set_stream(runtime.Stream(**{"timeout_us": LONG_US, **stream}))
    module.set_input("x", filled(1))
    return module


def filled(value):
    return np.full((2, 4), value, "f4")


def infer(module, value):
    module.set_input("x", filled(value))
    module.run()
    module.sync()
    return module.get_output("y").numpy()


def fault(command):
    return subprocess.check_output(["m50-fault", "0", *command.split()])


def sysfs(name, chip=0):
    text = (CHIPS[chip] / name).read_text().strip()
    return int(text) if text.isdigit() else text


def wipe():
    (CHIPS[0] / "reset").write_text("1")


def wait_until(condition):
    end = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < end, "it never happened"
        time.sleep(0.005)


def in_child(function):
    """Fork, which is far quicker than starting Python again."""
    if not (pid := os.fork()):
        try:
            function()
            os._exit(0)
        except BaseException:
            traceback.print_exc()
        os._exit(1)
    assert os.waitpid(pid, 0)[1] == 0, "the child failed"


class Case(unittest.TestCase):
    """Fails if device memory stays in use once its objects are gone."""

    def setUp(self):
        limit = CHIPS[0] / "backoff_limit_ms"
        self.addCleanup(limit.write_text, limit.read_text())
        limit.write_text("0")
        self.used = sysfs("memory_used")

    def tearDown(self):
        fault("clear")
        wait_until(lambda: sysfs("state") != "resetting")
        if sysfs("state") != "ready":
            subprocess.check_output(["hm_smi", "-r", "0"])
        wait_until(lambda: sysfs("memory_used") == self.used or gc.collect() < 0)

    def same(self, got, wanted):
        got = got.numpy() if isinstance(got, runtime.Tensor) else got
        self.assertEqual(got.tolist(), np.asarray(wanted).tolist())

    @contextlib.contextmanager
    def fails(self, status, words=""):
        with self.assertRaises(StatusError) as caught:
            yield
        self.assertIs(caught.exception.status, Status[status], caught.exception)
        self.assertIn(words, str(caught.exception))
