/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_DRM_SUBMIT_H
#define M50_DRM_SUBMIT_H

#include "core/job.h"

struct drm_file;

/**
 * struct m50_submit - A submission under way.
 * @file: Whose handles it names.
 * @args: What was asked for.
 * @job: The job, or NULL.
 * @signals: The syncobjs that are to get its fence.
 * @nr_signals: How many there are.
 */
struct m50_submit {
	struct drm_file *file;
	struct drm_m50_submit *args;
	struct m50_job *job;
	struct m50_signal *signals;
	u32 nr_signals;
};

int m50_submit_prepare(struct m50_submit *submit, struct drm_file *file,
		       struct drm_m50_submit *args);
void m50_submit_publish(struct m50_submit *submit);
void m50_submit_finish(struct m50_submit *submit);
int m50_ioctl_submit(struct drm_device *drm, void *data, struct drm_file *file);

#endif
