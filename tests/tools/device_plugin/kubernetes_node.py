# SPDX-License-Identifier: MIT
"""Makes the guest a Kubernetes node with no control plane: a kubelet that runs static pods."""

import json
import os
import shutil
import tempfile
from pathlib import Path

from vm import archive, cache, debian_root
from vm.host import ROOT, Error, output, run

PLUGIN = ROOT / "tools/device_plugin"
PAUSE = "localhost/pause:1"
CONTAINERD = f"""version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{PAUSE}"
disable_apparmor = true
cni.conf_dir = "/run/cni"
"""
KUBELET = {
    "apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration",
    "staticPodPath": "/run/pods", "enableServer": False, "failSwapOn": False,
    "authentication": {"webhook": {"enabled": False}}, "authorization": {"mode": "AlwaysAllow"},
    "makeIPTablesUtilChains": False, "localStorageCapacityIsolation": False, "resolvConf": "",
    "evictionHard": {}, "volumePluginDir": "/run/volume-plugins", "readOnlyPort": 0,
    "runtimeRequestTimeout": "10m",
}


def kubelet():
    """That of $KUBELET, or else conda-forge's: Debian has none."""
    def fetch(entry):
        run([micromamba, "create", "--yes", "--prefix", entry / "env", "--override-channels",
             "--channel", "conda-forge", "kubernetes-node=1.34"], entry / cache.LOG)

    if os.environ.get("KUBELET"):
        return Path(os.environ["KUBELET"]).resolve()
    micromamba = shutil.which("micromamba")
    if not micromamba:
        raise Error("this needs a kubelet: name one with KUBELET=, or install micromamba")
    return cache.entry("kubelet", ["1.34"], "fetching a kubelet", fetch) / "env/bin/kubelet"


def runtime():
    """Debian's containerd and runc. They are unpacked, since installing starts a service."""
    def fetch(entry):
        with archive.opened(entry) as packages:
            packages.unpack(["containerd", "runc"], entry)

    return cache.entry("containerd", [], "fetching containerd", fetch) / "usr"


def base_system():
    """What the recipe's base image would be, as no image can be pulled."""
    def bootstrap(entry):
        with archive.opened(entry) as packages:
            run(["mmdebstrap", "--variant=apt",
                 *(f"--aptopt={line}" for line in debian_root.apt_options()), cache.codename(),
                 entry / "base.tar", packages.state / "sources.list"], entry / cache.LOG)

    return cache.entry("base-image", [], "making a base image", bootstrap) / "base.tar"


def build_images(folder, name):
    """The plugin's from its recipe, and a small one that has busybox in /busybox."""
    with tempfile.TemporaryDirectory() as store:
        def buildah(*arguments):
            return output(["buildah", "--root", f"{store}/root", "--runroot", f"{store}/run",
                           "--storage-driver=vfs", *arguments]).strip()

        base = buildah("from", "scratch")
        buildah("add", base, base_system(), "/")
        buildah("commit", base, "localhost/base")
        buildah("build", "--isolation=chroot", "--build-arg=BASE=localhost/base",
                "-t", name, PLUGIN)
        buildah("push", name, f"docker-archive:{folder}/plugin.tar:{name}")

        root = Path(store, "pause")
        (root / "busybox").mkdir(parents=True)
        shutil.copy("/bin/busybox", root / "busybox")
        for link in "bin", "lib", "lib64":
            (root / link).symlink_to(f"usr/{link}")
        pause = buildah("from", "scratch")
        buildah("add", pause, root, "/")
        buildah("config", '--entrypoint=["/busybox/busybox", "sleep", "inf"]', pause)
        buildah("commit", pause, f"docker-archive:{folder}/pause.tar:{PAUSE}")


class Node:
    def __init__(self, sh, folder):
        self.sh, self.folder = sh, folder
        self.path = f"export PATH=$PATH:{runtime()}/bin:{runtime()}/sbin"
        (folder / "containerd.toml").write_text(CONTAINERD)
        (folder / "kubelet.json").write_text(json.dumps(KUBELET))
        sh("set -e; mount -t cgroup2 cgroup2 /sys/fs/cgroup; mount --make-rshared /; "
           "for top in /var/lib /var/log /opt; do mount -t tmpfs tmpfs $top; done; "
           f"mkdir /run/pods /run/out; {self.path}; "
           "containerd --config containerd.toml >containerd.log 2>&1 &")
        self.until("[ -S /run/containerd/containerd.sock ]")
        sh(f"set -e; {self.path}; for image in pause.tar plugin.tar; do "
           "ctr -n k8s.io images import $image; done")
        self.start_kubelet()

    def until(self, condition):
        self.sh.until(condition, 300)

    def start_kubelet(self):
        self.sh(f"{kubelet()} --config kubelet.json -v 2 >kubelet.log 2>&1 & "
                "echo $! >/run/kubelet.pid")

    def stop_kubelet(self):
        self.sh("kill $(cat /run/kubelet.pid)")
        self.until("[ ! -e /proc/$(cat /run/kubelet.pid)/exe ]")

    def start_pod(self, name, spec):
        """With no network plugin, every pod has the host's network."""
        (self.folder / "pod.json").write_text(json.dumps({
            "apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "namespace": "team"},
            "spec": spec | {"hostNetwork": True, "terminationGracePeriodSeconds": 1}}))
        self.sh(f"cp pod.json /run/pod.json; mv /run/pod.json /run/pods/{name}.json")

    def stop_pod(self, name):
        self.sh(f"rm /run/pods/{name}.json")
