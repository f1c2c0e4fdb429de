# SPDX-License-Identifier: MIT
"""What hm_smi refuses before it looks for a chip."""

import json
import re
import subprocess

import pytest

from vm.host import BUILD, ROOT


def hm_smi(arguments, name="hm_smi"):
    return subprocess.run([BUILD / "bin" / name, *arguments.split()], capture_output=True,
                          text=True, timeout=30)


@pytest.mark.parametrize("arguments, status, words", [
    ("-g performance", 1, "-g is unsupported"),
    ("-d 0 --gov=ondemand", 1, "--gov is unsupported"),
    ("-pl 10w 6.5w", 1, "-pl is unsupported"),
    ("--powerlimit 10w", 1, "--powerlimit is unsupported"),
    ("-lc 1400 700", 1, "-lc is unsupported"),
    ("--lock_clocks 1400", 1, "--lock_clocks is unsupported"),
    ("-d", 2, "-d needs a value"),
    ("-r", 2, "-r needs a value"),
    ("-d -1", 2, "'-1' is not a device number"),
    ("-d 4294967296", 2, "is not a device number"),
    ("-rd x", 2, "'x' is not a device number"),
    ("-d 0 -d 1", 2, "one device only"),
    ("-a -f Colour", 2, "no field 'Colour'"),
    ("--full", 2, "--full does not go with 'list'"),
    ("cdi -a", 2, "-a does not go with 'cdi'"),
    ("watch -r 0", 2, "cannot be combined"),
    ("watch -i nan", 2, "'nan' is not a time"),
    ("events -n 0", 2, "'0' is not a count"),
    ("-ax", 2, "unknown option '-ax'"),
    ("--devices 0", 2, "unknown option"),
    ("drain", 2, "'drain' needs a device, or 'all'"),
    ("undrain 0 1", 2, "one device only"),
    ("undrain 0 --wait", 2, "--wait does not go with 'undrain'"),
    ("-d all", 2, "'all' is not a device number"),
    ("status", 2, "'status' is not a command"),
])
def test_refusals(arguments, status, words):
    done = hm_smi(arguments)
    assert (done.returncode, done.stdout) == (status, "") and words in done.stderr
    done = hm_smi(f"--json {arguments}")
    assert done.returncode == status and words in json.loads(done.stdout)["error"]


@pytest.mark.parametrize("name, other", [("hm_smi", "m50-smi"), ("m50-smi", "hm_smi")])
@pytest.mark.parametrize("arguments", ["--help", "--version", "status", "-f Colour",
                                       "check --peer /dev/null"])
def test_it_goes_by_the_name_that_it_was_called_by(arguments, name, other):
    done = hm_smi(arguments, name)
    text = done.stdout + done.stderr.removeprefix(f"{name}: ")
    assert name in text and other not in text


def test_the_manual_has_all_that_the_help_has():
    text = hm_smi("--help").stdout
    manual = (ROOT / "Documentation/hm_smi.rst").read_text()
    words = re.findall(r"^  (\w+) ", text, re.M) + re.findall(r"(?<= )--?[a-zA-Z]+", text)
    assert len(words) > 20
    assert [word for word in words if not re.search(rf"``(hm_smi )?{word}\b", manual)] == []
