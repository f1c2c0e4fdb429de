// SPDX-License-Identifier: MIT
/* Constant device buffers, and the sources that they are filled from. */
#include <errno.h>
#include <stdlib.h>
#include <zlib.h>

#include "upload.h"

/* Where a buffer's contents come from: a section, or else a copy on the host. */
struct origin {
	struct image *image;
	const struct section *section;
	void *copy;
};

static void release_origin(void *object)
{
	struct origin *origin = object;

	image_put(origin->image);
	free(origin->copy);
	free(origin);
}

/* Takes over what @from holds. */
static enum tcim_status create(struct tcim_device *device, uint64_t size,
			       struct origin from, struct tcim_buffer **buffer)
{
	struct origin *origin = malloc(sizeof(*origin));
	enum tcim_status status;

	if (!origin) {
		image_put(from.image);
		free(from.copy);
		return fail_no_memory();
	}
	*origin = from;
	status = buffer_create(device, size, 0, buffer);
	if (status) {
		release_origin(origin);
		return status;
	}
	(*buffer)->release_origin = release_origin;
	(*buffer)->origin = origin;
	return TCIM_OK;
}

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
		return fail(status, "%s: while uploading it again: %s",
			    source->name, tcim_last_error());
	if (buffer->left_behind)
		return fail(
			TCIM_SESSION_EXPIRED,
			"a forked process needs its own copy of '%s', which cannot be read again: %s; load the module again",
			source->name, tcim_last_error());
	return fail(
		TCIM_SESSION_EXPIRED,
		"device %u (%s): a reset wiped its memory, and '%s' cannot be put back: %s; load the module again",
		buffer->device->index, buffer->device->bdf, source->name,
		tcim_last_error());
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

enum tcim_status upload_section(struct tcim_device *device, struct image *image,
				const struct section *section,
				struct tcim_buffer **buffer)
{
	enum tcim_status status;

	if (!section->size)
		return TCIM_OK;
	status = create(device, section->size,
			(struct origin){ image_get(image), section, NULL },
			buffer);
	return status ? status : write_section(*buffer, image, section, false);
}

enum tcim_status upload_copy(struct tcim_device *device, void *data,
			     size_t size, struct tcim_buffer **buffer)
{
	enum tcim_status status =
		create(device, size, (struct origin){ .copy = data }, buffer);

	return status ? status : tcim_buffer_write(*buffer, 0, data, size);
}

static enum tcim_status rewrite(struct tcim_buffer *buffer,
				const struct image *spare)
{
	const struct origin *origin = buffer->origin;
	enum tcim_status status =
		write_section(buffer, origin->image, origin->section, true);

	if (status != TCIM_SESSION_EXPIRED || spare == origin->image)
		return status;
	for (unsigned int i = 0; i < spare->num_stages; i++)
		if (section_equal(&spare->stages[i].weights, origin->section))
			return write_section(buffer, spare,
					     &spare->stages[i].weights, true);
	return status;
}

static enum tcim_status restore(struct tcim_buffer *buffer,
				const struct image *spare)
{
	const struct origin *origin = buffer->origin;
	struct tcim_device *device = buffer->device;
	struct drm_m50_bo_validate args = { 0 };
	struct tcim_device_info info;
	enum tcim_status status;
	int err;

	if (origin->copy)
		return tcim_buffer_write(buffer, 0, origin->copy, buffer->size);

	status = tcim_device_query(device, &info);
	if (!status)
		status = rewrite(buffer, spare);
	if (status)
		return status;
	buffer->left_behind = false;

	/* If memory was lost once more, the job finds that out and comes back. */
	args.handle = buffer->handle;
	args.generation = info.generation;
	err = device_ioctl(device, DRM_IOCTL_M50_BO_VALIDATE, &args);
	if (err && err != ESTALE)
		return device_fail(device, "cannot restore a module", err);
	return TCIM_OK;
}

enum tcim_status upload_if_lost(struct tcim_buffer *buffer,
				const struct image *spare)
{
	struct drm_m50_bo_info args = { 0 };
	enum tcim_status status;

	if (buffer->left_behind)
		return restore(buffer, spare);
	args.handle = buffer->handle;
	status = device_call(buffer->device, DRM_IOCTL_M50_BO_INFO, &args,
			     "cannot query a buffer");
	return !status && (args.flags & M50_BO_LOST) ? restore(buffer, spare) :
						       status;
}

enum tcim_status upload_lost(const struct job *first, const struct image *spare)
{
	enum tcim_status status = TCIM_OK;

	for_each_use(use, first)
		if (!status && use->buffer->origin)
			status = upload_if_lost(use->buffer, spare);
	return status ? status : job_check_lost(first);
}
