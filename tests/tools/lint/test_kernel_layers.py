# SPDX-License-Identifier: MIT
"""The check of the driver's layers finds each kind of breach."""

import pytest

from lint import layers

GOOD = {
    "drm/ioctl.c": '#include "core/job.h"',
    "core/job.h": "",
    "core/job.c": '#include "job.h"\n#include "sched/phase.h"',
    "core/internal.h": "",
    "core/sched/phase.h": "",
    "core/sched/phase.c": '#include "wake.h"\njob->phase = phase;',
    "core/sched/wake.h": "",
    "core/sched/wake.c": "if (job->phase == phase)",
}


def test_good_tree_passes():
    assert layers.check(GOOD) == ""


@pytest.mark.parametrize("name, text, finding", [
    ("core/mem/dma.c", '#include "core/sched/wake.h"', "a layer above"),
    ("drm/ioctl.c", '#include "core/internal.h"', "not the core's API"),
    ("monitor/sysfs.c", '#include "core/sched/wake.h"', "not the core's API"),
    ("core/sched/wake.c", '#include "phase.h"', "call each other"),
    ("core/sched/wake.c", "job->phase = 0;", "change a job's phase"),
    ("core/new/file.c", "", "in no layer"),
])
def test_breach_is_found(name, text, finding):
    assert finding in layers.check(GOOD | {name: text})
