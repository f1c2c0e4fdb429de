// SPDX-License-Identifier: MIT
/* Keeping stale data from passing for a result. */
#include <errno.h>
#include <string.h>

#include "buffer.h"

/*
 * No call stands between a program and its host buffer, so an output there that
 * has no value is filled with this. As a float it is NaN.
 */
#define NO_VALUE 0xff

static void set_writer(struct contents *contents, struct run *run)
{
	run_put(atomic_exchange(&contents->writer, run_get(run)));
}

void contents_expect(struct tcim_buffer *buffer, struct run *run, uint64_t size)
{
	struct contents *contents = &buffer->contents;

	pthread_mutex_lock(&contents->lock);
	contents->output_size = size;
	contents->still_input = false;
	contents->marked = false;
	set_writer(contents, run);
	pthread_mutex_unlock(&contents->lock);
}

/* An output that has no value yet gets one only if @run succeeds too. */
void contents_will_change(struct tcim_buffer *buffer, struct run *run)
{
	struct contents *contents = &buffer->contents;
	const struct run *writer;

	if (!contents->writer)
		return;
	pthread_mutex_lock(&contents->lock);
	writer = contents->writer;
	set_writer(contents,
		   writer && (!writer->ended || writer->status) ? run : NULL);
	pthread_mutex_unlock(&contents->lock);
}

static void mark(struct tcim_buffer *buffer)
{
	memset(buffer->map, NO_VALUE, buffer->contents.output_size);
	buffer->contents.marked = true;
}

void contents_written(struct tcim_buffer *buffer, uint64_t offset,
		      uint64_t size)
{
	struct contents *contents = &buffer->contents;

	contents->written = true;
	if (size == buffer->size)
		contents->left_behind = false;
	if (offset || !contents->writer)
		return;
	pthread_mutex_lock(&contents->lock);
	if (size >= contents->output_size)
		set_writer(contents, NULL);
	pthread_mutex_unlock(&contents->lock);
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

enum tcim_status contents_check_read(struct tcim_buffer *buffer,
				     uint64_t offset)
{
	struct contents *contents = &buffer->contents;
	enum tcim_status status = TCIM_OK;
	struct run *writer = NULL;

	if (contents->left_behind)
		return fail(
			TCIM_SESSION_EXPIRED,
			"cannot read a buffer: its contents stayed with the parent when this process was forked; write all of it again, or copy it to the host before the fork");

	pthread_mutex_lock(&contents->lock);
	if (offset < contents->output_size)
		writer = run_get(contents->writer);
	pthread_mutex_unlock(&contents->lock);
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
	const struct contents *contents = &buffer->contents;
	const unsigned char *bytes = buffer->map;

	if (!contents->writer || !run_status(contents->writer) ||
	    contents->still_input)
		return false;
	return !contents->marked ||
	       (*bytes == NO_VALUE &&
		!memcmp(bytes, bytes + 1, contents->output_size - 1));
}

enum tcim_status contents_check_input(struct tcim_buffer *buffer,
				      const char *name)
{
	struct contents *contents = &buffer->contents;
	enum tcim_status status = TCIM_OK;

	if (!contents->writer)
		return TCIM_OK;
	pthread_mutex_lock(&contents->lock);
	if (is_spoiled(buffer))
		status = run_status(contents->writer);
	pthread_mutex_unlock(&contents->lock);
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

void contents_settle(struct tcim_buffer *buffer, const struct run *run,
		     uint32_t access, uint64_t failure)
{
	struct contents *contents = &buffer->contents;
	bool writes = access & M50_ACCESS_WRITE;
	const struct run *writer;

	if (!failure && !writes)
		return;
	pthread_mutex_lock(&contents->lock);
	writer = contents->writer;
	if (failure && failure != contents->seen_failure)
		contents->still_input = (access & M50_ACCESS_READ) &&
					!(writer && writer->number < failure &&
					  is_spoiled(buffer));
	contents->seen_failure = failure;
	if (writes && (!failure || (run->started && !buffer->map)))
		contents->still_input = false;
	/* A later run that was refused may have become the writer. */
	if (failure && writes && buffer->map && !contents->still_input &&
	    writer && (writer == run || run_status(writer)))
		mark(buffer);
	pthread_mutex_unlock(&contents->lock);
}

bool contents_overwritten(struct tcim_buffer *buffer, const struct run *run,
			  uint32_t access, uint64_t synced)
{
	struct contents *contents = &buffer->contents;

	if ((access & M50_ACCESS_READ) && contents->changed_by <= synced)
		contents->needed_by = run->number;
	if (!(access & M50_ACCESS_WRITE))
		return false;
	contents->changed_by = run->number;
	return (access & M50_ACCESS_READ) || contents->needed_by > synced;
}

void contents_inherit(struct tcim_buffer *buffer, bool kept)
{
	struct contents *contents = &buffer->contents;
	const struct run *writer = contents->writer;

	pthread_mutex_init(&contents->lock, NULL);
	contents->changed_by = contents->needed_by = 0;
	if (!kept && (contents->written || buffer->map))
		contents->left_behind = true;
	if (buffer->map && writer && !writer->ended) {
		contents->still_input = false;
		mark(buffer);
	}
}
