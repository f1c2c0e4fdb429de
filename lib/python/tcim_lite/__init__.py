# SPDX-License-Identifier: MIT
"""The Python API of the M50, with the vendor's names."""

from . import dev_ctrl, prof, runtime
from ._status import FatalError, Status, StatusError

__all__ = ["FatalError", "Status", "StatusError", "dev_ctrl", "prof", "runtime"]
