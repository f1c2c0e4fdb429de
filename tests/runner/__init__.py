# SPDX-License-Identifier: MIT
"""Runs every kind of test and counts the results: what `make test` calls."""
