/* SPDX-License-Identifier: MIT */
/* Constant device buffers, which can be filled again after a reset or a fork. */
#ifndef TCIM_MODULE_UPLOAD_H
#define TCIM_MODULE_UPLOAD_H

#include "../shim/job.h"
#include "image.h"

/* The caller of these two releases the buffer even after a failure. */

/* An empty section has no buffer. */
enum tcim_status upload_section(struct tcim_device *device, struct image *image,
				const struct section *section,
				struct tcim_buffer **buffer);
/* Takes over @data. */
enum tcim_status upload_copy(struct tcim_device *device, void *data,
			     size_t size, struct tcim_buffer **buffer);

/* Shared weights may outlive their source. Equal ones of @spare then serve. */
enum tcim_status upload_if_lost(struct tcim_buffer *buffer,
				const struct image *spare);

/* Puts back every lost buffer that a job reads, or names those that it cannot. */
enum tcim_status upload_lost(const struct job *first,
			     const struct image *spare);

#endif
