/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_MEM_CONTENTS_H
#define M50_CORE_MEM_CONTENTS_H

#include "core/base/base.h"

/* That of a preserved buffer while a recovery has its contents on the host. */
#define M50_GENERATION_ON_HOST	U64_MAX

/**
 * struct m50_contents - All that the scheduler knows of a buffer. The chip's lock protects it.
 * @device: It is device memory, and can be lost.
 * @preserved: A recovery tries to keep it from that.
 * @generation: The latest one in which it is known to be valid.
 * @stamp: A mark for finding the buffers that some jobs write.
 */
struct m50_contents {
	bool device;
	bool preserved;
	u64 generation;
	u64 stamp;
};

static inline bool m50_contents_lost(const struct m50_base *base,
				     const struct m50_contents *contents)
{
	return contents->device && contents->generation < base->generation;
}

/* All of it has been written in the present generation. */
static inline void m50_contents_written(const struct m50_base *base, struct m50_contents *contents)
{
	contents->generation = max(contents->generation, base->generation);
}

#endif
