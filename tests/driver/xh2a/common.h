/* SPDX-License-Identifier: MIT */
/*
 * The vendor's interface, as Documentation/xh2a.rst gives it. Expected values
 * are those of the vendor's driver, unless a comment gives the difference.
 *
 * Most cases want two linked chips with the default memory. The others are
 * named for what they need: machine_ the "scenarios" machine of boots.toml,
 * linked_ its "links" machine, suspend_ a machine that wakes, and stock_
 * Debian's kernel.
 */
#ifndef M50_XH2A_COMMON_H
#define M50_XH2A_COMMON_H

#include "../scenarios/scenario.h"
#include "xh2a.h"

#define BAD_POINTER 8UL
#define REFUSED "/sys/class/xh2a_ctl/xh2a_ctl0/refused"
/* From the address of a native buffer. */
#define CHIP_VIEW(ipu_address) ((ipu_address) + 0x1000000000ULL)

#define CHECK_GROUP(group, in_state, kernel_count, core_count, mask) \
	do {                                                         \
		struct xh2a_group_info info = xh2a_info(group);      \
		CHECK_EQ(info.state, in_state);                      \
		CHECK_EQ(info.kernels, kernel_count);                \
		CHECK_EQ(info.cores, core_count);                    \
		CHECK_EQ(info.core_mask, mask);                      \
	} while (0)

/* A group of one kernel that does nothing. Mask 3 gives it both cores. */
struct xh2a_group nop_group(const struct xh2a_client *client, uint32_t mask);
/* A group on core 0 that hangs. */
struct xh2a_group hanging_group(const struct xh2a_client *client,
				uint32_t timeout_ms);
/* Starts a group, and keeps it in the rings of the cores in @mask until "ipu-release". */
void start_held(struct xh2a_group *group, uint32_t mask);
/* Starts a hanging group, and returns once the firmware holds its reset. */
void start_into_held_reset(struct xh2a_group *group);
/* Starts a process, and returns once it sleeps in @request. */
pid_t start_blocked(void (*run)(void *), void *arg, unsigned long request);
/* Checks that a new process can use the chip. */
void check_newcomer(int chip);
/* Checks that the client is told that its memory is gone. */
void check_told_of_loss(const struct xh2a_client *client);
int reset_request(const struct xh2a_client *client);
/* Returns what delete_module() does. */
int unload(const char *module);

#endif
