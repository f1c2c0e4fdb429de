/* SPDX-License-Identifier: MIT */
/* The vendor's environment variables. */
#ifndef TCIM_SHIM_ENVIRONMENT_H
#define TCIM_SHIM_ENVIRONMENT_H

#include "device.h"

/* Adds what the variables ask for to a new stream's settings. */
enum tcim_status environment_for_buffer(uint32_t *flags);
enum tcim_status environment_for_stream(struct drm_m50_stream_create *args);

#endif
