/* SPDX-License-Identifier: MIT */
/* The manual reset and its callbacks. Include <tcim/tcim.h>. */
#ifndef TCIM_RESET_H
#define TCIM_RESET_H

#include <stdbool.h>
#include <stdint.h>
#include <tcim/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Go straight to the full-chip reset, which loses device memory. */
#define TCIM_RESET_FULL (1U << 0)

/**
 * struct tcim_reset_result - Result of tcim_device_reset().
 * @rung: The reset that worked: "ipu", "ipu-paused", "flr" or "full".
 * @memory_lost: Device memory did not survive.
 * @duration_ns: How long the recovery took.
 * @reserved: Zero.
 */
struct tcim_reset_result {
	const char *rung;
	bool memory_lost;
	uint64_t duration_ns;
	uint64_t reserved[8];
};

/**
 * tcim_device_reset() - Reset a chip by hand, which needs CAP_SYS_ADMIN.
 * @index: The device number.
 * @flags: 0 or TCIM_RESET_FULL.
 * @result: The result, or NULL.
 *
 * This process's callbacks for the chip run before and after the attempt, in the
 * calling thread, oldest first. Handles stay valid.
 */
enum tcim_status tcim_device_reset(unsigned int index, unsigned int flags,
				   struct tcim_reset_result *result);

/**
 * enum tcim_reset_phase - When a callback runs.
 * @TCIM_BEFORE_RESET: Before a manual reset.
 * @TCIM_AFTER_RESET: After it, even if it failed.
 */
enum tcim_reset_phase {
	TCIM_BEFORE_RESET,
	TCIM_AFTER_RESET,
};

typedef void tcim_reset_fn(unsigned int index, void *data);

/**
 * tcim_reset_callback_add() - Have tcim_device_reset() call a function.
 * @index: The device number.
 * @phase: When to call it. An automatic reset never does.
 * @fn: The function. It may use the library.
 * @data: Passed to @fn.
 * @handle: The result, for tcim_reset_callback_remove(). Never 0.
 */
enum tcim_status tcim_reset_callback_add(unsigned int index,
					 enum tcim_reset_phase phase,
					 tcim_reset_fn *fn, void *data,
					 uint64_t *handle);

/**
 * tcim_reset_callback_remove() - Remove a callback, once no other thread is in one.
 * @handle: The callback. An unknown one is ignored.
 */
void tcim_reset_callback_remove(uint64_t handle);

#ifdef __cplusplus
}
#endif

#endif /* TCIM_RESET_H */
