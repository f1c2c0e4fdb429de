/* SPDX-License-Identifier: MIT */
/* Sharing weights among modules. Include <tcim/tcim.h>. */
#ifndef TCIM_POOL_H
#define TCIM_POOL_H

#include <tcim/status.h>

#ifdef __cplusplus
extern "C" {
#endif

struct tcim_pool;

/**
 * tcim_pool_create() - Make a pool, for &struct tcim_load_options.
 * @pool: The result.
 *
 * Modules of one pool and device whose weights have the same size and checksums
 * use one copy of them, even if they are loaded at the same time. The copy is
 * freed with the last of them. If memory is lost, it is put back from the source
 * of the first or, failing that, of the module that needs it.
 */
enum tcim_status tcim_pool_create(struct tcim_pool **pool);

/**
 * tcim_pool_release() - Give up a pool handle.
 * @pool: The pool.
 */
void tcim_pool_release(struct tcim_pool *pool);

#ifdef __cplusplus
}
#endif

#endif /* TCIM_POOL_H */
