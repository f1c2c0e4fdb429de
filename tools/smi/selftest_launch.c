// SPDX-License-Identifier: MIT
/*
 * The self-test's one kernel, in plain RISC-V. How a kernel gets its parameters and how it
 * ends are not public, so this one has its address built in, and spins until it is reset.
 */
#include <endian.h>

#include "selftest.h"

#define MARKER 0x4d353000
#define TIMEOUT_US 100000
/* In the buffer, which starts with the marker's place. */
#define PARAMS_OFFSET 2048
#define CODE_OFFSET 4096

#define T0 5
#define T1 6
#define LUI(rd, value) (((value)&0xfffff000) | (rd) << 7 | 0x37)
#define ADDI(rd, value) (((value)&0xfff) << 20 | (rd) << 15 | (rd) << 7 | 0x13)
#define SLLI(rd, bits) ((bits) << 20 | (rd) << 15 | (rd) << 7 | 0x1013)
#define SW(rs, base) ((rs) << 20 | (base) << 15 | 0x2023)
#define JUMP_TO_SELF 0x6f

/* Returns the job's status, or that of a step before it. */
static enum tcim_status spin(struct tcim_stream *stream,
			     struct tcim_buffer *buffer, unsigned int core)
{
	uint32_t page = tcim_buffer_address(buffer) >> 12;
	/* ADDI takes its 12 bits as signed. */
	const uint32_t code[] = { htole32(LUI(T0, page + 0x800)),
				  htole32(ADDI(T0, page)),
				  htole32(SLLI(T0, 12)),
				  htole32(LUI(T1, MARKER)),
				  htole32(SW(T1, T0)),
				  htole32(JUMP_TO_SELF) };
	const struct tcim_kernel kernel = { .code = buffer,
					    .code_offset = CODE_OFFSET,
					    .code_size = sizeof(code),
					    .flags = TCIM_KERNEL_ICACHE,
					    .params = buffer,
					    .params_offset = PARAMS_OFFSET };
	const struct tcim_job job = { .kernels = &kernel,
				      .num_kernels = 1,
				      .core_mask = 1U << core };

	return tcim_buffer_write(buffer, CODE_OFFSET, code, sizeof(code)) ?:
		       tcim_stream_launch(stream, &job, TCIM_RUN_WAIT);
}

static enum verdict judge_spin(struct trial *trial, enum tcim_status status,
			       struct tcim_buffer *buffer, unsigned int core)
{
	uint32_t found;

	if (!status)
		return conclude(trial, REFUTED, "core %u did not spin", core);
	if (status != TCIM_TIMEOUT)
		return conclude(trial, FAILED, "%s", library_error());
	status = tcim_buffer_read(buffer, 0, &found, sizeof(found));
	if (status == TCIM_SESSION_EXPIRED)
		return conclude(trial, REFUTED,
				"the reset of core %u lost the memory", core);
	if (status)
		return conclude(trial, FAILED, "%s", library_error());
	if (le32toh(found) != MARKER)
		return conclude(
			trial, REFUTED,
			"core %u hung and was reset, but left no marker", core);
	return conclude(trial, HELD,
			"each core stored its marker, hung and was reset");
}

enum verdict check_launch(struct trial *trial)
{
	uint64_t cores = get_number(trial->chip, "core_mask");
	enum verdict verdict = HELD;

	if (text_is(trial->chip, "auto_reset", "never"))
		return conclude(trial, UNTESTED, "auto_reset is never");

	for (unsigned int core = 0; cores >> core && verdict == HELD; core++) {
		struct tcim_buffer *buffer = NULL;
		struct tcim_stream *stream = NULL;

		if (!(cores & (1U << core)))
			continue;
		if (tcim_buffer_create(trial->device, 2ULL * CODE_OFFSET, 0,
				       &buffer) ||
		    tcim_stream_create(trial->device, 0, TIMEOUT_US, &stream))
			verdict =
				conclude(trial, FAILED, "%s", library_error());
		else
			verdict = judge_spin(trial, spin(stream, buffer, core),
					     buffer, core);
		tcim_stream_release(stream);
		tcim_buffer_release(buffer);
	}
	return verdict;
}
