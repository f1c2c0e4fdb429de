// SPDX-License-Identifier: GPL-2.0-only
/* DRM_IOCTL_M50_SUBMIT_LINKED: a job for each of several chips, as one gang. */

#include <linux/file.h>
#include <linux/uaccess.h>

#include <drm/drm_file.h>

#include "drv.h"
#include "submit.h"

#define M50_OUTPUTS_OFFSET	offsetof(struct drm_m50_linked_job, submit.seqno)
#define M50_OUTPUTS_SIZE	(offsetofend(struct drm_m50_linked_job, submit.stream_error) - \
				 M50_OUTPUTS_OFFSET)

/* Its holder alone may take the locks of several schedulers. */
static DEFINE_MUTEX(m50_linked_mutex);

/* Has a file exactly if its submission is to be published and finished. */
struct m50_member {
	struct drm_m50_linked_job args;
	void __user *user;
	struct file *file;
	struct m50_submit submit;
};

static struct m50_stream *m50_linked_stream(struct m50_member *member)
{
	return &member->submit.queue->stream;
}

static int m50_linked_put_outputs(struct m50_member *member)
{
	return copy_to_user(member->user + M50_OUTPUTS_OFFSET,
			    (void *)&member->args + M50_OUTPUTS_OFFSET, M50_OUTPUTS_SIZE) ?
	       -EFAULT : 0;
}

static int m50_linked_prepare(struct m50_member *member, void __user *user, u32 stride)
{
	struct drm_m50_linked_job *args = &member->args;
	struct file *file;
	int ret;

	/* Outputs that cannot be written are refused now, while nothing is queued. */
	member->user = user;
	ret = copy_struct_from_user(args, sizeof(*args), user, stride) ?:
	      m50_linked_put_outputs(member);
	if (ret)
		return ret;
	if (args->pad || !args->submit.launches.count)
		return -EINVAL;

	file = fget(args->fd);
	if (!file)
		return -EBADF;
	if (file->f_op != &m50_fops) {
		fput(file);
		return -EBADF;
	}
	member->file = file;
	return m50_submit_prepare(&member->submit, file->private_data, &args->submit);
}

static int m50_linked_form_gang(struct m50_member *members, unsigned int count)
{
	struct m50_gang *gang;
	unsigned int i, j;

	for (i = 0; i < count; i++) {
		for (j = 0; j < i; j++) {
			if (m50_linked_stream(&members[i])->sched ==
			    m50_linked_stream(&members[j])->sched)
				return -EINVAL;
		}
	}

	gang = m50_gang_create();
	if (!gang)
		return -ENOMEM;
	for (i = 0; i < count; i++)
		m50_gang_add(gang, m50_linked_stream(&members[i])->sched, members[i].submit.job);
	m50_gang_put(gang);
	return 0;
}

/* In one step: a job that slipped in between two members could wait for the first. */
static int m50_linked_queue(struct m50_member *members, unsigned int count)
{
	unsigned int i;
	int ret = 0;

	guard(mutex)(&m50_linked_mutex);
	/* As spin_lock_irq() would. */
	if (!IS_ENABLED(CONFIG_PREEMPT_RT))
		local_irq_disable();
	for (i = 0; i < count; i++) {
		struct m50_stream *stream = m50_linked_stream(&members[i]);

		spin_lock_nest_lock(&stream->sched->lock, &m50_linked_mutex);
		ret = ret ?: m50_stream_accepts(stream);
	}
	for (i = 0; i < count && !ret; i++)
		WARN_ON(m50_submit_queue(&members[i].submit));
	while (count--)
		spin_unlock(&m50_linked_stream(&members[count])->sched->lock);
	if (!IS_ENABLED(CONFIG_PREEMPT_RT))
		local_irq_enable();
	return ret;
}

static void m50_linked_start(struct m50_stream *stream)
{
	guard(spinlock_irq)(&stream->sched->lock);
	m50_stream_advance(stream);
	m50_sched_run(stream->sched);
}

int m50_ioctl_submit_linked(struct drm_device *drm, void *data, struct drm_file *file)
{
	const struct drm_m50_submit_linked *args = data;
	const struct drm_m50_array *jobs = &args->jobs;
	int ret = m50_array_check(jobs, sizeof(struct drm_m50_linked_job));
	struct m50_member *members;
	unsigned int i;

	if (ret || jobs->count < 2 || args->flags || args->pad)
		return ret ?: -EINVAL;
	if (jobs->count > M50_MAX_LINKED)
		return -E2BIG;
	members = kcalloc(jobs->count, sizeof(*members), GFP_KERNEL);
	if (!members)
		return -ENOMEM;

	for (i = 0; i < jobs->count && !ret; i++)
		ret = m50_linked_prepare(&members[i], u64_to_user_ptr(jobs->ptr) + i * jobs->stride,
					 jobs->stride);
	if (!ret)
		ret = m50_linked_form_gang(members, jobs->count) ?:
		      m50_linked_queue(members, jobs->count);

	for (i = 0; i < jobs->count && members[i].file; i++) {
		if (!ret)
			m50_linked_start(m50_linked_stream(&members[i]));
		m50_submit_publish(&members[i].submit);
	}
	for (i = 0; i < jobs->count && members[i].file; i++) {
		m50_submit_finish(&members[i].submit);
		/* The jobs are queued, even if the caller has unmapped the array since. */
		if (!ret)
			m50_linked_put_outputs(&members[i]);
		fput(members[i].file);
	}
	kfree(members);
	return ret;
}
