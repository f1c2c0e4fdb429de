/* SPDX-License-Identifier: MIT */
/* A module's inputs and outputs. */
#ifndef TCIM_MODULE_PORT_H
#define TCIM_MODULE_PORT_H

#include "module.h"

/* These need the module's lock. */

/* Gives every port all that a run needs. */
enum tcim_status ports_prepare(struct tcim_module *module);

/* @run was never queued, so the outputs must not pass for its results. */
void ports_refused(struct tcim_module *module, struct run *run);

void port_clear(struct port *port);

/* Whether runs change the device buffer of this input, once the ports are prepared. */
bool port_is_updated(const struct tcim_module *module, unsigned int input);

#endif
