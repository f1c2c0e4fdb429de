# SPDX-License-Identifier: MIT
"""Fetches Debian packages without installing them.

apt runs on private state, so it needs no privilege, checks signatures as
usual and leaves the system's sources and lists alone.
"""

import contextlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from . import cache
from .host import Error, output, run

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
RELEASES = ("bookworm", "trixie")


def mirror(suite: str, variable: str) -> str | None:
    """The address from which this machine takes a suite."""
    if os.environ.get(variable):
        return os.environ[variable]
    targets = output(["apt-get", "indextargets", "--no-release-info",
                      "--format", "$(REPO_URI) $(RELEASE) $(COMPONENT)"])
    for line in targets.splitlines():
        if line.split()[1:] == [suite, "main"]:
            return line.split()[0]
    return None


def sources(suites: Sequence[str], arch: str) -> list[str]:
    host = cache.codename()
    if host not in RELEASES:
        raise Error("the VM is set up from the packages of Debian 12 or 13, "
                    f"and this system is '{host}'; use a Debian container")
    main = mirror(host, "M50_MIRROR")
    if not main:
        raise Error(f"apt has no source for '{host} main'; "
                    "set M50_MIRROR to the address of a Debian mirror")
    signed = f"[signed-by={KEYRING} arch={arch}]"
    if suites:
        return [f"{kind} {signed} {main} {suite} main"
                for suite in suites for kind in ("deb", "deb-src")]
    lines = [f"deb {signed} {main} {host} main"]
    security = mirror(f"{host}-security", "M50_SECURITY_MIRROR")
    if not security and host == "bookworm":
        # Its Linux 6.12 is in that suite alone, which debootstrap leaves out.
        security = main.rstrip("/") + "-security"
    if security:
        lines.append(f"deb {signed} {security} {host}-security main")
    return lines


class Archive:
    def __init__(self, state: Path, log: Path, suites: Sequence[str],
                 arch: str) -> None:
        self.state = state
        self.log = log
        for name in ("lists/partial", "cache/archives/partial", "parts"):
            (state / name).mkdir(parents=True)
        (state / "status").touch()
        (state / "sources.list").write_text(
            "\n".join(sources(suites, arch)) + "\n")
        (state / "apt.conf").write_text(f"""
            Dir::Etc::SourceList "{state}/sources.list";
            Dir::Etc::SourceParts "{state}/parts";
            Dir::State::Lists "{state}/lists";
            Dir::State::status "{state}/status";
            Dir::Cache "{state}/cache";
            APT::Architecture "{arch}";
            APT::Sandbox::User "root";
            APT::Default-Release "";
            Acquire::Languages "none";
            Acquire::Retries "3";
            #clear APT::Update::Post-Invoke;
            #clear APT::Update::Post-Invoke-Success;
            """.replace("            ", ""))
        try:
            self.get("update", "--error-on=any")
        except Error as error:
            raise Error(f"{error}\nM50_MIRROR and M50_SECURITY_MIRROR "
                        "choose other Debian mirrors") from None

    def get(self, *arguments: str) -> None:
        run(["apt-get", "-c", self.state / "apt.conf", *arguments], self.log,
            cwd=self.state)

    def names(self, prefix: str) -> list[str]:
        return output(["apt-cache", "-c", self.state / "apt.conf", "pkgnames",
                       prefix]).split()

    def dependencies(self, package: str, pattern: str) -> list[str]:
        """Those packages that it depends on whose names start so."""
        text = output(["apt-cache", "-c", self.state / "apt.conf", "depends",
                       package])
        return re.findall(rf"Depends: ((?:{pattern})\S*)", text)

    def dependency(self, package: str, pattern: str) -> str:
        for name in self.dependencies(package, pattern):
            return name
        raise Error(f"{package} depends on no {pattern}* package")

    def extract(self, into: Path) -> None:
        for deb in self.state.rglob("*.deb"):
            run(["dpkg-deb", "-x", deb, into], self.log)
            deb.unlink()

    def unpack(self, packages: Sequence[str], into: Path) -> None:
        self.get("download", *packages)
        self.extract(into)

    def unpack_with_dependencies(self, packages: Sequence[str],
                                 into: Path) -> None:
        self.get("install", "--download-only", "--no-install-recommends",
                 "--yes", *packages)
        self.extract(into)

    def unpack_system(self, packages: Sequence[str], into: Path) -> None:
        """Unpack them so that the folder `usr` can stand in for a system's."""
        self.unpack_with_dependencies(packages, into)
        # Before Debian 13, packages also have files outside /usr.
        for name in ("bin", "lib", "lib64", "sbin"):
            folder = into / name
            if folder.is_dir() and not folder.is_symlink():
                run(["cp", "-al", "--remove-destination", folder, into / "usr"],
                    self.log)
                shutil.rmtree(folder)
                folder.symlink_to(f"usr/{name}")
        if "gawk" in packages:
            (into / "usr/bin/awk").symlink_to("gawk")

    def unpack_source(self, package: str, into: Path) -> None:
        self.get("source", "--download-only", package)
        control = next(self.state.glob(f"{package}_*.dsc"))
        run(["dpkg-source", "--no-copy", "-x", control, into], self.log)


@contextlib.contextmanager
def opened(entry: Path, *suites: str,
           arch: str = "amd64") -> Iterator[Archive]:
    """Suites, or else this system's release, for filling a cache entry."""
    with tempfile.TemporaryDirectory(dir=entry) as state:
        yield Archive(Path(state), entry / cache.LOG, suites, arch)
