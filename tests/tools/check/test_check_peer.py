# SPDX-License-Identifier: MIT
"""hm_smi check against another host's report."""

import json

import pytest

from check_report import faults, line_of
from sysfs_tree import IB, ROCE, Tree


@pytest.fixture
def other(tree, tmp_path):
    return Tree(tmp_path / "other")


def compare(tree, data, *arguments):
    path = tree.root / "peer.json"
    path.write_bytes(data if isinstance(data, bytes) else json.dumps(data).encode())
    return tree.check("--peer", path, *arguments)


@pytest.mark.parametrize("port, files, tripped", [
    (IB, {"lid": "0x2", "gids/0": "fe80:0000:0000:0000:0002:c903:0009:0909"}, None),
    (IB, {"mtus": 45}, f"{IB} peer-mtu"),
    (ROCE, {"mtus": 35}, f"{ROCE} peer-mtu"),
    (IB, {"rate": "200 Gb/sec (4X HDR)"}, f"{IB} peer-rate"),
    (IB, {"sm_lid": "0x7"}, f"{IB} peer-manager"),
    (IB, {"gids/0": "fec0:0000:0000:0001:0002:c903:0001:0203"}, f"{IB} peer-subnet"),
    (IB, {"state": "1: DOWN", "rate": "10 Gb/sec (4X SDR)"}, "host peer-ports"),
    (IB, {"mtus": None}, None),
])
def test_differences(tree, other, port, files, tripped):
    other.write(port, files)
    assert faults(compare(tree, other.check())) == ({f"FAIL {tripped}"} if tripped else set())


def test_ports_pair_by_name_and_then_in_order(tree, other):
    for host, name in (tree, "ib_z/1"), (other, "mlx5_9/1"):
        host.add_port(name, "InfiniBand")
        host.write(name, {"rate": "56 Gb/sec (4X FDR)"})
    report = compare(tree, other.check())
    assert line_of(report, "ib_z/1", "peer-rate") == ("PASS", "56 Gb/s", "56 Gb/s, as mlx5_9/1")
    assert line_of(report, IB, "peer-rate") == ("PASS", "100 Gb/s", f"100 Gb/s, as {IB}")
    assert line_of(report, ROCE, "peer-manager")[0] == "SKIP"


@pytest.mark.parametrize("mark", ["", "\ufeff"], ids=["plain", "marked"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_report_that_was_saved_again(tree, other, mark, encoding):
    other.write(IB, {"mtus": 45})
    saved = other.check() | {"host": "n\u00f6de"}
    saved["ports"][0].update(gbps=100.0, sm_lid=1.0)
    text = json.dumps(saved, indent=2, sort_keys=True, ensure_ascii=False) + "\n\n"
    report = compare(tree, (mark + text.replace("\n", "\r\n")).encode(encoding))
    assert faults(report) == {f"FAIL {IB} peer-mtu"} and report["peer"]["host"] == "n\u00f6de"


@pytest.mark.parametrize("spoil, words", [
    (lambda text: "", "line 1 is not JSON"),
    (lambda text: "\n\n" + text[:500], "line 3 is not JSON"),
    (lambda text: "node2 | CHANGED | rc=0 >>\n" + text, "line 1 is not JSON"),
    (lambda text: text + text, "line 2 has more"),
    (lambda text: f"[{text}]", "not a report"),
    (lambda text: "null", "not a report"),
    (lambda text: text.replace('"version": 1', '"version": 2'), "has version 2"),
    (lambda text: text.replace('"version": 1', '"version": "1"'), "'version' is not a number"),
    (lambda text: '{"version": 1, "devices": []}', "no list of ports"),
    (lambda text: '{"version": 1, "ports": [null]}', "ports[0] has no 'name'"),
    (lambda text: text.replace('"mtu": 4096', '"mtu": "4k"'), "'mtu' of ports[0] is not a number"),
    (lambda text: " " * (17 << 20), "too large"),
])
def test_a_file_that_is_no_report(tree, spoil, words):
    path = tree.root / "peer.json"
    path.write_text(spoil(tree.run("check", "--json").stdout))
    done = tree.run("check", "--peer", path)
    assert (done.returncode, done.stdout) == (1, "") and words in done.stderr


def test_a_file_that_cannot_be_read(tree):
    for path, words in (tree.root / "absent", "No such file"), (tree.root, "Is a directory"):
        done = tree.run("check", "--json", "--peer", path)
        assert done.returncode == 1 and words in json.loads(done.stdout)["error"]
