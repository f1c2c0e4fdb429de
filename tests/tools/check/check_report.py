# SPDX-License-Identifier: MIT
"""Reading the JSON of hm_smi check."""

from typing import Any


def faults(report: dict[str, Any]) -> set[str]:
    """Each warning and failure, as "RESULT subject name"."""
    return {f"{line['result']} {line['subject']} {line['name']}" for line in report["checks"]
            if line["result"] in ("WARN", "FAIL")}


def line_of(report: dict[str, Any], subject: str, name: str) -> tuple[str, str, str]:
    [line] = [line for line in report["checks"]
              if (line["subject"], line["name"]) == (subject, name)]
    return line["result"], line["seen"], line["expected"]
