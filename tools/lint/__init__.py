# SPDX-License-Identifier: MIT
"""Runs every linter over the tree: what `make lint` calls."""
