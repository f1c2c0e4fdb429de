# SPDX-License-Identifier: MIT
"""Trains the network, runs it in the VM and gives the account."""

import argparse
import hashlib
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from importer.cli import VERSION
from vm.host import BUILD, ROOT

from . import account, network, plan

BATCH = 50
VM_SECONDS = 300
GUEST = "modprobe m50_xh2a && m50-demo fashion.m50 images scores fashion.plan xh2a-scores"


def _say(message: str) -> None:
    print(message, flush=True)


def _weights(folder: Path) -> network.Weights:
    """Train, unless this version of the training script has been run before."""
    digest = hashlib.sha256(Path(network.__file__).read_bytes()).hexdigest()
    cache = folder.parent / f"weights-{digest[:16]}.npz"
    if not cache.exists():
        _say("Training a small convolutional network on Fashion-MNIST")
        np.savez(folder / cache.name, **network.train(*network.load("train"))._asdict())
        (folder / cache.name).replace(cache)
    with np.load(cache) as stored:
        return network.Weights(**stored)


def _demo(folder: Path) -> int:
    weights = _weights(folder)
    images, labels = network.load("t10k")
    images.astype("<f4").tofile(folder / "images")
    _say("Exporting the network to ONNX and importing it with m50-import")
    network.export(weights, folder / "fashion.onnx")
    subprocess.check_call([ROOT / "tools/m50-import", "fashion.onnx", "-o", "fashion.m50",
                           "--batch", str(BATCH)], cwd=folder)
    (folder / "fashion.plan").write_bytes(plan.lay_out((folder / "fashion.m50").read_bytes()))
    _say(f"Booting Debian's kernel to classify {len(images)} images, with a hang halfway")
    report = subprocess.check_output(
        [ROOT / "tools/m50-vm", "--timeout", str(VM_SECONDS), "--", "sh", "-c", GUEST],
        cwd=folder, stdin=subprocess.DEVNULL, text=True)
    scores, xh2a_scores = (np.fromfile(folder / name, "<f4") for name in ("scores", "xh2a-scores"))
    reference = network.predict(weights, images)
    return account.tell(account.judge(report, scores, xh2a_scores, reference, labels))


def main() -> int:
    """Run the demo and return its exit status."""
    parser = argparse.ArgumentParser(
        prog="tools/demo/run", epilog="'make demo' sets up what this needs, then runs it.",
        description="Classify Fashion-MNIST on the M50 model, hang the chip in mid-run, and "
        "check that only the hung run noticed.")
    parser.add_argument("--version", action="version", version=f"demo {VERSION}")
    parser.parse_args()
    try:
        if not network.DATASET.is_dir():
            raise FileNotFoundError(f"{network.DATASET} is missing; install dataset-fashion-mnist")
        (BUILD / "demo").mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=BUILD / "demo") as folder:
            return _demo(Path(folder))
    except subprocess.CalledProcessError as error:
        print(f"demo: {Path(error.cmd[0]).name} ended with status {error.returncode}",
              file=sys.stderr)
    except OSError as error:
        print(f"demo: {error}", file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    return 1
