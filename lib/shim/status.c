// SPDX-License-Identifier: MIT
/* Statuses, the errno table and the per-thread message. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "status.h"

/* What to do after a hang or a cancellation depends on the run: see run.c. */
static const struct {
	int err;
	enum tcim_status status;
	const char *text;
} errno_table[] = {
	{ ETIMEDOUT, TCIM_TIMEOUT, "it hung, and the chip has been reset" },
	{ ECANCELED, TCIM_ERR_KERNEL,
	  "it was cancelled, by a reset or an earlier error on its stream" },
	{ EBUSY, TCIM_UNAVAILABLE,
	  "the chip is being reset, or another client has it; try again later" },
	{ ESHUTDOWN, TCIM_UNAVAILABLE,
	  "the chip is drained for maintenance, and takes no new clients; use another, or have root run 'hm_smi undrain'" },
	{ EEXIST, TCIM_ALREADY_EXISTS, "that has been done already" },
	{ ENOMEM, TCIM_RESOURCE_EXHAUSTED,
	  "out of memory; release buffers or modules (hm_smi shows the chip's use)" },
	{ EDQUOT, TCIM_RESOURCE_EXHAUSTED,
	  "that passes a limit on device memory: the chip's user_memory_mib, or this cgroup's dmem.max" },
	{ ENOSPC, TCIM_RESOURCE_EXHAUSTED,
	  "too many streams or queued jobs; release or sync some" },
	{ EMFILE, TCIM_RESOURCE_EXHAUSTED,
	  "too many open files; close some or raise ulimit -n" },
	{ ENFILE, TCIM_RESOURCE_EXHAUSTED,
	  "the system has too many open files; close some" },
	{ EIO, TCIM_ERR_FATAL,
	  "the chip has failed, as its reset did not work or is switched off" },
	{ ENODEV, TCIM_ERR_FATAL, "the chip is off the bus or was removed" },
	{ ENOLINK, TCIM_ERR_FATAL, "a link between its chips is down" },
	{ ESTALE, TCIM_SESSION_EXPIRED,
	  "a reset destroyed data that only the device held; write all of it again" },
	{ EACCES, TCIM_PERMISSION_DENIED,
	  "the kernel refused; see the log of its security module, or the sandbox's rules" },
	{ EPERM, TCIM_PERMISSION_DENIED,
	  "the kernel refused; see the log of its security module, or the sandbox's rules" },
	{ E2BIG, TCIM_OUT_OF_RANGE, "a size or count is past its limit" },
	{ EINVAL, TCIM_INVALID_ARGUMENT,
	  "the driver refused a size, range, flag, core or kind of buffer" },
	{ ENOENT, TCIM_INVALID_ARGUMENT, "the driver does not know a handle" },
	{ EFAULT, TCIM_INVALID_ARGUMENT, "a pointer is bad" },
	{ ENOTTY, TCIM_UNSUPPORTED,
	  "the driver is older than this library; update it" },
};

static __thread char message[MESSAGE_SIZE];

const char *tcim_version(void)
{
	return M50_VERSION;
}

const char *tcim_status_name(enum tcim_status status)
{
	static const char *const names[] = {
		[TCIM_OK] = "OK",
		[TCIM_UNINITIALIZED] = "UNINITIALIZED",
		[TCIM_OUT_OF_RANGE] = "OUT_OF_RANGE",
		[TCIM_UNSUPPORTED] = "UNSUPPORTED",
		[TCIM_INVALID_ARGUMENT] = "INVALID_ARGUMENT",
		[TCIM_ALREADY_EXISTS] = "ALREADY_EXISTS",
		[TCIM_PERMISSION_DENIED] = "PERMISSION_DENIED",
		[TCIM_UNAVAILABLE] = "UNAVAILABLE",
		[TCIM_UNAUTHENTICATED] = "UNAUTHENTICATED",
		[TCIM_RESOURCE_EXHAUSTED] = "RESOURCE_EXHAUSTED",
		[TCIM_TIMEOUT] = "TIMEOUT",
		[TCIM_ERR_KERNEL] = "ERR_KERNEL",
		[TCIM_ERR_FATAL] = "ERR_FATAL",
		[TCIM_SESSION_EXPIRED] = "SESSION_EXPIRED",
		[TCIM_RECOVERING] = "RECOVERING",
	};

	return (size_t)status < ARRAY_SIZE(names) ? names[status] :
						    "ERR_UNDEFINED";
}

const char *tcim_last_error(void)
{
	return message;
}

void set_message(const char *format, ...)
{
	char text[MESSAGE_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);

	/* Names come from files, and must not steer a terminal or forge a line. */
	for (char *c = text; *c; c++)
		if ((unsigned char)*c < ' ' || *c == 0x7f)
			*c = '?';
	memcpy(message, text, strlen(text) + 1);
}

enum tcim_status fail_errno(unsigned int index, const char *bdf,
			    const char *what, int err)
{
	for (size_t i = 0; i < ARRAY_SIZE(errno_table); i++) {
		if (errno_table[i].err != err)
			continue;
		set_message("device %u (%s): %s: %s", index, bdf, what,
			    errno_table[i].text);
		if (errno_table[i].status == TCIM_ERR_FATAL)
			set_message("%s; run 'hm_smi -r %s' as root", message,
				    bdf);
		return errno_table[i].status;
	}
	return fail(TCIM_ERR_UNDEFINED,
		    "device %u (%s): %s: %s; see the kernel log", index, bdf,
		    what, strerror(err));
}

enum tcim_status check_flags(unsigned int flags, unsigned int known)
{
	if (flags & ~known)
		return fail(TCIM_INVALID_ARGUMENT, "unknown flags %#x",
			    flags & ~known);
	return TCIM_OK;
}

enum tcim_status check_zero(const uint64_t *words, size_t count,
			    const char *type)
{
	for (size_t i = 0; i < count; i++)
		if (words[i])
			return fail(
				TCIM_INVALID_ARGUMENT,
				"the reserved words of a struct %s are not zero; clear it first, or use a newer libtcim",
				type);
	return TCIM_OK;
}
