# SPDX-License-Identifier: MIT
"""Sphinx's settings for the man pages, each of which wraps a page of the manual."""

from docutils import nodes
from sphinx.application import Sphinx

project = "M50 driver"
highlight_language = "none"
smartquotes = False
root_doc = "hm_smi"
man_pages = [(name, name, summary, "", 1) for name, summary in {
    "hm_smi": "watch, test and reset M50 chips",
    "hm_smi-check": "check a host's PCIe links, chip links and RDMA ports",
    "m50-import": "convert an ONNX model to a module for the model of the M50",
    "m50-smi": "watch, test and reset M50 chips, beside the vendor's SDK",
    "m50-switch": "give the M50 cards to the open driver or to the vendor's",
    "tcim-prof": "record a timeline of M50 work, and report on it",
    "tcim-run": "run a module on an M50, and try again after a hang",
}.items()]


def name_the_file(_app: Sphinx, _env: object, link: nodes.Element,
                  text: nodes.Element) -> nodes.Text:
    """A link to another page of the manual gives that page's file."""
    file = f"{link['reftarget']}.rst"
    return nodes.Text(f"{text.astext()} ({file})" if link["refexplicit"] else file)


def tables_to_lists(_app: Sphinx, page: nodes.document) -> None:
    """A terminal is too narrow for tables, so a row's first cell heads its others."""
    for table in list(page.findall(nodes.table)):
        items = nodes.definition_list()
        titles: list[str] = []
        for row in list(table.findall(nodes.row)):
            first, *others = row.children
            if isinstance(row.parent, nodes.thead):
                titles = [cell.astext() for cell in others]
                continue
            body = nodes.definition()
            for column, cell in enumerate(others):
                if len(titles) > 1 and cell.children:
                    cell[0].insert(0, nodes.Text(f"{titles[column]}: "))
                body += cell.children
            term = nodes.term("", "", *(part for text in first for part in text.children))
            items += nodes.definition_list_item("", term, body)
        table.replace_self(items)


def setup(app: Sphinx) -> None:
    app.connect("doctree-read", tables_to_lists)
    app.connect("missing-reference", name_the_file)
