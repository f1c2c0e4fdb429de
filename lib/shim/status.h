/* SPDX-License-Identifier: MIT */
/* Failing with a message, and turning the driver's errno into a status. */
#ifndef TCIM_SHIM_STATUS_H
#define TCIM_SHIM_STATUS_H

#include <stddef.h>
#include <tcim/status.h>

#include "util.h"

#define MESSAGE_SIZE 1024

/* Arguments may point into the message that is being replaced. */
void set_message(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Sets this thread's message, and yields @status. */
#define fail(status, ...) (set_message(__VA_ARGS__), (status))
#define fail_no_memory() \
	fail(TCIM_RESOURCE_EXHAUSTED, "the host is out of memory")

/*
 * The driver gave the positive errno @err when device @index, at @bdf, was to do
 * @what. Remedies name the chip by its address, which is the same in a container
 * and on its host, and stays when other chips come and go.
 */
enum tcim_status fail_errno(unsigned int index, const char *bdf,
			    const char *what, int err);

enum tcim_status check_flags(unsigned int flags, unsigned int known);

enum tcim_status check_zero(const uint64_t *words, size_t count,
			    const char *type);
/* @object points to a public structure, which @type names. */
#define check_reserved(object, type) \
	check_zero((object)->reserved, ARRAY_SIZE((object)->reserved), type)

#endif
