# SPDX-License-Identifier: MIT
"""The architectures that the tree is built for, by Debian's names."""

from dataclasses import dataclass
from pathlib import Path

from .host import BUILD


@dataclass(frozen=True)
class Arch:
    name: str
    cpu: str  # as compilers and QEMU call it
    linux: str  # the kernel's ARCH=
    # The Debian release to build for, if not all hosts' releases have the port.
    release: str = ""

    @property
    def foreign(self) -> bool:
        return self != AMD64

    @property
    def triple(self) -> str:
        return f"{self.cpu}-linux-gnu"

    @property
    def build(self) -> Path:
        """Where its libraries and programs are built."""
        return BUILD / self.name if self.foreign else BUILD

    def label(self, name: str) -> str:
        """The name of a folder of which each architecture has its own."""
        return f"{name}-{self.name}" if self.foreign else name


AMD64 = Arch("amd64", "x86_64", "x86")
ARM64 = Arch("arm64", "aarch64", "arm64")
RISCV64 = Arch("riscv64", "riscv64", "riscv", "trixie")
ALL = {arch.name: arch for arch in (AMD64, ARM64, RISCV64)}
