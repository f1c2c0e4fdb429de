/* SPDX-License-Identifier: MIT */
/* Events for tcim-prof. */
#ifndef TCIM_PROF_PROF_H
#define TCIM_PROF_PROF_H

#include <tcim/prof.h>

#include "../shim/util.h"
#include "ring.h"

/* Whether the program runs under tcim-prof record. */
bool prof_recording(void);

/* Names and stamps @event, and sends it. Only while recording. */
void prof_send(struct prof_event *event, const char *name);

#endif
