/* SPDX-License-Identifier: MIT */
/* Giving a module its weights, which it may share with others. */
#ifndef TCIM_MODULE_POOL_H
#define TCIM_MODULE_POOL_H

#include "module.h"

/* Looks for them in @options' pool or module, and uploads those that it lacks. */
enum tcim_status pool_give_weights(struct tcim_module *module,
				   const struct tcim_load_options *options);
void pool_leave(struct tcim_module *module);

#endif
