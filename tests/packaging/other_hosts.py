# SPDX-License-Identifier: MIT
"""Builds for hosts that are not booted. `make test-builds` runs this."""

import re
import shutil

from vm import cache, checkout, kernels, sysroots, toolchains
from vm.arches import RISCV64
from vm.host import BUILD, JOBS, ROOT, output

MAKE = ["make", "-s", f"-j{JOBS}"]
DEBIAN_11 = ["g++", "pkg-config", "python3", "python3-numpy", *sysroots.LIBRARIES]


def machine_of(path):
    return re.search(r"Machine: *(.*)", output(["readelf", "-h", path]))[1]


def test_riscv64():
    modules = checkout.driver(kernels.stock(arch=RISCV64))
    checkout.programs(RISCV64, "user")
    built = [*modules, RISCV64.build / "bin/m50-smi", RISCV64.build / "lib/libtcim.so.0"]
    assert [machine_of(path) for path in built] == ["RISC-V"] * 4


def test_debian_11s_compilers_libraries_and_python(tmp_path):
    # In the checkout, the package would load the host's own build.
    shutil.copytree(ROOT / "lib/python/tcim_lite", tmp_path / "tcim_lite")
    inside = toolchains.wrapper("bullseye", DEBIAN_11)
    output([*inside, *MAKE, "B=build/debian-11", "CC=gcc", "CXX=g++", "user"], ROOT)
    assert "m50-smi" in output([*inside, BUILD / "debian-11/bin/m50-smi", "--version"])
    script = ("import sys, pathlib, tcim_lite.runtime as runtime\n"
              "for path in pathlib.Path('tools/importer').glob('*.py'):\n"
              "    compile(path.read_text(), path, 'exec')\n"
              "print(sys.version_info[:2], runtime.get_device_num())")
    libraries = [f"{BUILD}/debian-11/lib", *(f"/usr/lib/x86_64-linux-gnu/{name}"
                                             for name in ("blas", "lapack"))]
    assert output([*inside, "env", f"LD_LIBRARY_PATH={':'.join(libraries)}",
                   f"PYTHONPATH={tmp_path}", "/usr/bin/python3", "-B", "-c", script],
                  ROOT).startswith("(3, 9) ")


def test_the_shim_with_musl(tmp_path):
    inside = toolchains.wrapper(cache.codename(), ["musl-tools", "libdrm-dev", "linux-libc-dev"])
    # None of glibc's headers but the BSD lists, which musl systems have as a package.
    (tmp_path / "sys").mkdir()
    for name in ("linux", "asm-generic", "x86_64-linux-gnu/asm", "libdrm", "xf86drm.h"):
        (tmp_path / name.rpartition("/")[2]).symlink_to(f"/usr/include/{name}")
    shutil.copy("/usr/include/x86_64-linux-gnu/sys/queue.h", tmp_path / "sys")
    shim = tmp_path / "shim.so"
    output([*inside, "musl-gcc", "-std=gnu11", "-O2", "-Wall", "-Wextra", "-Werror", "-fPIC",
            "-shared", "-D_GNU_SOURCE", '-DM50_VERSION="0"', "-Iuapi", "-Ilib/include",
            "-isystem", tmp_path, "-isystem", tmp_path / "libdrm",
            *sorted(ROOT.glob("lib/shim/*.c")), "-o", shim], ROOT)

    def symbols(which, path):
        return set(output([*inside, "nm", "-D", "--just-symbols", which, path]).split())

    lacking = (symbols("--undefined-only", shim) -
               symbols("--defined-only", "/usr/lib/x86_64-linux-musl/libc.so"))
    assert lacking and all(re.match("drm|_ITM_|__(de)?register_frame", name) for name in lacking)


def test_rpms(tmp_path):
    output(["make", "rpm"], ROOT)
    dkms, smi = sorted((BUILD / "rpm").glob("*.rpm"))
    output(["rpm", "--root", tmp_path, "--install", "--nodeps", "--noscripts", dkms, smi])
    assert "m50-smi" in output([tmp_path / "usr/bin/m50-smi", "--version"])
    assert not re.search("hm_smi|tcim", output(["rpm", "-qlp", dkms, smi]))
    assert "libdrm.so.2" in output(["rpm", "-qp", "--requires", smi])
    for tag in "POSTTRANS", "PREUN":
        output(["sh", "-n", "-c", output(["rpm", "-qp", "--qf", f"%{{{tag}}}", dkms])])

    source, = (tmp_path / "usr/src").iterdir()
    assert f'PACKAGE_VERSION="{source.name[4:]}"' in (source / "dkms.conf").read_text()
    kernel = kernels.stock()
    output([*MAKE, "-C", kernel.headers, f"M={source}", *kernel.make_options, "modules"])
    assert sorted(path.name for path in source.rglob("*.ko")) == ["m50.ko", "m50_xh2a.ko"]
