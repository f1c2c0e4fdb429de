# SPDX-License-Identifier: MIT
"""Loading and running models."""

from ._device import DevManager, Stream, WeightManager, get_device_num, get_version
from ._module import Module, Option, RouteChoice, load
from ._status import FatalError, Status, StatusError
from ._tensor import DataFmt, Device, Tensor, TensorInfo

__all__ = [
    "DataFmt", "DevManager", "Device", "FatalError", "Module", "Option", "RouteChoice", "Status",
    "StatusError", "Stream", "Tensor", "TensorInfo", "WeightManager", "get_device_num",
    "get_version", "load"]
