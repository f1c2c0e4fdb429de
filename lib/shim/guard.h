/* SPDX-License-Identifier: MIT */
/*
 * A guard lets a layer above follow a buffer, and refuse the use of what it holds.
 * A buffer has none at first. Once it has one, it keeps it.
 */
#ifndef TCIM_SHIM_GUARD_H
#define TCIM_SHIM_GUARD_H

#include <tcim/buffer.h>

struct job_buffer;
struct run;

struct guard_ops {
	/* Whether the caller may read from @offset on. */
	enum tcim_status (*check_read)(struct tcim_buffer *buffer,
				       uint64_t offset);
	/* Whether a run may read the buffer, which @name stands for in a message. */
	enum tcim_status (*check_input)(struct tcim_buffer *buffer,
					const char *name);
	/* The caller has written the first @size bytes, which may pass the end. */
	void (*written)(struct tcim_buffer *buffer, uint64_t size);

	/* As job_begin(), job_queued() and job_settle(), for one buffer. */
	void (*begin)(const struct job_buffer *use, struct run *run);
	void (*queued)(const struct job_buffer *use, struct run *run,
		       bool queued);
	void (*settle)(const struct job_buffer *use, const struct run *run,
		       uint64_t failure);

	void (*inherit)(struct tcim_buffer *buffer); /* in a forked child */
	void (*release)(struct tcim_buffer *buffer);
};

struct guard {
	const struct guard_ops *ops;
};

/* Calls an operation of @buffer's guard. With no guard, a check gives TCIM_OK. */
#define guard_call(buffer, op, ...)                          \
	({                                                   \
		const struct guard *guard = (buffer)->guard; \
		if (guard)                                   \
			guard->ops->op(__VA_ARGS__);         \
	})
#define guard_check(buffer, op, argument)                           \
	({                                                          \
		const struct guard *guard = (buffer)->guard;        \
		guard ? guard->ops->op(buffer, argument) : TCIM_OK; \
	})

#endif
