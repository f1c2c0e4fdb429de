# SPDX-License-Identifier: MIT
"""ONNX to stand-in module: see Documentation/importer.rst."""


class Refusal(Exception):
    """The model cannot be imported; the message says why."""


def require(condition: object, reason: str) -> None:
    """Refuse the model unless the condition holds."""
    if not condition:
        raise Refusal(reason)
