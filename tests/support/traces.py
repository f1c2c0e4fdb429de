# SPDX-License-Identifier: MIT
"""Reads a recorded trace, and checks the rules that the viewers have."""

import collections
import decimal
import json
from pathlib import Path
from typing import Any

Event = dict[str, Any]


def check_nesting(lane: list[Event]) -> None:
    ends: list[decimal.Decimal] = []
    for event in sorted(lane, key=lambda event: (event["ts"], -event["dur"])):
        while ends and ends[-1] <= event["ts"]:
            ends.pop()
        assert not ends or event["ts"] + event["dur"] <= ends[-1], event
        ends.append(event["ts"] + event["dur"])


def load(folder: Path) -> list[Event]:
    """Return the events. Each slice gains the names of its lane and process."""
    events: list[Event] = json.loads((folder / "trace_view.json").read_bytes(),
                                     parse_float=decimal.Decimal)
    names, lanes = {}, collections.defaultdict(list)
    flows = collections.defaultdict(list)
    for event in events:
        assert event["ph"] in "MXCsf" and (event["ph"] == "M" or event["ts"] > 0)
        lane = event["pid"], event["tid"]
        if event["ph"] == "M":
            names[event["name"], *lane] = event["args"].get("name")
            assert event["name"] != "process_labels" or event["args"]["version"] == 1
        elif event["ph"] == "X":
            event["lane"] = names["thread_name", *lane]
            event["process"] = names["process_name", lane[0], lane[0]]
            lanes[lane].append(event)
        elif event["ph"] != "C":
            assert lanes[lane][-1]["ts"] == event["ts"]
            flows[event["id"]].append(event)
    for start, finish in flows.values():
        assert (start["ph"], finish["ph"]) == ("s", "f") and start["ts"] <= finish["ts"]
    for slices in lanes.values():
        check_nesting(slices)
    return events


def of_kind(events: list[Event], *kinds: str) -> list[Event]:
    return [event for event in events if event.get("cat") in kinds]
