// SPDX-License-Identifier: MIT
/* Running a module, and reporting how its runs ended. shim/stream.h has the rules. */
#include "execute.h"
#include "../shim/call.h"
#include "assemble.h"
#include "port.h"

static enum tcim_status need_stream(struct tcim_module *module)
{
	enum tcim_status status = module_check_loaded(module);

	if (status || module->stream)
		return status;
	return tcim_stream_create(module->device, 0, 0, &module->stream);
}

void module_run_failed(struct run *run)
{
	struct module_shared *shared = run->job->owner;
	struct run *none = NULL;

	if (!atomic_compare_exchange_strong(&shared->unreported, &none,
					    run_get(run)))
		run_put(run);
}

/* A call that returns one failure has reported all of the module's so far. */
static enum tcim_status reported(struct tcim_module *module,
				 enum tcim_status status)
{
	if (status)
		run_replace(&module->shared->unreported, NULL);
	return status;
}

void module_await(struct tcim_module *module)
{
	if (module->queued)
		stream_await(module->stream, module->queued, M50_NO_DEADLINE);
}

enum tcim_status module_check_output(struct tcim_module *module,
				     const char *name, const struct port *port)
{
	const struct run *latest = module->latest;

	if (latest && latest != module->queued && run_status(latest)) {
		enum tcim_status status = run_report(latest, false);

		set_message(
			"the output '%s' has no value, as the latest run failed: %s",
			name, tcim_last_error());
		return module->queued ? status : reported(module, status);
	}
	if (!port->has_value)
		return fail(
			TCIM_UNINITIALIZED,
			"the output '%s' has no value yet; run the module first",
			name);
	if (!module->queued)
		return TCIM_OK;
	return reported(module, stream_sync_to(module->stream, module->queued));
}

enum tcim_status tcim_module_set_stream(struct tcim_module *module,
					struct tcim_stream *stream)
{
	struct tcim_stream *old;

	if (stream) {
		enum tcim_status status = device_check_same(
			module->device, stream_device(stream), "the stream");

		if (status)
			return status;
	}

	pthread_mutex_lock(&module->lock);
	old = module->stream;
	if (stream != old) {
		module_await(module);
		run_replace(&module->queued, NULL);
		module->stream = stream_get(stream);
		tcim_stream_release(old);
	}
	pthread_mutex_unlock(&module->lock);
	return TCIM_OK;
}

enum tcim_status tcim_module_get_stream(struct tcim_module *module,
					struct tcim_stream **stream)
{
	enum tcim_status status;

	pthread_mutex_lock(&module->lock);
	status = need_stream(module);
	if (!status)
		*stream = stream_get(module->stream);
	pthread_mutex_unlock(&module->lock);
	return status;
}

enum tcim_status tcim_module_set_cores(struct tcim_module *module,
				       uint32_t core_mask)
{
	enum tcim_status status = module_check_loaded(module);
	struct tcim_device_info info;

	if (status)
		return status;
	if (module->shared->routes && (core_mask & (core_mask - 1)))
		return fail(
			TCIM_INVALID_ARGUMENT,
			"a split module runs on one core of each chip, not %#x",
			core_mask);

	pthread_mutex_lock(&module->lock);
	if (core_mask != module->core_mask) {
		status = tcim_device_query(module->device, &info);
		if (!status && (core_mask & ~info.core_mask))
			status = fail(TCIM_INVALID_ARGUMENT,
				      "device %u has the cores %#x, not %#x",
				      module->device->index, info.core_mask,
				      core_mask);
		if (!status) {
			module->core_mask = core_mask;
			module_drop_job(module);
		}
	}
	pthread_mutex_unlock(&module->lock);
	return status;
}

static void set_outputs(struct tcim_module *module, bool has_value)
{
	for (unsigned int i = 0; i < module->image->num_tensors[TCIM_OUTPUT];
	     i++)
		module->ports[TCIM_OUTPUT][i].has_value = has_value;
}

/* Needs the lock. */
static enum tcim_status submit(struct tcim_module *module, struct run *run,
			       unsigned int flags)
{
	enum tcim_status status = check_flags(flags, TCIM_RUN_WAIT);
	bool queued = false;

	run_replace(&module->latest, run);
	if (!status)
		status = need_stream(module);
	if (!status && !module->job)
		status = module_assemble(module);
	if (!status)
		status = stream_submit(module->stream, module->job, run, flags,
				       &queued);
	if (!queued) {
		run_end(run, status, tcim_last_error());
		ports_refused(module, run);
		return status;
	}

	run_replace(&module->queued, run);
	set_outputs(module, true);
	return reported(module, status);
}

enum tcim_status tcim_module_run(struct tcim_module *module, unsigned int flags)
{
	PROF_CALL();
	enum tcim_status status = module_check_loaded(module);
	struct run *run;

	if (status)
		return status;
	run = run_create(module->device);
	pthread_mutex_lock(&module->lock);
	status = run ? submit(module, run, flags) : fail_no_memory();
	if (!run)
		set_outputs(module, false);
	pthread_mutex_unlock(&module->lock);
	run_put(run);
	return status;
}

enum tcim_status tcim_module_report(struct tcim_module *module)
{
	enum tcim_status status = TCIM_OK;
	struct run *failed;

	pthread_mutex_lock(&module->lock);
	failed = atomic_exchange(&module->shared->unreported, NULL);
	if (failed)
		status = run_report(failed,
				    module->queued && module->queued != failed);
	pthread_mutex_unlock(&module->lock);
	run_put(failed);
	return status;
}

enum tcim_status tcim_module_sync(struct tcim_module *module)
{
	PROF_CALL();
	struct tcim_stream *stream;
	enum tcim_status status = tcim_module_get_stream(module, &stream);

	if (status)
		return status;
	status = tcim_stream_sync(stream);
	tcim_stream_release(stream);
	return status ? reported(module, status) : tcim_module_report(module);
}

enum tcim_status tcim_module_wait(struct tcim_module *module,
				  enum tcim_until until, uint64_t timeout_us,
				  bool *running)
{
	PROF_CALL();
	int64_t deadline_ns = deadline_after(timeout_us);
	enum tcim_status status = TCIM_OK;
	struct tcim_stream *stream;
	struct run *run;
	bool queued;

	if (until > TCIM_UNTIL_ROOM)
		return fail(TCIM_INVALID_ARGUMENT, "cannot wait until %u",
			    until);
	*running = !lock_until(&module->lock, deadline_ns);
	if (*running)
		return TCIM_OK;
	stream = stream_get(module->stream);
	queued = module->queued;
	run = run_get(queued ? module->queued : module->latest);
	pthread_mutex_unlock(&module->lock);

	if (until == TCIM_UNTIL_ROOM && stream)
		*running = !stream_await_room(stream, deadline_ns);
	else if (queued)
		*running = !stream_await(stream, run, deadline_ns);
	if (until == TCIM_UNTIL_ENDED && run && !*running)
		status = run_report(run, false);
	run_put(run);
	tcim_stream_release(stream);
	return status;
}
