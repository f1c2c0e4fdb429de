# SPDX-License-Identifier: MIT
"""What `make install` leaves under DESTDIR, and that programs build against it."""

import os
import re
import subprocess

import pytest

from vm.host import ROOT

PREFIX = "/opt/m50"
LIBDIR = f"{PREFIX}/lib/some-linux-gnu"
PYTHONDIR = f"{PREFIX}/python"
VENDOR_FILES = [name[1:] for name in (
    f"{PREFIX}/bin/hm_smi", f"{PREFIX}/share/man/man1/hm_smi.1",
    f"{PREFIX}/include/tcim/tcim_runtime.h", f"{PYTHONDIR}/tcim_lite/__init__.py",
    f"{LIBDIR}/libtcim_runtime_lite.so", f"{LIBDIR}/libtcim.so", f"{LIBDIR}/libtcim.so.0")]
C_APP = """#include <stdio.h>
#include <tcim/tcim.h>
int main(void) { puts(tcim_version()); }
"""
CPP_APP = """#include <cstdio>
#include <tcim/tcim_runtime.h>
int main() { std::puts(tcim::GetVersion().c_str()); }
"""
CMAKE_LISTS = """cmake_minimum_required(VERSION 3.13)
project(app CXX)
set(CMAKE_CXX_STANDARD 11)
find_package(tcim 0.999 QUIET PATHS "${LIBDIR}/cmake" NO_DEFAULT_PATH)
if(tcim_FOUND)
  message(FATAL_ERROR "a later version was found")
endif()
find_package(tcim 0.1 REQUIRED PATHS "${LIBDIR}/cmake" NO_DEFAULT_PATH)
add_executable(app app.cpp)
target_link_libraries(app PRIVATE tcim::runtime_lite)
"""


def run(*command, cwd=ROOT, **variables):
    return subprocess.check_output(command, cwd=cwd, env=os.environ | variables, text=True).strip()


def make(target, root):
    # Without kernel headers. `make test-packages` installs the module.
    run("make", "-s", target, f"DESTDIR={root}", f"PREFIX={PREFIX}", f"LIBDIR={LIBDIR}",
        f"PYTHONDIR={PYTHONDIR}", "KDIR=/nonexistent")


def files(root):
    return sorted(str(path.relative_to(root)) for path in root.rglob("*") if not path.is_dir())


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    make("install", root)
    return root


@pytest.fixture(scope="module")
def version():
    return re.search(r"^VERSION := (.*)", (ROOT / "Makefile").read_text(), re.M)[1]


def test_c_builds_with_pkg_config(root, version, tmp_path):
    def pkg_config(*words):
        return run("pkg-config", *words, PKG_CONFIG_LIBDIR=f"{root}{LIBDIR}/pkgconfig",
                   PKG_CONFIG_SYSROOT_DIR=str(root)).split()

    (tmp_path / "app.c").write_text(C_APP)
    run("cc", "app.c", *pkg_config("--cflags", "--libs", "tcim"), cwd=tmp_path)
    assert run(tmp_path / "a.out", LD_LIBRARY_PATH=f"{root}{LIBDIR}") == version
    assert "[libtcim.so.0]" in run("readelf", "-d", tmp_path / "a.out")
    assert pkg_config("--libs-only-l", "tcim_runtime_lite") == ["-ltcim_runtime_lite", "-ltcim"]


def test_cpp_builds_with_cmake(root, version, tmp_path):
    (tmp_path / "app.cpp").write_text(CPP_APP)
    (tmp_path / "CMakeLists.txt").write_text(CMAKE_LISTS)
    run("cmake", "-B", "out", f"-DLIBDIR={root}{LIBDIR}", cwd=tmp_path)
    run("cmake", "--build", "out", cwd=tmp_path)
    assert run(tmp_path / "out/app") == version


def test_each_tool_runs_and_has_a_man_page(root, version):
    tools = list((root / PREFIX[1:] / "bin").iterdir())
    assert len(tools) >= 4
    for tool in tools:
        assert version in run(tool, "--version", LD_LIBRARY_PATH=f"{root}{LIBDIR}").split()
        page = (root / PREFIX[1:] / f"share/man/man1/{tool.name}.1").read_text()
        assert len(page.partition(".SH DESCRIPTION")[2]) > 1000


def test_hm_smi_is_m50_smi(root):
    assert (root / PREFIX[1:] / "bin/hm_smi").samefile(root / PREFIX[1:] / "bin/m50-smi")


@pytest.fixture
def sdk(tmp_path):
    """A root with another's files under each name that we share with the vendor."""
    for name in VENDOR_FILES:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("theirs")
    return tmp_path


def untouched(sdk):
    return all((sdk / name).read_text() == "theirs" for name in VENDOR_FILES)


def test_the_driver_and_m50_smi_come_and_go_beside_the_sdk(sdk, version):
    make("install-driver", sdk)
    assert [name for name in files(sdk) if name not in VENDOR_FILES] == [
        "etc/udev/rules.d/70-m50.rules", "lib/modprobe.d/m50-choice.conf",
        "opt/m50/bin/m50-smi", "opt/m50/bin/m50-switch",
        "opt/m50/lib/systemd/system/m50-metrics.service",
        "opt/m50/lib/systemd/system/m50-metrics.timer", "opt/m50/share/m50/m50-alerts.yml",
        "opt/m50/share/man/man1/m50-smi.1", "opt/m50/share/man/man1/m50-switch.1"]
    tool = sdk / "opt/m50/bin/m50-smi"
    assert not re.search("tcim|PATH", run("readelf", "-d", tool))
    assert run(tool, "--version", LD_LIBRARY_PATH=f"{sdk}{LIBDIR}") == f"m50-smi {version}"
    make("uninstall", sdk)
    assert files(sdk) == sorted(VENDOR_FILES) and untouched(sdk)


def test_install_refuses_to_replace_the_sdks_files(sdk, capfd):
    with pytest.raises(subprocess.CalledProcessError):
        make("install", sdk)
    assert "make install-driver" in capfd.readouterr().err
    assert files(sdk) == sorted(VENDOR_FILES) and untouched(sdk)


def test_the_module_is_blacklisted(root):
    assert "blacklist m50" in run("/sbin/modprobe", "-C", root / "lib/modprobe.d",
                                  "--showconfig").splitlines()


def test_uninstall_keeps_the_rules_while_there_is_a_module(tmp_path):
    ours, packaged = "lib/modules/1/updates/m50/m50.ko", "lib/modules/2/updates/dkms/m50.ko.xz"
    foreign = f"{PREFIX[1:]}/include/tcim/other.h"
    make("install", tmp_path)
    make("install", tmp_path)
    for name in ours, packaged, foreign:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    make("uninstall", tmp_path)
    assert files(tmp_path) == ["etc/udev/rules.d/70-m50.rules", "lib/modprobe.d/m50-choice.conf",
                               packaged, foreign]
    (tmp_path / packaged).unlink()
    make("uninstall", tmp_path)
    assert files(tmp_path) == [foreign]


@pytest.mark.parametrize("target", ["demo", "test", "check", "test-all"])
@pytest.mark.parametrize("codename, cpu", [("noble", "x86_64"), ("bookworm", "aarch64")])
def test_another_system_is_told_what_to_do(tmp_path, target, codename, cpu):
    (tmp_path / "os-release").write_text(f"VERSION_CODENAME={codename}\n")
    (tmp_path / "uname").write_text(f"#!/bin/sh\necho {cpu}\n")
    (tmp_path / "uname").chmod(0o755)
    done = subprocess.run(["make", target, f"OS_RELEASE={tmp_path}/os-release"], cwd=ROOT,
                          env={"PATH": f"{tmp_path}:/usr/bin"}, capture_output=True, text=True,
                          timeout=60)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("The VM, the demo and the tests need Debian 12 or 13 on x86-64")
