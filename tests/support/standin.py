# SPDX-License-Identifier: MIT
"""Stand-ins for the vendor's module, its service and its hm_smi."""

import shutil

from vm.host import ROOT, output

SERVICE = "dkms_xh2a.service"
UNIT = "[Service]\nExecStart=modprobe xh2a_drv\n[Install]\nWantedBy=multi-user.target\n"


def build_module(folder, kernel):
    """Make xh2a_drv.ko there, for that kernel of Debian's."""
    shutil.copy(ROOT / "kernel/tests/standin/xh2a_drv.c", folder)
    (folder / "Kbuild").write_text("obj-m += xh2a_drv.o\n")
    output([*kernel.wrapper, "make", "-C", kernel.headers, f"M={folder}", *kernel.make_options,
            "modules"])


def write_tool(path, chips):
    """A program that lists chips in the vendor's layout. Each is (address, cores, their ids)."""
    rule, lines = "-" * 80, []
    # One of the vendor's releases lists the last chip first, and pads its lines.
    for index, (address, count, ids) in reversed(list(enumerate(chips))):
        fields = {"BDF": address, "Dev": index, "IPU_Infos": "", "  Core_Num": count,
                  "  Avail_Core_Id": ids}
        lines += [f"  device{index} detail infos ", rule,
                  *(f"  {key:23}: {value}".ljust(80) for key, value in fields.items()), rule]
    path.write_text('#!/bin/sh\n[ "$*" = "-a -vvv" ] && cat <<END\n' + "\n".join(lines) + "\nEND\n")
    path.chmod(0o755)
