# SPDX-License-Identifier: MIT
"""What the module's build says to a kernel that cannot have it."""

import subprocess

import pytest

from vm import kernels
from vm.host import ROOT


@pytest.mark.parametrize("header, cause", [
    ("#undef CONFIG_DRM\n#undef CONFIG_DRM_MODULE", "it lacks CONFIG_DRM. "),
    ("#undef CONFIG_PCI", "it lacks CONFIG_PCI. "),
    # Before 5.10, this function took no device.
    ("#include <drm/drm_prime.h>\nvoid older(void *pages, int count);\n"
     "#define drm_prime_pages_to_sg older", "it is older than Linux 5.10."),
])
def test_one_message_names_what_is_lacking(tmp_path, header, cause):
    (tmp_path / "lack.h").write_text(header + "\n")
    kernel = kernels.stock()
    done = subprocess.run([*kernel.wrapper, ROOT / "tools/vm/kbuild", kernel.headers,
                           tmp_path / "module", f"KCPPFLAGS=-include {tmp_path}/lack.h",
                           "modules"], capture_output=True, text=True)
    assert done.returncode and done.stderr.count("m50: ") == 1 and "error:" not in done.stderr
    assert f"m50: the driver cannot be built for this kernel: {cause}" in done.stderr
