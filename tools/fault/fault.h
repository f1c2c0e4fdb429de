/* SPDX-License-Identifier: MIT */
/*
 * Controls the QEMU model from inside the guest, beside the driver.
 *
 * @dev is the chip's number. Any thread or process may call these at any time.
 * A failure gives a negative errno or NULL, and m50_fault_error() says why.
 */
#ifndef M50_FAULT_H
#define M50_FAULT_H

#include <stdint.h>

struct json_object;

/* Runs a fault command as m50-fault does: m50_fault(0, "hang --after %d", n). */
int m50_fault(int dev, const char *fmt, ...)
	__attribute__((format(printf, 2, 3)));

/* The same, as words. A wrong command gives -EINVAL and changes nothing. */
int m50_fault_argv(int dev, int argc, char *const *argv);

/* All of the model's counters. Release them with json_object_put(). */
struct json_object *m50_fault_stats(int dev);

int64_t m50_fault_counter(int dev, const char *key);

/* Waits until a counter is at least @min; -ETIMEDOUT if it never is. */
int m50_fault_wait(int dev, const char *key, int64_t min, int64_t timeout_ms);

/*
 * Runs any QMP command. @arguments is the text of a JSON object, or NULL.
 * Release the result with json_object_put().
 */
struct json_object *m50_qmp(const char *command, const char *arguments);

/* The cause of this thread's last failure. */
const char *m50_fault_error(void);

#endif
