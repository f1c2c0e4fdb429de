# SPDX-License-Identifier: MIT
"""The text and the page of hm_smi check, and hm_smi topo."""

import json
import re
from html.parser import HTMLParser

from sysfs_tree import A, B, IB, ROOT_PORT, SLOT_A, THRESHOLDS
from vm.host import ROOT

KEYS = ["result", "subject", "name", "seen", "expected", "remedy"]
MARKUP = "<img src=x onerror='alert(1)'>&amp;\"\u4e2d"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.rows, self.text, self.tag = set(), set(), [], "", None
        self.feed(path.read_text())

    def handle_starttag(self, tag, attrs):
        self.tag = tag
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attrs)
        if tag == "tr" and attrs:
            self.rows.append([])
        elif tag == "td":
            self.rows[-1].append("")

    def handle_endtag(self, tag):
        self.tag = None

    def handle_data(self, data):
        self.text += data
        if self.tag == "td":
            self.rows[-1][-1] += data


def test_text_and_page_say_what_the_json_says(tree):
    tree.write(SLOT_A, {"current_link_width": 1})
    tree.write(IB, {"counters/port_xmit_wait": 1001})
    lines = tree.check("--html", tree.root / "report.html")["checks"]
    rows = [[line[key] or "" for key in KEYS] for line in lines]
    page = Page(tree.root / "report.html")
    assert page.rows == [row for result in ("FAIL", "WARN") for row in rows
                         if row[0] == result] + rows
    assert "Failed:" in page.text

    done = tree.run("check")
    assert done.returncode == 3 and "1 WARN, 1 FAIL" in done.stderr
    assert [list(found) for found in re.findall(
        r"^([A-Z]{4})  (\S+) +(\S+) +(.+?)  +expected (.+)(?:\n {6}(.+))?", done.stdout, re.M)
    ] == rows


def test_names_stay_text(tree):
    tree.add_port(f"{MARKUP}/1", "InfiniBand")
    tree.add_port("\x1b[2J\nPASS/1", "InfiniBand")
    peer = tree.root / "peer.json"
    peer.write_text(json.dumps(tree.check() | {"host": "</p><script>\x1b[2J"}))
    done = tree.run("check", "--peer", peer, "--html", tree.root / "report.html")
    assert done.returncode == 0 and re.fullmatch(r"[ -~\n]+", done.stdout)
    assert r"\x1b[2J\x0aPASS/1" in done.stdout

    page = Page(tree.root / "report.html")
    assert not page.tags & {"img", "script", "link"}
    assert page.attributes == {"lang", "charset", "http-equiv", "content", "name", "class"}
    assert "url(" not in page.text and r"</p><script>\x1b[2J" in page.text
    assert ["PASS", f"{MARKUP}/1", "peer-rate", "100 Gb/s", f"100 Gb/s, as {MARKUP}/1",
            ""] in page.rows


def test_a_page_that_cannot_be_written(tree):
    done = tree.run("check", "--html", "/dev/null/report.html")
    assert done.returncode == 1 and "cannot write" in done.stderr


def test_the_manual_has_every_check_and_threshold(tree):
    peer = tree.root / "peer.json"
    peer.write_text(json.dumps(tree.check()))
    manual = (ROOT / "Documentation/check.rst").read_text()
    names = {line["name"] for line in tree.check("--peer", peer)["checks"]}
    assert [name for name in names if f"``{name}``" not in manual] == []
    for name, limit in THRESHOLDS.items():
        assert re.search(rf"^``{name}`` +{limit} ", manual, re.M), name


def test_topo_goes_by_chain_and_not_by_address(tree):
    alone = "0000:05:00.0"
    tree.add_chip([ROOT_PORT, alone], 0, {"ctc/group": 1, "ctc/size": 1})
    tree.write(A, {"ctc/position": 1})
    tree.write(B, {"ctc/position": 0, "ctc/right_state": "degraded", "ctc/right_width": 3,
                   "ctc/right_peer": A, "ctc/right_drops": 5, "ctc/right_retrains": 6})
    lines = tree.run("topo").stdout.splitlines()
    assert lines[:2] == ["Group 0: [1] -(degraded)- [0]", "Group 1: [2]"]
    assert lines[5].split() == ["0", "0", "1", B, "right", "degraded", "3", A, "5", "6"]

    chain = json.loads(tree.run("topo", "-d", "0", "--json").stdout)["devices"]
    assert [chip["bdf"] for chip in chain] == [B, A]
    assert chain[0]["ctc"]["right"] == dict(state="degraded", width=3, peer=A, drops=5, retrains=6)
    assert "no device 3" in tree.run("topo", "-d", "3").stderr
