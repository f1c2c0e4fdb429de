/* SPDX-License-Identifier: MIT */
/*
 * A client of the vendor's interface, which m50_xh2a.ko serves. Chips count as
 * elsewhere in the harness, and addresses are chip addresses.
 */
#ifndef M50_HARNESS_XH2A_H
#define M50_HARNESS_XH2A_H

#include <pthread.h>

#include "harness.h"
#include "m50_xh2a.h"

/* The values are the slots: a node's minor is 16 times the chip's number, plus this. */
enum node {
	NODE_CTL,
	NODE_DDR,
	NODE_SPM0,
	NODE_SPM1,
	NODE_TRANSFER,
	NODE_FAST,
	NODE_IPU,
	NODE_SYSTEM,
	NODE_RPMSG = 10,
};

/* Spelt out again, so that the tests do not share a wrong value with the driver. */
enum copy_type { TO_CHIP, TO_HOST, ON_CHIP, FROM_PEER, TO_PEER };
enum param_type { IN_DDR = 1, IN_SPM };
enum group_state {
	CREATED,
	PACKING,
	PENDING,
	RUNNING,
	DONE,
	TIMEOUT = 6,
	CANCELED,
};

#define DDR_POOL 0x2008000000ULL
#define SPM_BASE(core) (0x80000000ULL + (core)*0x400000ULL)
#define SPM_DUMP_SIZE 0x2000ULL
#define SPM_POOL_SIZE 0xfe000ULL
#define IPU_VIEW(ddr_address) ((ddr_address)-0x1000000000ULL)

/* With the argument's type and fields: XH2A(fd, SYS_RW, sys_rw, .type = 2). */
#define XH2A(fd, NAME, name, ...) \
	try_ioctl(fd, XH2A_##NAME, &(struct xh2a_##name){ __VA_ARGS__ })

/* Nodes */

/* Runs modprobe with one option or NULL, and returns its exit status. */
int modprobe(const char *module, const char *option);
/* Loads the module, unless it is loaded. */
void xh2a_load(void);
/* The N in the names of the chip's nodes, or -1 if it has none. */
int xh2a_number(int chip);
/* Lasts until this thread's next call. */
const char *xh2a_path(int chip, enum node node);
/* Loads the module if need be, and waits for the node. */
int xh2a_open(int chip, enum node node);

/* Memory: @pool is an open allocator node, and @transfer a transfer node. */

int xh2a_try_alloc(int pool, uint64_t size, uint64_t *address);
uint64_t xh2a_alloc(int pool, uint64_t size);
int xh2a_free(int pool, uint64_t address);
struct xh2a_pool_info xh2a_pool_info(int pool);
int xh2a_copy(int transfer, int type, uint64_t to, uint64_t from,
	      uint64_t size);
int xh2a_write(int transfer, uint64_t to, const void *data, uint64_t size);
int xh2a_read(int transfer, uint64_t from, void *data, uint64_t size);
int xh2a_memset(int transfer, uint64_t to, int value, uint64_t size);
void xh2a_fill(int transfer, uint64_t to, uint64_t size, uint64_t seed);
bool xh2a_matches(int transfer, uint64_t from, uint64_t size, uint64_t seed);

/* Locks or unlocks the chips whose bits are set in @chips. */
int xh2a_lock(int ctl, uint32_t chips, uint32_t flags, uint32_t timeout_ms);
int xh2a_unlock(int ctl, uint32_t chips);

/* Groups of stand-in kernels */

/* The three files that the vendor's runtime opens, and every operator's code. */
struct xh2a_client {
	int chip;
	int ipu, ddr, transfer;
	uint64_t code;
};

struct xh2a_client xh2a_client_open(int chip);
void xh2a_client_close(const struct xh2a_client *client);

struct xh2a_group {
	struct xh2a_client client;
	int32_t id;
	/* For each kernel that is added. At first one core, and a minute. */
	uint32_t cores;
	uint32_t timeout_us;
	/* Of xh2a_start(). */
	pthread_t thread;
	pid_t tid;
	int status;
};

/* A parameter block, of which the first @size bytes count. */
struct xh2a_params {
	uint64_t words[24];
	uint32_t size;
};

struct xh2a_params xh2a_params(size_t count, const uint64_t *args);

struct xh2a_group xh2a_group(const struct xh2a_client *client);
int xh2a_destroy(const struct xh2a_group *group);
int xh2a_set_mask(const struct xh2a_group *group, uint32_t core_mask);
struct xh2a_group_info xh2a_info(const struct xh2a_group *group);

/* The argument of a launch with @params staged into SPM, for a test to adjust. */
struct xh2a_launch xh2a_command(const struct xh2a_group *group,
				enum opcode opcode,
				const struct xh2a_params *params);
int xh2a_try_kernel(const struct xh2a_group *group, enum opcode opcode,
		    size_t count, const uint64_t *args);
void xh2a_nop(const struct xh2a_group *group);
void xh2a_delay(const struct xh2a_group *group, uint64_t microseconds);
void xh2a_hang(const struct xh2a_group *group);
/* A COPY kernel, within DDR. */
void xh2a_move(const struct xh2a_group *group, uint64_t to, uint64_t from,
	       uint64_t size);

int xh2a_execute(const struct xh2a_group *group);
/* Executes and destroys. Returns the status of the former. */
int xh2a_run(const struct xh2a_group *group);
/* Executes in a thread, and returns once the driver has taken the group. */
void xh2a_start(struct xh2a_group *group);
/* Joins that thread, and returns its status. */
int xh2a_finish(struct xh2a_group *group);

/* Runs a group that hangs, and returns its status. */
int xh2a_run_hang(const struct xh2a_client *client, uint32_t timeout_ms);
/* Proves that data goes through a kernel on each of the two cores. */
void xh2a_check_works(const struct xh2a_client *client);

#endif
