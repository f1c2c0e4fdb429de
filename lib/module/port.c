// SPDX-License-Identifier: MIT
/*
 * A module's inputs and outputs. Their memory is allocated on first use, so a
 * tensor that gets bound never has any of its own.
 */
#include <inttypes.h>
#include <string.h>

#include "../shim/call.h"
#include "execute.h"
#include "output.h"
#include "port.h"
#include "tensor.h"

unsigned int tcim_module_count(const struct tcim_module *module,
			       enum tcim_side side)
{
	return side <= TCIM_OUTPUT ? module->image->num_tensors[side] : 0;
}

const struct tcim_tensor_info *
tcim_module_tensor(const struct tcim_module *module, enum tcim_side side,
		   unsigned int index)
{
	if (index >= tcim_module_count(module, side))
		return NULL;
	return &module->image->tensors[side][index];
}

static enum tcim_status find(struct tcim_module *module, enum tcim_side side,
			     const char *name,
			     const struct tcim_tensor_info **tensor,
			     struct port **port)
{
	if (!name)
		return fail(TCIM_INVALID_ARGUMENT, "the tensor's name is NULL");

	for (unsigned int i = 0; i < tcim_module_count(module, side); i++) {
		*tensor = &module->image->tensors[side][i];
		*port = &module->ports[side][i];
		if (!strcmp((*tensor)->name, name))
			return module_check_loaded(module);
	}
	return fail(TCIM_INVALID_ARGUMENT, "%s has no %s named '%s'",
		    module->image->source.name, side_name(side), name);
}

void port_clear(struct port *port)
{
	struct port old = *port;

	fork_block();
	*port = (struct port){ 0 };
	fork_unblock();
	tcim_buffer_release(old.host);
	tcim_buffer_release(old.device);
}

/* The buffer that the caller's value goes to or comes from. */
static struct tcim_buffer *outer_buffer(const struct port *port)
{
	return port->host ? port->host : port->device;
}

static struct tcim_device *side_device(const struct tcim_module *module,
				       enum tcim_side side)
{
	return module->parts[image_stage_of(module->image, side)].device;
}

/* An empty tensor gets one byte, so that it needs no special case. */
static enum tcim_status allocate(struct tcim_module *module,
				 enum tcim_side side,
				 const struct tcim_tensor_info *tensor,
				 unsigned int flags,
				 struct tcim_buffer **buffer)
{
	struct tcim_buffer *made = NULL;
	enum tcim_status status = tcim_buffer_create(
		side_device(module, side), tensor->size ? tensor->size : 1,
		flags, &made);

	if (!status && side == TCIM_OUTPUT)
		status = output_guard(made);
	if (status)
		tcim_buffer_release(made);
	else
		*buffer = made;
	return status;
}

static enum tcim_status fail_unbound(const struct tcim_tensor_info *tensor)
{
	return fail(
		TCIM_UNINITIALIZED,
		"'%s' is a dummy with no memory; bind a device tensor or buffer to it first",
		tensor->name);
}

static enum tcim_status need_outer_buffer(struct tcim_module *module,
					  enum tcim_side side,
					  const struct tcim_tensor_info *tensor,
					  struct port *port)
{
	if (outer_buffer(port))
		return TCIM_OK;
	if (port->needs_binding)
		return fail_unbound(tensor);
	if (tensor->state)
		return allocate(module, side, tensor, 0, &port->device);
	return allocate(module, side, tensor, TCIM_BUFFER_HOST, &port->host);
}

enum tcim_status ports_prepare(struct tcim_module *module)
{
	const struct image *image = module->image;

	for (int side = TCIM_INPUT; side <= TCIM_OUTPUT; side++) {
		for (unsigned int i = 0; i < image->num_tensors[side]; i++) {
			const struct tcim_tensor_info *tensor =
				&image->tensors[side][i];
			struct port *port = &module->ports[side][i];
			enum tcim_status status;

			if (side == TCIM_INPUT && !port->has_value &&
			    !tensor->state)
				return fail(
					TCIM_UNINITIALIZED,
					"the input '%s' has no value; set or bind it first",
					tensor->name);
			status = need_outer_buffer(module, side, tensor, port);
			if (!status && !port->device)
				status = allocate(module, side, tensor, 0,
						  &port->device);
			if (!status)
				status = buffer_claim(port->device);
			if (status)
				return status;
		}
	}
	return TCIM_OK;
}

static bool is_input(const struct tcim_module *module,
		     const struct tcim_buffer *buffer)
{
	for (unsigned int i = 0; i < tcim_module_count(module, TCIM_INPUT); i++)
		if (buffers_overlap(outer_buffer(&module->ports[TCIM_INPUT][i]),
				    buffer))
			return true;
	return false;
}

bool port_is_updated(const struct tcim_module *module, unsigned int input)
{
	const struct port *port = &module->ports[TCIM_INPUT][input];

	if (port->host || !module->image->tensors[TCIM_INPUT][input].size)
		return false;
	for (unsigned int i = 0; i < tcim_module_count(module, TCIM_OUTPUT);
	     i++)
		if (buffers_overlap(module->ports[TCIM_OUTPUT][i].device,
				    port->device) &&
		    module->image->tensors[TCIM_OUTPUT][i].size)
			return true;
	return module->image->tensors[TCIM_INPUT][input].state;
}

void ports_refused(struct tcim_module *module, struct run *run)
{
	for (unsigned int i = 0; i < tcim_module_count(module, TCIM_OUTPUT);
	     i++) {
		const struct port *port = &module->ports[TCIM_OUTPUT][i];
		size_t size = module->image->tensors[TCIM_OUTPUT][i].size;

		if (!size || is_input(module, outer_buffer(port)))
			continue;
		if (port->host)
			output_expect(port->host, run, size);
		if (port->device)
			output_expect(port->device, run, size);
	}
}

enum tcim_status tcim_module_set_input(struct tcim_module *module,
				       const char *name,
				       const struct tcim_layout *layout,
				       const void *data, size_t size)
{
	PROF_CALL();
	const struct tcim_tensor_info *tensor;
	enum tcim_status status;
	struct port *port;

	status = find(module, TCIM_INPUT, name, &tensor, &port);
	if (!status)
		status = tensor_check(tensor, layout, data, size);
	if (status)
		return status;

	pthread_mutex_lock(&module->lock);
	/* Until it has ended, a run may be started over and read its input anew. */
	module_await(module);
	status = need_outer_buffer(module, TCIM_INPUT, tensor, port);
	if (!status)
		status = tcim_buffer_write(outer_buffer(port), 0, data, size);
	if (!status)
		port->has_value = true;
	pthread_mutex_unlock(&module->lock);
	return status;
}

enum tcim_status tcim_module_get_output(struct tcim_module *module,
					const char *name,
					const struct tcim_layout *layout,
					void *data, size_t size)
{
	PROF_CALL();
	const struct tcim_tensor_info *tensor;
	enum tcim_status status;
	struct port *port;

	status = find(module, TCIM_OUTPUT, name, &tensor, &port);
	if (!status)
		status = tensor_check(tensor, layout, data, size);
	if (status)
		return status;

	pthread_mutex_lock(&module->lock);
	status = module_check_output(module, name, port);
	if (!status) {
		status = tcim_buffer_read(outer_buffer(port), 0, data, size);
		if (status)
			set_message("the output '%s': %s", name,
				    tcim_last_error());
	}
	pthread_mutex_unlock(&module->lock);
	return status;
}

static enum tcim_status check_binding(const struct tcim_module *module,
				      enum tcim_side side,
				      const struct tcim_tensor_info *tensor,
				      const struct tcim_buffer *buffer)
{
	if (buffer->size < tensor->size)
		return fail(TCIM_INVALID_ARGUMENT,
			    "'%s' needs %zu bytes, but the buffer has %" PRIu64,
			    tensor->name, tensor->size, buffer->size);
	if (buffer->offset % tcim_dtype_size(tensor->layout.dtype))
		return fail(
			TCIM_INVALID_ARGUMENT,
			"'%s' cannot begin at byte %" PRIu64
			" of a buffer, which is no multiple of its elements' size",
			tensor->name, buffer->offset);
	if (tensor->state && buffer->map)
		return fail(TCIM_INVALID_ARGUMENT,
			    "'%s' is state, which needs a device buffer",
			    tensor->name);
	return device_check_same(side_device(module, side), buffer->device,
				 "the buffer");
}

enum tcim_status tcim_module_bind(struct tcim_module *module,
				  enum tcim_side side, const char *name,
				  struct tcim_buffer *buffer)
{
	const struct tcim_tensor_info *tensor;
	enum tcim_status status;
	struct port *port;

	status = find(module, side, name, &tensor, &port);
	if (!status && buffer)
		status = check_binding(module, side, tensor, buffer);
	if (!status && buffer && side == TCIM_OUTPUT)
		status = output_guard(buffer);
	if (status)
		return status;

	pthread_mutex_lock(&module->lock);
	if (buffer != outer_buffer(port)) {
		module_drop_job(module);
		port_clear(port);
		if (buffer) {
			*(buffer->map ? &port->host : &port->device) =
				buffer_get(buffer);
			port->has_value = side == TCIM_INPUT;
		}
	}
	pthread_mutex_unlock(&module->lock);
	return TCIM_OK;
}

/* An output's latest value is in the staging area already. */
static enum tcim_status move_to_device(struct tcim_module *module,
				       enum tcim_side side,
				       const struct tcim_tensor_info *tensor,
				       struct port *port)
{
	struct tcim_buffer *host = port->host;
	enum tcim_status status = TCIM_OK;

	if (port->needs_binding)
		return fail_unbound(tensor);
	if (!port->device)
		status = allocate(module, side, tensor, 0, &port->device);
	if (!status && host && side == TCIM_INPUT)
		status = guard_check(host, check_input, tensor->name) ?:
				 tcim_buffer_write(port->device, 0, host->map,
						   tensor->size);
	if (!status && host) {
		module_drop_job(module);
		port->host = NULL;
		tcim_buffer_release(host);
	}
	return status;
}

static enum tcim_status get_buffer(struct tcim_module *module,
				   enum tcim_side side, const char *name,
				   bool on_device, struct tcim_buffer **buffer)
{
	const struct tcim_tensor_info *tensor;
	enum tcim_status status;
	struct port *port;

	status = find(module, side, name, &tensor, &port);
	if (status)
		return status;

	pthread_mutex_lock(&module->lock);
	status = on_device ? move_to_device(module, side, tensor, port) :
			     need_outer_buffer(module, side, tensor, port);
	if (!status) {
		*buffer = buffer_get(outer_buffer(port));
		port->has_value |= side == TCIM_INPUT;
	}
	pthread_mutex_unlock(&module->lock);
	return status;
}

enum tcim_status tcim_module_get_buffer(struct tcim_module *module,
					enum tcim_side side, const char *name,
					struct tcim_buffer **buffer)
{
	return get_buffer(module, side, name, false, buffer);
}

enum tcim_status tcim_module_get_device_buffer(struct tcim_module *module,
					       enum tcim_side side,
					       const char *name,
					       struct tcim_buffer **buffer)
{
	return get_buffer(module, side, name, true, buffer);
}

enum tcim_status tcim_module_set_idempotent(struct tcim_module *module,
					    const char *name, bool idempotent)
{
	const struct tcim_tensor_info *tensor;
	enum tcim_status status;
	struct port *port;

	status = find(module, TCIM_INPUT, name, &tensor, &port);
	if (status)
		return status;

	pthread_mutex_lock(&module->lock);
	module_drop_job(module);
	module->idempotent[port - module->ports[TCIM_INPUT]] = idempotent;
	pthread_mutex_unlock(&module->lock);
	return TCIM_OK;
}

enum tcim_status tcim_module_require_binding(struct tcim_module *module,
					     enum tcim_side side,
					     const char *name)
{
	const struct tcim_tensor_info *tensor;
	enum tcim_status status;
	struct port *port;

	status = find(module, side, name, &tensor, &port);
	if (status)
		return status;

	pthread_mutex_lock(&module->lock);
	module_drop_job(module);
	port_clear(port);
	port->needs_binding = true;
	pthread_mutex_unlock(&module->lock);
	return TCIM_OK;
}
