// SPDX-License-Identifier: GPL-2.0-only
/* Building and submitting jobs. All that can fail is done before a job is queued. */

#include <linux/hash.h>
#include <linux/nospec.h>
#include <linux/slab.h>

#include "fence.h"
#include "hw/chip.h"
#include "internal.h"
#include "job.h"
#include "link/lease.h"
#include "link/linked.h"
#include "sched/deps.h"
#include "sched/phase.h"
#include "sched/sched.h"
#include "sched/stream.h"

/* These say more about a write. */
#define M50_ACCESS_HOW	(M50_ACCESS_WHOLE | M50_ACCESS_IDEMPOTENT | M50_ACCESS_SNAPSHOT)
#define M50_ACCESS_ALL	(M50_ACCESS_READ | M50_ACCESS_WRITE | M50_ACCESS_HOW)

static_assert(M50_MAX_LAUNCHES <= M50_RING_ROOM);

/* Its holder alone may take the locks of several chips. */
static DEFINE_MUTEX(m50_job_linked_mutex);

/* A job, with what the scheduler does not need of it. Its arrays follow in memory. */
struct m50_built_job {
	struct m50_job job;
	struct m50_job_spec spec;
	struct m50_fence *spare_fence;
	struct m50_grace_job grace;
	struct m50_guest guest;
};

static struct m50_built_job *m50_job_built(struct m50_job *job)
{
	return container_of(job, struct m50_built_job, job);
}

static struct m50_device *m50_job_device(const struct m50_job *job)
{
	return job->stream->client->mdev;
}

#define m50_job_refuse(job, ...)	m50_refuse(&m50_job_device(job)->drm, __VA_ARGS__)

static struct m50_bo *m50_job_bo(const struct m50_use *use)
{
	return container_of(use->contents, struct m50_bo, contents);
}

static void m50_job_free(struct m50_lazy_ref *ref)
{
	struct m50_job *job = container_of(ref, struct m50_job, ref);
	unsigned int i;

	m50_deps_release(job);
	m50_linked_put(job);
	if (job->needs) {
		m50_lease_leave(&m50_job_built(job)->guest);
		m50_grace_leave(&m50_job_device(job)->memory.grace, &m50_job_built(job)->grace);
	}
	dma_fence_put(job->fence);
	kfree(m50_job_built(job)->spare_fence);
	for (i = 0; i < job->nr_uses; i++)
		m50_buffer_put(m50_job_bo(&job->uses[i]));
	m50_stream_put(job->stream);
	kvfree(m50_job_built(job));
}

static int m50_job_check_spec(struct m50_device *mdev, const struct m50_job_spec *spec)
{
	u32 copies = spec->large ? M50_LARGE_COPIES : M50_MAX_COPIES;
	const struct {
		u64 count, limit;
		const char *name;
	} *row, rows[] = {
		{ spec->buffers, spec->large ? M50_LARGE_BUFFERS : M50_MAX_BUFFERS, "buffers" },
		{ spec->copies_in, copies, "copies in" },
		{ spec->copies_out, copies, "copies out" },
		{ spec->kernels, M50_MAX_LAUNCHES, "kernels" },
		{ spec->waits, M50_MAX_SYNCS, "fences to wait for" },
		{ spec->spm_size, M50_SPM_SIZE, "bytes of scratchpad" },
	};

	if (spec->core_mask & ~mdev->properties.fuses.core_mask)
		return m50_refuse(&mdev->drm, -EINVAL, "cores %#x, of which the chip has only %#x",
				  spec->core_mask, mdev->properties.fuses.core_mask);

	for (row = rows; row < rows + ARRAY_SIZE(rows); row++) {
		if (row->count > row->limit)
			return m50_refuse(&mdev->drm, -E2BIG, "%llu %s, where a job can have %llu",
					  row->count, row->name, row->limit);
	}
	return 0;
}

static void m50_job_hash(struct m50_job *job, u64 value)
{
	job->code = (rol64(job->code, 32) ^ value) * GOLDEN_RATIO_64;
}

static void m50_job_hash_kernel(struct m50_job *job, const struct m50_kernel *kernel)
{
	m50_job_hash(job, kernel->code ^ ((u64)kernel->length << 48));
}

static void m50_job_make_opaque(struct m50_built_job *built)
{
	struct m50_job *job = &built->job;
	struct m50_device *mdev = m50_job_device(job);

	job->needs = built->spec.generation;
	job->flags |= M50_JOB_OPAQUE;
	m50_grace_enter(&mdev->memory.grace, &built->grace);
	m50_lease_join(&built->guest, job, &mdev->links, task_tgid(current));
}

/**
 * m50_job_create() - Begin a job, for the calling thread.
 * @stream: The stream that it is for.
 * @spec: What it is to have. Its buffers and scratchpad block are added first, and its
 *        copies in before its copies out.
 *
 * Return: a reference for m50_job_put(), or an ERR_PTR().
 */
struct m50_job *m50_job_create(struct m50_stream *stream, const struct m50_job_spec *spec)
{
	int ret = m50_job_check_spec(stream->client->mdev, spec);
	u32 copies = spec->copies_in + spec->copies_out;
	struct m50_built_job *built;
	struct m50_job *job;

	if (ret)
		return ERR_PTR(ret);

	built = kvzalloc(sizeof(*built) + copies * sizeof(*job->copies) +
			 spec->kernels * sizeof(*job->kernels) +
			 spec->buffers * sizeof(*job->uses) + spec->waits * sizeof(*job->deps),
			 GFP_KERNEL_ACCOUNT);
	if (!built)
		return ERR_PTR(-ENOMEM);
	built->spec = *spec;

	job = &built->job;
	m50_lazy_ref_init(&job->ref, m50_job_free);
	kref_get(&stream->kref);
	job->stream = stream;
	job->copies = (void *)(built + 1);
	job->kernels = (void *)(job->copies + copies);
	job->uses = (void *)(job->kernels + spec->kernels);
	job->deps = (void *)(job->uses + spec->buffers);
	job->caller = m50_current_caller();
	job->core_mask = spec->core_mask;
	job->result.tag = spec->tag;
	job->awaited = spec->awaited || spec->fenced;
	job->deadline_us = spec->deadline_us;
	m50_job_hash(job, spec->code_serial << 2 | (hweight32(spec->core_mask) ?: 1));
	if (spec->generation)
		m50_job_make_opaque(built);

	if (spec->fenced)
		built->spare_fence = kzalloc(sizeof(*built->spare_fence), GFP_KERNEL_ACCOUNT);
	if (spec->fenced && !built->spare_fence) {
		m50_job_put(job);
		return ERR_PTR(-ENOMEM);
	}
	return job;
}
EXPORT_SYMBOL_GPL(m50_job_create);

/**
 * m50_job_put() - Drop the reference from m50_job_create(). A submitted job goes on.
 * @job: The job.
 */
void m50_job_put(struct m50_job *job)
{
	m50_lazy_ref_put(&job->ref);
}
EXPORT_SYMBOL_GPL(m50_job_put);

/**
 * m50_job_add_buffer() - Name a buffer that a job touches.
 * @job: The job.
 * @bo: A buffer of the same chip, to which the job takes a reference.
 * @access: M50_ACCESS_* bits. They decide whether the job can be rerun, and whether it
 *          has lost its data.
 *
 * Return: 0 or -EINVAL.
 */
int m50_job_add_buffer(struct m50_job *job, struct m50_bo *bo, u32 access)
{
	if (WARN_ON(job->nr_uses == m50_job_built(job)->spec.buffers ||
		    bo->memory != &m50_job_device(job)->memory))
		return -EINVAL;
	if (!access || (access & ~M50_ACCESS_ALL) ||
	    ((access & M50_ACCESS_HOW) && !(access & M50_ACCESS_WRITE)) ||
	    ((access & M50_ACCESS_SNAPSHOT) && (bo->contents.device || (access & M50_ACCESS_READ))))
		return m50_job_refuse(job, -EINVAL, "buffer %u cannot have the access %#x",
				      job->nr_uses, access);

	drm_gem_object_get(&bo->base);
	job->uses[job->nr_uses++] = (struct m50_use){ &bo->contents, access };
	return 0;
}
EXPORT_SYMBOL_GPL(m50_job_add_buffer);

/*
 * Returns the use of the buffer at @place, if that is of the right kind, has all of
 * @access and holds @size bytes there. Otherwise it refuses @what, and returns NULL.
 */
static struct m50_use *m50_job_find(struct m50_job *job, const char *what, struct m50_place place,
				    u64 size, bool device, u32 access)
{
	u32 index = place.buffer;
	struct m50_use *use;

	if (index >= job->nr_uses)
		return m50_job_refuse(job, NULL, "%s: the job has no buffer %u", what, index);

	use = &job->uses[array_index_nospec(index, job->nr_uses)];
	if (use->contents->device != device)
		return m50_job_refuse(job, NULL, "%s: buffer %u is not %s memory", what, index,
				      device ? "device" : "host");
	if ((use->access & access) != access)
		return m50_job_refuse(job, NULL, "%s: buffer %u lacks the access to %s", what,
				      index, access == M50_ACCESS_READ ? "read" : "write");
	if (!m50_bo_holds(m50_job_bo(use), place.offset, size))
		return m50_job_refuse(job, NULL, "%s: %llu bytes at %llu pass the end of buffer %u",
				      what, size, place.offset, index);
	return use;
}

static u64 m50_job_chip_addr(const struct m50_use *use, u64 offset)
{
	return m50_job_bo(use)->node.start + offset;
}

/**
 * m50_job_set_spm() - Say where a job's scratchpad block comes from.
 * @job: The job, which needs a kernel. The block is put at %M50_SPM_ADDR on each of its
 *       cores before the first one.
 * @from: A place in a host buffer that the job reads.
 *
 * Return: 0 or -EINVAL.
 */
int m50_job_set_spm(struct m50_job *job, struct m50_place from)
{
	const struct m50_job_spec *spec = &m50_job_built(job)->spec;
	struct m50_use *use;

	if (!spec->spm_size)
		return m50_job_refuse(job, -EINVAL, "a place for a scratchpad block of no bytes");
	if (!spec->kernels)
		return m50_job_refuse(job, -EINVAL, "a scratchpad block, but no kernel");

	use = m50_job_find(job, "scratchpad block", from, spec->spm_size, false, M50_ACCESS_READ);
	if (!use)
		return -EINVAL;
	job->spm = (struct m50_copy){
		.map = &m50_job_bo(use)->map,
		.offset = from.offset,
		.size = spec->spm_size,
	};
	return 0;
}
EXPORT_SYMBOL_GPL(m50_job_set_spm);

/**
 * m50_job_add_copy() - Add a copy between two of a job's buffers.
 * @job: The job.
 * @host: The place in a host buffer.
 * @device: The place in a device buffer.
 * @size: Bytes.
 * @to_chip: It is a copy in, which is done before the kernels. So is one to a buffer with
 *           %M50_ACCESS_SNAPSHOT, which is added before the other copies out.
 *
 * Return: 0 or -EINVAL.
 */
int m50_job_add_copy(struct m50_job *job, struct m50_place host, struct m50_place device,
		     u64 size, bool to_chip)
{
	const struct m50_job_spec *spec = &m50_job_built(job)->spec;
	const char *what = to_chip ? "copy in" : "copy out";
	u32 outs = job->nr_snapshots + job->nr_out;
	struct m50_use *near, *far;
	bool snapshot;

	if (WARN_ON(to_chip ? outs || job->nr_in == spec->copies_in : outs == spec->copies_out))
		return -EINVAL;
	if (!size)
		return m50_job_refuse(job, -EINVAL, "%s: no bytes", what);

	near = m50_job_find(job, what, host, size, false,
			    to_chip ? M50_ACCESS_READ : M50_ACCESS_WRITE);
	if (!near)
		return -EINVAL;
	far = m50_job_find(job, what, device, size, true, to_chip ? M50_ACCESS_WRITE : 0);
	if (!far)
		return -EINVAL;

	snapshot = near->access & M50_ACCESS_SNAPSHOT;
	if (snapshot && job->nr_out)
		return m50_job_refuse(job, -EINVAL, "a snapshot behind another copy out");

	if (to_chip && size == m50_job_bo(far)->size)
		far->access |= M50_ACCESS_WHOLE;
	job->copies[job->nr_in + job->nr_out] = (struct m50_copy){
		.map = &m50_job_bo(near)->map,
		.offset = host.offset,
		.chip = m50_job_chip_addr(far, device.offset),
		.size = size,
	};
	job->nr_snapshots += snapshot;
	job->nr_in += to_chip || snapshot;
	job->nr_out += !to_chip && !snapshot;
	return 0;
}
EXPORT_SYMBOL_GPL(m50_job_add_copy);

/* Finds the address at which kernels see @size bytes at @place. */
static int m50_job_ipu_addr(struct m50_job *job, const char *what, struct m50_place place,
			    u64 size, u64 *addr)
{
	struct m50_use *use = m50_job_find(job, what, place, size, true, 0);

	if (!use)
		return -EINVAL;
	*addr = m50_chip_ipu_addr(m50_job_chip_addr(use, place.offset));
	return 0;
}

static int m50_job_param_addr(struct m50_job *job, const struct m50_kernel_spec *spec, u64 *addr)
{
	if (!spec->param_in_spm)
		return m50_job_ipu_addr(job, "parameters", spec->param, 1, addr);
	if (spec->param.buffer || spec->param.offset >= job->spm.size)
		return m50_job_refuse(job, -EINVAL, "parameters: not within the scratchpad block");
	*addr = M50_SPM_ADDR + spec->param.offset;
	return 0;
}

/**
 * m50_job_add_kernel() - Add a kernel, to run after those added before it.
 * @job: The job.
 * @spec: The kernel.
 *
 * Return: 0, -EINVAL, or -E2BIG if its code is too long.
 */
int m50_job_add_kernel(struct m50_job *job, const struct m50_kernel_spec *spec)
{
	struct m50_kernel *kernel = &job->kernels[job->nr_kernels];
	int ret;

	if (WARN_ON(job->nr_kernels == m50_job_built(job)->spec.kernels))
		return -EINVAL;
	if (spec->code_size > M50_MAX_CODE_SIZE)
		return m50_job_refuse(job, -E2BIG, "code: %u bytes are too many", spec->code_size);
	if (!spec->code_size && !spec->icache)
		return m50_job_refuse(job, -EINVAL, "code: no bytes, and no instruction cache");

	kernel->icache = spec->icache;
	kernel->length = spec->code_size ?: M50_MAX_CODE_SIZE;
	ret = m50_job_ipu_addr(job, "code", spec->code, spec->code_size ?: 1, &kernel->code) ?:
	      m50_job_param_addr(job, spec, &kernel->param);
	if (ret)
		return ret;

	/* Another buffer at the same address has other code. */
	m50_job_hash(job, m50_job_bo(&job->uses[array_index_nospec(spec->code.buffer,
								   job->nr_uses)])->serial);
	m50_job_hash_kernel(job, kernel);
	job->nr_kernels++;
	return 0;
}

/**
 * m50_job_add_opaque() - Add kernels whose code and parameters may lie anywhere.
 * @job: The job, which must be opaque.
 * @kernels: The kernels. The job's scratchpad block is at %M50_SPM_ADDR for them.
 * @count: How many there are.
 *
 * Return: 0, or -EINVAL if the job has no room for them.
 */
int m50_job_add_opaque(struct m50_job *job, const struct m50_kernel *kernels, u32 count)
{
	if (WARN_ON(!job->needs || count > m50_job_built(job)->spec.kernels - job->nr_kernels))
		return -EINVAL;
	memcpy(job->kernels + job->nr_kernels, kernels, count * sizeof(*kernels));
	job->nr_kernels += count;
	while (count--)
		m50_job_hash_kernel(job, kernels++);
	return 0;
}
EXPORT_SYMBOL_GPL(m50_job_add_opaque);

/**
 * m50_job_add_wait() - Have a job start only after a fence, and be cancelled if that fails.
 * @job: The job.
 * @fence: The fence, to which the job takes a reference.
 *
 * Return: 0, or -EINVAL if the job has no room for it.
 */
int m50_job_add_wait(struct m50_job *job, struct dma_fence *fence)
{
	if (WARN_ON(job->nr_deps == m50_job_built(job)->spec.waits))
		return -EINVAL;
	job->deps[job->nr_deps++] = dma_fence_get(fence);
	return 0;
}

/* Under the chip's lock, on a stream that accepts it. */
static void m50_job_queue(struct m50_job *job)
{
	struct m50_built_job *built = m50_job_built(job);

	m50_sched_submit(job);
	if (built->spare_fence)
		job->fence = m50_fence_init(built->spare_fence, job->stream->fence_context,
					    job->seqno);
	built->spare_fence = NULL;
}

/* For an @error of m50_sched_accepts(). */
static int m50_job_not_accepted(struct m50_job *job, int error)
{
	return m50_job_refuse(job, error, "%s",
			      error == -ENOENT ? "the stream has been destroyed" :
			      error == -ENOSPC ? "the stream's queue is full" :
			      error == -EBUSY ? "the stream fails fast, and a reset is under way" :
			      error == -EIO ? "the chip is failed" : "the chip is lost");
}

/* While the chip works on the job, its submitter frees what earlier ones have left. */
static void m50_job_reap(struct m50_job *job)
{
	struct m50_base *base = job->stream->sched->base;

	if (!list_empty_careful(&base->to_reap))
		m50_base_reap(base);
}

/**
 * m50_job_submit() - Queue a job on its stream. This may succeed only once for a job.
 * @job: The job.
 *
 * Return: 0 exactly if it is queued. Otherwise -ENOSPC, -EBUSY, -ENOENT, -EIO or -ENODEV.
 */
int m50_job_submit(struct m50_job *job)
{
	struct m50_sched *s = job->stream->sched;
	int ret;

	m50_lock_take(&s->base->lock);
	ret = m50_sched_accepts(job->stream);
	if (!ret) {
		m50_job_queue(job);
		if (job == m50_stream_head(job->stream))
			m50_phase_advance(job->stream);
		m50_sched_run(s);
	}
	m50_lock_drop(&s->base->lock);

	m50_job_reap(job);
	return ret ? m50_job_not_accepted(job, ret) : 0;
}
EXPORT_SYMBOL_GPL(m50_job_submit);

/* In one step: a job that slipped in between two members could wait for the first. */
static int m50_job_queue_linked(struct m50_job *const *jobs, unsigned int count)
{
	struct m50_job *refused = NULL;
	unsigned int i;
	int ret = 0;

	guard(mutex)(&m50_job_linked_mutex);
	/* As spin_lock_irq() would. */
	if (!IS_ENABLED(CONFIG_PREEMPT_RT))
		local_irq_disable();
	for (i = 0; i < count; i++) {
		spin_lock_nest_lock(&m50_job_device(jobs[i])->base.lock.spin,
				    &m50_job_linked_mutex);
		if (!ret) {
			refused = jobs[i];
			ret = m50_sched_accepts(refused->stream);
		}
	}
	for (i = 0; i < count && !ret; i++)
		m50_job_queue(jobs[i]);
	while (count--)
		spin_unlock(&m50_job_device(jobs[count])->base.lock.spin);
	if (!IS_ENABLED(CONFIG_PREEMPT_RT))
		local_irq_enable();
	return ret ? m50_job_not_accepted(refused, ret) : 0;
}

/**
 * m50_job_submit_linked() - Queue jobs whose kernels talk over the links: all, or none.
 * @jobs: Jobs with kernels, for neighbouring chips from left to right. They start together,
 *        and end together with one status. If this fails, they cannot be submitted again.
 * @count: 2 to %M50_MAX_LINKED.
 *
 * Return: as m50_job_submit(); or -EINVAL or -ENOMEM.
 */
int m50_job_submit_linked(struct m50_job *const *jobs, unsigned int count)
{
	struct m50_links *chips[M50_MAX_LINKED];
	unsigned int i, j;
	int ret;

	if (WARN_ON(count < 2 || count > M50_MAX_LINKED))
		return -EINVAL;

	for (i = 0; i < count; i++) {
		chips[i] = &m50_job_device(jobs[i])->links;
		if (WARN_ON(jobs[i]->needs))
			return -EINVAL;
		if (!jobs[i]->nr_kernels)
			return m50_job_refuse(jobs[i], -EINVAL, "linked job %u has no kernel", i);
		for (j = 0; j < i; j++) {
			if (chips[j] == chips[i])
				return m50_job_refuse(jobs[i], -EINVAL,
						      "linked jobs %u and %u share a chip", j, i);
		}
	}

	ret = m50_linked_join(jobs, chips, count) ?: m50_job_queue_linked(jobs, count);
	for (i = 0; i < count && !ret; i++) {
		struct m50_stream *stream = jobs[i]->stream;

		guard(m50_lock)(&stream->sched->base->lock);
		m50_phase_advance(stream);
		m50_sched_run(stream->sched);
	}
	for (i = 0; i < count; i++)
		m50_job_reap(jobs[i]);
	return ret;
}

/**
 * m50_job_seqno() - A job's number in its stream.
 * @job: The job.
 *
 * Return: the number, counting from 1; 0 until the job is queued.
 */
u64 m50_job_seqno(const struct m50_job *job)
{
	return job->seqno;
}

/**
 * m50_job_cores() - The cores that a job has got.
 * @job: The job.
 *
 * Return: their mask; 0 until it has started.
 */
u32 m50_job_cores(struct m50_job *job)
{
	guard(m50_lock)(&job->stream->sched->base->lock);
	return job->result.cores;
}
EXPORT_SYMBOL_GPL(m50_job_cores);

/**
 * m50_job_fence() - The fence that signals at a job's end, with its status as the error.
 * @job: The job, which has a reference to it.
 *
 * Return: the fence; NULL unless the job is queued, and was made with m50_job_spec.fenced.
 */
struct dma_fence *m50_job_fence(const struct m50_job *job)
{
	return job->fence;
}

/**
 * m50_job_wait() - Wait for a queued job, whose result is then never forgotten.
 * @job: The job.
 * @wait: As for m50_stream_wait(), but this sets its seqno.
 *
 * Return: 0, -ETIME, -ERESTARTSYS or -ENOENT.
 */
int m50_job_wait(struct m50_job *job, struct m50_wait *wait)
{
	int ret;

	wait->seqno = job->seqno;
	ret = m50_stream_wait(job->stream, wait);
	if (ret != -ENODATA)
		return ret;
	wait->result = job->result;
	return 0;
}
EXPORT_SYMBOL_GPL(m50_job_wait);
