// SPDX-License-Identifier: MIT
/* Steps that many cases take. */
#include <fcntl.h>
#include <sys/syscall.h>

#include "common.h"

struct xh2a_group nop_group(const struct xh2a_client *client, uint32_t mask)
{
	struct xh2a_group group = xh2a_group(client);

	group.cores = mask == 3 ? 2 : 1;
	xh2a_nop(&group);
	CHECK_OK(xh2a_set_mask(&group, mask));
	return group;
}

struct xh2a_group hanging_group(const struct xh2a_client *client,
				uint32_t timeout_ms)
{
	struct xh2a_group group = xh2a_group(client);

	group.timeout_us = timeout_ms * 1000;
	xh2a_hang(&group);
	CHECK_OK(xh2a_set_mask(&group, 1));
	return group;
}

void start_held(struct xh2a_group *group, uint32_t mask)
{
	int chip = group->client.chip;
	int64_t kernels = model_counter(chip, "kernels_started");

	fault(chip, "ipu-hold %#x",
	      (mask & 1 ? 0x0f : 0) | (mask & 2 ? 0xf0 : 0));
	CHECK_OK(xh2a_set_mask(group, mask));
	xh2a_start(group);
	model_wait(chip, "kernels_started", kernels + 1);
}

void start_into_held_reset(struct xh2a_group *group)
{
	be_patient();
	fault(group->client.chip, "reset-hold ipu");
	xh2a_start(group);
	model_wait(group->client.chip, "resets_held", 1);
}

pid_t start_blocked(void (*run)(void *), void *arg, unsigned long request)
{
	pid_t pid = child_start(run, arg);

	WAIT_UNTIL(blocked_in_ioctl(pid, request));
	return pid;
}

static void newcomer(void *chip)
{
	struct xh2a_client client = xh2a_client_open(*(int *)chip);

	xh2a_check_works(&client);
}

void check_newcomer(int chip)
{
	CHECK_OK(child_wait(child_start(newcomer, &chip)));
}

void check_told_of_loss(const struct xh2a_client *client)
{
	struct xh2a_group group = { .client = *client,
				    .cores = 1,
				    .timeout_us = PATIENT * 1000 };
	uint64_t word = 0;

	CHECK_EQ(xh2a_read(client->transfer, client->code, &word, 8), -EBADF);
	CHECK_EQ(xh2a_write(client->transfer, client->code, &word, 8), -EBADF);
	CHECK_EQ(xh2a_memset(client->transfer, client->code, 0, 8), -EBADF);
	CHECK_EQ(xh2a_copy(client->transfer, ON_CHIP, client->code,
			   client->code + 8, 8),
		 -EBADF);
	/* Any step on the way to the chip may be the one that tells. */
	CHECK_EQ(try_ioctl(client->ipu, XH2A_IPU_CREATE_GROUP, &group.id) ?:
			 xh2a_try_kernel(&group, OP_NOP, 0, NULL)	  ?:
			 xh2a_execute(&group),
		 -EBADF);
}

int reset_request(const struct xh2a_client *client)
{
	return XH2A(client->ipu, IPU_DEVICE_RESET_REQ, reset, .mode = 1);
}

int unload(const char *module)
{
	return syscall(SYS_delete_module, module, O_NONBLOCK) ? -errno : 0;
}
