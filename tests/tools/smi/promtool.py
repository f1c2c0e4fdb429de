# SPDX-License-Identifier: MIT
"""Debian's promtool. It is unpacked, since installing it may start a server."""

import shutil
import subprocess

from vm import archive, cache
from vm.host import output


def fetch(entry):
    package = "prometheus" if cache.codename() == "bookworm" else "promtool"
    with archive.opened(entry) as packages:
        packages.unpack([package], entry / "root")
    (entry / "root/usr/bin/promtool").rename(entry / "promtool")
    shutil.rmtree(entry / "root")


def program():
    return cache.entry("promtool", [], "fetching promtool", fetch) / "promtool"


def run(*arguments):
    return output([program(), *arguments])


def check_metrics(text):
    """Its findings, of syntax and of style."""
    done = subprocess.run([program(), "check", "metrics"], input=text, text=True,
                          capture_output=True)
    return done.stdout + done.stderr or done.returncode or None
