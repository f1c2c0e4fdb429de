/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_BASE_REFUSE_H
#define M50_CORE_BASE_REFUSE_H

#include <drm/drm_print.h>

/* Has the value @error, and says why a request gets it if drm.debug has the bit 0x2. */
#define m50_refuse(drm, error, format, ...) ({				\
	drm_dbg(drm, "refused: " format "\n", ##__VA_ARGS__);		\
	(error);							\
})

#endif
