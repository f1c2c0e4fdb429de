/* SPDX-License-Identifier: MIT */
/* A program's own marks in the timeline. Include <tcim/tcim.h>. */
#ifndef TCIM_PROF_H
#define TCIM_PROF_H

#ifdef __cplusplus
extern "C" {
#endif

/**
 * tcim_prof_push() - Start a named range on this thread.
 * @name: Its name, of which 63 bytes are copied.
 *
 * Ranges nest, and the outer 16 are recorded. Like the other calls here, this does
 * nothing unless the program runs under ``tcim-prof record``.
 */
void tcim_prof_push(const char *name);

/**
 * tcim_prof_pop() - End this thread's innermost range, if it has one.
 */
void tcim_prof_pop(void);

/**
 * tcim_prof_step() - Mark the start of a step, which lasts until the next mark.
 */
void tcim_prof_step(void);

#ifdef __cplusplus
}
#endif

#endif /* TCIM_PROF_H */
