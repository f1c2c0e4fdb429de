// SPDX-License-Identifier: MIT
/* A client of the vendor's interface. */
#include <fcntl.h>
#include <glob.h>
#include <spawn.h>

#include "xh2a.h"

#define CODE_SIZE 8
#define MINUTE_US 60000000

int modprobe(const char *module, const char *option)
{
	const char *const argv[] = { "modprobe", module, option, NULL };
	pid_t pid;

	CHECK_OK(posix_spawnp(&pid, *argv, NULL, NULL, (char *const *)argv,
			      environ));
	return child_wait(pid);
}

void xh2a_load(void)
{
	if (access("/sys/module/m50_xh2a", F_OK))
		CHECK_OK(modprobe("m50_xh2a", NULL));
}

int xh2a_number(int chip)
{
	char pattern[80];
	glob_t found;
	int length, number;

	length = snprintf(pattern, sizeof(pattern),
			  "/sys/bus/pci/devices/%s/xh2a_ipu/xh2a_ipu*",
			  chip_address(chip));
	if (glob(pattern, 0, NULL, &found))
		return -1;
	number = strtol(found.gl_pathv[0] + length - 1, NULL, 10);
	globfree(&found);
	return number;
}

const char *xh2a_path(int chip, enum node node)
{
	static const char *const names[][2] = {
		[NODE_CTL] = { "ctl", "" },
		[NODE_DDR] = { "memory_allocator_device", "_ddr" },
		[NODE_SPM0] = { "memory_allocator_device", "_spm0" },
		[NODE_SPM1] = { "memory_allocator_device", "_spm1" },
		[NODE_TRANSFER] = { "memory_transfer_device", "" },
		[NODE_FAST] = { "fast_memory_device", "" },
		[NODE_IPU] = { "ipu", "" },
		[NODE_SYSTEM] = { "system_device", "" },
		[NODE_RPMSG] = { "rpmsg_device", "_0" },
	};
	static __thread char path[64];

	snprintf(path, sizeof(path), "/dev/xh2a_%s%d%s", names[node][0],
		 node == NODE_CTL ? 0 : xh2a_number(chip), names[node][1]);
	return path;
}

int xh2a_open(int chip, enum node node)
{
	int fd;

	xh2a_load();
	WAIT_UNTIL((fd = open(xh2a_path(chip, node), O_RDWR | O_CLOEXEC)) >= 0);
	return fd;
}

int xh2a_try_alloc(int pool, uint64_t size, uint64_t *address)
{
	struct xh2a_allocation arg = { .size = size };
	int ret = try_ioctl(pool, XH2A_ALLOCATOR_ALLOC, &arg);

	CHECK_EQ(arg.size, size);
	*address = arg.start;
	return ret;
}

uint64_t xh2a_alloc(int pool, uint64_t size)
{
	uint64_t address;

	CHECK_OK(xh2a_try_alloc(pool, size, &address));
	return address;
}

int xh2a_free(int pool, uint64_t address)
{
	return XH2A(pool, ALLOCATOR_FREE, allocation, .start = address);
}

struct xh2a_pool_info xh2a_pool_info(int pool)
{
	struct xh2a_pool_info info = { 0 };

	CHECK_OK(try_ioctl(pool, XH2A_ALLOCATOR_GET_MEM_INFO, &info));
	return info;
}

int xh2a_copy(int transfer, int type, uint64_t to, uint64_t from, uint64_t size)
{
	return XH2A(transfer, TRANSFER_COPY_BUFFER, copy, .from = from,
		    .to = to, .size = size, .type = type);
}

int xh2a_write(int transfer, uint64_t to, const void *data, uint64_t size)
{
	return xh2a_copy(transfer, TO_CHIP, to, (uintptr_t)data, size);
}

int xh2a_read(int transfer, uint64_t from, void *data, uint64_t size)
{
	return xh2a_copy(transfer, TO_HOST, (uintptr_t)data, from, size);
}

int xh2a_memset(int transfer, uint64_t to, int value, uint64_t size)
{
	return XH2A(transfer, TRANSFER_MEMSET, memset, .address = to,
		    .size = size, .value = value);
}

void xh2a_fill(int transfer, uint64_t to, uint64_t size, uint64_t seed)
{
	void *data = malloc(size);

	CHECK(data);
	pattern_fill(data, size, seed);
	CHECK_OK(xh2a_write(transfer, to, data, size));
	free(data);
}

bool xh2a_matches(int transfer, uint64_t from, uint64_t size, uint64_t seed)
{
	void *data = calloc(1, size);
	bool matches;

	CHECK(data);
	CHECK_OK(xh2a_read(transfer, from, data, size));
	matches = pattern_matches(data, size, seed);
	free(data);
	return matches;
}

static int lock_request(int ctl, unsigned long request, uint32_t chips,
			uint32_t flags, uint32_t timeout_ms)
{
	struct {
		uint32_t nbits, flags, timeout_ms, reserved;
		uint64_t bitmap;
	} arg = { 64, flags, timeout_ms, 0, 0 };

	for (int chip = 0; chip < chip_count(); chip++) {
		int number = chips & 1U << chip ? xh2a_number(chip) : -1;

		if (number >= 0)
			arg.bitmap |= 1ULL << number;
	}
	return try_ioctl(ctl, request, &arg);
}

int xh2a_lock(int ctl, uint32_t chips, uint32_t flags, uint32_t timeout_ms)
{
	return lock_request(ctl, XH2A_CTL_LOCK_DEV, chips, flags, timeout_ms);
}

int xh2a_unlock(int ctl, uint32_t chips)
{
	return lock_request(ctl, XH2A_CTL_UNLOCK_DEV, chips, 0, 0);
}

struct xh2a_client xh2a_client_open(int chip)
{
	struct xh2a_client client = { .chip = chip };
	uint8_t code[OP_RECV + 1][CODE_SIZE];

	client.ipu = xh2a_open(chip, NODE_IPU);
	client.ddr = xh2a_open(chip, NODE_DDR);
	client.transfer = xh2a_open(chip, NODE_TRANSFER);
	for (size_t opcode = 0; opcode < ARRAY_SIZE(code); opcode++)
		memcpy(code[opcode],
		       (uint8_t[CODE_SIZE]){ 'M', '5', '0', 'S', 1, 0, opcode },
		       CODE_SIZE);
	client.code = xh2a_alloc(client.ddr, sizeof(code));
	CHECK_OK(xh2a_write(client.transfer, client.code, code, sizeof(code)));
	return client;
}

void xh2a_client_close(const struct xh2a_client *client)
{
	CHECK_SYS(close(client->transfer));
	CHECK_SYS(close(client->ddr));
	CHECK_SYS(close(client->ipu));
}

struct xh2a_params xh2a_params(size_t count, const uint64_t *args)
{
	struct xh2a_params params = { { 0, count },
				      (2 + count) * sizeof(*args) };

	CHECK_LE(params.size, sizeof(params.words));
	for (size_t i = 0; i < count; i++)
		params.words[2 + i] = args[i];
	return params;
}

struct xh2a_group xh2a_group(const struct xh2a_client *client)
{
	struct xh2a_group group = { .client = *client,
				    .cores = 1,
				    .timeout_us = MINUTE_US };

	CHECK_OK(try_ioctl(client->ipu, XH2A_IPU_CREATE_GROUP, &group.id));
	return group;
}

int xh2a_destroy(const struct xh2a_group *group)
{
	return try_ioctl(group->client.ipu, XH2A_IPU_DESTROY_GROUP,
			 &(int32_t){ group->id });
}

int xh2a_set_mask(const struct xh2a_group *group, uint32_t core_mask)
{
	return XH2A(group->client.ipu, IPU_SET_GROUP_ATTRIBUTE, group_mask,
		    .group = group->id, .core_mask = core_mask);
}

struct xh2a_group_info xh2a_info(const struct xh2a_group *group)
{
	struct xh2a_group_info info = { .group = group->id };

	CHECK_OK(try_ioctl(group->client.ipu, XH2A_IPU_GET_GROUP_INFO, &info));
	CHECK_EQ(info.group, group->id);
	return info;
}

struct xh2a_launch xh2a_command(const struct xh2a_group *group,
				enum opcode opcode,
				const struct xh2a_params *params)
{
	return (struct xh2a_launch){
		.group = group->id,
		.code = IPU_VIEW(group->client.code) +
			(uint64_t)opcode * CODE_SIZE,
		.code_size = CODE_SIZE,
		.param = (uintptr_t)params->words,
		.param_size = params->size,
		.param_type = IN_SPM,
		.cores = group->cores,
		.tiles = 4,
		.icache = 1,
		.timeout_us = group->timeout_us,
	};
}

int xh2a_try_kernel(const struct xh2a_group *group, enum opcode opcode,
		    size_t count, const uint64_t *args)
{
	struct xh2a_params params = xh2a_params(count, args);
	struct xh2a_launch cmd = xh2a_command(group, opcode, &params);

	return try_ioctl(group->client.ipu, XH2A_IPU_LAUNCH_KERNEL, &cmd);
}

void xh2a_nop(const struct xh2a_group *group)
{
	CHECK_OK(xh2a_try_kernel(group, OP_NOP, 0, NULL));
}

void xh2a_delay(const struct xh2a_group *group, uint64_t microseconds)
{
	CHECK_OK(xh2a_try_kernel(group, OP_DELAY, 1, &microseconds));
}

void xh2a_hang(const struct xh2a_group *group)
{
	CHECK_OK(xh2a_try_kernel(group, OP_HANG, 0, NULL));
}

void xh2a_move(const struct xh2a_group *group, uint64_t to, uint64_t from,
	       uint64_t size)
{
	const uint64_t args[] = { IPU_VIEW(to), IPU_VIEW(from), size };

	CHECK_OK(xh2a_try_kernel(group, OP_COPY, ARRAY_SIZE(args), args));
}

int xh2a_execute(const struct xh2a_group *group)
{
	return XH2A(group->client.ipu, IPU_EXECUTE_GROUP, launch,
		    .group = group->id);
}

int xh2a_run(const struct xh2a_group *group)
{
	int status = xh2a_execute(group);

	/* A file that has lost its memory or its chip need take no more calls. */
	if (status != -EBADF && status != -ENODEV)
		CHECK_OK(xh2a_destroy(group));
	return status;
}

static void *execute_in_thread(void *arg)
{
	struct xh2a_group *group = arg;

	group->tid = gettid();
	group->status = xh2a_execute(group);
	return NULL;
}

void xh2a_start(struct xh2a_group *group)
{
	CHECK_OK(
		pthread_create(&group->thread, NULL, execute_in_thread, group));
	WAIT_UNTIL(xh2a_info(group).state >= PENDING);
}

int xh2a_finish(struct xh2a_group *group)
{
	WAIT_UNTIL(!pthread_tryjoin_np(group->thread, NULL));
	return group->status;
}

int xh2a_run_hang(const struct xh2a_client *client, uint32_t timeout_ms)
{
	struct xh2a_group group = xh2a_group(client);

	group.timeout_us = timeout_ms * 1000;
	xh2a_hang(&group);
	return xh2a_run(&group);
}

void xh2a_check_works(const struct xh2a_client *client)
{
	const uint64_t size = 5000;
	uint64_t from = xh2a_alloc(client->ddr, 2 * size), to = from + size;

	for (uint32_t core_mask = 1; core_mask <= 2; core_mask++) {
		struct xh2a_group group = xh2a_group(client);

		xh2a_fill(client->transfer, from, size, core_mask);
		xh2a_move(&group, to, from, size);
		CHECK_OK(xh2a_set_mask(&group, core_mask));
		CHECK_OK(xh2a_run(&group));
		CHECK(xh2a_matches(client->transfer, to, size, core_mask));
	}
	CHECK_OK(xh2a_free(client->ddr, from));
}
