/* SPDX-License-Identifier: MIT */
/* Making the job that runs a module. */
#ifndef TCIM_MODULE_ASSEMBLE_H
#define TCIM_MODULE_ASSEMBLE_H

#include "module.h"

/* Sets the module's job, for its present buffers and cores. Needs its lock. */
enum tcim_status module_assemble(struct tcim_module *module);

#endif
