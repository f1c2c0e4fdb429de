/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_NAMES_H
#define M50_CORE_NAMES_H

#include "internal.h"

int m50_names_cgroup(char path[M50_CGROUP_SIZE]);
void m50_names_of(const struct m50_job *job, struct m50_job_names *names);
void m50_names_status(const struct m50_job *job, struct m50_job_status *status);

#endif
