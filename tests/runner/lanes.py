# SPDX-License-Identifier: MIT
"""Shares the work among threads, so that the CPUs stay busy."""

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

Work = Callable[[], None]


def drain(*queues: deque[Work]) -> None:
    for queue in queues:
        while True:
            try:
                work = queue.popleft()
            except IndexError:
                break
            work()


def run(guests: Iterable[Work], others: Iterable[Work], at_once: int) -> None:
    """Run the guests in order, at_once at a time, and the others beside them.

    A guest often waits for a time-out, and one more thread gives that time to the
    work that needs no guest. A further guest would slow the rest down instead,
    since their CPUs spin on one another.
    """
    queues = deque(guests), deque(others)
    with ThreadPoolExecutor(at_once + 1) as pool:
        try:
            lanes = [pool.submit(drain, *queues) for _ in range(at_once)]
            for lane in [*lanes, pool.submit(drain, queues[1])]:
                lane.result()
        finally:
            for queue in queues:
                queue.clear()
