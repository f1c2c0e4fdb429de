// SPDX-License-Identifier: MIT
/* Waits for streams and modules, with and without a time limit. */
#include <time.h>

#include "internal.h"

#define NS_PER_US 1000

static int64_t deadline_after(uint64_t timeout_us)
{
	int64_t deadline_ns;

	if (__builtin_mul_overflow(timeout_us, NS_PER_US, &deadline_ns) ||
	    __builtin_add_overflow(deadline_ns, monotonic_ns(), &deadline_ns))
		return M50_NO_DEADLINE;
	return deadline_ns;
}

/* A run with TCIM_RUN_WAIT holds its locks for as long as it takes. */
bool lock_until(pthread_mutex_t *lock, int64_t deadline_ns)
{
	struct timespec time = { deadline_ns / NS_PER_S,
				 deadline_ns % NS_PER_S };

	if (deadline_ns == M50_NO_DEADLINE)
		return !pthread_mutex_lock(lock);
	return !pthread_mutex_clocklock(lock, CLOCK_MONOTONIC, &time);
}

enum tcim_status tcim_stream_sync(struct tcim_stream *stream)
{
	PROF_CALL();
	uint64_t mark = 0;
	bool running;

	return stream_sync_until(stream, &mark, M50_NO_DEADLINE, &running);
}

enum tcim_status tcim_stream_wait(struct tcim_stream *stream,
				  uint64_t timeout_us, bool *running)
{
	uint64_t mark = 0;

	return tcim_stream_wait_mark(stream, &mark, timeout_us, running);
}

enum tcim_status tcim_stream_wait_mark(struct tcim_stream *stream,
				       uint64_t *mark, uint64_t timeout_us,
				       bool *running)
{
	PROF_CALL();
	return stream_sync_until(stream, mark, deadline_after(timeout_us),
				 running);
}

enum tcim_status tcim_module_wait(struct tcim_module *module,
				  enum tcim_until until, uint64_t timeout_us,
				  bool *running)
{
	PROF_CALL();
	int64_t deadline_ns = deadline_after(timeout_us);
	enum tcim_status status = TCIM_OK;
	struct tcim_stream *stream = NULL;
	struct run *run = NULL;

	if (until > TCIM_UNTIL_ROOM)
		return fail(TCIM_INVALID_ARGUMENT, "cannot wait until %u",
			    until);
	*running = !lock_until(&module->lock, deadline_ns);
	if (*running)
		return TCIM_OK;
	if (module->stream)
		stream = stream_get(module->stream);
	if (module->run)
		run = run_get(module->run);
	else if (until == TCIM_UNTIL_ENDED && module->failure)
		status = fail(module->failure,
			      "the latest run failed; run the module again");
	pthread_mutex_unlock(&module->lock);

	if (until == TCIM_UNTIL_ROOM && stream)
		*running = !stream_await_room(stream, deadline_ns);
	else if (run)
		status = stream_await_until(stream, run, deadline_ns, running);
	run_put(run);
	tcim_stream_release(stream);
	return status;
}
