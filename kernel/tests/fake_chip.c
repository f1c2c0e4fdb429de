// SPDX-License-Identifier: GPL-2.0-only
/* The scheduler's ops, and the hardware, timer and workers behind them. */

#include "fake.h"
#include "hw/chip.h"

#define FAKE_SPM(core)		(SZ_1G * (1ULL + (core)))
#define FAKE_SETTLE_ROUNDS	10000

/* The one call into the hardware layer that is not an op. */
u64 m50_chip_spm_addr(unsigned int core)
{
	return FAKE_SPM(core);
}

/* KUnit cannot report under a spinlock, so fake_unlock() does that. */
void fake_require(struct fake *f, bool holds, const char *rule)
{
	if (!holds && !f->broken_rule)
		f->broken_rule = rule;
}

static struct fake *fake_touch(struct m50_sched *s)
{
	m50_lock_assert_held(&s->base->lock);
	fake_require(to_fake(s), m50_base_live(s->base), "a halted chip is left alone");
	return to_fake(s);
}

static ktime_t fake_now(struct m50_base *base)
{
	return container_of(base, struct fake, base)->now;
}

static void fake_arm(struct m50_base *base, ktime_t when)
{
	struct fake *f = container_of(base, struct fake, base);

	f->timer = min(f->timer, when);
}

static void fake_ring_put(struct fake *f, struct fake_core *core, struct fake_job *job)
{
	u32 oldest = min_array(core->done, M50_TILES);

	if (oldest != core->written) {
		struct m50_job *before = &core->ring[(core->written - 1) % FAKE_RING]->job;

		fake_require(f, before->stream == job->job.stream, "a core holds one stream");
		fake_require(f, job->job.seqno - before->seqno <= 1, "jobs are rung in order");
	}
	fake_require(f, core->written - oldest < M50_RING_ROOM, "a ring never overflows");
	core->ring[core->written++ % FAKE_RING] = job;
	job->in_rings += M50_TILES;
}

static void fake_ring_write(struct m50_sched *s, u32 cores, const struct m50_kernel *kernels,
			    u32 count, bool irq)
{
	struct fake_job *job = container_of(kernels, struct fake_job, kernel);
	u32 asked = job->job.core_mask;
	struct fake *f = fake_touch(s);
	unsigned int core, i;

	fake_require(f, f->base.mode == M50_MODE_RUN, "a draining chip starts no job");
	fake_require(f, !(cores & ~s->core_mask), "only usable cores get work");
	fake_require(f, asked ? cores == asked : hweight32(cores) == 1,
		     "a job gets the cores that it asks for");
	fake_require(f, job->status == -EINPROGRESS && !job->in_rings, "a job is rung once a run");
	fake_require(f, !job->in_dma && job->bytes_in >= job->job.nr_in * job->copies[0].size,
		     "kernels follow the copies in");
	fake_require(f, !job->dep || dma_fence_get_status(job->dep) == 1,
		     "kernels follow the job's fences");

	m50_for_each_core(core, cores) {
		for (i = 0; i < count; i++)
			fake_ring_put(f, &f->cores[core], job);
	}
	job->runs++;
	job->computed = false;
	job->interrupts = irq;
}

static int fake_ring_doorbell(struct m50_sched *s, u32 cores)
{
	struct fake *f = fake_touch(s);
	unsigned int core;

	if (f->doorbell_error)
		return f->doorbell_error;

	m50_for_each_core(core, cores)
		f->cores[core].rung = f->cores[core].written;
	f->doorbells++;
	return 0;
}

u32 fake_pending(struct fake *f, unsigned int core, unsigned int tile)
{
	return f->cores[core].rung - f->cores[core].done[tile];
}

static int fake_ring_poll(struct m50_sched *s, u32 cores, struct m50_pending *pending)
{
	struct fake *f = fake_touch(s);
	unsigned int core, tile;

	if (f->poll_error)
		return f->poll_error;

	*pending = (struct m50_pending){};
	pending->lead = fake_pending(f, __ffs(cores), 0);
	m50_for_each_core(core, cores) {
		for (tile = 0; tile < M50_TILES; tile++) {
			pending->most = max(pending->most, fake_pending(f, core, tile));
			pending->total += fake_pending(f, core, tile);
		}
	}
	return 0;
}

static u64 fake_sysdma_start(struct fake *f, const struct m50_dma_request *request)
{
	fake_require(f, !f->sysdma.busy, "a busy channel is not started");
	fake_require(f, request->on_chip, "a channel goes one way");

	f->sysdma.busy = true;
	f->sysdma.result = -EINPROGRESS;
	f->sysdma.started++;
	return min_t(u64, request->copy.size - request->issued, FAKE_TRANSFER);
}

static int fake_sysdma_try_stop(struct m50_dma *dma)
{
	struct fake *f = fake_touch(&container_of(dma, struct fake, dma)->sched);

	f->sysdma.busy = f->sysdma.stop_error;
	return f->sysdma.stop_error;
}

static void fake_sysdma_lost(struct m50_dma *dma, const char *why)
{
	container_of(dma, struct fake, dma)->sysdma.lost++;
}

static u64 fake_dma_start(struct m50_dma *dma, unsigned int chan,
			  const struct m50_dma_request *request, u32 *cpu_bytes)
{
	struct fake_job *job = container_of(request, struct fake_job, job.request);
	struct fake *f = fake_touch(&container_of(dma, struct fake, dma)->sched);
	struct fake_channel *channel;

	*cpu_bytes = 0;
	if (chan == M50_DMA_ON_CHIP)
		return fake_sysdma_start(f, request);

	channel = &f->channels[chan];
	fake_require(f, !channel->job, "a busy channel is not started");
	fake_require(f, request->to_chip == (chan < FAKE_FIRST_OUT), "a channel goes one way");
	fake_require(f, request->to_chip || job->computed || !job->job.nr_kernels,
		     "copies out follow the kernels");

	*channel = (struct fake_channel){
		.job = job,
		.chip = request->copy.chip + request->issued,
		.size = min_t(u64, request->copy.size - request->issued, FAKE_TRANSFER),
		.result = -EINPROGRESS,
	};
	job->in_dma++;
	*cpu_bytes = f->transfer_cpu_bytes;
	f->hold.cpu_bytes += *cpu_bytes;
	return channel->size;
}

static int fake_dma_poll(struct m50_dma *dma, unsigned int chan)
{
	struct fake *f = fake_touch(&container_of(dma, struct fake, dma)->sched);

	return chan == M50_DMA_ON_CHIP ? f->sysdma.result : f->channels[chan].result;
}

static u32 fake_dma_collect(struct m50_dma *dma, unsigned int chan)
{
	struct fake *f = container_of(dma, struct fake, dma);

	f->hold.cpu_bytes += f->transfer_cpu_bytes;
	return f->transfer_cpu_bytes;
}

static void fake_set_load(struct m50_sched *s, const u16 load[M50_CORES])
{
	struct fake *f = fake_touch(s);

	fake_require(f, load[0] <= 10000 && load[1] <= 10000, "the load is at most 10000");
	memcpy(f->load, load, sizeof(f->load));
	f->load_writes++;
}

static void fake_irq_missed(struct m50_sched *s)
{
	to_fake(s)->missed_irqs++;
}

static void fake_fault(struct m50_sched *s, u32 cause)
{
	to_fake(s)->causes |= cause;
}

static void fake_reap(struct m50_base *base)
{
	container_of(base, struct fake, base)->reap = true;
}

static u32 fake_link_width(struct m50_links *links, unsigned int side)
{
	return fake_touch(&container_of(links, struct fake, links)->sched)->right_width;
}

static void fake_start_link_worker(struct m50_links *links)
{
	container_of(links, struct fake, links)->tend = true;
}

static void fake_wake(struct m50_sched *s)
{
	to_fake(s)->wake = true;
}

static void fake_defer(struct m50_base *base)
{
	container_of(base, struct fake, base)->deferred = true;
}

static const struct m50_base_ops fake_base_ops = {
	.now = fake_now,
	.arm = fake_arm,
	.defer = fake_defer,
	.reap = fake_reap,
};

static const struct m50_dma_ops fake_dma_ops = {
	.start = fake_dma_start,
	.poll = fake_dma_poll,
	.end = fake_dma_collect,
	.try_stop = fake_sysdma_try_stop,
	.sysdma_lost = fake_sysdma_lost,
};

static const struct m50_sched_ops fake_sched_ops = {
	.ring_write = fake_ring_write,
	.ring_doorbell = fake_ring_doorbell,
	.ring_poll = fake_ring_poll,
	.set_load = fake_set_load,
	.irq_missed = fake_irq_missed,
	.fault = fake_fault,
	.overtaken = m50_rerun_stream,
	.wake = fake_wake,
};

static const struct m50_links_ops fake_links_ops = {
	.width = fake_link_width,
	.start_worker = fake_start_link_worker,
};

void fake_lock(struct fake *f)
	__acquires(&f->base.lock.spin)
{
	m50_lock_take(&f->base.lock);
}

static void fake_end_hold(struct fake *f)
{
	f->longest.jobs = max(f->longest.jobs, f->hold.jobs);
	f->longest.cpu_bytes = max(f->longest.cpu_bytes, f->hold.cpu_bytes);
	f->hold = (struct fake_hold){};
}

/* Also does what the scheduler has asked its workers for. */
void fake_unlock(struct fake *f)
	__releases(&f->base.lock.spin)
{
	const char *rule;

	for (fake_end_hold(f); f->wake || (f->deferred && !f->worker_held); fake_end_hold(f)) {
		if (f->wake) {
			f->wake = false;
			m50_sched_woken(&f->sched);
		} else {
			f->deferred = false;
			m50_sched_deferred(&f->sched);
		}
	}
	m50_lock_drop(&f->base.lock);

	if (f->reap) {
		f->reap = false;
		m50_base_reap(&f->base);
	}

	rule = f->broken_rule;
	f->broken_rule = NULL;
	if (rule)
		KUNIT_FAIL(f->test, "broken rule: %s", rule);
}

/* Finishes up to that many kernels on one tile, with no interrupt. */
void fake_tile(struct fake *f, unsigned int core, unsigned int tile, u32 kernels)
{
	struct fake_core *c = &f->cores[core];

	while (kernels-- && fake_pending(f, core, tile)) {
		struct fake_job *job = c->ring[c->done[tile]++ % FAKE_RING];

		job->computed = !--job->in_rings;
	}
}

void fake_tiles(struct fake *f, u32 cores, u32 kernels)
{
	unsigned int core, tile;

	m50_for_each_core(core, cores) {
		for (tile = 0; tile < M50_TILES; tile++)
			fake_tile(f, core, tile, kernels);
	}
}

void fake_irq(struct fake *f)
{
	fake_lock(f);
	m50_sched_irq(&f->sched);
	fake_unlock(f);
}

void fake_finish(struct fake *f, u32 cores, u32 kernels)
{
	fake_tiles(f, cores, kernels);
	fake_irq(f);
}

/* Ends the transfer on @chan, if there is one, with no interrupt. */
void fake_dma_end(struct fake *f, unsigned int chan, int result)
{
	struct fake_channel *channel = &f->channels[chan];
	struct fake_job *job = channel->job;

	if (!job)
		return;

	if (!result && chan < FAKE_FIRST_OUT)
		job->bytes_in += channel->size;
	else if (!result)
		job->bytes_out += channel->size;
	job->in_dma--;
	channel->job = NULL;
	channel->result = result;
}

void fake_dma_finish(struct fake *f)
{
	unsigned int chan;

	for (chan = 0; chan < M50_CHANNELS; chan++)
		fake_dma_end(f, chan, 0);
	fake_irq(f);
}

/* Ends system DMA's transfer with no interrupt. One that fails has yet to be stopped. */
void fake_sysdma_end(struct fake *f, int result)
{
	f->sysdma.busy = result;
	f->sysdma.result = result;
}

/* Moves the clock on, and fires the timer on the dot whenever it is due. */
void fake_pass(struct fake *f, s64 ns)
{
	ktime_t end = f->now + ns;

	while (f->timer <= end) {
		f->now = max(f->now, f->timer);
		f->timer = KTIME_MAX;
		fake_lock(f);
		m50_sched_timer(&f->sched);
		fake_unlock(f);
		KUNIT_ASSERT_GT_MSG(f->test, f->timer, f->now, "the timer would spin");
	}
	f->now = end;
}

static bool fake_busy(struct fake *f)
{
	return m50_base_live(&f->base) &&
	       (!m50_dma_drained(&f->dma) ||
		m50_cores_running(&f->sched, 0) || m50_cores_running(&f->sched, 1));
}

/* Finishes all that the chip has or is given, in no time. */
void fake_settle(struct fake *f)
{
	unsigned int rounds = 0;

	while (fake_busy(f) || f->sched.dispatch_at != KTIME_MAX) {
		KUNIT_ASSERT_LT(f->test, rounds++, FAKE_SETTLE_ROUNDS);
		if (!fake_busy(f))
			fake_pass(f, f->sched.dispatch_at - f->now);
		fake_tiles(f, 0x3, M50_RING_ROOM);
		fake_sysdma_end(f, 0);
		fake_dma_finish(f);
	}
}

/* The start of a manual reset. */
void fake_drain(struct fake *f)
{
	fake_lock(f);
	m50_sched_drain(&f->sched);
	m50_sched_run(&f->sched);
	fake_unlock(f);
}

static void fake_stop_hardware(struct fake *f)
{
	struct fake_job *job;
	unsigned int chan;

	m50_sched_halt(&f->sched);
	for (chan = 0; chan < M50_CHANNELS; chan++)
		fake_dma_end(f, chan, -EIO);
	f->sysdma.busy = false;
	m50_dma_stopped(&f->dma);

	memset(f->cores, 0, sizeof(f->cores));
	list_for_each_entry(job, &f->jobs, link)
		job->in_rings = 0;
	f->doorbell_error = 0;
	f->poll_error = 0;
	f->causes = 0;
}

/* A recovery that works, and cuts off whatever still runs. */
void fake_reset(struct fake *f, bool memory_lost)
{
	fake_lock(f);
	fake_stop_hardware(f);
	m50_jobs_resume(&f->sched, memory_lost);
	fake_unlock(f);
}

/* A recovery that stops neither tiles nor channels. */
void fake_fail(struct fake *f, int error)
{
	fake_lock(f);
	m50_sched_halt(&f->sched);
	m50_jobs_fail(&f->sched, error, false);
	f->causes = 0;
	fake_unlock(f);
}

int fake_init(struct kunit *test)
{
	struct fake *f = kunit_kzalloc(test, sizeof(*f), GFP_KERNEL);

	if (!f)
		return -ENOMEM;

	f->test = test;
	f->now = NSEC_PER_SEC;
	f->timer = KTIME_MAX;
	INIT_LIST_HEAD(&f->jobs);
	spin_lock_init(&f->fence_lock);
	m50_base_init(&f->base, &fake_base_ops);
	m50_dma_init(&f->dma, &f->base, &fake_dma_ops);
	m50_sched_init(&f->sched, &f->base, &f->dma, &fake_sched_ops, 0x3);
	m50_links_init(&f->links, &fake_links_ops);
	fake_reset(f, false);
	test->priv = f;
	return 0;
}

/* Removes the chip as it is. That must end and free every job. */
void fake_exit(struct kunit *test)
{
	struct fake *f = test->priv;
	struct m50_stream *stream, *next;
	struct m50_user *user;
	struct fake_job *job;
	u64 submitted = 0;

	if (!f)
		return;

	fake_lock(f);
	fake_stop_hardware(f);
	m50_jobs_fail(&f->sched, -ENODEV, true);
	f->worker_held = false;
	fake_unlock(f);

	fake_lock(f);
	m50_jobs_release_quarantine(&f->sched);
	list_for_each_entry_safe(stream, next, &f->sched.asleep, wake_link) {
		submitted += stream->submitted;
		m50_sched_remove_stream(stream);
	}
	fake_unlock(f);

	KUNIT_EXPECT_EQ(test, f->base.stats.jobs, submitted);
	KUNIT_EXPECT_EQ(test, f->sched.nr_admitted, 0);
	KUNIT_EXPECT_EQ(test, f->sched.waiters, 0);
	list_for_each_entry(user, &f->sched.users, link)
		KUNIT_EXPECT_EQ(test, user->working, 0);
	KUNIT_EXPECT_EQ(test, f->sched.reset_wishes, 0);
	list_for_each_entry(job, &f->jobs, link) {
		KUNIT_EXPECT_NE(test, job->status, -EINPROGRESS);
		KUNIT_EXPECT_TRUE(test, job->freed);
	}
}
