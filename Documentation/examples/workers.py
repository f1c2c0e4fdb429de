# SPDX-License-Identifier: MIT
"""Runs a module without state on each row of an array, in several threads with
fail-fast streams, by the retry rules of the vendor's manual:
workers.py MODEL.m50 INPUT.npy OUTPUT.npy
"""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tcim_lite import runtime
from tcim_lite.runtime import Status

THREADS = 3
PATIENCE_S = 60


def start(path: str, weights: runtime.WeightManager) -> runtime.Module:
    module = runtime.load(path, option=runtime.Option(weights))
    module.set_stream(runtime.Stream(fail_fast=True))
    return module


def work(path: str, weights: runtime.WeightManager, rows: NDArray[Any]) -> list[NDArray[Any]]:
    module = start(path, weights)
    results: list[NDArray[Any]] = []
    last_success = time.monotonic()
    while len(results) < len(rows):
        try:
            module.set_input(module.get_input_name(0), rows[len(results)])
            module.run()
            module.sync()
            results.append(module.get_output(module.get_output_name(0)).numpy())
            last_success = time.monotonic()
        except runtime.StatusError as error:  # FatalError passes, and ends the program.
            if time.monotonic() - last_success > PATIENCE_S:
                raise
            if error.status == Status.UNAVAILABLE:  # Another thread's reset is under way.
                time.sleep(0.1)
            elif error.status in (Status.ERR_KERNEL, Status.RESOURCE_EXHAUSTED):
                time.sleep(0.1)  # The manual restarts the program. Running again is enough.
            elif error.status != Status.TIMEOUT:  # After TIMEOUT the chip is ready.
                raise
            sys.stderr.write(f"{error.status.name}, trying again\n")
    return results


def main(path: str, source: str, target: str) -> None:
    weights = runtime.WeightManager(0)
    with ThreadPoolExecutor(THREADS) as pool:
        parts = pool.map(lambda rows: work(path, weights, rows),
                         np.array_split(np.load(source), THREADS))
        np.save(target, [row for part in parts for row in part])


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    try:
        main(*sys.argv[1:])
    except (RuntimeError, runtime.FatalError) as failure:
        sys.exit(f"giving up: {failure}")
