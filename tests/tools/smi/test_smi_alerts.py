# SPDX-License-Identifier: MIT
"""The alert rules, under `promtool test rules`."""

import json
import re

import pytest

import promtool
from vm.host import ROOT

RULES = ROOT / "packaging/m50-alerts.yml"
# For each alert: a series, and its values minute by minute, when all is well and when not.
CASES = {
    "M50ChipDown": ('m50_state{state="failed"}', "0x8 1 0", "0x7 1x2"),
    "M50ChipMissing": ("m50_devices", "2x10", "2x2 1x7"),
    "M50MetricsStale": ("m50_collected_timestamp_seconds", "0+60x10", "0+60x5 300x4"),
    "M50HangsRepeat": ("m50_hangs_total", "0x5 1x4", "0+1x10"),
    "M50MemoryLost": ("m50_memory_generation", "1x10", "1x5 2x4"),
    "M50JobStalled": ("m50_core_stall_seconds", "0x9 4", "0x9 45"),
    "M50Penalty": ("m50_process_penalty_seconds", "0x9 30", "0x5 30x4"),
    "M50ChipLinkDown": ("m50_chip_link_up", "1x9 0", "1x7 0x2"),
    "M50PcieNarrower": ("m50_pcie_lanes", "1x10", "4x2 2x7"),
    "M50PcieSlower": ("m50_pcie_transfers_per_second", "8x10", "16x2 8x7"),
    "M50PcieErrors": ('m50_pcie_errors_total{kind="fatal"}', "3x10", "0x5 1x4"),
    "M50Hot": ("m50_temperature_celsius", "80x10", "80x7 118x2"),
    "M50LeftDrained": ("m50_drained", "0x60 1x70", "1x130"),
}


def test_every_alert_has_a_case():
    assert re.findall(r"alert: (\w+)", RULES.read_text()) == list(CASES)


@pytest.mark.parametrize("alert", CASES)
def test_it_fires_only_when_it_should(tmp_path, alert):
    series, well, ill = CASES[alert]
    firing = f'count(ALERTS{{alertname="{alert}", alertstate="firing"}})'
    last = f"{130 if alert == 'M50LeftDrained' else 10}m"
    tests = [{"interval": "1m", "input_series": [{"series": series, "values": values}],
              "promql_expr_test": [{"expr": firing, "eval_time": last, "exp_samples": samples}]}
             for values, samples in ((well, []), (ill, [{"labels": "{}", "value": 1}]))]
    (tmp_path / "test.yml").write_text(json.dumps({"rule_files": [str(RULES)], "tests": tests}))
    assert "SUCCESS" in promtool.run("test", "rules", tmp_path / "test.yml")
