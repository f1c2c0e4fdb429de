# SPDX-License-Identifier: MIT
"""Offer this node's M50 chips to the kubelet."""

import argparse
import logging
import re
import signal
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Optional

import api_pb2 as api
import grpc

from .chips import Chips
from .service import LOOK_SECONDS, OPTIONS, Service

VERSION = "0.1.0"
REGISTER_SECONDS = 30


def _shaped(pattern: str, shape: str) -> Callable[[str], str]:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise argparse.ArgumentTypeError(f"{text!r} is not {shape}")
        return text
    return check


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="m50-device-plugin", description=__doc__)
    add = parser.add_argument
    add("--version", action="version", version=f"%(prog)s {VERSION}")
    add("--shares", type=_shaped("[1-9][0-9]?|100", "a number from 1 to 100"), default="1",
        metavar="N", help="let N containers have each chip (default: 1)")
    add("--resource", default="m50.local/accel", metavar="NAME",
        type=_shaped(r"[a-z0-9.-]+/[A-Za-z0-9]([\w.-]*[A-Za-z0-9])?", "a name such as a.b/c"),
        help="what pods ask for (default: %(default)s)")
    add("--device", action="append", default=[], metavar="ADDRESS",
        type=_shaped(r"[0-9a-f]{4,}(:[0-9a-f]{2}){2}\.[0-7]", "an address such as 0000:0a:00.0"),
        help="offer only this chip; may be repeated")
    add("--sockets", type=Path, default="/var/lib/kubelet/device-plugins", metavar="FOLDER",
        help="the kubelet's folder for plugins (default: %(default)s)")
    add("--sysfs", type=Path, default="/sys", metavar="FOLDER", help="read this in place of /sys")
    options = parser.parse_args()
    for folder in options.sockets, options.sysfs:
        if not folder.is_dir():
            parser.error(f"{folder} is not a folder; mount the host's there")
    return options


def _identity(socket: Path) -> Optional[tuple[int, int]]:
    try:
        status = socket.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_mtime_ns


def _register(kubelet: Path, endpoint: str, resource: str) -> None:
    with grpc.insecure_channel(f"unix:{kubelet}") as channel:
        channel.unary_unary("/v1beta1.Registration/Register", api.Registration.SerializeToString)(
            api.Registration(version="v1beta1", endpoint=endpoint, resource=resource,
                             options=OPTIONS), timeout=REGISTER_SECONDS)


def _serve_one_kubelet(service: Service, folder: Path, resource: str) -> None:
    """Return when the kubelet has gone. A new one deletes all sockets, and knows no plugin."""
    kubelet, ours = folder / "kubelet.sock", folder / f"{resource.replace('/', '_')}.sock"
    server = grpc.server(ThreadPoolExecutor(8), [service.handler()])
    if not server.add_insecure_port(f"unix:{ours}"):
        raise RuntimeError(f"cannot listen on {ours}")
    server.start()
    try:
        sockets = _identity(kubelet), _identity(ours)
        _register(kubelet, ours.name, resource)
        logging.info("registered as %s", resource)
        while sockets == (_identity(kubelet), _identity(ours)):
            time.sleep(LOOK_SECONDS)
    finally:
        server.stop(None).wait()


def main() -> None:
    """Serve until a signal comes."""
    options = _parse()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    # In a container this is process 1, which SIGTERM would not end by default.
    for number in signal.SIGTERM, signal.SIGINT:
        signal.signal(number, lambda *_: sys.exit(0))
    service = Service(Chips(options.sysfs, options.device), int(options.shares))
    complaint = ""
    while True:
        try:
            _serve_one_kubelet(service, options.sockets, options.resource)
            complaint = ""
        except grpc.RpcError as error:
            if error.details() != complaint:
                complaint = error.details()
                logging.warning("cannot register with the kubelet, and will go on trying: %s",
                                complaint)
            time.sleep(LOOK_SECONDS)
        except RuntimeError as error:
            sys.exit(f"m50-device-plugin: {error}; it needs to write to {options.sockets}")


if __name__ == "__main__":
    main()
