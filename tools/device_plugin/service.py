# SPDX-License-Identifier: MIT
"""The calls that the kubelet makes."""

import logging
import threading
from collections.abc import Iterator
from typing import Any

import api_pb2 as api
import grpc

from .chips import Chips
from .choice import address_of, choose, device_ids, in_order

LOOK_SECONDS = 1.0
OPTIONS = api.Options(prefers=True)


class Service:
    """Offers each chip as that many devices."""

    def __init__(self, chips: Chips, shares: int) -> None:
        self._chips = chips
        self._shares = shares

    def _describe(self, address: str, healthy: bool) -> list[Any]:
        node = self._chips[address].numa_node()
        topology = None if node is None else {"nodes": [{"id": node}]}
        return [api.Devices.Device(id=device, health="Healthy" if healthy else "Unhealthy",
                                   topology=topology)
                for device in device_ids(address, self._shares)]

    def _watch(self, _: Any, context: Any) -> Iterator[Any]:
        ended = threading.Event()
        context.add_callback(ended.set)
        told = None
        while context.is_active():
            health = self._chips.look()
            if health != told:
                logging.info("healthy: %s; unhealthy: %s", *(
                    " ".join(address for address in health if health[address] == wanted) or "none"
                    for wanted in (True, False)))
                yield api.Devices(devices=[device for address, healthy in health.items()
                                           for device in self._describe(address, healthy)])
                told = health
            ended.wait(LOOK_SECONDS)

    def _prefer(self, wishes: Any, _: Any) -> Any:
        return api.Choices(containers=[
            {"ids": choose(self._chips, wish.available, wish.required, wish.count)}
            for wish in wishes.containers])

    def _grant(self, devices: list[str], context: Any) -> Any:
        known = self._chips.look()
        for device in devices:
            if address_of(device) not in known:
                context.abort(grpc.StatusCode.NOT_FOUND, f"there is no device {device!r}")
        addresses = in_order(self._chips, devices)
        paths: list[str] = []
        for address in addresses:
            nodes = self._chips[address].nodes()
            if not nodes:
                context.abort(grpc.StatusCode.UNAVAILABLE, f"the m50 driver has no chip {address}")
            paths += nodes
        logging.info("a container gets %s", " ".join(addresses))
        return api.Grants.Grant(
            environment={"M50_DEVICES": ",".join(addresses)},
            nodes=[{"container_path": path, "host_path": path, "permissions": "rw"}
                   for path in dict.fromkeys(paths)])

    def _allocate(self, choices: Any, context: Any) -> Any:
        return api.Grants(containers=[self._grant(list(choice.ids), context)
                                      for choice in choices.containers])

    def handler(self) -> Any:
        """Return what a gRPC server needs to serve these calls."""
        once, stream = grpc.unary_unary_rpc_method_handler, grpc.unary_stream_rpc_method_handler
        calls = {
            "GetDevicePluginOptions": (once, lambda *_: OPTIONS, api.Empty, api.Options),
            "ListAndWatch": (stream, self._watch, api.Empty, api.Devices),
            "GetPreferredAllocation": (once, self._prefer, api.Wishes, api.Choices),
            "Allocate": (once, self._allocate, api.Choices, api.Grants),
        }
        return grpc.method_handlers_generic_handler("v1beta1.DevicePlugin", {
            name: kind(function, request.FromString, reply.SerializeToString)
            for name, (kind, function, request, reply) in calls.items()})
