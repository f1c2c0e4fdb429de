/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_XH2A_PARAMS_H
#define M50_XH2A_PARAMS_H

/* The limits of one open file. They may change at any time. */
extern unsigned int xh2a_max_groups;
extern unsigned int xh2a_max_staged_mib;
extern unsigned int xh2a_max_allocations;

#endif
