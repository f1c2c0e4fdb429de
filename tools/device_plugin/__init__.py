# SPDX-License-Identifier: MIT
"""Offers M50 chips to Kubernetes: see Documentation/kubernetes.rst."""
