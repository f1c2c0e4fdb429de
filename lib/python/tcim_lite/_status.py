# SPDX-License-Identifier: MIT
"""Statuses, and the exceptions that carry them."""

import enum


class Status(enum.IntEnum):
    """The outcome of a call. <tcim/status.h> says when each occurs."""

    ERR_UNDEFINED = -1
    OK = 0
    UNINITIALIZED = 1
    OUT_OF_RANGE = 2
    UNSUPPORTED = 3
    INVALID_ARGUMENT = 4
    ALREADY_EXISTS = 5
    PERMISSION_DENIED = 6
    UNAVAILABLE = 7
    UNAUTHENTICATED = 8
    RESOURCE_EXHAUSTED = 9
    TIMEOUT = 10
    ERR_KERNEL = 11
    ERR_FATAL = 12
    SESSION_EXPIRED = 13
    RECOVERING = 14


class Failure(Exception):
    """A status, and a line with its cause and remedy."""

    def __init__(self, status: Status, message: str) -> None:
        super().__init__(status, message)
        self.status = status
        self.message = message

    def __str__(self) -> str:
        return f"{self.status.name}: {self.message}"


class StatusError(Failure, RuntimeError):
    """Any failure but ERR_FATAL."""


class FatalError(Failure):
    """The chip needs a manual reset. No RuntimeError, so that it ends a retry loop."""


def invalid(message: str) -> StatusError:
    return StatusError(Status.INVALID_ARGUMENT, message)
