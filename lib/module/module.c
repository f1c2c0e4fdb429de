// SPDX-License-Identifier: MIT
/* Loading and unloading modules. */
#include <stdlib.h>
#include <string.h>

#include "../shim/call.h"
#include "module.h"
#include "pool.h"
#include "port.h"
#include "route.h"
#include "upload.h"

static enum tcim_status load_part(struct tcim_module *module,
				  unsigned int stage,
				  struct tcim_device *device)
{
	struct part *part = &module->parts[stage];
	struct image *image = module->image;
	uint64_t scratch_size = image->stages[stage].scratch_size;
	struct tcim_device_info info;
	enum tcim_status status;

	part->device = device_get(device);
	status = tcim_device_query(device, &info);
	if (status)
		return status;
	if (!info.emulated)
		return fail(
			TCIM_UNSUPPORTED,
			"%s: stand-in code runs only on the QEMU model, and device %u is a real chip; launch raw kernels instead",
			image->source.name, device->index);

	if (scratch_size)
		status = buffer_create(device, scratch_size, 0, &part->scratch);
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

	module->device = placement->devices[0];
	if (!status && donor)
		status = device_check_same(module->device, donor->device,
					   "the module to share weights with");
	for (unsigned int i = 0; !status && i < placement->count; i++)
		status = load_part(module, i, placement->devices[i]);
	if (!status && placement->count > 1)
		status = routes_create(placement, module->image,
				       &module->shared->routes);
	return status ? status : pool_give_weights(module, options);
}

/* In a forked child. Its first run makes a new job, which claims all that it needs. */
static void inherit(void *object)
{
	struct tcim_module *module = object;

	pthread_mutex_init(&module->lock, NULL);
	module_drop_job(module);
	run_replace(&module->shared->unreported, NULL);
	if (module->shared->routes)
		routes_inherit(module->shared->routes);
}

static const struct fork_ops fork_ops = { .stage = FORK_USERS,
					  .child = inherit };

/* Takes over @source. */
static enum tcim_status load(const struct tcim_placement *placement,
			     struct source *source,
			     const struct tcim_load_options *options,
			     struct tcim_module **modulep)
{
	static const struct tcim_load_options defaults;
	struct module_shared *shared;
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
	shared = calloc(1, sizeof(*shared));
	if (!module || !shared) {
		free(module);
		free(shared);
		image_put(image);
		return fail_no_memory();
	}
	shared->refs = 1;
	shared->image = image;
	module->image = image;
	module->shared = shared;
	pthread_mutex_init(&module->lock, NULL);
	fork_watch(&module->watch, &fork_ops, module);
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

void module_shared_put(void *object)
{
	struct module_shared *shared = object;

	if (!ref_put(&shared->refs))
		return;
	run_put(shared->unreported);
	routes_destroy(shared->routes);
	image_put(shared->image);
	free(shared);
}

void tcim_module_release(struct tcim_module *module)
{
	if (!module)
		return;
	pool_leave(module);
	fork_unwatch(&module->watch);
	run_put(module->latest);
	run_put(module->queued);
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
	module_shared_put(module->shared);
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

void module_drop_job(struct tcim_module *module)
{
	struct job *job = module->job;

	module->job = NULL;
	job_put(job);
}
