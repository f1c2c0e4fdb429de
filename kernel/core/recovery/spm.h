/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_RECOVERY_SPM_H
#define M50_CORE_RECOVERY_SPM_H

#include "core/base/base.h"
#include "selftest.h"

/**
 * struct m50_spm_copy - The scratchpads' buffers, while the IPU is reset.
 * @data: Room for all scratchpads; NULL until one gets a buffer.
 * @size: For each core, the bytes from the top that are saved there.
 * @failed: They could not be saved.
 */
struct m50_spm_copy {
	void *data;
	u32 size[M50_CORES];
	bool failed;
};

int m50_spm_prepare(struct m50_spm_copy *copy);
void m50_spm_save(struct m50_spm_copy *copy, struct m50_base *base, struct m50_selftest *test);
int m50_spm_restore(struct m50_spm_copy *copy, struct m50_selftest *test);

#endif
