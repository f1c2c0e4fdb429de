/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_COMPAT_H
#define M50_COMPAT_H

/**
 * DOC: Older kernels
 *
 * This folder has all that differs between the kernels from 5.10 on. Kbuild includes
 * this header first in every file, and the rest of the driver is written for the newest
 * kernel. Distributions and board makers backport, so nothing goes by a version number:
 * a macro is tested with #ifndef, and each M50_HAS_* comes from compiling a line of
 * compat/probe. The headers in missing/ are found only if the kernel has none of that name.
 *
 * A change of behaviour cannot be probed for. Where there was one, the driver uses only
 * what works on both sides of it.
 */

#include "features.h"

#include "base.h"
#include "dma.h"
#include "drm.h"
#include "pci.h"

#endif
