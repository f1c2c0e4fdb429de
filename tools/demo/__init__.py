# SPDX-License-Identifier: MIT
"""The host side of 'make demo'."""
