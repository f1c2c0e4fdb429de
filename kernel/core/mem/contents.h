/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_MEM_CONTENTS_H
#define M50_CORE_MEM_CONTENTS_H

#include "core/base/base.h"

/**
 * struct m50_contents - All that the scheduler knows of a buffer. The chip's lock protects it.
 * @device: It is device memory, and can be lost.
 * @generation: The one in which it was last known to be valid.
 * @stamp: A mark for finding the buffers that some jobs write.
 */
struct m50_contents {
	bool device;
	u64 generation;
	u64 stamp;
};

static inline bool m50_contents_lost(const struct m50_base *base,
				     const struct m50_contents *contents)
{
	return contents->device && contents->generation != base->generation;
}

#endif
