/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_XH2A_RUN_H
#define M50_XH2A_RUN_H

#include "group.h"

/**
 * struct xh2a_run - A thread's execution of a group. Under xh2a_ipu.lock.
 * @link: In xh2a_ipu.runs.
 * @group: The group; NULL once the run has been cancelled.
 * @lane: Its stream.
 * @job: Its job.
 */
struct xh2a_run {
	struct list_head link;
	struct xh2a_group *group;
	struct xh2a_lane *lane;
	struct m50_job *job;
};

int xh2a_run_execute(struct xh2a_call *call);
void xh2a_run_cancel(struct xh2a_ipu *ipu, struct xh2a_run *run);
int xh2a_run_reset(struct xh2a_call *call);

#endif
