/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_SCHED_DEPS_H
#define M50_CORE_SCHED_DEPS_H

#include "types.h"

int m50_deps_check(struct m50_job *job);
void m50_deps_release(struct m50_job *job);

#endif
