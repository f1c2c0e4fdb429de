// SPDX-License-Identifier: GPL-2.0-only
/* The code under test. The suites have a copy of their own, so m50.ko exports none of it. */

#include <linux/module.h>

#include "core/base/base.c"
#include "core/base/event.c"
#include "core/base/params.c"
#include "core/link/lease.c"
#include "core/link/linked.c"
#include "core/link/links.c"
#include "core/mem/dma.c"
#include "core/recovery/jobs.c"
#include "core/recovery/recover.c"
#include "core/recovery/rerun.c"
#include "core/sched/backoff.c"
#include "core/sched/cores.c"
#include "core/sched/deps.c"
#include "core/sched/dispatch.c"
#include "core/sched/drain.c"
#include "core/sched/event.c"
#include "core/sched/learn.c"
#include "core/sched/load.c"
#include "core/sched/phase.c"
#include "core/sched/sched.c"
#include "core/sched/share.c"
#include "core/sched/stream.c"
#include "core/sched/wake.c"
#include "core/sched/watchdog.c"

MODULE_DESCRIPTION("KUnit suites of the Houmo M50 driver");
MODULE_LICENSE("GPL");
