// SPDX-License-Identifier: GPL-2.0-only
/* What the ioctls do: make streams and jobs, submit, cancel and collect. */

#include <linux/hash.h>

#include "fake.h"

static void *fake_alloc(struct fake *f, size_t size)
{
	void *object = kunit_kzalloc(f->test, size, GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(f->test, object);
	return object;
}

static struct m50_user *fake_user(struct fake *f, kuid_t uid)
{
	struct m50_user *user;

	list_for_each_entry(user, &f->sched.users, link) {
		if (uid_eq(user->uid, uid))
			return user;
	}

	user = fake_alloc(f, sizeof(*user));
	user->uid = uid;
	guard(m50_lock)(&f->base.lock);
	m50_share_add_user(&f->sched, user);
	return user;
}

/* Each stream has a client of its own, but they all learn together. */
struct m50_stream *fake_stream_of(struct fake *f, uid_t uid, u32 flags)
{
	struct fake_stream *fake = fake_alloc(f, sizeof(*fake));
	struct m50_stream *stream = &fake->stream;

	stream->owner.uid = KUIDT_INIT(uid);
	stream->user = fake_user(f, stream->owner.uid);
	f->lessons = f->lessons ?: fake_alloc(f, sizeof(*f->lessons));
	fake->account.lessons = f->lessons;
	stream->account = &fake->account;
	stream->flags = flags;
	stream->timeout_us = FAKE_TIMEOUT / NSEC_PER_USEC;
	fake_lock(f);
	m50_sched_add_stream(&f->sched, stream);
	fake_unlock(f);
	return stream;
}

struct m50_stream *fake_stream(struct fake *f)
{
	return fake_stream_of(f, 0, 0);
}

u64 fake_new_code(struct fake *f)
{
	return ++f->codes * GOLDEN_RATIO_64;
}

struct m50_contents *fake_mem(struct fake *f, bool device)
{
	struct m50_contents *mem = fake_alloc(f, sizeof(*mem));

	mem->device = device;
	mem->generation = f->base.generation;
	return mem;
}

static const char *fake_fence_name(struct dma_fence *fence)
{
	return "fake";
}

/* A job's memory is the test's, so that the test can look at it afterwards. */
static void fake_fence_release(struct dma_fence *fence)
{
}

static const struct dma_fence_ops fake_fence_ops = {
	.get_driver_name = fake_fence_name,
	.get_timeline_name = fake_fence_name,
	.release = fake_fence_release,
};

static void fake_job_ended(struct dma_fence *fence, struct dma_fence_cb *cb)
{
	struct fake_job *job = container_of(cb, struct fake_job, ended);
	struct fake_stream *stream = container_of(job->job.stream, struct fake_stream, stream);
	struct fake *f = job->fake;

	job->status = fence->error;
	f->hold.jobs++;
	fake_require(f, job->job.seqno == ++stream->ended, "jobs end in their stream's order");
	fake_require(f, job->status == job->job.result.status, "fence and result agree");
	fake_require(f, f->base.mode == M50_MODE_DEAD || !(job->in_rings || job->in_dma),
		     "a job ends after the hardware is done with it");
	if (job->status)
		return;

	fake_require(f, job->computed || !job->job.nr_kernels, "success needs all tiles");
	fake_require(f, job->bytes_out >= job->job.nr_out * job->copies[0].size,
		     "success needs all copies out");
}

static void fake_job_free(struct m50_lazy_ref *ref)
{
	struct fake_job *job = container_of(ref, struct fake_job, job.ref);

	fake_require(job->fake, !job->freed, "a job is freed once");
	fake_require(job->fake, !job->in_rings && !job->in_dma,
		     "a job keeps its buffers while the hardware has them");
	m50_deps_release(&job->job);
	m50_linked_put(&job->job);
	job->freed = true;
}

struct fake_job *fake_job(struct fake *f, u32 kernels)
{
	struct fake_job *job = fake_alloc(f, sizeof(*job));

	job->fake = f;
	job->status = -EINPROGRESS;
	dma_fence_init(&job->fence, &fake_fence_ops, &f->fence_lock, dma_fence_context_alloc(1), 1);
	m50_lazy_ref_init(&job->job.ref, fake_job_free);
	job->job.uses = job->uses;
	job->job.copies = job->copies;
	job->job.deps = &job->dep;
	job->job.fence = &job->fence;
	/* The scheduler only passes the pointer on. */
	job->job.kernels = &job->kernel;
	job->job.nr_kernels = kernels;
	return job;
}

/* Two kernels whose accesses are unknown, for the generation of memory that there is now. */
struct fake_job *fake_opaque_job(struct fake *f, s64 deadline_ns)
{
	struct fake_job *job = fake_job(f, 2);

	job->job.flags = M50_JOB_OPAQUE;
	job->job.needs = f->base.generation;
	job->job.deadline_us = div_s64(deadline_ns, NSEC_PER_USEC);
	return job;
}

void fake_job_uses(struct fake_job *job, struct m50_contents *mem, u32 access)
{
	job->uses[job->job.nr_uses++] = (struct m50_use){ mem, access };
}

/* Copy n is of @size bytes at chip address n MiB. */
void fake_job_copies(struct fake_job *job, u32 in, u32 out, u64 size)
{
	unsigned int i;

	job->job.nr_in = in;
	job->job.nr_out = out;
	for (i = 0; i < in + out; i++)
		job->copies[i] = (struct m50_copy){ .chip = i * SZ_1M, .size = size };
}

void fake_job_after(struct fake_job *job, struct dma_fence *fence)
{
	job->dep = dma_fence_get(fence);
	job->job.nr_deps = 1;
}

/* Unless the test has given the job some code, it is known to take no time. */
int fake_try_submit(struct m50_stream *stream, struct fake_job *job)
{
	struct fake *f = job->fake;
	int ret;

	fake_lock(f);
	job->job.stream = stream;
	if (!job->job.code) {
		job->job.code = fake_new_code(f);
		m50_learn_finished(&job->job, 0, 0);
	}
	ret = m50_sched_accepts(stream);
	if (!ret) {
		m50_sched_submit(&job->job);
		if (!job->unhurried)
			m50_sched_await(stream, 0);
		list_add_tail(&job->link, &f->jobs);
		dma_fence_add_callback(&job->fence, &job->ended, fake_job_ended);
		m50_phase_advance(stream);
		m50_sched_run(&f->sched);
	}
	fake_unlock(f);
	m50_lazy_ref_put(&job->job.ref);
	return ret;
}

struct fake_job *fake_submit(struct m50_stream *stream, struct fake_job *job)
{
	KUNIT_ASSERT_EQ(job->fake->test, fake_try_submit(stream, job), 0);
	return job;
}

/* Submits one kernel, for @cores or, with 0, for any one. */
struct fake_job *fake_queue(struct m50_stream *stream, u32 cores)
{
	struct fake_job *job = fake_job(to_fake(stream->sched), 1);

	job->job.core_mask = cores;
	return fake_submit(stream, job);
}

struct fake_job *fake_queue_using(struct m50_stream *stream, struct m50_contents *mem, u32 access)
{
	struct fake_job *job = fake_job(to_fake(stream->sched), 1);

	fake_job_uses(job, mem, access);
	return fake_submit(stream, job);
}

struct fake_job *fake_queue_copies(struct m50_stream *stream, u32 in, u32 out, u64 size)
{
	struct fake_job *job = fake_job(to_fake(stream->sched), 1);

	fake_job_copies(job, in, out, size);
	return fake_submit(stream, job);
}

void fake_close(struct m50_stream *stream)
{
	struct fake *f = to_fake(stream->sched);

	fake_lock(f);
	m50_sched_close_stream(stream);
	m50_sched_run(&f->sched);
	fake_unlock(f);
}

void fake_cancel(struct m50_stream *stream)
{
	struct fake *f = to_fake(stream->sched);

	fake_lock(f);
	m50_sched_cancel(stream);
	m50_sched_run(&f->sched);
	fake_unlock(f);
}

int fake_result(struct m50_stream *stream, u64 seqno, u32 flags, struct m50_wait *wait)
{
	struct fake *f = to_fake(stream->sched);
	int ret;

	*wait = (struct m50_wait){ .seqno = seqno, .ack = flags & M50_WAIT_ACK };
	fake_lock(f);
	ret = m50_sched_result(stream, wait);
	fake_unlock(f);
	return ret;
}

void fake_ack(struct m50_stream *stream)
{
	struct m50_wait wait;

	fake_result(stream, stream->finished, M50_WAIT_ACK, &wait);
}

void fake_expect_hang_in(struct fake *f, s64 ns)
{
	fake_pass(f, ns - 1);
	KUNIT_EXPECT_EQ(f->test, f->causes, 0);
	fake_pass(f, 1);
	KUNIT_EXPECT_EQ(f->test, f->causes, M50_CAUSE_HANG);
}
