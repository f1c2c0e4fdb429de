/* SPDX-License-Identifier: MIT */
/* Statuses, error messages and the version. Include <tcim/tcim.h>. */
#ifndef TCIM_STATUS_H
#define TCIM_STATUS_H

#ifdef __cplusplus
extern "C" {
#endif

/**
 * enum tcim_status - The outcome of a call, with the vendor's values.
 * @TCIM_ERR_UNDEFINED: An error that the library does not know.
 * @TCIM_OK: Success.
 * @TCIM_UNINITIALIZED: No driver, an input that is not set, or no run yet.
 * @TCIM_OUT_OF_RANGE: No such device, or a range, size or count past its limit.
 * @TCIM_UNSUPPORTED: A module that this library or chip cannot run.
 * @TCIM_INVALID_ARGUMENT: A bad argument, file or environment variable.
 * @TCIM_ALREADY_EXISTS: Never returned.
 * @TCIM_PERMISSION_DENIED: Not allowed.
 * @TCIM_UNAVAILABLE: A fail-fast stream met a reset, or the chip is held.
 * @TCIM_UNAUTHENTICATED: Never returned.
 * @TCIM_RESOURCE_EXHAUSTED: Out of memory or another resource.
 * @TCIM_TIMEOUT: The run hung. The chip is ready again.
 * @TCIM_ERR_KERNEL: The run was cancelled, by an earlier error or a reset.
 * @TCIM_ERR_FATAL: The chip needs a manual reset, or is off the bus.
 * @TCIM_SESSION_EXPIRED: A reset or a fork lost data that cannot be put back.
 * @TCIM_RECOVERING: Never returned.
 *
 * A sync, a waiting run or the fetch of an output may give the status of an
 * earlier run on the stream, and the message then says so. The runs behind that
 * one were cancelled. The message says what to repeat, and whether state that runs
 * update in place must be put back first.
 */
enum tcim_status {
	TCIM_ERR_UNDEFINED = -1,
	TCIM_OK = 0,
	TCIM_UNINITIALIZED = 1,
	TCIM_OUT_OF_RANGE = 2,
	TCIM_UNSUPPORTED = 3,
	TCIM_INVALID_ARGUMENT = 4,
	TCIM_ALREADY_EXISTS = 5,
	TCIM_PERMISSION_DENIED = 6,
	TCIM_UNAVAILABLE = 7,
	TCIM_UNAUTHENTICATED = 8,
	TCIM_RESOURCE_EXHAUSTED = 9,
	TCIM_TIMEOUT = 10,
	TCIM_ERR_KERNEL = 11,
	TCIM_ERR_FATAL = 12,
	TCIM_SESSION_EXPIRED = 13,
	TCIM_RECOVERING = 14,
};

/**
 * tcim_version() - The library's version, such as "0.1.0".
 */
const char *tcim_version(void);

/**
 * tcim_status_name() - A status as the vendor spells it, such as "TIMEOUT".
 * @status: The status. An unknown one is named "ERR_UNDEFINED".
 */
const char *tcim_status_name(enum tcim_status status);

/**
 * tcim_last_error() - Cause and remedy of this thread's latest failure.
 *
 * Return: One line, valid until the thread next calls the library.
 */
const char *tcim_last_error(void);

#ifdef __cplusplus
}
#endif

#endif /* TCIM_STATUS_H */
