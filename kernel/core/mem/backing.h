/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_MEM_BACKING_H
#define M50_CORE_MEM_BACKING_H

#include "bo.h"

/**
 * struct m50_backing - The host memory in which a preserved buffer outlasts a wipe.
 * @ref: The buffer has a reference, and so has a recovery that copies it.
 * @link: In m50_memory.backings, for as long as the buffer is there.
 * @host: The memory.
 * @contents: The buffer's; NULL once it has gone.
 * @chip: Its chip address.
 * @size: Its bytes.
 * @walk: The latest m50_memory.walks that has met it.
 *
 * The chip's lock protects @link, @contents and @walk.
 */
struct m50_backing {
	struct m50_lazy_ref ref;
	struct list_head link;
	struct m50_bo *host;
	struct m50_contents *contents;
	u64 chip;
	u64 size;
	u64 walk;
};

int m50_backing_add(struct m50_bo *bo);
void m50_backing_remove(struct m50_bo *bo);
struct m50_backing *m50_backing_walk(struct m50_memory *memory, struct m50_backing *previous);

#endif
