// SPDX-License-Identifier: GPL-2.0-only
/* The code under test. The suites have a copy of their own, so m50.ko exports nothing. */

#include <linux/module.h>

#include "core/backoff.c"
#include "core/dispatch.c"
#include "core/gang.c"
#include "core/job.c"
#include "core/load.c"
#include "core/note.c"
#include "core/params.c"
#include "core/recover.c"
#include "core/replay.c"
#include "core/sched.c"
#include "core/stream.c"
#include "core/watchdog.c"
#include "core/xfer.c"

MODULE_DESCRIPTION("KUnit suites of the Houmo M50 driver");
MODULE_LICENSE("GPL");
