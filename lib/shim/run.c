// SPDX-License-Identifier: MIT
/* The outcome of a run, and the advice that goes with it. */
#include <stdlib.h>
#include <string.h>

#include "run.h"

#define REPEAT "repeat every run since the last sync that succeeded"

struct run *run_create(struct tcim_device *device)
{
	struct run *run = calloc(1, sizeof(*run));

	if (run) {
		run->refs = 1;
		run->fork_depth = fork_depth;
		run->device = device_get(device);
	}
	return run;
}

struct run *run_get(struct run *run)
{
	if (run)
		ref_get(&run->refs);
	return run;
}

void run_put(struct run *run)
{
	if (!run || !ref_put(&run->refs))
		return;
	tcim_device_release(run->device);
	free(run->linked);
	free(run->reach.hung_in);
	free(run->cause);
	free(run->damaged);
	free(run);
}

void run_replace(_Atomic(struct run *) *slot, struct run *run)
{
	run_put(atomic_exchange(slot, run_get(run)));
}

static _Atomic uint64_t newest;

void run_number(struct run *run)
{
	run->number = ++newest;
}

uint64_t run_newest(void)
{
	return newest;
}

void run_end(struct run *run, enum tcim_status status, const char *cause)
{
	if (status)
		run->cause = strdup(cause);
	run->status = status;

	/* A child must not see a run end after its host buffers were copied. */
	fork_block();
	run->ended = true;
	fork_unblock();
}

enum tcim_status run_status(const struct run *run)
{
	if (run->ended)
		return run->status;
	return run->fork_depth == fork_depth ? TCIM_OK : TCIM_ERR_KERNEL;
}

static void advise(const struct run *run, bool earlier)
{
	bool alone = run->status == TCIM_TIMEOUT && !earlier && !run->followed;
	const char *cause = tcim_last_error();

	if (run->damaged)
		set_message(
			"%s; it may have left %s half updated, so %s", cause,
			run->damaged,
			alone ? "write that anew before the next run" :
				"first put all state back as it was, and then " REPEAT);
	else if (alone)
		set_message("%s; run it again", cause);
	else if (run->after_update)
		set_message(
			"%s; runs before it updated state in place, so first put that back as it was, and then " REPEAT,
			cause);
	else
		set_message("%s; " REPEAT, cause);
}

enum tcim_status run_report(const struct run *run, bool earlier)
{
	enum tcim_status status = run_status(run);

	if (!status)
		return TCIM_OK;
	if (!run->ended)
		return fail(
			status,
			"the run was under way when this process was forked, so only the parent has its results; sync before the fork, or start the run here");

	set_message("%s%s",
		    earlier ? "an earlier run on the stream failed: " : "",
		    run->cause ?: "the job failed");
	if (earlier || run->damaged || status == TCIM_TIMEOUT ||
	    status == TCIM_ERR_KERNEL)
		advise(run, earlier);
	return status;
}
