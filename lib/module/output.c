// SPDX-License-Identifier: MIT
/* Keeping stale data from passing for a result. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "output.h"

/*
 * No call stands between a program and its host buffer, so an output there that
 * has no value is filled with this. As a float it is NaN.
 */
#define NO_VALUE 0xff

struct output {
	struct guard guard; /* first, for output_of() */
	pthread_mutex_t lock; /* protects the rest, and is taken last */
	_Atomic(struct run *) writer; /* the latest run whose output it is */
	uint64_t size; /* that output's bytes, from the buffer's start */
	/*
	 * Runs that failed together may read a buffer first and write it later. It
	 * then still holds the input that is needed to repeat them.
	 */
	bool still_input;
	bool marked; /* a host buffer has been filled to show that @writer failed */
	uint64_t seen_failure; /* the number of the first of those runs */
};

static struct output *output_of(const struct tcim_buffer *buffer)
{
	struct guard *guard = buffer->guard;

	return (struct output *)guard;
}

void output_expect(struct tcim_buffer *buffer, struct run *run, uint64_t size)
{
	struct output *output = output_of(buffer);

	pthread_mutex_lock(&output->lock);
	output->size = size;
	output->still_input = false;
	output->marked = false;
	run_replace(&output->writer, run);
	pthread_mutex_unlock(&output->lock);
}

static void begin(const struct job_buffer *use, struct run *run)
{
	if (use->output_size)
		output_expect(use->buffer, run, use->output_size);
}

/* An output that has no value yet gets one only if @run succeeds too. */
static void will_change(struct output *output, struct run *run)
{
	const struct run *writer;

	if (!output->writer)
		return;
	pthread_mutex_lock(&output->lock);
	writer = output->writer;
	run_replace(&output->writer,
		    writer && (!writer->ended || writer->status) ? run : NULL);
	pthread_mutex_unlock(&output->lock);
}

static void follow_queueing(const struct job_buffer *use, struct run *run,
			    bool queued)
{
	if (queued && (use->access & M50_ACCESS_WRITE) && !use->output_size)
		will_change(output_of(use->buffer), run);
	/* A run that was refused has not touched what it needs as an input. */
	if (!queued && (use->access & M50_ACCESS_READ) && use->output_size)
		output_expect(use->buffer, NULL, 0);
}

static void mark(struct tcim_buffer *buffer)
{
	struct output *output = output_of(buffer);

	memset(buffer->map, NO_VALUE, output->size);
	output->marked = true;
}

static void written(struct tcim_buffer *buffer, uint64_t size)
{
	struct output *output = output_of(buffer);

	if (!output->writer)
		return;
	pthread_mutex_lock(&output->lock);
	if (size >= output->size)
		run_replace(&output->writer, NULL);
	pthread_mutex_unlock(&output->lock);
}

/* A run that nobody has waited for may have failed all the same. */
static enum tcim_status look_at(const struct run *run)
{
	int err;

	if (run->ended || run_status(run) || !run->seqno)
		return run_report(run, false);
	err = device_wait(run->device, run->stream_id, run->seqno, 0, NULL);
	if (!err || err == ETIME || err == ENOENT || err == ENODATA)
		return run_report(run, false);
	return fail(err == ETIMEDOUT ? TCIM_TIMEOUT : TCIM_ERR_KERNEL,
		    "sync its stream to learn what to do");
}

static enum tcim_status check_read(struct tcim_buffer *buffer, uint64_t offset)
{
	struct output *output = output_of(buffer);
	enum tcim_status status = TCIM_OK;
	struct run *writer = NULL;

	pthread_mutex_lock(&output->lock);
	if (offset < output->size)
		writer = run_get(output->writer);
	pthread_mutex_unlock(&output->lock);
	if (writer)
		status = look_at(writer);
	if (status)
		set_message("the buffer is the output of a run that failed: %s",
			    tcim_last_error());
	run_put(writer);
	return status;
}

/* Needs the lock. A program may have written over a host buffer's mark by itself. */
static bool is_spoiled(const struct tcim_buffer *buffer)
{
	const struct output *output = output_of(buffer);
	const unsigned char *bytes = buffer->map;

	if (!output->writer || !run_status(output->writer) ||
	    output->still_input)
		return false;
	return !output->marked || (*bytes == NO_VALUE &&
				   !memcmp(bytes, bytes + 1, output->size - 1));
}

static enum tcim_status check_input(struct tcim_buffer *buffer,
				    const char *name)
{
	struct output *output = output_of(buffer);
	enum tcim_status status = TCIM_OK;

	if (!output->writer)
		return TCIM_OK;
	pthread_mutex_lock(&output->lock);
	if (is_spoiled(buffer))
		status = run_status(output->writer);
	pthread_mutex_unlock(&output->lock);
	if (!status)
		return TCIM_OK;

	/* Any status that asks for another try would make a caller spin. */
	if (status != TCIM_ERR_FATAL && status != TCIM_SESSION_EXPIRED)
		status = TCIM_UNINITIALIZED;
	return fail(
		status,
		"the input '%s' has no value, as it is the output of a run that failed; repeat that run first, or write all of it again",
		name);
}

static void settle(const struct job_buffer *use, const struct run *run,
		   uint64_t failure)
{
	struct tcim_buffer *buffer = use->buffer;
	struct output *output = output_of(buffer);
	bool writes = use->access & M50_ACCESS_WRITE;
	const struct run *writer;

	if (!failure && !writes)
		return;
	pthread_mutex_lock(&output->lock);
	writer = output->writer;
	if (failure && failure != output->seen_failure)
		output->still_input = (use->access & M50_ACCESS_READ) &&
				      !(writer && writer->number < failure &&
					is_spoiled(buffer));
	output->seen_failure = failure;
	if (writes && (!failure || job_harmed(use, run)))
		output->still_input = false;
	/* A later run that was refused may have become the writer. */
	if (failure && writes && buffer->map && !output->still_input &&
	    writer && (writer == run || run_status(writer)))
		mark(buffer);
	pthread_mutex_unlock(&output->lock);
}

static void inherit(struct tcim_buffer *buffer)
{
	struct output *output = output_of(buffer);
	const struct run *writer = output->writer;

	pthread_mutex_init(&output->lock, NULL);
	if (buffer->map && writer && !writer->ended) {
		output->still_input = false;
		mark(buffer);
	}
}

static void release(struct tcim_buffer *buffer)
{
	struct output *output = output_of(buffer);

	run_put(output->writer);
	free(output);
}

static const struct guard_ops guard_ops = {
	.check_read = check_read,
	.check_input = check_input,
	.written = written,
	.begin = begin,
	.queued = follow_queueing,
	.settle = settle,
	.inherit = inherit,
	.release = release,
};

enum tcim_status output_guard(struct tcim_buffer *buffer)
{
	struct guard *none = NULL;
	struct output *output;

	if (buffer->guard)
		return TCIM_OK;
	output = calloc(1, sizeof(*output));
	if (!output)
		return fail_no_memory();
	output->guard.ops = &guard_ops;
	pthread_mutex_init(&output->lock, NULL);
	if (!atomic_compare_exchange_strong(&buffer->guard, &none,
					    &output->guard))
		free(output);
	return TCIM_OK;
}
