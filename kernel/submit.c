// SPDX-License-Identifier: GPL-2.0-only
/* DRM_IOCTL_M50_SUBMIT: all that can fail is done before the job is queued. */

#include <linux/dma-fence-chain.h>
#include <linux/nospec.h>
#include <linux/uaccess.h>

#include <drm/drm_file.h>
#include <drm/drm_syncobj.h>

#include "core/bo.h"
#include "core/client.h"
#include "core/fence.h"
#include "drv.h"
#include "submit.h"

#define M50_ACCESS_ALL	(M50_ACCESS_READ | M50_ACCESS_WRITE | M50_ACCESS_WHOLE)

static_assert(M50_MAX_LAUNCHES <= M50_RING_ROOM);

/* A job with what keeps its stream alive. Its arrays follow it in memory. */
struct m50_user_job {
	struct m50_job job;
	struct m50_queue *queue;
};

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

static void m50_submit_free_job(struct m50_hold *hold)
{
	struct m50_user_job *user_job = container_of(hold, struct m50_user_job, job.hold);
	struct m50_job *job = &user_job->job;
	unsigned int i;

	m50_job_release_deps(job);
	m50_gang_put(job->gang);
	dma_fence_put(job->fence);
	for (i = 0; i < job->nr_refs; i++)
		m50_bo_put(m50_mem_bo(job->refs[i].mem));
	m50_queue_put(user_job->queue);
	kvfree(user_job);
}

static int m50_submit_alloc_job(struct m50_submit *submit)
{
	const struct drm_m50_submit *args = submit->args;
	u32 copies = args->copies_in.count + args->copies_out.count;
	struct m50_user_job *user_job;
	struct m50_job *job;

	user_job = kvzalloc(sizeof(*user_job) + copies * sizeof(*job->copies) +
			    args->launches.count * sizeof(*job->kernels) +
			    args->buffers.count * sizeof(*job->refs) +
			    args->waits.count * sizeof(*job->deps), GFP_KERNEL_ACCOUNT);
	if (!user_job)
		return -ENOMEM;

	kref_get(&submit->queue->kref);
	user_job->queue = submit->queue;
	job = &user_job->job;
	m50_hold_init(&job->hold, m50_submit_free_job);
	job->copies = (void *)(user_job + 1);
	job->kernels = (void *)(job->copies + copies);
	job->refs = (void *)(job->kernels + args->launches.count);
	job->deps = (void *)(job->refs + args->buffers.count);
	job->caller = m50_current_caller();
	job->core_mask = args->core_mask;
	job->result.tag = args->tag;
	job->awaited = (args->flags & M50_SUBMIT_WAIT) || args->signals.count;
	submit->job = job;
	return 0;
}

/* Returns the job's buffer @index, if it is of the right kind and has all of @access. */
static struct m50_ref *m50_submit_ref(struct m50_job *job, u32 index, bool device, u32 access)
{
	struct m50_ref *ref;

	if (index >= job->nr_refs)
		return NULL;
	ref = &job->refs[array_index_nospec(index, job->nr_refs)];
	return ref->mem->device == device && (ref->access & access) == access ? ref : NULL;
}

static bool m50_submit_holds(struct m50_ref *ref, u64 offset, u64 size)
{
	return ref && m50_bo_holds(m50_mem_bo(ref->mem), offset, size);
}

static u64 m50_submit_chip_addr(struct m50_ref *ref, u64 offset)
{
	return m50_mem_bo(ref->mem)->node.start + offset;
}

static u64 m50_submit_ipu_addr(struct m50_ref *ref, u64 offset)
{
	return m50_chip_ipu_addr(m50_submit_chip_addr(ref, offset));
}

static int m50_submit_add_buffer(struct m50_submit *submit, const union m50_element *element)
{
	u32 access = element->ref.access;
	struct m50_job *job = submit->job;
	struct m50_bo *bo;

	if (!access || (access & ~M50_ACCESS_ALL) ||
	    ((access & M50_ACCESS_WHOLE) && !(access & M50_ACCESS_WRITE)))
		return -EINVAL;

	bo = m50_bo_lookup(submit->file, element->ref.handle);
	if (IS_ERR(bo))
		return PTR_ERR(bo);
	job->refs[job->nr_refs++] = (struct m50_ref){ &bo->mem, access };
	return 0;
}

static int m50_submit_add_copy(struct m50_job *job, const struct drm_m50_copy *copy, bool in)
{
	struct m50_ref *host = m50_submit_ref(job, copy->host, false,
					      in ? M50_ACCESS_READ : M50_ACCESS_WRITE);
	struct m50_ref *device = m50_submit_ref(job, copy->device, true, in ? M50_ACCESS_WRITE : 0);

	if (!copy->size || !m50_submit_holds(host, copy->host_offset, copy->size) ||
	    !m50_submit_holds(device, copy->device_offset, copy->size))
		return -EINVAL;

	if (in && copy->size == m50_mem_bo(device->mem)->size)
		device->access |= M50_ACCESS_WHOLE;
	job->copies[job->nr_in + job->nr_out] = (struct m50_copy){
		.map = &m50_mem_bo(host->mem)->map,
		.offset = copy->host_offset,
		.chip = m50_submit_chip_addr(device, copy->device_offset),
		.size = copy->size,
	};
	job->nr_in += in;
	job->nr_out += !in;
	return 0;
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
	struct m50_job *job = submit->job;
	struct m50_kernel *kernel = &job->kernels[job->nr_kernels];
	struct m50_ref *code = m50_submit_ref(job, launch->code, true, 0), *param;

	kernel->icache = launch->flags & M50_LAUNCH_ICACHE;
	if (launch->code_size > M50_MAX_CODE_SIZE)
		return -E2BIG;
	if ((launch->flags & ~(M50_LAUNCH_ICACHE | M50_LAUNCH_PARAM_SPM)) ||
	    (!launch->code_size && !kernel->icache) ||
	    !m50_submit_holds(code, launch->code_offset, launch->code_size ?: 1))
		return -EINVAL;
	kernel->code = m50_submit_ipu_addr(code, launch->code_offset);
	kernel->length = launch->code_size ?: M50_MAX_CODE_SIZE;

	if (launch->flags & M50_LAUNCH_PARAM_SPM) {
		if (launch->param || launch->param_offset >= job->spm.size)
			return -EINVAL;
		kernel->param = M50_SPM_ADDR + launch->param_offset;
	} else {
		param = m50_submit_ref(job, launch->param, true, 0);
		if (!m50_submit_holds(param, launch->param_offset, 1))
			return -EINVAL;
		kernel->param = m50_submit_ipu_addr(param, launch->param_offset);
	}

	job->nr_kernels++;
	return 0;
}

static int m50_submit_add_spm(struct m50_submit *submit)
{
	const struct drm_m50_submit *args = submit->args;
	struct m50_ref *ref;

	if (!args->spm_size)
		return args->spm_buffer || args->spm_offset ? -EINVAL : 0;

	ref = m50_submit_ref(submit->job, args->spm_buffer, false, M50_ACCESS_READ);
	if (!args->launches.count || !m50_submit_holds(ref, args->spm_offset, args->spm_size))
		return -EINVAL;

	submit->job->spm = (struct m50_copy){
		.map = &m50_mem_bo(ref->mem)->map,
		.offset = args->spm_offset,
		.size = args->spm_size,
	};
	return 0;
}

static int m50_submit_add_wait(struct m50_submit *submit, const union m50_element *element)
{
	struct m50_job *job = submit->job;
	int ret;

	if (element->sync.pad)
		return -EINVAL;

	ret = drm_syncobj_find_fence(submit->file, element->sync.handle, element->sync.point, 0,
				     &job->deps[job->nr_deps]);
	job->nr_deps += !ret;
	return ret;
}

static int m50_submit_add_signal(struct m50_submit *submit, const union m50_element *element)
{
	struct m50_signal *signal = &submit->signals[submit->nr_signals];

	if (element->sync.pad)
		return -EINVAL;

	signal->syncobj = drm_syncobj_find(submit->file, element->sync.handle);
	if (!signal->syncobj)
		return -ENOENT;
	submit->nr_signals++;

	signal->point = element->sync.point;
	if (signal->point)
		signal->chain = dma_fence_chain_alloc();
	return signal->point && !signal->chain ? -ENOMEM : 0;
}

/* Calls @add for each element of @array, of which the driver knows @size bytes. */
static int m50_submit_read(struct m50_submit *submit, const struct drm_m50_array *array,
			   size_t size,
			   int (*add)(struct m50_submit *submit, const union m50_element *element))
{
	const void __user *from = u64_to_user_ptr(array->ptr);
	union m50_element element;
	int ret = m50_array_check(array, size);
	u32 i;

	for (i = 0; i < array->count && !ret; i++, from += array->stride)
		ret = copy_struct_from_user(&element, size, from, array->stride) ?:
		      add(submit, &element);
	return ret;
}

static int m50_submit_check(struct m50_device *mdev, const struct drm_m50_submit *args)
{
	if ((args->flags & ~(M50_SUBMIT_WAIT | M50_SUBMIT_ACK)) || args->flags == M50_SUBMIT_ACK ||
	    (args->core_mask & ~mdev->fuses.core_mask))
		return -EINVAL;

	if (args->buffers.count > M50_MAX_BUFFERS || args->launches.count > M50_MAX_LAUNCHES ||
	    args->copies_in.count > M50_MAX_COPIES || args->copies_out.count > M50_MAX_COPIES ||
	    args->waits.count > M50_MAX_SYNCS || args->signals.count > M50_MAX_SYNCS ||
	    args->spm_size > M50_SPM_SIZE)
		return -E2BIG;
	return 0;
}

static int m50_submit_parse(struct m50_submit *submit)
{
	const struct drm_m50_submit *args = submit->args;

	if (args->signals.count) {
		submit->signals = kcalloc(args->signals.count, sizeof(*submit->signals),
					  GFP_KERNEL);
		submit->fence = kzalloc(sizeof(*submit->fence), GFP_KERNEL_ACCOUNT);
		if (!submit->signals || !submit->fence)
			return -ENOMEM;
	}

	return m50_submit_alloc_job(submit) ?:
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

/* Does all that can fail. Whatever it returns, the caller goes on to publish and finish. */
int m50_submit_prepare(struct m50_submit *submit, struct drm_file *file,
		       struct drm_m50_submit *args)
{
	struct m50_client *client = file->driver_priv;
	int ret = m50_submit_check(client->mdev, args);

	*submit = (struct m50_submit){ .file = file, .args = args };
	if (ret)
		return ret;
	submit->queue = m50_queue_get(client, args->stream);
	return submit->queue ? m50_submit_parse(submit) : -ENOENT;
}

/* Under the scheduler's lock. The caller then advances the stream. */
int m50_submit_queue(struct m50_submit *submit)
{
	struct m50_job *job = submit->job;
	int ret = m50_stream_submit(&submit->queue->stream, job);

	if (ret)
		return ret;

	if (submit->fence)
		job->fence = m50_fence_init(submit->fence, submit->queue->fence_context,
					    job->seqno);
	submit->fence = NULL;
	submit->queued = true;
	return 0;
}

/* Gives the syncobjs the job's fence, if it is queued. */
void m50_submit_publish(struct m50_submit *submit)
{
	struct dma_fence *fence = submit->queued ? submit->job->fence : NULL;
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
	kfree(submit->fence);
}

/* The job is queued, so nothing here may fail the ioctl or have it restarted. */
static void m50_submit_wait(struct m50_submit *submit)
{
	struct drm_m50_submit *args = submit->args;
	struct drm_m50_wait wait = {
		.flags = args->flags & M50_SUBMIT_ACK ? M50_WAIT_ACK : 0,
		.seqno = args->seqno,
		.deadline_ns = args->deadline_ns,
	};
	int ret = m50_queue_wait(submit->queue, &wait);

	if (ret == -ETIME || ret == -ERESTARTSYS)
		args->status = ret == -ETIME ? -ETIME : -EINTR;
	else
		args->status = submit->job->result.status;
	args->stream_error = wait.stream_error;
}

/* Fills in the outputs, after the wait if one was asked for. */
void m50_submit_finish(struct m50_submit *submit)
{
	struct m50_device *mdev = to_m50_device(submit->file->minor->dev);
	struct drm_m50_submit *args = submit->args;

	/* While the chip works. */
	if (!list_empty_careful(&mdev->sched.dead))
		m50_engine_reap(mdev);

	if (submit->queued) {
		args->seqno = submit->job->seqno;
		args->status = 0;
		args->stream_error = 0;
		if (args->flags & M50_SUBMIT_WAIT)
			m50_submit_wait(submit);
	}
	if (submit->job)
		m50_hold_put(&submit->job->hold);
	if (submit->queue)
		m50_queue_put(submit->queue);
}

int m50_ioctl_submit(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct m50_sched *s = &to_m50_device(drm)->sched;
	struct m50_submit submit;
	int ret = m50_submit_prepare(&submit, file, data);

	if (!ret) {
		guard(spinlock_irq)(&s->lock);
		ret = m50_submit_queue(&submit);
		m50_stream_advance(&submit.queue->stream);
		m50_sched_run(s);
	}
	m50_submit_publish(&submit);
	m50_submit_finish(&submit);
	return ret;
}
