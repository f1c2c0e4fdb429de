/* SPDX-License-Identifier: MIT */
/* Tells an M50 by its PCI IDs, with or without a driver. hm_smi uses this too. */
#ifndef TCIM_SHIM_MODALIAS_H
#define TCIM_SHIM_MODALIAS_H

#include <stdbool.h>
#include <string.h>

#define MODALIAS_SIZE sizeof("pci:v00001F6Bd00000C00")

/* @text is the start of a function's modalias file, cut to MODALIAS_SIZE. */
static inline bool modalias_is_m50(const char *text)
{
	return !strcmp(text, "pci:v00001F6Bd00000C00") ||
	       !strcmp(text, "pci:v00001EC8d00000C00");
}

#endif
