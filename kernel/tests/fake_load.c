// SPDX-License-Identifier: GPL-2.0-only
/* The clock goes from one event to the next: a kernel's end, a submission or the timer. */

#include "fake_load.h"

struct fake_load *fake_load(struct fake *f, u64 seed)
{
	struct fake_load *load = kunit_kzalloc(f->test, sizeof(*load), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(f->test, load);
	load->f = f;
	prandom_seed_state(&load->random, seed);
	return load;
}

u32 fake_load_below(struct fake_load *load, u32 limit)
{
	return limit ? prandom_u32_state(&load->random) % limit : 0;
}

struct fake_worker *fake_worker(struct fake_load *load, uid_t uid, u32 flags, s64 takes, u32 cores,
				unsigned int depth)
{
	struct fake_worker *worker = &load->workers[load->count++];

	*worker = (struct fake_worker){
		.takes = takes,
		.cores = cores,
		.depth = depth,
		.code = fake_new_code(load->f),
		.stream = fake_stream_of(load->f, uid, flags),
	};
	return worker;
}

static void fake_worker_collect(struct fake *f, struct fake_worker *worker)
{
	struct m50_wait wait;

	while (worker->seen < worker->stream->finished) {
		const struct m50_result *result = &wait.result;

		fake_result(worker->stream, ++worker->seen, M50_WAIT_ACK, &wait);
		worker->worst = max(worker->worst,
				    result->ended - max(result->submitted, worker->last_end));
		worker->last_end = result->ended;
		worker->submit_at = f->now + worker->pause;
		worker->done += !result->status;
		worker->timeouts += result->status == -ETIMEDOUT;
		worker->errors += !!result->status;
	}
}

/* Returns when it is next to submit. */
static ktime_t fake_worker_step(struct fake_load *load, struct fake_worker *worker)
{
	struct fake *f = load->f;

	fake_worker_collect(f, worker);
	while (worker->stream->submitted - worker->seen < worker->depth) {
		struct fake_job *job;

		if (worker->submit_at > f->now)
			return worker->submit_at;
		job = fake_job(f, 1);
		job->job.code = worker->code;
		job->job.core_mask = worker->cores;
		job->job.awaited = true;
		job->takes = worker->takes + fake_load_below(load, worker->jitter);
		job->busy = &worker->busy;
		fake_submit(worker->stream, job);
	}
	return KTIME_MAX;
}

/* Returns when the core's kernel ends. */
static ktime_t fake_load_look(struct fake_load *load, unsigned int core)
{
	struct fake_core *c = &load->f->cores[core];
	struct fake_job *job = fake_pending(load->f, core, 0) ?
			       c->ring[c->done[0] % FAKE_RING] : NULL;

	if (job != load->running[core])
		load->ends[core] = job ? load->f->now + job->takes : 0;
	load->running[core] = job;
	return job ? load->ends[core] : KTIME_MAX;
}

/* Returns the cores on which a kernel has ended. */
static u32 fake_load_finish(struct fake_load *load)
{
	unsigned int core;
	u32 cores = 0;

	for (core = 0; core < M50_CORES; core++) {
		struct fake_job *job = load->running[core];

		if (job && load->ends[core] <= load->f->now) {
			*job->busy += job->takes;
			cores |= BIT(core);
		}
	}
	fake_tiles(load->f, cores, 1);
	return cores;
}

/* A reset takes no time, and comes when the other core has drained. */
static void fake_load_recover(struct fake_load *load)
{
	scoped_guard(m50_lock, &load->f->base.lock) {
		if (!load->f->causes || !m50_sched_drained(&load->f->sched))
			return;
	}
	fake_reset(load->f, false);
	memset(load->running, 0, sizeof(load->running));
}

void fake_load_run(struct fake_load *load, s64 ns)
{
	struct fake *f = load->f;
	ktime_t end = f->now + ns, next;
	unsigned int i;

	do {
		next = end;
		for (i = 0; i < load->count; i++)
			next = min(next, fake_worker_step(load, &load->workers[i]));
		for (i = 0; i < M50_CORES; i++)
			next = min(next, fake_load_look(load, i));

		/* The interrupt comes first, if the timer is due as well. */
		f->now = max(f->now, min(next, f->timer));
		if (fake_load_finish(load))
			fake_irq(f);
		fake_pass(f, 0);
		fake_load_recover(load);
	} while (f->now < end);

	for (i = 0; i < load->count; i++)
		fake_worker_collect(f, &load->workers[i]);
}

/* Starts all workers' figures anew. */
void fake_load_forget(struct fake_load *load)
{
	struct fake_worker *worker;

	for (worker = load->workers; worker < load->workers + load->count; worker++) {
		worker->busy = 0;
		worker->worst = 0;
		worker->done = 0;
	}
}
