// SPDX-License-Identifier: MIT
/* Loading and running modules. */
#include <stdlib.h>
#include <string.h>

#include "split.h"

/*
 * The weights of @donor that can serve a stage of @module, or NULL. If they were
 * lost, they are put back first.
 */
struct tcim_buffer *module_find_weights(const struct tcim_module *donor,
					const struct tcim_module *module,
					unsigned int stage)
{
	const struct part *part = &donor->parts[stage];

	if (!part->weights || part->device != module->parts[stage].device ||
	    !section_equal(&donor->image->stages[stage].weights,
			   &module->image->stages[stage].weights) ||
	    upload_if_lost(part->weights, module->image))
		return NULL;
	return part->weights;
}

static enum tcim_status load_weights(struct tcim_module *module,
				     unsigned int stage,
				     const struct tcim_module *donor)
{
	struct part *part = &module->parts[stage];
	struct image *image = module->image;

	part->weights = donor ? module_find_weights(donor, module, stage) :
				NULL;
	if (part->weights) {
		ref_get(&part->weights->refs);
		return TCIM_OK;
	}
	return upload_section(part->device, image,
			      &image->stages[stage].weights, &part->weights);
}

static enum tcim_status load_part(struct tcim_module *module,
				  unsigned int stage,
				  struct tcim_device *device)
{
	struct part *part = &module->parts[stage];
	struct image *image = module->image;
	uint64_t scratch_size = image->stages[stage].scratch_size;
	struct tcim_device_info info;
	enum tcim_status status;

	ref_get(&device->refs);
	part->device = device;
	status = tcim_device_query(device, &info);
	if (status)
		return status;
	if (!info.emulated)
		return fail(
			TCIM_UNSUPPORTED,
			"%s: stand-in code runs only on the QEMU model, and device %u is a real chip; launch raw kernels instead",
			image->source.name, device->index);

	if (scratch_size)
		status = tcim_buffer_create(device, scratch_size, 0,
					    &part->scratch);
	if (!status)
		status = upload_section(device, image, &image->code,
					&part->code);
	return status;
}

static enum tcim_status check_placement(const struct tcim_placement *placement,
					const struct image *image)
{
	struct tcim_device *const *devices = placement->devices;

	if (placement->count != image->num_stages)
		return fail(
			TCIM_INVALID_ARGUMENT,
			"%s: it was made for %u chip(s), and was given %u; list that many devices, or import it with --chips %u",
			image->source.name, image->num_stages, placement->count,
			placement->count);
	for (unsigned int i = 0; i < placement->count; i++)
		for (unsigned int n = 0; n < i; n++)
			if (!strcmp(devices[i]->bdf, devices[n]->bdf))
				return fail(TCIM_INVALID_ARGUMENT,
					    "device %u is listed twice",
					    devices[i]->index);
	return check_flags(placement->flags, TCIM_LINKS_ONLY);
}

static enum tcim_status upload(struct tcim_module *module,
			       const struct tcim_placement *placement,
			       const struct tcim_load_options *options)
{
	const struct tcim_module *donor = options->share_weights;
	enum tcim_status status = check_placement(placement, module->image);
	unsigned int i;

	module->device = placement->devices[0];
	if (!status && donor)
		status = device_check_same(module->device, donor->device,
					   "the module to share weights with");
	for (i = 0; !status && i < placement->count; i++)
		status = load_part(module, i, placement->devices[i]);
	if (!status && placement->count > 1)
		status = routes_create(placement, module->image,
				       &module->routes);
	if (!status && options->pool)
		return pool_join(options->pool, module);
	for (i = 0; !status && i < placement->count; i++)
		status = load_weights(module, i, donor);
	return status;
}

/* Takes over @source. */
static enum tcim_status load(const struct tcim_placement *placement,
			     struct source *source,
			     const struct tcim_load_options *options,
			     struct tcim_module **modulep)
{
	static const struct tcim_load_options defaults;
	struct tcim_module *module;
	enum tcim_status status;
	struct image *image;

	if (!options)
		options = &defaults;
	status = check_reserved(options, "tcim_load_options");
	if (!status)
		status = check_reserved(placement, "tcim_placement");
	if (!status)
		status = source_narrow(source, options->offset, options->size);
	if (status) {
		source_close(source);
		return status;
	}
	status = image_open(source, &image);
	if (status)
		return status;

	module = calloc(1, sizeof(*module));
	if (!module) {
		image_put(image);
		return fail_no_memory();
	}
	module->image = image;
	pthread_mutex_init(&module->lock, NULL);
	for (int side = TCIM_INPUT; side <= TCIM_OUTPUT; side++) {
		module->ports[side] = calloc(image->num_tensors[side] + 1,
					     sizeof(struct port));
		if (!module->ports[side])
			status = fail_no_memory();
	}
	if (!status && placement->count)
		status = upload(module, placement, options);

	if (status)
		tcim_module_release(module);
	else
		*modulep = module;
	return status;
}

enum tcim_status tcim_module_load_file_on(
	const struct tcim_placement *placement, const char *path,
	const struct tcim_load_options *options, struct tcim_module **module)
{
	PROF_CALL();
	struct source source;
	enum tcim_status status = source_open_file(&source, path);

	return status ? status : load(placement, &source, options, module);
}

enum tcim_status tcim_module_load_memory_on(
	const struct tcim_placement *placement, const void *data, size_t size,
	const struct tcim_load_options *options, struct tcim_module **module)
{
	PROF_CALL();
	struct source source;
	enum tcim_status status = source_open_memory(&source, data, size);

	return status ? status : load(placement, &source, options, module);
}

enum tcim_status tcim_module_load_file(struct tcim_device *device,
				       const char *path,
				       const struct tcim_load_options *options,
				       struct tcim_module **module)
{
	PROF_CALL();
	struct tcim_placement placement = { .devices = &device,
					    .count = !!device };

	return tcim_module_load_file_on(&placement, path, options, module);
}

enum tcim_status
tcim_module_load_memory(struct tcim_device *device, const void *data,
			size_t size, const struct tcim_load_options *options,
			struct tcim_module **module)
{
	PROF_CALL();
	struct tcim_placement placement = { .devices = &device,
					    .count = !!device };

	return tcim_module_load_memory_on(&placement, data, size, options,
					  module);
}

void tcim_module_release(struct tcim_module *module)
{
	if (!module)
		return;
	pool_leave(module);
	run_put(module->untold);
	run_put(module->run);
	tcim_stream_release(module->stream);
	job_put(module->job);
	for (int side = TCIM_INPUT; side <= TCIM_OUTPUT; side++) {
		unsigned int count = module->image->num_tensors[side];

		for (unsigned int i = 0; module->ports[side] && i < count; i++)
			port_clear(&module->ports[side][i]);
		free(module->ports[side]);
	}
	for (unsigned int i = 0; i < module->image->num_stages; i++) {
		tcim_buffer_release(module->parts[i].code);
		tcim_buffer_release(module->parts[i].weights);
		tcim_buffer_release(module->parts[i].scratch);
		tcim_device_release(module->parts[i].device);
	}
	routes_put(module->routes);
	image_put(module->image);
	pthread_mutex_destroy(&module->lock);
	free(module);
}

enum tcim_status module_check_loaded(const struct tcim_module *module)
{
	if (!module->device)
		return fail(
			TCIM_UNINITIALIZED,
			"%s: it was loaded without a device, and can only be described",
			module->image->source.name);
	return TCIM_OK;
}

/* Runs that are queued keep the job, and the buffers, that they had. */
void module_drop_job(struct tcim_module *module)
{
	job_put(module->job);
	module->job = NULL;
}

static enum tcim_status need_stream(struct tcim_module *module)
{
	enum tcim_status status = module_check_loaded(module);

	if (status || module->stream)
		return status;
	return tcim_stream_create(module->device, 0, 0, &module->stream);
}

static bool latest_is_untold(const struct tcim_module *module)
{
	return module->run && !module->told && run_failed(module->run);
}

/* If the old run is still queued and fails, it cancels @run, which then tells. */
static void replace_run(struct tcim_module *module, struct run *run)
{
	if (!module->untold && latest_is_untold(module))
		module->untold = module->run;
	else
		run_put(module->run);
	module->run = run;
	module->told = false;
}

/* A call is returning a run's failure, which stands for all so far. */
void module_mark_told(struct tcim_module *module)
{
	run_put(module->untold);
	module->untold = NULL;
	module->told = module->run && run_failed(module->run);
}

enum tcim_status tcim_module_set_stream(struct tcim_module *module,
					struct tcim_stream *stream)
{
	if (stream) {
		enum tcim_status status = device_check_same(
			module->device, stream_device(stream), "the stream");

		if (status)
			return status;
	}

	pthread_mutex_lock(&module->lock);
	if (stream != module->stream) {
		if (module->run) {
			enum tcim_status status =
				stream_await(module->stream, module->run);

			if (!module->failure)
				module->failure = status;
			replace_run(module, NULL);
		}
		tcim_stream_release(module->stream);
		module->stream = stream ? stream_get(stream) : NULL;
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
	if (module->routes && (core_mask & (core_mask - 1)))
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

enum tcim_status tcim_module_run(struct tcim_module *module, unsigned int flags)
{
	PROF_CALL();
	enum tcim_status status = check_flags(flags, TCIM_RUN_WAIT);
	struct run *run = NULL;

	pthread_mutex_lock(&module->lock);
	if (!status)
		status = need_stream(module);
	if (!status && !module->job)
		status = module_link(module);
	if (!status)
		status =
			stream_submit(module->stream, module->job, flags, &run);

	module->failure = run ? TCIM_OK : status;
	if (run) {
		replace_run(module, run);
		if (status)
			module_mark_told(module);
		for (unsigned int i = 0;
		     i < module->image->num_tensors[TCIM_OUTPUT]; i++)
			module->ports[TCIM_OUTPUT][i].has_value = true;
	}
	pthread_mutex_unlock(&module->lock);
	return status;
}

/* Tells the module's untold failure, unless @status is a failure already. */
static enum tcim_status tell(struct tcim_module *module,
			     enum tcim_status status)
{
	pthread_mutex_lock(&module->lock);
	if (!status && module->untold)
		status = run_outcome(module->untold, module->run);
	else if (!status && latest_is_untold(module))
		status = run_outcome(module->run, false);
	if (status)
		module_mark_told(module);
	pthread_mutex_unlock(&module->lock);
	return status;
}

enum tcim_status tcim_module_report(struct tcim_module *module)
{
	return tell(module, TCIM_OK);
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
	return tell(module, status);
}
