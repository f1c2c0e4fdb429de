# SPDX-License-Identifier: MIT
"""What sysfs says of the chips."""

from dataclasses import dataclass
from pathlib import Path
from typing import Optional

CTL_NODE = "/dev/xh2a_ctl0"


@dataclass(frozen=True)
class Chip:
    """A chip, which need not have the driver at present."""

    folder: Path

    def read(self, name: str) -> str:
        """Return one of its files, or nothing if that cannot be read."""
        try:
            return (self.folder / name).read_text().strip()
        except OSError:
            return ""

    def place(self) -> tuple[int, int, str]:
        """Return a key that sorts chains from left to right."""
        return (int(self.read("ctc/group") or 0), int(self.read("ctc/position") or 0),
                self.folder.name)

    def right(self) -> str:
        """Return the address of the neighbour to which it has a working link, if any."""
        return self.read("ctc/right_peer") if self.read("ctc/right_state") == "up" else ""

    def numa_node(self) -> Optional[int]:
        """Return its NUMA node, if the host has several."""
        text = self.read("numa_node")
        return int(text) if text.isdecimal() else None

    def nodes(self) -> list[str]:
        """Return its own node, and then those of the vendor's runtime. Empty with no driver."""
        own = ([f"/dev/accel/{path.name}" for path in self.folder.glob("accel/accel*")] or
               [f"/dev/dri/{path.name}" for path in self.folder.glob("drm/renderD*")])
        vendors = sorted(f"/dev/{path.name}" for path in self.folder.glob("xh2a_*/xh2a_*"))
        return own and own + vendors + [CTL_NODE] * bool(vendors)

    def is_healthy(self, before: bool) -> bool:
        """Return whether it can take a pod. A reset changes nothing until it has ended."""
        state = self.read("state")
        return self.read("drained") == "0" and (state == "ready" or state == "resetting" and before)


class Chips:
    """All that the driver has had since the plugin started, by PCI address."""

    def __init__(self, sysfs: Path, only: list[str]) -> None:
        self._driver = sysfs / "bus/pci/drivers/m50"
        self._only = only
        self._health: dict[str, bool] = {}

    def __getitem__(self, address: str) -> Chip:
        return Chip(self._driver / address)

    def look(self) -> dict[str, bool]:
        """Return whether each is healthy."""
        bound = {path.name for path in self._driver.glob("*:*")
                 if not self._only or path.name in self._only}
        self._health = {address: self[address].is_healthy(self._health.get(address, True))
                        for address in sorted(bound | self._health.keys())}
        return self._health
