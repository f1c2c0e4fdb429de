# SPDX-License-Identifier: MIT
"""The benchmark: see Documentation/performance.rst."""
