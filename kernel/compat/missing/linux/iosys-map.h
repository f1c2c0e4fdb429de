/* SPDX-License-Identifier: GPL-2.0-only */
/* For kernels before 5.18, to which compat/dma.h gives what this header has. */
