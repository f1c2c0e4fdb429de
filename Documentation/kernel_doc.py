# SPDX-License-Identifier: MIT
"""The directive ``kernel-doc``, which renders the comments of a C header.

It runs the script of that name that comes with Debian's kernel.
"""

from typing import Any

from docutils import nodes
from docutils.statemachine import StringList
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

from vm import kernels
from vm.host import ROOT, output


class KernelDoc(SphinxDirective):
    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        header = ROOT / self.arguments[0]
        self.env.note_dependency(str(header))
        text = output(["perl", kernels.stock().headers / "scripts/kernel-doc",
                       "-rst", "-sphinx-version", "3.1", header])
        parent = nodes.section()
        self.state.nested_parse(
            StringList(text.expandtabs().splitlines(), str(header)), 0, parent)
        return list(parent.children)


def setup(app: Sphinx) -> dict[str, Any]:
    app.add_directive("kernel-doc", KernelDoc)
    return {"parallel_read_safe": True}
