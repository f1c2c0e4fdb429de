/* SPDX-License-Identifier: GPL-2.0-only */
/* The steps of a submission, for the two ioctls that make them. */
#ifndef M50_SUBMIT_H
#define M50_SUBMIT_H

#include "core/client.h"
#include "m50_events.h"

#define M50_MAX_STRIDE	4096

/**
 * struct m50_submit - A submission under way.
 * @file: Whose handles it names.
 * @args: What was asked for.
 * @queue: The stream.
 * @job: The job.
 * @signals: The syncobjs that are to get its fence.
 * @nr_signals: How many there are.
 * @fence: Room for that fence.
 * @queued: The job is in its stream.
 */
struct m50_submit {
	struct drm_file *file;
	struct drm_m50_submit *args;
	struct m50_queue *queue;
	struct m50_job *job;
	struct m50_signal *signals;
	u32 nr_signals;
	struct m50_fence *fence;
	bool queued;
};

/*
 * Each element still has its first version's size. Whoever lets one grow must have
 * m50_array_check() go on taking this size, and copy out no more than the stride.
 */
static_assert(sizeof(struct drm_m50_buffer_ref) == 8 && sizeof(struct drm_m50_copy) == 32 &&
	      sizeof(struct drm_m50_launch) == 32 && sizeof(struct drm_m50_sync) == 16 &&
	      sizeof(struct drm_m50_linked_job) == 168 && sizeof(struct drm_m50_event) == 88);

/* For elements of which the driver knows @size bytes. */
static inline int m50_array_check(const struct drm_m50_array *array, size_t size)
{
	if (array->count && array->stride > M50_MAX_STRIDE)
		return -E2BIG;
	return array->count && array->stride < size ? -EINVAL : 0;
}

int m50_submit_prepare(struct m50_submit *submit, struct drm_file *file,
		       struct drm_m50_submit *args);
int m50_submit_queue(struct m50_submit *submit);
void m50_submit_publish(struct m50_submit *submit);
void m50_submit_finish(struct m50_submit *submit);

#endif
