// SPDX-License-Identifier: GPL-2.0-only
/* Module parameters. What the vendor's runtime needs is not known, so its limits can be raised. */

#include <linux/moduleparam.h>

#include "params.h"

unsigned int xh2a_max_groups = 16384;
unsigned int xh2a_max_staged_mib = 64;
unsigned int xh2a_max_allocations = 65536;

module_param_named(max_groups, xh2a_max_groups, uint, 0644);
MODULE_PARM_DESC(max_groups, "Groups of one open file (default 16384)");
module_param_named(max_staged_mib, xh2a_max_staged_mib, uint, 0644);
MODULE_PARM_DESC(max_staged_mib, "MiB of SPM parameters in one open file's groups (default 64)");
module_param_named(max_allocations, xh2a_max_allocations, uint, 0644);
MODULE_PARM_DESC(max_allocations, "Allocations of one open file (default 65536)");
