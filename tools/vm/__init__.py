# SPDX-License-Identifier: MIT
"""Builds and boots the virtual machine that holds the M50 model."""
