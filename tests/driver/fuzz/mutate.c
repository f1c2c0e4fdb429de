// SPDX-License-Identifier: MIT
/* Random choices, and damage to structures. */
#include "fuzz.h"

__thread uint64_t random_state;

uint64_t below(uint64_t limit)
{
	return random_next(&random_state) % limit;
}

bool one_in(uint64_t n)
{
	return !below(n);
}

static uint64_t damaged(uint64_t value)
{
	static const uint64_t limits[] = {
		M50_MAX_QUEUED,	   M50_HISTORY,		 M50_MAX_BUFFERS,
		M50_MAX_LAUNCHES,  M50_MAX_SYNCS,	 M50_MAX_CODE_SIZE,
		M50_MAX_HOST_SIZE, M50_SPM_SIZE,	 4096,
		INT32_MAX,	   UINT32_MAX,		 INT64_MAX,
		XH2A_MAX_KERNELS,  XH2A_MAX_PARAM_BYTES, XH2A_FAST_SIZE,
		DDR_POOL,	   SPM_BASE(0) + MIB,
	};

	switch (below(8)) {
	case 0:
		return 0;
	case 1:
		return below(8);
	case 2:
		return value + below(9) - 4;
	case 3:
		return value ^ 1ULL << below(64);
	case 4:
		return -value;
	case 5:
		return UINT64_MAX - below(4097);
	case 6:
		return limits[below(ARRAY_SIZE(limits))] + below(3) - 1;
	default:
		return random_next(&random_state);
	}
}

void mutate(void *data, size_t size)
{
	for (int left = 1 + below(3); left && size; left--) {
		size_t width = one_in(2) ? sizeof(uint32_t) : sizeof(uint64_t);
		uint8_t *field = (uint8_t *)data + below(size / width) * width;
		uint64_t value = 0;

		memcpy(&value, field, width);
		value = damaged(value);
		memcpy(field, &value, width);
	}
}
