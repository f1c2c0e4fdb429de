# SPDX-License-Identifier: MIT
"""The plugin's image and manifest, under a real kubelet and containerd in the guest.

`make test-kubernetes` runs this. Each test goes on from where the last one ended.
"""

import copy
import json
import re

import numpy as np
import onnx
import pytest
import yaml

import guest_shell
import kubernetes_node
import modules
from importer.graph import convert
from onnx_models import single
from vm.host import BUILD

# Chip 0 is shared. Of the others, 3 and 1 are the only linked pair.
BDFS = [f"0000:0{chip + 1}:00.0" for chip in range(4)]
SHARED, WHOLE = "m50.local/shared", "m50.local/accel"
MANIFEST = yaml.safe_load((kubernetes_node.PLUGIN / "daemonset.yaml").read_text())
PLUGIN = MANIFEST["spec"]["template"]["spec"]
RUN = "tcim-run add.m50 --input x.npy --json"


def plugin(*arguments):
    spec = copy.deepcopy(PLUGIN)
    spec["containers"][0]["args"] += arguments
    return spec


def workload(folder, script, resource, count):
    """The image has none of the programs, which come from the host."""
    mounts = {"usr": "/usr", "build": str(BUILD), "models": str(folder), "out": "/run/out"}
    return {
        "restartPolicy": "Never",
        "containers": [{
            "name": "main", "image": kubernetes_node.PAUSE, "workingDir": str(folder),
            "command": ["/bin/sh", "-c", script],
            "env": [{"name": "PATH", "value": f"{BUILD}/bin:/usr/bin"}],
            "resources": {"limits": {resource: count}},
            "volumeMounts": [{"name": name, "mountPath": path} for name, path in mounts.items()]}],
        "volumes": [{"name": name, "hostPath": {"path": path}} for name, path in mounts.items()]}


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    folder = tmp_path_factory.mktemp("node")
    model = single("Add", (2, 3), np.float32([1, 2, 3]))
    (folder / "stuck.m50").write_bytes(modules.hanging("layer0/attention"))
    onnx.save(model, str(folder / "add.onnx"))
    (folder / "add.m50").write_bytes(convert(folder / "add.onnx", 1))
    model.graph.node.append(onnx.helper.make_node("Relu", ["y"], ["z"]))
    model.graph.output[0].name = "z"
    onnx.save(model, str(folder / "two.onnx"))
    (folder / "two.m50").write_bytes(convert(folder / "two.onnx", 1, 2))
    np.save(folder / "x.npy", np.zeros((2, 3), "f4"))
    kubernetes_node.build_images(folder, PLUGIN["containers"][0]["image"])
    # The guest does not see files that appear on the host later.
    kubernetes_node.kubelet(), kubernetes_node.runtime()

    with guest_shell.boot(folder, "--timeout", "3600", "--cpus", "2", "--memory", "4G",
                          "--chips", "4", "--links", "3-1") as sh:
        sh("modprobe m50_xh2a")
        node = kubernetes_node.Node(sh, folder)
        node.start_pod("shares",
                       plugin("--shares=2", f"--resource={SHARED}", f"--device={BDFS[0]}"))
        node.start_pod("chips", plugin(*(f"--device={bdf}" for bdf in BDFS[1:])))
        yield node
        sh("grep -r '' /var/log/pods >pods.log")


def wait_for_offer(node, resource, healthy):
    """The kubelet's own record of the devices that it may give out."""
    program = ("import json, sys; print(len(json.load(sys.stdin)['Data']['RegisteredDevices']"
               f".get('{resource}') or []))")
    node.until(f"[ \"$(python3 -S -c \"{program}\" "
               f"</var/lib/kubelet/device-plugins/kubelet_internal_checkpoint)\" = {healthy} ]")


def result(node, name):
    node.until(f"[ -e /run/out/{name}.done ]")
    return [json.loads(line) for line in node.sh(f"cat /run/out/{name}").out.splitlines()]


def start(node, name, script, resource, count=1):
    script = f"({script}) >/run/out/{name}; touch /run/out/{name}.done"
    node.start_pod(name, workload(node.folder, script, resource, count))


def test_both_plugins_register(node):
    wait_for_offer(node, SHARED, 2)
    wait_for_offer(node, WHOLE, 3)


def test_two_pods_share_a_chip_and_one_hangs_it(node):
    start(node, "steady", f"until [ -e /run/out/stop ]; do {RUN} --repeat 500; done", SHARED)
    node.until("[ -s /run/out/steady ]")
    start(node, "guilty", "tcim-run stuck.m50 --retries 0 --json; hm_smi --json", SHARED)
    guilty, listing = result(node, "guilty")
    node.sh("touch /run/out/stop")
    assert guilty["statuses"] == {"TIMEOUT": 1}
    steady = result(node, "steady")
    assert len(steady) > 1 and all(report["statuses"] == {"OK": 500} for report in steady)

    inside, = listing["devices"]
    hang = node.sh("hm_smi -d 0 --json").json["devices"][0]["last_hang"]
    assert (inside["bdf"], inside["reset_count"]) == (BDFS[0], 1)
    assert (hang["pod"], hang["model"], hang["operator"]) == (
        "team/guilty-m50-vm", str(node.folder / "stuck.m50"), "layer0/attention")
    assert hang["container"] in node.sh("ls /var/log/containers/guilty*").out
    assert inside["last_hang"]["pid"] < 20 < hang["pid"] == inside["last_hang"]["host_pid"]
    assert "pod: team/guilty-m50-vm\n" in node.sh("hm_smi").out
    logs = node.sh("cat /var/log/pods/team_shares*/plugin/*").out
    assert set(re.findall("unhealthy: (.*)", logs)) == {"none"}


def test_a_pod_gets_a_linked_pair_and_sees_no_other_chip(node):
    start(node, "pair", 'hm_smi --json; tcim-run two.m50 --input x.npy --json -d "$M50_DEVICES"; '
          "python3 -S -c 'import json, glob; print(json.dumps(glob.glob(\"/dev/xh2a_[ci]*\")))'",
          WHOLE, 2)
    listing, report, vendors = result(node, "pair")
    assert [chip["bdf"] for chip in listing["devices"]] == [BDFS[1], BDFS[3]]
    assert report["statuses"] == {"OK": 1}
    assert [route["route"] for route in report["routes"]] == ["link"]
    assert sorted(vendors) == ["/dev/xh2a_ctl0", *sorted(
        f"/dev/xh2a_ipu{chip['xh2a']['device_id']}" for chip in listing["devices"])]
    node.stop_pod("pair")


@pytest.mark.parametrize("harm, cure", [
    ("hm_smi drain 2", "hm_smi undrain 2"),
    ("m50-fault 2 reset-fail always; ! hm_smi -r 2", "m50-fault 2 clear; hm_smi -r 2"),
    ("m50-fault 2 gone", "m50-fault 2 back; m50-fault 2 wait firmware_up 1; hm_smi -r 2")])
def test_a_chip_is_unhealthy_for_a_while(node, harm, cure):
    node.sh(harm)
    wait_for_offer(node, WHOLE, 2)
    node.sh(cure)
    wait_for_offer(node, WHOLE, 3)


def test_it_survives_a_restart_of_the_driver(node):
    node.sh("hm_smi drain all --wait; rmmod m50_xh2a m50")
    wait_for_offer(node, WHOLE, 0)
    node.sh("modprobe m50")
    wait_for_offer(node, WHOLE, 3)


def test_it_survives_a_restart_of_the_kubelet(node):
    for name in "steady", "guilty":
        node.stop_pod(name)
    node.stop_kubelet()
    node.sh("hm_smi drain 1")
    node.start_kubelet()
    wait_for_offer(node, WHOLE, 2)
    start(node, "later", RUN, WHOLE)
    assert result(node, "later")[0]["statuses"] == {"OK": 1}
    assert node.sh("ls /var/log/pods/team_chips*/plugin").out == "0.log\n"
