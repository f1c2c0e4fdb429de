// SPDX-License-Identifier: MIT
/* The client of the vendor's interface. Like the runtime, it gives up on lost memory. */
#include <sys/mman.h>

#include "soak.h"
#include "xh2a.h"

#define MAX_SIZE (24 * KIB)
#define SPM_SIZE 1000
#define KERNELS 4

static int own_chip;
static int64_t generation_at_start;
static void (*exit_if_outage)(long long error);

static void exit_if_justified(long long error)
{
	if (error != -EBADF) {
		exit_if_outage(error);
		return;
	}
	WAIT_UNTIL(sysfs_number(own_chip, "generation") > generation_at_start);
	_exit(EXIT_LOST_MEMORY);
}

struct vendor {
	struct xh2a_client client;
	int fast;
	uint8_t *map;
	uint64_t size, a, b, spare;
};

/* Were the group rerun, the blocks would end up wrong. */
static int swap(struct role *role, const struct vendor *v)
{
	struct xh2a_group group = xh2a_group(&v->client);
	uint32_t mask = below(role, 4);

	group.cores = mask == 3 ? 2 : 1;
	/* Progress does not extend a group's deadline, so it gets twice the time. */
	group.timeout_us = 2 * CLIENT_TIMEOUT_MS * 1000 / KERNELS;
	xh2a_move(&group, v->spare, v->a, v->size);
	xh2a_move(&group, v->a, v->b, v->size);
	xh2a_delay(&group, below(role, 40000));
	xh2a_move(&group, v->b, v->spare, v->size);
	CHECK_OK(xh2a_set_mask(&group, mask));
	return xh2a_run(&group);
}

/* Takes block a through new memory, and to the host in one of two ways. */
static void check_result(struct role *role, const struct vendor *v,
			 uint64_t seed)
{
	int transfer = v->client.transfer;
	uint64_t copy = xh2a_alloc(v->client.ddr, 2 * v->size);

	CHECK_OK(xh2a_copy(transfer, ON_CHIP, copy, v->a, v->size));
	memset(v->map, 0xff, 2 * v->size);
	CHECK_OK(below(role, 2) ?
			 xh2a_read(transfer, copy, v->map, 2 * v->size) :
			 XH2A(v->fast, FAST_COPY_BUFFER, fast, .address = copy,
			      .host = (uintptr_t)v->map, .size = 2 * v->size,
			      .type = TO_HOST));
	CHECK(pattern_matches(v->map, v->size, seed));
	CHECK(all_bytes(v->map + v->size, v->size, 0));
	/* The next allocation there must not see this. */
	CHECK_OK(xh2a_memset(transfer, copy, 0x5a, 2 * v->size));
	CHECK_OK(xh2a_free(v->client.ddr, copy));
}

void vendor_client(struct role *role)
{
	uint64_t spm, spm_seed = random_next(&role->random);
	struct vendor v = { .size = 8 + below(role, MAX_SIZE) };

	own_chip = role->chip;
	generation_at_start = sysfs_number(own_chip, "generation");
	exit_if_outage = test_before_failing;
	test_before_failing = exit_if_justified;

	v.client = xh2a_client_open(own_chip);
	v.fast = xh2a_open(own_chip, NODE_FAST);
	v.map = mmap(NULL, 2 * v.size, PROT_READ | PROT_WRITE, MAP_SHARED,
		     v.fast, 0);
	CHECK_OK(v.map == MAP_FAILED ? -errno : 0);
	v.a = xh2a_alloc(v.client.ddr, v.size);
	v.b = xh2a_alloc(v.client.ddr, v.size);
	v.spare = xh2a_alloc(v.client.ddr, v.size);
	spm = xh2a_alloc(xh2a_open(own_chip, NODE_SPM0 + below(role, 2)),
			 SPM_SIZE);
	xh2a_fill(v.client.transfer, spm, SPM_SIZE, spm_seed);

	for (;;) {
		uint64_t seed = random_next(&role->random);
		int64_t resets = sysfs_number(own_chip, "reset_count");
		int status;

		xh2a_fill(v.client.transfer, v.a, v.size, seed);
		xh2a_fill(v.client.transfer, v.b, v.size, seed ^ 1);
		while (!(status = swap(role, &v))) {
			check_result(role, &v, seed ^= 1);
			CHECK(xh2a_matches(v.client.transfer, spm, SPM_SIZE,
					   spm_seed));
			soak->chips[own_chip].results[role->kind]++;
		}
		if (status == -ETIMEDOUT) {
			client_hung(role);
		} else {
			CHECK_EQ(status, -ECANCELED);
			CHECK_GE(sysfs_number(own_chip, "reset_count"),
				 resets + 1);
			soak->groups_cancelled++;
		}
	}
}
