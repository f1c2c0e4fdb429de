# SPDX-License-Identifier: MIT
"""Sphinx's settings for the manual."""

import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path[:0] = [str(HERE), str(HERE.parent / "tools")]

project = "M50 driver"
extensions = ["kernel_doc"]
highlight_language = "none"
html_show_copyright = False
exclude_patterns = ["man"]
