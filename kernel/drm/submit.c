// SPDX-License-Identifier: GPL-2.0-only
/* DRM_IOCTL_M50_SUBMIT: builds a job from the caller's arrays, and gives syncobjs its fence. */

#include <linux/dma-fence-chain.h>

#include <drm/drm_syncobj.h>

#include "args.h"
#include "file.h"
#include "submit.h"

/* A syncobj that is to get the job's fence. */
struct m50_signal {
	struct drm_syncobj *syncobj;
	struct dma_fence_chain *chain;
	u64 point;
};

union m50_element {
	struct drm_m50_buffer_ref ref;
	struct drm_m50_copy copy;
	struct drm_m50_launch launch;
	struct drm_m50_sync sync;
};

static struct drm_device *m50_submit_drm(const struct m50_submit *submit)
{
	return submit->file->minor->dev;
}

static int m50_submit_add_buffer(struct m50_submit *submit, const union m50_element *element)
{
	struct m50_bo *bo __free(m50_buffer) = m50_args_buffer(submit->file, element->ref.handle);

	return PTR_ERR_OR_ZERO(bo) ?: m50_job_add_buffer(submit->job, bo, element->ref.access);
}

static int m50_submit_add_spm(struct m50_submit *submit)
{
	const struct drm_m50_submit *args = submit->args;

	if (!args->spm_size && !args->spm_buffer && !args->spm_offset)
		return 0;
	return m50_job_set_spm(submit->job,
			       (struct m50_place){ args->spm_buffer, args->spm_offset });
}

static int m50_submit_add_copy(struct m50_job *job, const struct drm_m50_copy *copy, bool to_chip)
{
	return m50_job_add_copy(job, (struct m50_place){ copy->host, copy->host_offset },
				(struct m50_place){ copy->device, copy->device_offset }, copy->size,
				to_chip);
}

static int m50_submit_add_copy_in(struct m50_submit *submit, const union m50_element *element)
{
	return m50_submit_add_copy(submit->job, &element->copy, true);
}

static int m50_submit_add_copy_out(struct m50_submit *submit, const union m50_element *element)
{
	return m50_submit_add_copy(submit->job, &element->copy, false);
}

static int m50_submit_add_launch(struct m50_submit *submit, const union m50_element *element)
{
	const struct drm_m50_launch *launch = &element->launch;
	const struct m50_kernel_spec spec = {
		.code = { launch->code, launch->code_offset },
		.code_size = launch->code_size,
		.icache = launch->flags & M50_LAUNCH_ICACHE,
		.param = { launch->param, launch->param_offset },
		.param_in_spm = launch->flags & M50_LAUNCH_PARAM_SPM,
	};

	return m50_args_flags(m50_submit_drm(submit), launch->flags,
			      M50_LAUNCH_ICACHE | M50_LAUNCH_PARAM_SPM, 0) ?:
	       m50_job_add_kernel(submit->job, &spec);
}

static int m50_submit_add_wait(struct m50_submit *submit, const union m50_element *element)
{
	const struct drm_m50_sync *sync = &element->sync;
	int ret = m50_args_flags(m50_submit_drm(submit), 0, 0, sync->pad);
	struct dma_fence *fence;

	if (ret)
		return ret;

	ret = drm_syncobj_find_fence(submit->file, sync->handle, sync->point, 0, &fence);
	if (ret)
		return m50_refuse(m50_submit_drm(submit), ret, "syncobj %u %s", sync->handle,
				  ret == -ENOENT ? "does not exist" : "has no such fence yet");
	ret = m50_job_add_wait(submit->job, fence);
	dma_fence_put(fence);
	return ret;
}

static int m50_submit_add_signal(struct m50_submit *submit, const union m50_element *element)
{
	struct m50_signal *signal = &submit->signals[submit->nr_signals];
	const struct drm_m50_sync *sync = &element->sync;
	int ret = m50_args_flags(m50_submit_drm(submit), 0, 0, sync->pad);

	if (ret)
		return ret;

	signal->syncobj = drm_syncobj_find(submit->file, sync->handle);
	if (!signal->syncobj)
		return m50_refuse(m50_submit_drm(submit), -ENOENT, "syncobj %u does not exist",
				  sync->handle);
	submit->nr_signals++;

	signal->point = sync->point;
	if (signal->point)
		signal->chain = dma_fence_chain_alloc();
	return signal->point && !signal->chain ? -ENOMEM : 0;
}

/* Calls @add for each element of @array, of which the driver knows @size bytes. */
static __always_inline int
m50_submit_read(struct m50_submit *submit, const struct drm_m50_array *array, size_t size,
		int (*add)(struct m50_submit *submit, const union m50_element *element))
{
	int ret = array->count ? m50_args_array(m50_submit_drm(submit), array, size) : 0;
	union m50_element element;
	u32 i;

	for (i = 0; i < array->count && !ret; i++)
		ret = m50_args_element(m50_submit_drm(submit), array, i, &element, size) ?:
		      add(submit, &element);
	return ret;
}

static int m50_submit_check(struct drm_device *drm, const struct drm_m50_submit *args)
{
	if ((args->flags & M50_SUBMIT_ACK) && !(args->flags & M50_SUBMIT_WAIT))
		return m50_refuse(drm, -EINVAL, "M50_SUBMIT_ACK without M50_SUBMIT_WAIT");
	if (args->signals.count > M50_MAX_SYNCS)
		return m50_refuse(drm, -E2BIG, "%u syncobjs to signal, where a job can have %u",
				  args->signals.count, M50_MAX_SYNCS);
	return m50_args_flags(drm, args->flags,
			      M50_SUBMIT_WAIT | M50_SUBMIT_ACK | M50_SUBMIT_LARGE, 0);
}

static int m50_submit_create(struct m50_submit *submit)
{
	const struct drm_m50_submit *args = submit->args;
	struct m50_stream *stream __free(m50_stream) =
		m50_stream_lookup(m50_file_client(submit->file), args->stream);
	const struct m50_job_spec spec = {
		.tag = args->tag,
		.core_mask = args->core_mask,
		.buffers = args->buffers.count,
		.copies_in = args->copies_in.count,
		.copies_out = args->copies_out.count,
		.kernels = args->launches.count,
		.waits = args->waits.count,
		.spm_size = args->spm_size,
		.large = args->flags & M50_SUBMIT_LARGE,
		.awaited = args->flags & M50_SUBMIT_WAIT,
		.fenced = args->signals.count,
	};
	struct m50_job *job = IS_ERR(stream) ? ERR_CAST(stream) : m50_job_create(stream, &spec);

	if (IS_ERR(job))
		return PTR_ERR(job);
	submit->job = job;
	if (!args->signals.count)
		return 0;
	submit->signals = kcalloc(args->signals.count, sizeof(*submit->signals), GFP_KERNEL);
	return submit->signals ? 0 : -ENOMEM;
}

/* Builds the job. Whatever this returns, the caller goes on to publish and to finish. */
int m50_submit_prepare(struct m50_submit *submit, struct drm_file *file,
		       struct drm_m50_submit *args)
{
	*submit = (struct m50_submit){ .file = file, .args = args };
	return m50_submit_check(m50_submit_drm(submit), args) ?: m50_submit_create(submit) ?:
	       m50_submit_read(submit, &args->buffers, sizeof(struct drm_m50_buffer_ref),
			       m50_submit_add_buffer) ?:
	       m50_submit_add_spm(submit) ?:
	       m50_submit_read(submit, &args->copies_in, sizeof(struct drm_m50_copy),
			       m50_submit_add_copy_in) ?:
	       m50_submit_read(submit, &args->launches, sizeof(struct drm_m50_launch),
			       m50_submit_add_launch) ?:
	       m50_submit_read(submit, &args->copies_out, sizeof(struct drm_m50_copy),
			       m50_submit_add_copy_out) ?:
	       m50_submit_read(submit, &args->waits, sizeof(struct drm_m50_sync),
			       m50_submit_add_wait) ?:
	       m50_submit_read(submit, &args->signals, sizeof(struct drm_m50_sync),
			       m50_submit_add_signal);
}

/* Gives the syncobjs the job's fence, if it is queued. */
void m50_submit_publish(struct m50_submit *submit)
{
	struct dma_fence *fence = submit->job ? m50_job_fence(submit->job) : NULL;
	unsigned int i;

	for (i = 0; i < submit->nr_signals; i++) {
		struct m50_signal *signal = &submit->signals[i];

		if (!fence)
			dma_fence_chain_free(signal->chain);
		else if (signal->chain)
			drm_syncobj_add_point(signal->syncobj, signal->chain, fence, signal->point);
		else
			drm_syncobj_replace_fence(signal->syncobj, fence);
		drm_syncobj_put(signal->syncobj);
	}
	kfree(submit->signals);
}

/*
 * Fills in the outputs, after the wait if one was asked for. Once the job is queued,
 * nothing may fail the ioctl or have it restarted.
 */
void m50_submit_finish(struct m50_submit *submit)
{
	struct drm_m50_submit *args = submit->args;
	struct m50_wait wait = {
		.deadline = m50_args_deadline(args->deadline_ns),
		.ack = args->flags & M50_SUBMIT_ACK,
	};

	if (!submit->job)
		return;

	if (m50_job_seqno(submit->job)) {
		int ret = args->flags & M50_SUBMIT_WAIT ? m50_job_wait(submit->job, &wait) : 0;

		args->seqno = m50_job_seqno(submit->job);
		args->status = ret == -ERESTARTSYS ? -EINTR : ret ?: wait.result.status;
		args->stream_error = wait.stream_error;
	}
	m50_job_put(submit->job);
}

int m50_ioctl_submit(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct m50_submit submit;
	int ret = m50_submit_prepare(&submit, file, data) ?: m50_job_submit(submit.job);

	m50_submit_publish(&submit);
	m50_submit_finish(&submit);
	return ret;
}
