# SPDX-License-Identifier: MIT
"""The device plugin, between a made-up sysfs tree and a stand-in for the kubelet."""

import contextlib
import importlib
import os
import queue
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pytest

from device_plugin.chips import Chips
from device_plugin.choice import choose
from vm.host import ROOT

PATIENCE = 60
CHAINS = [[2, 0, 3, 1], [5, 4], [6]]


def address(chip):
    return f"0000:0{chip + 1}:00.0"


def write(tree, chip, name, value):
    """In one step, as the plugin may be reading."""
    path = tree / "bus/pci/drivers/m50" / address(chip) / name
    path.parent.mkdir(parents=True, exist_ok=True)
    (tree / "new").write_text(f"{value}\n")
    (tree / "new").rename(path)


@pytest.fixture
def tree(tmp_path):
    for group, chain in enumerate(CHAINS):
        for position, (chip, right) in enumerate(zip(chain, [*chain[1:], None])):
            for name, value in {
                    "state": "ready", "drained": 0, "numa_node": group - 1, "ctc/group": group,
                    "ctc/position": position, "ctc/right_state": "none" if right is None else "up",
                    "ctc/right_peer": "" if right is None else address(right),
                    f"accel/accel{chip}/dev": "", f"drm/renderD{128 + chip}/dev": ""}.items():
                write(tmp_path, chip, name, value)
    return tmp_path


@pytest.fixture(scope="module")
def api(built):
    sys.path.append(str(built("device_plugin/api_pb2.py").parent))
    return importlib.import_module("api_pb2")


def command(api, *arguments):
    return {"args": [sys.executable, "-m", "device_plugin", *arguments],
            "env": os.environ | {"PYTHONPATH": f"{ROOT}/tools:{Path(api.__file__).parent}"}}


class Kubelet:
    def __init__(self, api, folder):
        self.api, self.folder, self.registrations = api, folder, queue.Queue()

    def start(self):
        """As the real one does: clear the folder, and wait to hear from the plugin."""
        def register(request, _):
            self.registrations.put(request)
            return b""

        for socket in self.folder.iterdir():
            socket.unlink(missing_ok=True)
        self.server = grpc.server(ThreadPoolExecutor(1), [grpc.method_handlers_generic_handler(
            "v1beta1.Registration", {"Register": grpc.unary_unary_rpc_method_handler(
                register, self.api.Registration.FromString)})])
        self.server.add_insecure_port(f"unix:{self.folder}/kubelet.sock")
        self.server.start()
        self.registration = self.registrations.get(timeout=PATIENCE)
        self.channel = grpc.insecure_channel(f"unix:{self.folder}/{self.registration.endpoint}")
        self.lists = self.channel.unary_stream(
            "/v1beta1.DevicePlugin/ListAndWatch", None, self.api.Devices.FromString)(
                b"", timeout=PATIENCE, wait_for_ready=True)

    def stop(self):
        self.channel.close()
        self.server.stop(None).wait()

    def call(self, name, request, reply):
        return self.channel.unary_unary(f"/v1beta1.DevicePlugin/{name}", None, reply.FromString)(
            request.SerializeToString(), timeout=PATIENCE)

    def allocate(self, *ids):
        grant, = self.call("Allocate", self.api.Choices(containers=[{"ids": ids}]),
                           self.api.Grants).containers
        assert all((node.host_path, node.permissions) == (node.container_path, "rw")
                   for node in grant.nodes)
        return grant.environment["M50_DEVICES"], [node.host_path for node in grant.nodes]

    def next_unhealthy(self):
        return [device.id for device in next(self.lists).devices if device.health != "Healthy"]


@contextlib.contextmanager
def plugin(api, tree, *arguments):
    # A socket's path has to be short.
    with tempfile.TemporaryDirectory() as folder, subprocess.Popen(
            **command(api, "--sysfs", tree, "--sockets", folder, *arguments)) as process:
        kubelet = Kubelet(api, Path(folder))
        try:
            kubelet.start()
            yield kubelet
            kubelet.stop()
        finally:
            process.terminate()
    assert process.returncode == 0


def test_whole_chips_with_their_numa_nodes_and_all_their_nodes(api, tree):
    with plugin(api, tree) as kubelet:
        told = kubelet.registration
        assert (told.version, told.resource, told.options.prefers) == (
            "v1beta1", "m50.local/accel", True)
        assert kubelet.call("GetDevicePluginOptions", api.Empty(), api.Options).prefers
        assert [(device.id, [node.id for node in device.topology.nodes])
                for device in next(kubelet.lists).devices] == [
                    (address(chip), nodes) for chip, nodes in enumerate([[]] * 4 + [[0], [0], [1]])]
        wish = {"available": map(address, range(7)), "count": 2}
        chosen, = kubelet.call("GetPreferredAllocation", api.Wishes(containers=[wish]),
                               api.Choices).containers
        assert list(chosen.ids) == [address(5), address(4)]
        assert kubelet.allocate(address(4), address(5)) == (
            f"{address(5)},{address(4)}", ["/dev/accel/accel5", "/dev/accel/accel4"])

        write(tree, 6, "xh2a_ipu/xh2a_ipu1/dev", "")
        shutil.rmtree(tree / f"bus/pci/drivers/m50/{address(6)}/accel")
        assert kubelet.allocate(address(6))[1] == [
            "/dev/dri/renderD134", "/dev/xh2a_ipu1", "/dev/xh2a_ctl0"]
        with pytest.raises(grpc.RpcError, match="there is no device '../m50'"):
            kubelet.allocate("../m50")


def test_shares_of_some_chips(api, tree):
    with plugin(api, tree, "--shares=3", "--resource=a.b/c", f"--device={address(6)}") as kubelet:
        ids = [device.id for device in next(kubelet.lists).devices]
        assert (kubelet.registration.resource, len(set(ids))) == ("a.b/c", 3)
        assert kubelet.allocate(*ids[:2]) == (address(6), ["/dev/accel/accel6"])


def test_health_through_resets_and_restarts(api, tree):
    driver = tree / "bus/pci/drivers/m50"
    with plugin(api, tree) as kubelet:
        assert kubelet.next_unhealthy() == []
        # Chip 6 is looked at last, so a list with its change has seen those before.
        for chip, name, value in ((0, "state", "resetting"), (1, "state", "failed"),
                                  (2, "state", "lost"), (6, "drained", 1)):
            write(tree, chip, name, value)
        while (unhealthy := kubelet.next_unhealthy()) != [address(1), address(2), address(6)]:
            assert address(0) not in unhealthy
        for chip, name, value in [(1, "state", "resetting"), (2, "state", "ready"),
                                  (6, "drained", 0)]:
            write(tree, chip, name, value)
        while (unhealthy := kubelet.next_unhealthy()) != [address(1)]:
            assert address(1) in unhealthy

        kubelet.stop()
        kubelet.start()
        assert kubelet.next_unhealthy() == [address(1)]

        driver.rename(tree / "unloaded")
        while len(kubelet.next_unhealthy()) != 7:
            pass
        with pytest.raises(grpc.RpcError, match="the m50 driver has no chip"):
            kubelet.allocate(address(0))
        for chip in 0, 1:
            (tree / f"unloaded/{address(chip)}/state").write_text("ready\n")
        (tree / "unloaded").rename(driver)
        while kubelet.next_unhealthy():
            pass


@pytest.mark.parametrize("available, required, count, chosen", [
    ("0 1 2 3 4 5 6", "", 1, "6"),
    ("0 1 2 3 4 5 6", "", 3, "2 0 3"),
    ("0 1 2 3 4 5 6", "1", 2, "3 1"),
    ("0 1 2 6", "", 2, "2 0"),
    ("1 2 4 5 6", "", 3, "2 5 4"),
    ("0 1 4 6", "4 6", 3, "0 4 6"),
    ("0#0 0#1 6#1", "", 1, "0#0"),
    ("0#0 0#1 3#1 6#0 6#1", "", 2, "0#0 3#1"),
    ("4#0 4#1 6#0 6#1", "6#1", 2, "4#0 6#1"),
    ("4#0 4#1 5#0 5#1", "5#0 5#1", 3, "5#0 5#1 4#0"),
    ("6#0 6#1 6#2", "", 2, "6#0 6#1"),
])
def test_choice(tree, available, required, count, chosen):
    def ids(words):
        return [address(int(word[0])) + word[1:] for word in words.split()]

    assert choose(Chips(tree, []), ids(available), ids(required), count) == ids(chosen)


def test_a_link_that_lacks_a_lane_joins_no_pair(tree):
    write(tree, 5, "ctc/right_state", "degraded")
    assert choose(Chips(tree, []), [*map(address, range(7))], [], 2) == [address(2), address(0)]


@pytest.mark.parametrize("argument, words", [
    ("--shares=0", "from 1 to 100"), ("--resource=accel", "a.b/c"), ("--device=0", "an address"),
    ("--sockets=/dev/null", "not a folder")])
def test_wrong_usage(api, argument, words):
    done = subprocess.run(**command(api, argument), capture_output=True, text=True)
    assert done.returncode == 2 and words in done.stderr


def test_it_has_the_projects_version(api):
    version, = re.findall(r"^VERSION := (.*)", (ROOT / "Makefile").read_text(), re.M)
    assert subprocess.check_output(**command(api, "--version"), text=True).split()[1] == version
    assert f":{version}\n" in (ROOT / "tools/device_plugin/daemonset.yaml").read_text()
