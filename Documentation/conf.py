# SPDX-License-Identifier: MIT
"""Sphinx's settings for the manual."""

project = "M50 driver"
highlight_language = "none"
html_show_copyright = False
exclude_patterns = ["man"]
