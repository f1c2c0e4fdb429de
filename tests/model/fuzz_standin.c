// SPDX-License-Identifier: MIT
/*
 * libFuzzer target for the operator decoder and the operators.
 *
 * Each range that the decoder asks for is an allocation of just that size, so
 * the sanitizer sees any access that the decoder's checks did not cover.
 */
#include <stdlib.h>
#include <string.h>

#include "../../qemu-device/m50-standin.h"

#define CODE 0x11
#define PARAMS 0x21
#define MAX_RANGE (1 << 16)
#define MAX_WORK 10000

struct memory {
	uint8_t code[8];
	uint64_t params[2 + sizeof(M50Args) / sizeof(uint64_t)];
	void *ranges[8];
	int count;
};

static void *lookup(void *opaque, uint64_t addr, uint64_t len)
{
	struct memory *memory = opaque;

	if (!len)
		abort();
	if (addr == CODE && len <= sizeof(memory->code))
		return memory->code;
	if (addr == PARAMS && len <= sizeof(memory->params))
		return memory->params;
	if (len > MAX_RANGE)
		return NULL;
	return memory->ranges[memory->count++] = calloc(1, len);
}

/* One byte gives a small size, a distant address or a value near a limit. */
static uint64_t expand(uint8_t byte)
{
	if (byte < 128)
		return byte % 8;
	if (byte < 192)
		return 1ULL << (byte - 128);
	return UINT64_MAX >> (byte - 192);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct memory memory = { .code = "M50S\1" };
	size_t words = sizeof(memory.params) / sizeof(uint64_t);
	M50Kernel kernel;

	if (size < 2)
		return 0;
	memory.code[6] = data[0] % (M50_OP_COUNT + 1);
	memory.params[1] = data[1] % words;
	for (size_t i = 2; i < size && i < words; i++)
		memory.params[i] = expand(data[i]);

	if (!m50_kernel_decode(&kernel, CODE, sizeof(memory.code), PARAMS,
			       lookup, &memory) &&
	    !m50_kernel_transfers(&kernel)) {
		uint64_t count = MAX_WORK / kernel.cost;

		/* The two ends of the output reach the two ends of the inputs. */
		count = count < kernel.items ? count : kernel.items;
		m50_kernel_run(&kernel, 0, count);
		m50_kernel_run(&kernel, kernel.items - count, kernel.items);
	}
	while (memory.count)
		free(memory.ranges[--memory.count]);
	return 0;
}
