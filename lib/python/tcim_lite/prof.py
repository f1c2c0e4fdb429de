# SPDX-License-Identifier: MIT
"""A program's own marks in the timeline of tcim-prof. Without it they do nothing."""

import contextlib
from collections.abc import Iterator

from . import _libtcim


@contextlib.contextmanager
def range(name: str) -> Iterator[None]:
    """Show a with block, or each call of a decorated function, under this name."""
    _libtcim.prof_push(_libtcim.c_string(name, "a range's name"))
    try:
        yield
    finally:
        _libtcim.prof_pop()


def step() -> None:
    """Mark the start of a step, which lasts until the next mark."""
    _libtcim.prof_step()
