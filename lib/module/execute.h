/* SPDX-License-Identifier: MIT */
/* Running a module, and its runs' outcomes. */
#ifndef TCIM_MODULE_EXECUTE_H
#define TCIM_MODULE_EXECUTE_H

#include "module.h"

/*
 * It serves as job_ops.failed(). A stream returns an error once, maybe to a caller that
 * knows nothing of this module. So the module keeps the run for tcim_module_report().
 */
void module_run_failed(struct run *run);

/* These need the module's lock. */

/* Waits for the module's runs, and leaves their errors for a sync to report. */
void module_await(struct tcim_module *module);

/* Syncs as far as the latest run, and fails unless that gave @port its value. */
enum tcim_status module_check_output(struct tcim_module *module,
				     const char *name, const struct port *port);

#endif
