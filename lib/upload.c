// SPDX-License-Identifier: MIT
/* Constant device buffers, which can be filled again when memory is lost. */
#include <errno.h>
#include <stdlib.h>
#include <zlib.h>

#include "internal.h"

static enum tcim_status read_piece(const struct tcim_buffer *buffer,
				   const struct source *source,
				   const struct section *section, uint64_t at,
				   void *piece, size_t size, bool again)
{
	uint64_t offset = section->offset + at;
	enum tcim_status status;

	status = again ? source_read_again(source, offset, piece, size) :
			 source_read(source, offset, piece, size);
	if (!status &&
	    crc32_z(0, piece, size) != section->piece_crcs[at / PIECE_SIZE])
		status = fail_malformed("its contents have changed");
	if (!status)
		return TCIM_OK;
	if (!again)
		return fail(status, "%s: while loading: %s", source->name,
			    tcim_last_error());
	if (status == TCIM_RESOURCE_EXHAUSTED)
		return fail(status,
			    "%s: while putting it back after a reset: %s",
			    source->name, tcim_last_error());
	return fail(
		TCIM_SESSION_EXPIRED,
		"chip %s: a reset wiped its memory, and '%s' cannot be put back: %s; load the module again",
		buffer->device->bdf, source->name, tcim_last_error());
}

/*
 * Each piece is checked before it is sent, so no other bytes reach the chip. Two
 * threads may therefore restore a shared buffer at once, or one while it is in use.
 */
static enum tcim_status write_section(struct tcim_buffer *buffer,
				      const struct image *image,
				      const struct section *section, bool again)
{
	void *piece = malloc(section_piece_size(section, 0));
	enum tcim_status status = piece ? TCIM_OK : fail_no_memory();

	for (uint64_t at = 0; !status && at < buffer->size; at += PIECE_SIZE) {
		size_t size = section_piece_size(section, at);

		status = read_piece(buffer, &image->source, section, at, piece,
				    size, again);
		if (!status)
			status = tcim_buffer_write(buffer, at, piece, size);
	}
	free(piece);
	return status;
}

/* An empty section has no buffer. The caller releases one even after a failure. */
enum tcim_status upload_section(struct tcim_device *device, struct image *image,
				const struct section *section,
				struct tcim_buffer **buffer)
{
	enum tcim_status status;

	if (!section->size)
		return TCIM_OK;
	status = tcim_buffer_create(device, section->size, 0, buffer);
	if (status)
		return status;
	ref_get(&image->refs);
	(*buffer)->image = image;
	(*buffer)->section = section;
	return write_section(*buffer, image, section, false);
}

/* Takes over @data. The caller releases the buffer even after a failure. */
enum tcim_status upload_copy(struct tcim_device *device, void *data,
			     size_t size, struct tcim_buffer **buffer)
{
	enum tcim_status status = tcim_buffer_create(device, size, 0, buffer);

	if (status) {
		free(data);
		return status;
	}
	(*buffer)->copy = data;
	return tcim_buffer_write(*buffer, 0, data, size);
}

/* Shared weights may outlive their source. Equal ones of @spare then serve. */
static enum tcim_status rewrite(struct tcim_buffer *buffer,
				const struct image *spare)
{
	enum tcim_status status =
		write_section(buffer, buffer->image, buffer->section, true);

	if (status != TCIM_SESSION_EXPIRED || !spare || spare == buffer->image)
		return status;
	for (unsigned int i = 0; i < spare->num_stages; i++)
		if (section_equal(&spare->stages[i].weights, buffer->section))
			return write_section(buffer, spare,
					     &spare->stages[i].weights, true);
	return status;
}

static enum tcim_status restore(struct tcim_buffer *buffer,
				const struct image *spare)
{
	struct drm_m50_bo_validate args = { .handle = buffer->handle };
	struct tcim_device *device = buffer->device;
	struct tcim_device_info info;
	enum tcim_status status;
	int err;

	if (buffer->copy)
		return tcim_buffer_write(buffer, 0, buffer->copy, buffer->size);
	if (!buffer->image)
		return device_fail(device, "the job failed", ESTALE);

	status = tcim_device_query(device, &info);
	if (!status)
		status = rewrite(buffer, spare);
	if (status)
		return status;

	/* If memory was lost once more, the job finds that out and comes back. */
	args.generation = info.generation;
	err = device_ioctl(device, DRM_IOCTL_M50_BO_VALIDATE, &args);
	if (err && err != ESTALE)
		return device_fail(device, "cannot restore a module", err);
	return TCIM_OK;
}

enum tcim_status upload_if_lost(struct tcim_buffer *buffer,
				const struct image *spare)
{
	struct drm_m50_bo_info args = { .handle = buffer->handle };
	enum tcim_status status;

	status = device_call(buffer->device, DRM_IOCTL_M50_BO_INFO, &args,
			     "cannot query a buffer");
	return !status && (args.flags & M50_BO_LOST) ? restore(buffer, spare) :
						       status;
}

/* Puts back every lost buffer that @job reads. */
enum tcim_status upload_lost(const struct job *job)
{
	for (uint32_t i = 0; i < job->submit.buffers.count; i++) {
		struct tcim_buffer *buffer = job->buffers[i];
		enum tcim_status status;

		if (buffer->map ||
		    !(job->buffer_refs[i].access & M50_ACCESS_READ))
			continue;
		status = upload_if_lost(buffer, job->image);
		if (status)
			return status;
	}
	return TCIM_OK;
}
