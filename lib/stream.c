// SPDX-License-Identifier: MIT
/*
 * Streams. Each keeps the runs whose outcome it has not seen yet, so that it can
 * queue them again after memory is lost.
 *
 * The driver's error latch is only ever cleared by recover(), under the lock and
 * with every queued job ended. So a job that ends with no error latched proves
 * that all before it succeeded. An error that recover() cannot mend moves to
 * tcim_stream.failed, and cancels later runs until it has been reported. Earlier
 * runs may still be queued then, if it arose while they were being queued again.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "split.h"

/* How often one run may find its memory or a link lost before it gives up. */
#define MAX_RESTORES 8

struct run {
	atomic_uint refs;
	STAILQ_ENTRY(run) link;
	struct job *job; /* NULL once the run has ended */
	uint64_t number; /* its place in the stream, which never changes */
	uint64_t seqno; /* the driver's, which changes when it is queued again */
	struct trip *trip; /* if the job spans chips */
	unsigned int restores;
	int err;
	_Atomic enum tcim_status status; /* set after @message */
	char *message;
};

STAILQ_HEAD(run_list, run);

struct tcim_stream {
	atomic_uint refs;
	struct tcim_device *device;
	uint32_t id;

	/* Protects the rest, and the runs. await() drops it while it sleeps. */
	pthread_mutex_t lock;
	struct run_list queue;
	struct branches branches;
	unsigned int queued;
	unsigned int capacity;
	uint64_t runs;
	struct run *failed;
};

struct run *run_get(struct run *run)
{
	ref_get(&run->refs);
	return run;
}

void run_put(struct run *run)
{
	if (!run || !ref_put(&run->refs))
		return;
	job_put(run->job);
	free(run->trip);
	free(run->message);
	free(run);
}

/* This needs no lock, nor does run_outcome() once the run has ended. */
bool run_failed(const struct run *run)
{
	return run->status != TCIM_OK;
}

/* @earlier: the caller asked about a later run, and must not repeat that alone. */
enum tcim_status run_outcome(const struct run *run, bool earlier)
{
	if (!run->status)
		return TCIM_OK;
	return fail(
		run->status, "%s%s",
		earlier ?
			"an earlier run on the stream failed, so repeat every run since the last sync that succeeded; of that run: " :
			"",
		run->message ? run->message : "the job failed");
}

static bool behind_failure(const struct tcim_stream *stream,
			   const struct run *run)
{
	return stream->failed && stream->failed->number < run->number;
}

/*
 * Ends a run that is on no list, and drops the list's reference. A failure keeps
 * this thread's message, since another thread may be the one to report it.
 */
static void end_run(struct tcim_stream *stream, struct run *run,
		    enum tcim_status status)
{
	if (status) {
		run->message = strdup(tcim_last_error());
		run->status = status;
		if (!behind_failure(stream, run)) {
			run_put(stream->failed);
			stream->failed = run_get(run);
		}
	}
	job_put(run->job);
	run->job = NULL;
	run_put(run);
}

static struct run *pop(struct run_list *list)
{
	struct run *run = STAILQ_FIRST(list);

	if (run)
		STAILQ_REMOVE_HEAD(list, link);
	return run;
}

/* The job @seqno has succeeded, with no error latched. */
static void retire(struct tcim_stream *stream, uint64_t seqno)
{
	while (stream->queued && STAILQ_FIRST(&stream->queue)->seqno <= seqno) {
		stream->queued--;
		end_run(stream, pop(&stream->queue), TCIM_OK);
	}
}

static bool recover(struct tcim_stream *stream, int64_t deadline_ns);

static enum tcim_status enqueue_split(struct tcim_stream *stream,
				      struct run *run)
{
	enum tcim_status status;

	if (!run->trip)
		run->trip = malloc(sizeof(*run->trip));
	status = run->trip ?
			 trip_start(run->trip, &stream->branches, run->job) :
			 fail_no_memory();
	if (status)
		return status;

	run->seqno = run->trip->seqno;
	STAILQ_INSERT_TAIL(&stream->queue, run, link);
	stream->queued++;
	if (run->trip->err)
		recover(stream, M50_NO_DEADLINE);
	return TCIM_OK;
}

/* Takes over a reference to @run, unless it fails. */
static enum tcim_status enqueue(struct tcim_stream *stream, struct run *run,
				bool wait)
{
	struct drm_m50_submit args = run->job->submit;
	enum tcim_status status;

	if (behind_failure(stream, run)) {
		end_run(stream, run,
			device_fail(stream->device, "the job failed",
				    ECANCELED));
		return TCIM_OK;
	}

	if (run->job->routes)
		return enqueue_split(stream, run);

	args.stream = stream->id;
	if (wait) {
		args.flags = M50_SUBMIT_WAIT;
		args.deadline_ns = M50_NO_DEADLINE;
	}
	status = device_call(stream->device, DRM_IOCTL_M50_SUBMIT, &args,
			     "cannot queue the job");
	if (status)
		return status;

	run->seqno = args.seqno;
	STAILQ_INSERT_TAIL(&stream->queue, run, link);
	stream->queued++;
	if (wait && !args.status && !args.stream_error)
		retire(stream, args.seqno);
	return TCIM_OK;
}

/* Puts right what @run lacked: its memory, or a route between its stages. */
static enum tcim_status restore(struct run *run,
				const struct tcim_device *culprit)
{
	enum tcim_status status = TCIM_OK;
	bool link = run->err == ENOLINK;

	if (++run->restores > MAX_RESTORES)
		return fail(
			link ? TCIM_ERR_FATAL : TCIM_SESSION_EXPIRED,
			"chip %s: %s was lost %u times during one run; see the kernel log",
			culprit->bdf,
			link ? "a link in its chain" : "its memory",
			run->restores);
	if (link)
		routes_doubt(run->job->routes);
	for (struct job *job = run->job; !link && !status && job;
	     job = job->next)
		status = upload_lost(job);
	return status;
}

/*
 * A queued job has failed, so the driver is cancelling all behind it. If it only
 * lacked its module or a link, mend that and queue them all again. One of the others
 * that lacks something too will come here in its turn.
 *
 * Stages on other chips may take long to end. Returns false at the deadline, with
 * nothing changed.
 */
static bool recover(struct tcim_stream *stream, int64_t deadline_ns)
{
	struct run_list ended = STAILQ_HEAD_INITIALIZER(ended);
	bool again = false;
	struct run *run;

	STAILQ_FOREACH(run, &stream->queue, link) {
		run->err = run->trip ? trip_wait(run->trip, deadline_ns) :
				       device_wait(stream->device, stream->id,
						   run->seqno, deadline_ns);
		if (run->err == ETIME)
			return false;
	}
	STAILQ_CONCAT(&ended, &stream->queue);
	stream->queued = 0;
	branches_acknowledge(&stream->branches);

	while ((run = pop(&ended))) {
		const struct tcim_device *culprit =
			run->trip ? run->trip->culprit : stream->device;
		enum tcim_status status = TCIM_OK;

		if (!again && !behind_failure(stream, run) &&
		    (run->err == ESTALE || run->err == ENOLINK)) {
			status = restore(run, culprit);
			again = !status;
		} else if (!again && run->err) {
			status = device_fail(
				culprit,
				run->trip ?
					"the job that spans chips from there failed" :
					"the job failed",
				run->err);
		}
		if (again)
			status = enqueue(stream, run, false);
		if (status || !again)
			end_run(stream, run, status);
	}
	return true;
}

/* The newest queued run that is numbered up to @number, or NULL. */
static struct run *last_queued(struct tcim_stream *stream, uint64_t number)
{
	struct run *run, *last = NULL;

	STAILQ_FOREACH(run, &stream->queue, link)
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
		err = device_wait(stream->device, stream->id, seqno,
				  deadline_ns);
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
		if (!await(stream, STAILQ_FIRST(&stream->queue)->number,
			   deadline_ns))
			return false;
	return true;
}

/*
 * The runs up to @number have ended. Acknowledges the stream's error if it is
 * one of theirs, and otherwise gives the outcome of @run, if there is one.
 */
static enum tcim_status report(struct tcim_stream *stream, uint64_t number,
			       const struct run *run)
{
	struct run *failed = stream->failed;
	enum tcim_status status;

	if (!failed || failed->number > number)
		return run ? run_outcome(run, false) : TCIM_OK;
	status = run_outcome(failed, failed->number < number);
	stream->failed = NULL;
	run_put(failed);
	return status;
}

/*
 * Sets @runp, if it is not NULL, to a reference once the run is queued.
 * NOLINTBEGIN(clang-analyzer-unix.Malloc): it cannot follow atomic counts.
 */
enum tcim_status stream_submit(struct tcim_stream *stream, struct job *job,
			       unsigned int flags, struct run **runp)
{
	struct run *run = calloc(1, sizeof(*run));
	bool wait = flags & TCIM_RUN_WAIT;
	enum tcim_status status;

	if (!run)
		return fail_no_memory();
	ref_get(&job->refs);
	run->job = job;
	run->refs = 2; /* this function's and the queue's */

	pthread_mutex_lock(&stream->lock);
	if (job->routes)
		stream->capacity =
			M50_MAX_QUEUED / 2; /* it may take two places */
	await_room(stream, M50_NO_DEADLINE);
	run->number = ++stream->runs;
	status = enqueue(stream, run, wait);
	if (status) {
		run->refs = 1;
	} else {
		if (runp)
			*runp = run_get(run);
		if (wait) {
			await(stream, run->number, M50_NO_DEADLINE);
			status = report(stream, run->number, run);
		}
	}
	pthread_mutex_unlock(&stream->lock);
	run_put(run);
	return status;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

/* Waits for @run and returns its own outcome, acknowledging nothing. */
enum tcim_status stream_await(struct tcim_stream *stream, struct run *run)
{
	pthread_mutex_lock(&stream->lock);
	await(stream, run->number, M50_NO_DEADLINE);
	pthread_mutex_unlock(&stream->lock);
	return run->status;
}

/* Syncs the stream as far as @run. */
enum tcim_status stream_report(struct tcim_stream *stream, struct run *run)
{
	enum tcim_status status;

	pthread_mutex_lock(&stream->lock);
	await(stream, run->number, M50_NO_DEADLINE);
	status = report(stream, run->number, run);
	pthread_mutex_unlock(&stream->lock);
	return status;
}

/* As stream_await(), with a deadline and the run's message. */
enum tcim_status stream_await_until(struct tcim_stream *stream, struct run *run,
				    int64_t deadline_ns, bool *running)
{
	*running = !lock_until(&stream->lock, deadline_ns);
	if (*running)
		return TCIM_OK;
	*running = !await(stream, run->number, deadline_ns);
	pthread_mutex_unlock(&stream->lock);
	return *running ? TCIM_OK : run_outcome(run, false);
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

/* Syncs the runs numbered up to @*mark. If that is 0, it becomes the newest's. */
enum tcim_status stream_sync_until(struct tcim_stream *stream, uint64_t *mark,
				   int64_t deadline_ns, bool *running)
{
	enum tcim_status status = TCIM_OK;
	struct run *last;

	*running = !lock_until(&stream->lock, deadline_ns);
	if (*running)
		return TCIM_OK;
	if (!*mark)
		*mark = stream->runs;
	last = last_queued(stream, *mark);
	if (last)
		run_get(last);
	*running = !await(stream, *mark, deadline_ns);
	if (!*running)
		status = report(stream, *mark, last);
	run_put(last);
	pthread_mutex_unlock(&stream->lock);
	return status;
}

enum tcim_status tcim_stream_launch(struct tcim_stream *stream,
				    const struct tcim_job *job_spec,
				    unsigned int flags)
{
	PROF_CALL();
	enum tcim_status status = check_flags(flags, TCIM_RUN_WAIT);
	struct job *job = NULL;

	if (!status)
		status = job_create(stream->device, job_spec, &job);
	if (!status)
		status = stream_submit(stream, job, flags, NULL);
	job_put(job);
	return status;
}

enum tcim_status tcim_stream_query(struct tcim_stream *stream,
				   struct tcim_stream_info *info)
{
	struct drm_m50_stream_control args = { .stream = stream->id };
	enum tcim_status status;

	status = device_call(stream->device, DRM_IOCTL_M50_STREAM_CONTROL,
			     &args, "cannot query a stream");
	if (!status)
		*info = (struct tcim_stream_info){
			.timeout_us = args.timeout_us,
			.held_until_ns = args.held_until_ns,
		};
	return status;
}

enum tcim_status tcim_stream_create(struct tcim_device *device,
				    unsigned int flags, uint64_t timeout_us,
				    struct tcim_stream **streamp)
{
	struct drm_m50_stream_create args = { .timeout_us = timeout_us };
	struct tcim_stream *stream = calloc(1, sizeof(*stream));
	enum tcim_status status;

	if (!stream)
		return fail_no_memory();
	if (flags & TCIM_STREAM_FAIL_FAST)
		args.flags |= M50_STREAM_FAIL_FAST;
	if (flags & TCIM_STREAM_NO_AUTO_RESET)
		args.flags |= M50_STREAM_NO_AUTO_RESET;

	status = check_flags(flags,
			     TCIM_STREAM_FAIL_FAST | TCIM_STREAM_NO_AUTO_RESET);
	if (!status)
		status = environment_apply(&args);
	stream->branches.settings = args;
	if (!status)
		status = device_call(device, DRM_IOCTL_M50_STREAM_CREATE, &args,
				     "cannot create a stream");
	if (status) {
		free(stream);
		return status;
	}

	ref_get(&device->refs);
	stream->refs = 1;
	stream->device = device;
	stream->id = args.stream;
	stream->branches.first = (struct branch){ NULL, device, args.stream };
	stream->capacity = M50_MAX_QUEUED;
	pthread_mutex_init(&stream->lock, NULL);
	STAILQ_INIT(&stream->queue);
	*streamp = stream;
	return TCIM_OK;
}

struct tcim_stream *stream_get(struct tcim_stream *stream)
{
	ref_get(&stream->refs);
	return stream;
}

struct tcim_device *stream_device(const struct tcim_stream *stream)
{
	return stream->device;
}

void tcim_stream_release(struct tcim_stream *stream)
{
	struct run *run;

	if (!stream || !ref_put(&stream->refs))
		return;
	branches_destroy(&stream->branches);

	while ((run = pop(&stream->queue)))
		run_put(run);
	run_put(stream->failed);
	pthread_mutex_destroy(&stream->lock);
	free(stream);
}
