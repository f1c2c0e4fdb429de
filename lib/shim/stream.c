// SPDX-License-Identifier: MIT
/*
 * A stream keeps the runs whose outcome it has not seen yet, so that it can rerun them.
 *
 * An error is acknowledged only under the lock, and with every queued job ended. So a
 * job that ends with no error pending in the driver proves that all before it succeeded.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "call.h"
#include "environment.h"
#include "stream.h"

/* How often one run may find its memory or a link lost before it gives up. */
#define MAX_RERUNS 8

#define STREAM_FLAGS (2 * TCIM_STREAM_FIXED_TIMEOUT - 1)
SAME(TCIM_STREAM_FAIL_FAST, M50_STREAM_FAIL_FAST);
SAME(TCIM_STREAM_NO_AUTO_RESET, M50_STREAM_NO_AUTO_RESET);
SAME(TCIM_STREAM_LOW_PRIORITY, M50_STREAM_LOW_PRIORITY);
SAME(TCIM_STREAM_HIGH_PRIORITY, M50_STREAM_HIGH_PRIORITY);
SAME(TCIM_STREAM_LEARNED_TIMEOUT, M50_STREAM_LEARNED_TIMEOUT);
SAME(TCIM_STREAM_FIXED_TIMEOUT, M50_STREAM_FIXED_TIMEOUT);

STAILQ_HEAD(run_list, run);

/* The driver's stream on one chip. In a forked child, @id is 0 until it is used. */
struct chip_stream {
	struct chip_stream *next;
	struct tcim_device *device;
	_Atomic uint32_t id;
};

struct tcim_stream {
	atomic_uint refs;
	struct drm_m50_stream_create settings;
	struct fork_watch watch;

	/* Protects the rest, and the runs. await() drops it while it sleeps. */
	pthread_mutex_t lock;
	struct chip_stream own; /* followed by those of linked jobs */
	struct run_list runs;
	unsigned int queued;
	unsigned int capacity;
	atomic_uint under_way; /* the queued runs, and any that are about to be */
	_Atomic(struct run *)
		failed; /* the run that stopped it, until report() */
	/* The numbers of some runs: */
	uint64_t newest;
	uint64_t synced; /* the newest that a successful sync covered */
	uint64_t last_update; /* the newest that updated a buffer in place */
};

static bool behind_failure(const struct tcim_stream *stream,
			   const struct run *run)
{
	const struct run *failed = stream->failed;

	return failed && failed->number < run->number;
}

/* Lets go of a run that is on no list. */
static void drop_run(struct run *run)
{
	job_put(run->job);
	run->job = NULL;
	run_put(run);
}

static void end_run(struct tcim_stream *stream, struct run *run,
		    enum tcim_status status)
{
	struct job *job = run->job;
	struct run *first = run;

	if (behind_failure(stream, run)) {
		first = stream->failed;
		first->followed = true;
		/* It may have been in the rings, but they never got past the hang. */
		run->reach.started &= first->status != TCIM_TIMEOUT;
	}
	if (status && run->reach.started && job->ops)
		run->undone = job->ops->undo(run);
	run->after_update = stream->last_update > stream->synced;
	if (job_settle(job, run, status ? first->number : 0, stream->synced))
		stream->last_update = run->number;
	run_end(run, status, tcim_last_error());
	stream->under_way--;

	/* This displaces a later run that failed while this one was rerun. */
	if (status && first == run)
		run_replace(&stream->failed, run);
	if (status && job->ops)
		job->ops->failed(run);
	drop_run(run);
}

static struct run *pop(struct run_list *list)
{
	struct run *run = STAILQ_FIRST(list);

	if (run)
		STAILQ_REMOVE_HEAD(list, link);
	return run;
}

/* The job @seqno has succeeded, and so have all before it. */
static void retire(struct tcim_stream *stream, uint64_t seqno)
{
	while (stream->queued && STAILQ_FIRST(&stream->runs)->seqno <= seqno) {
		stream->queued--;
		end_run(stream, pop(&stream->runs), TCIM_OK);
	}
}

enum tcim_status stream_id_on(struct tcim_stream *stream,
			      struct tcim_device *device, uint32_t *id)
{
	struct drm_m50_stream_create args = stream->settings;
	struct chip_stream *chip = &stream->own;
	enum tcim_status status = TCIM_OK;

	while (chip && chip->device != device)
		chip = chip->next;
	if (!chip) {
		chip = malloc(sizeof(*chip));
		if (!chip)
			return fail_no_memory();
		*chip = (struct chip_stream){ stream->own.next,
					      device_get(device), 0 };
		fork_block();
		stream->own.next = chip;
		fork_unblock();
	}
	if (!chip->id) {
		status = device_call(device, DRM_IOCTL_M50_STREAM_CREATE, &args,
				     "cannot create a stream");
		if (status == TCIM_PERMISSION_DENIED &&
		    (args.flags & M50_STREAM_HIGH_PRIORITY))
			set_message(
				"a high priority needs CAP_SYS_NICE; give the program that, or choose another TCIM_PRIORITY");
		chip->id = status ? 0 : args.stream;
	}
	*id = chip->id;
	return status;
}

static bool spans_chips(const struct job *job)
{
	return job->ops && job->ops->submit;
}

static bool recover(struct tcim_stream *stream, int64_t deadline_ns);

/* Takes over a reference to @run, unless it fails. */
static enum tcim_status enqueue(struct tcim_stream *stream, struct run *run,
				bool wait)
{
	struct drm_m50_submit args = run->job->submit;
	struct tcim_device *device = stream->own.device;
	enum tcim_status status;

	run->err = 0;
	run->culprit = device;
	if (behind_failure(stream, run)) {
		end_run(stream, run,
			device_fail(device, "the job failed", ECANCELED));
		return TCIM_OK;
	}

	if (spans_chips(run->job)) {
		status = run->job->ops->submit(run, stream);
	} else {
		args.stream = stream->own.id;
		args.flags |= wait ? M50_SUBMIT_WAIT : 0;
		args.deadline_ns = wait ? M50_NO_DEADLINE : 0;
		status = device_call(device, DRM_IOCTL_M50_SUBMIT, &args,
				     "cannot queue the job");
		run->seqno = status ? 0 : args.seqno;
	}
	if (status)
		return status;

	STAILQ_INSERT_TAIL(&stream->runs, run, link);
	stream->queued++;
	if (run->err)
		recover(stream, M50_NO_DEADLINE);
	else if ((args.flags & M50_SUBMIT_WAIT) && !args.status &&
		 !args.stream_error)
		retire(stream, args.seqno);
	return TCIM_OK;
}

/* Puts right what @run lacked: its memory, or a link between its chips. */
static enum tcim_status restore(struct run *run)
{
	bool link = run->err == ENOLINK;

	if (++run->reruns > MAX_RERUNS)
		return fail(
			link ? TCIM_ERR_FATAL : TCIM_SESSION_EXPIRED,
			"device %u (%s): %s was lost %u times during one run; see the kernel log",
			run->culprit->index, run->culprit->bdf,
			link ? "a link in its chain" : "its memory",
			run->reruns);
	return run->job->ops ? run->job->ops->restore(run) :
			       job_check_lost(run->job);
}

/* This fails only if a chip is gone, which the next call reports. */
static void acknowledge(const struct tcim_stream *stream)
{
	for (const struct chip_stream *at = &stream->own; at; at = at->next) {
		struct drm_m50_stream_control args = {
			.stream = at->id,
			.flags = M50_CONTROL_ACK,
		};

		if (args.stream)
			device_ioctl(at->device, DRM_IOCTL_M50_STREAM_CONTROL,
				     &args);
	}
}

static int wait_for(struct run *run, int64_t deadline_ns)
{
	if (spans_chips(run->job))
		return run->job->ops->wait(run, deadline_ns);
	return device_wait(run->device, run->stream_id, run->seqno, deadline_ns,
			   &run->reach);
}

static enum tcim_status explain(const struct run *run)
{
	const char *where = run->err == ETIMEDOUT ? run->reach.hung_in : NULL;
	char what[MESSAGE_SIZE];

	snprintf(what, sizeof(what), "the job%s failed%s%s",
		 spans_chips(run->job) ? " that spans chips from there" : "",
		 where ? " in " : "", where ?: "");
	return device_fail(run->culprit, what, run->err);
}

/*
 * A queued job has failed, so the driver is cancelling all behind it. If it only
 * lacked memory or a link that can be restored, rerun it and them. One of the others
 * that lacks something too will come here in its turn.
 *
 * Stages on other chips may take long to end. Returns false at the deadline, with
 * nothing changed.
 */
static bool recover(struct tcim_stream *stream, int64_t deadline_ns)
{
	struct run_list ended = STAILQ_HEAD_INITIALIZER(ended);
	bool rerun = false;
	struct run *run;

	STAILQ_FOREACH(run, &stream->runs, link) {
		run->err = wait_for(run, deadline_ns);
		if (run->err == ETIME)
			return false;
	}
	STAILQ_CONCAT(&ended, &stream->runs);
	stream->queued = 0;

	while ((run = pop(&ended))) {
		enum tcim_status status = TCIM_OK;

		if (!rerun && !behind_failure(stream, run) &&
		    (run->err == ESTALE || run->err == ENOLINK)) {
			status = restore(run);
			rerun = !status;
			if (rerun)
				acknowledge(stream);
		} else if (run->err &&
			   (!rerun || job_changed_preserved(run->job, run))) {
			status = explain(run);
		}
		if (rerun && !status)
			status = enqueue(stream, run, false);
		if (status || !rerun)
			end_run(stream, run, status);
	}
	return true;
}

/* The newest queued run that is numbered up to @number, or NULL. */
static struct run *last_queued(struct tcim_stream *stream, uint64_t number)
{
	struct run *run, *last = NULL;

	STAILQ_FOREACH(run, &stream->runs, link)
		if (run->number <= number)
			last = run;
	return last;
}

/* Waits for the runs numbered up to @number. Returns false at the deadline. */
static bool await(struct tcim_stream *stream, uint64_t number,
		  int64_t deadline_ns)
{
	struct run *run;

	while ((run = last_queued(stream, number))) {
		uint64_t seqno = run->seqno;
		int err;

		pthread_mutex_unlock(&stream->lock);
		err = device_wait(stream->own.device, stream->own.id, seqno,
				  deadline_ns, NULL);
		pthread_mutex_lock(&stream->lock);

		run = last_queued(stream, number);
		if (!run || run->seqno != seqno)
			continue; /* another thread has dealt with it */
		if (!err)
			retire(stream, seqno);
		else if (err == ETIME || !recover(stream, deadline_ns))
			return false;
	}
	return true;
}

static bool await_room(struct tcim_stream *stream, int64_t deadline_ns)
{
	while (stream->queued >= stream->capacity)
		if (!await(stream, STAILQ_FIRST(&stream->runs)->number,
			   deadline_ns))
			return false;
	return true;
}

/*
 * The runs up to @number have ended. If one of them stopped the stream, returns its
 * error and lets the stream go on. Otherwise gives the outcome of @run, if there is one.
 */
static enum tcim_status report(struct tcim_stream *stream, uint64_t number,
			       const struct run *run)
{
	struct run *failed = stream->failed;
	enum tcim_status status;

	if (failed && failed->number <= number) {
		status = run_report(failed, failed->number < number);
		acknowledge(stream);
		run_replace(&stream->failed, NULL);
		return status;
	}
	status = run ? run_report(run, false) : TCIM_OK;
	if (!status && stream->synced < number)
		stream->synced = number;
	return status;
}

/* Needs the lock. All that comes before queueing @run. */
static enum tcim_status admit(struct tcim_stream *stream, const struct job *job,
			      struct run *run)
{
	const struct run *failed = stream->failed;
	enum tcim_status status;
	uint32_t id = 0;

	/* What befell the parent's runs cancels none of a forked child's. */
	if (failed && failed->fork_depth != fork_depth)
		run_replace(&stream->failed, NULL);
	/* A job that spans chips may take two places in the driver's stream. */
	if (spans_chips(job))
		stream->capacity = M50_MAX_QUEUED / 2;
	await_room(stream, M50_NO_DEADLINE);

	status = stream_id_on(stream, stream->own.device, &id);
	run->stream_id = id;
	run_number(run);
	stream->newest = run->number;
	return status || stream->failed ? status : job_check_inputs(job);
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it cannot follow atomic counts. */
enum tcim_status stream_submit(struct tcim_stream *stream, struct job *job,
			       struct run *run, unsigned int flags,
			       bool *queued)
{
	bool wait = flags & TCIM_RUN_WAIT;
	enum tcim_status status;

	pthread_mutex_lock(&stream->lock);
	status = admit(stream, job, run);
	if (!status) {
		ref_get(&job->refs);
		run->job = job;
		stream->under_way++;
		job_begin(job, run);
		status = enqueue(stream, run_get(run), wait);
		job_queued(job, run, !status);
		if (status) {
			stream->under_way--;
			drop_run(run);
		}
	}
	*queued = !status;
	if (*queued && wait) {
		await(stream, run->number, M50_NO_DEADLINE);
		status = report(stream, run->number, run);
	}
	pthread_mutex_unlock(&stream->lock);
	return status;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

bool stream_await(struct tcim_stream *stream, const struct run *run,
		  int64_t deadline_ns)
{
	bool in_time = lock_until(&stream->lock, deadline_ns);

	if (in_time) {
		in_time = await(stream, run->number, deadline_ns);
		pthread_mutex_unlock(&stream->lock);
	}
	return in_time;
}

bool stream_await_room(struct tcim_stream *stream, int64_t deadline_ns)
{
	bool in_time = lock_until(&stream->lock, deadline_ns);

	if (in_time) {
		in_time = await_room(stream, deadline_ns);
		pthread_mutex_unlock(&stream->lock);
	}
	return in_time;
}

enum tcim_status stream_sync_to(struct tcim_stream *stream,
				const struct run *run)
{
	enum tcim_status status;

	pthread_mutex_lock(&stream->lock);
	await(stream, run->number, M50_NO_DEADLINE);
	status = report(stream, run->number, run);
	pthread_mutex_unlock(&stream->lock);
	return status;
}

enum tcim_status tcim_stream_wait_mark(struct tcim_stream *stream,
				       uint64_t *mark, uint64_t timeout_us,
				       bool *running)
{
	PROF_CALL();
	int64_t deadline_ns = deadline_after(timeout_us);
	enum tcim_status status = TCIM_OK;
	struct run *last;

	*running = !lock_until(&stream->lock, deadline_ns);
	if (*running)
		return TCIM_OK;
	if (!*mark)
		*mark = stream->newest;
	last = run_get(last_queued(stream, *mark));
	*running = !await(stream, *mark, deadline_ns);
	if (!*running)
		status = report(stream, *mark, last);
	run_put(last);
	pthread_mutex_unlock(&stream->lock);
	return status;
}

enum tcim_status tcim_stream_wait(struct tcim_stream *stream,
				  uint64_t timeout_us, bool *running)
{
	uint64_t mark = 0;

	return tcim_stream_wait_mark(stream, &mark, timeout_us, running);
}

enum tcim_status tcim_stream_sync(struct tcim_stream *stream)
{
	PROF_CALL();
	bool running;

	return tcim_stream_wait(stream, UINT64_MAX, &running);
}

enum tcim_status tcim_stream_query(struct tcim_stream *stream,
				   struct tcim_stream_info *info)
{
	struct drm_m50_stream_control args = { .stream = stream->own.id };
	enum tcim_status status = TCIM_OK;

	if (!args.stream) {
		pthread_mutex_lock(&stream->lock);
		status = stream_id_on(stream, stream->own.device, &args.stream);
		pthread_mutex_unlock(&stream->lock);
	}
	if (!status)
		status = device_call(stream->own.device,
				     DRM_IOCTL_M50_STREAM_CONTROL, &args,
				     "cannot query a stream");
	if (!status)
		*info = (struct tcim_stream_info){
			.timeout_us = args.timeout_us,
			.held_until_ns = args.held_until_ns,
		};
	return status;
}

/*
 * In a forked child. A sync must not claim that the parent's runs have ended here.
 * If another thread had the lock, the list may be half changed, and is abandoned.
 * A new run then stands for those in it.
 */
static void inherit(void *object)
{
	struct tcim_stream *stream = object;
	bool sound = !pthread_mutex_trylock(&stream->lock);
	struct run *run;

	while (sound && (run = pop(&stream->runs))) {
		if (!stream->failed)
			run_replace(&stream->failed, run);
		drop_run(run);
	}
	if (!sound && stream->under_way && !stream->failed &&
	    (run = run_create(stream->own.device))) {
		run->fork_depth--;
		stream->failed = run;
	}
	STAILQ_INIT(&stream->runs);
	stream->queued = 0;
	stream->under_way = 0;
	stream->synced = stream->last_update = 0;
	for (struct chip_stream *at = &stream->own; at; at = at->next)
		at->id = 0;
	pthread_mutex_init(&stream->lock, NULL);
}

static const struct fork_ops fork_ops = { .stage = FORK_USERS,
					  .child = inherit };

enum tcim_status tcim_stream_create(struct tcim_device *device,
				    unsigned int flags, uint64_t timeout_us,
				    struct tcim_stream **streamp)
{
	struct tcim_stream *stream = calloc(1, sizeof(*stream));
	enum tcim_status status;
	uint32_t id;

	if (!stream)
		return fail_no_memory();
	stream->refs = 1;
	stream->own.device = device_get(device);
	stream->capacity = M50_MAX_QUEUED;
	stream->settings.timeout_us = timeout_us;
	stream->settings.flags = flags;
	pthread_mutex_init(&stream->lock, NULL);
	STAILQ_INIT(&stream->runs);
	fork_watch(&stream->watch, &fork_ops, stream);

	status = check_flags(flags, STREAM_FLAGS);
	if (!status)
		status = environment_for_stream(&stream->settings);
	if (!status)
		status = stream_id_on(stream, device, &id);
	if (status)
		tcim_stream_release(stream);
	else
		*streamp = stream;
	return status;
}

struct tcim_stream *stream_get(struct tcim_stream *stream)
{
	if (stream)
		ref_get(&stream->refs);
	return stream;
}

struct tcim_device *stream_device(const struct tcim_stream *stream)
{
	return stream->own.device;
}

/* Buffers outlive the stream, and must know whether they got their results. */
static void abandon(struct run *run)
{
	run_end(run, wait_for(run, 0) ? TCIM_UNINITIALIZED : TCIM_OK,
		"its stream was released before it had succeeded");
	drop_run(run);
}

void tcim_stream_release(struct tcim_stream *stream)
{
	struct run *run;

	if (!stream || !ref_put(&stream->refs))
		return;
	fork_unwatch(&stream->watch);
	while ((run = pop(&stream->runs)))
		abandon(run);
	run_replace(&stream->failed, NULL);

	for (struct chip_stream *at = &stream->own, *next; at; at = next) {
		struct drm_m50_stream_destroy args = { .stream = at->id };

		next = at->next;
		if (args.stream)
			device_ioctl(at->device, DRM_IOCTL_M50_STREAM_DESTROY,
				     &args);
		tcim_device_release(at->device);
		if (at != &stream->own)
			free(at);
	}
	pthread_mutex_destroy(&stream->lock);
	free(stream);
}
