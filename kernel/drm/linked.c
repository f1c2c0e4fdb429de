// SPDX-License-Identifier: GPL-2.0-only
/* DRM_IOCTL_M50_SUBMIT_LINKED: a job for each of several chips, as one linked job. */

#include <linux/file.h>
#include <linux/uaccess.h>

#include <drm/drm_file.h>

#include "args.h"
#include "linked.h"
#include "submit.h"

#define M50_OUTPUTS_OFFSET	offsetof(struct drm_m50_linked_job, submit.seqno)
#define M50_OUTPUTS_SIZE	(offsetofend(struct drm_m50_linked_job, submit.stream_error) - \
				 M50_OUTPUTS_OFFSET)

/* One element of the array. It has a file exactly if it is to be published and finished. */
struct m50_entry {
	struct drm_m50_linked_job args;
	void __user *user;
	struct file *file;
	struct m50_submit submit;
};

static bool m50_entry_put_outputs(struct m50_entry *entry)
{
	return !copy_to_user(entry->user + M50_OUTPUTS_OFFSET,
			     (void *)&entry->args + M50_OUTPUTS_OFFSET, M50_OUTPUTS_SIZE);
}

static int m50_entry_prepare(struct m50_entry *entry, struct drm_device *drm,
			     const struct drm_m50_array *array, u32 index)
{
	struct drm_m50_linked_job *args = &entry->args;
	struct file *file;
	int ret;

	ret = m50_args_element(drm, array, index, args, sizeof(*args)) ?:
	      m50_args_flags(drm, 0, 0, args->pad);
	if (ret)
		return ret;

	/* Outputs that cannot be written are refused now, while nothing is queued. */
	entry->user = u64_to_user_ptr(array->ptr) + index * array->stride;
	if (!m50_entry_put_outputs(entry))
		return m50_refuse(drm, -EFAULT, "element %u cannot be written", index);

	file = fget(args->fd);
	if (!file || file->f_op != drm->driver->fops) {
		if (file)
			fput(file);
		return m50_refuse(drm, -EBADF, "descriptor %d is not an open chip", args->fd);
	}
	entry->file = file;
	return m50_submit_prepare(&entry->submit, file->private_data, &args->submit);
}

int m50_ioctl_submit_linked(struct drm_device *drm, void *data, struct drm_file *file)
{
	const struct drm_m50_submit_linked *args = data;
	struct m50_job *jobs[M50_MAX_LINKED];
	u32 count = args->jobs.count, i;
	struct m50_entry *entries;
	int ret;

	ret = m50_args_array(drm, &args->jobs, sizeof(struct drm_m50_linked_job)) ?:
	      m50_args_flags(drm, args->flags, 0, args->pad);
	if (ret)
		return ret;
	if (count < 2 || count > M50_MAX_LINKED)
		return m50_refuse(drm, count < 2 ? -EINVAL : -E2BIG,
				  "%u linked jobs, where there must be 2 to %u", count,
				  M50_MAX_LINKED);
	entries = kcalloc(count, sizeof(*entries), GFP_KERNEL);
	if (!entries)
		return -ENOMEM;

	for (i = 0; i < count && !ret; i++) {
		ret = m50_entry_prepare(&entries[i], drm, &args->jobs, i);
		jobs[i] = entries[i].submit.job;
	}
	ret = ret ?: m50_job_submit_linked(jobs, count);

	for (i = 0; i < count && entries[i].file; i++)
		m50_submit_publish(&entries[i].submit);
	for (i = 0; i < count && entries[i].file; i++) {
		m50_submit_finish(&entries[i].submit);
		/* The jobs are queued, even if the caller has unmapped the array since. */
		if (!ret)
			m50_entry_put_outputs(&entries[i]);
		fput(entries[i].file);
	}
	kfree(entries);
	return ret;
}
