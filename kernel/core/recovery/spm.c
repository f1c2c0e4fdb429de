// SPDX-License-Identifier: GPL-2.0-only
/* Whether an IPU reset spares the scratchpads is not known, so their buffers wait on the host. */

#include <linux/slab.h>

#include "hw/chip.h"
#include "spm.h"

/* Before a scratchpad gets a buffer, since a recovery cannot allocate. Returns 0 or -ENOMEM. */
int m50_spm_prepare(struct m50_spm_copy *copy)
{
	void *data;

	if (READ_ONCE(copy->data))
		return 0;
	data = kvmalloc_array(M50_CORES, M50_SPM_SIZE, GFP_KERNEL);
	if (data && cmpxchg(&copy->data, NULL, data))
		kvfree(data);
	return data ? 0 : -ENOMEM;
}

static int m50_spm_carry(struct m50_spm_copy *copy, struct m50_selftest *test, bool to_chip)
{
	unsigned int core;
	int ret = 0;

	for (core = 0; core < M50_CORES && !ret; core++) {
		u64 end = m50_chip_spm_addr(core) + M50_SPM_SIZE;
		u32 size = copy->size[core];

		if (size)
			ret = m50_selftest_carry(test, end - size, copy->data + core * M50_SPM_SIZE,
						 size, to_chip);
	}
	return ret;
}

/* Work has halted. @test is NULL if DMA cannot be used. */
void m50_spm_save(struct m50_spm_copy *copy, struct m50_base *base, struct m50_selftest *test)
{
	unsigned int core;
	bool any = false;

	scoped_guard(m50_lock, &base->lock) {
		for (core = 0; core < M50_CORES; core++) {
			copy->size[core] = base->spm[core].taken;
			any |= copy->size[core];
		}
	}
	copy->failed = any && (!test || m50_spm_carry(copy, test, false));
}

/* The chip has passed its self-test. An error means that the buffers are lost. */
int m50_spm_restore(struct m50_spm_copy *copy, struct m50_selftest *test)
{
	return copy->failed ? -EIO : m50_spm_carry(copy, test, true);
}
