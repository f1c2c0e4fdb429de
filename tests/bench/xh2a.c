// SPDX-License-Identifier: MIT
/* The vendor's ioctls, measured as a transcription of its driver was. */
#include <stdatomic.h>

#include "bench.h"
#include "xh2a.h"

#define DEADLINE_MS 200
#define BYSTANDERS 3
#define GROUPS 500

struct bystander {
	atomic_bool stop;
	atomic_long groups, errors;
};

static int run_nops(const struct xh2a_client *client, int kernels)
{
	struct xh2a_group group = xh2a_group(client);

	while (kernels--)
		xh2a_nop(&group);
	return xh2a_run(&group);
}

static void stay_busy(void *arg)
{
	struct xh2a_client client = xh2a_client_open(CHIP);
	struct bystander *self = arg;

	while (!self->stop) {
		struct xh2a_group group = xh2a_group(&client);

		xh2a_delay(&group, 1000);
		self->errors += xh2a_run(&group) != 0;
		self->groups++;
	}
}

/* The deadline counts from before the group is built, so its wait for a core is included. */
static double deadline_to_success_ms(const struct xh2a_client *client)
{
	int64_t deadline = now_ns() + DEADLINE_MS * MS;

	CHECK_EQ(xh2a_run_hang(client, DEADLINE_MS), -ETIMEDOUT);
	CHECK_OK(run_nops(client, 1));
	return (double)(now_ns() - deadline) / MS;
}

TEST(xh2a_recovery)
{
	struct bystander *others = shared_alloc(BYSTANDERS * sizeof(*others));
	struct xh2a_client client = xh2a_client_open(CHIP);
	struct samples ms = { 0 };
	pid_t pids[BYSTANDERS];
	long errors = 0;

	CHECK_OK(sysfs_write(CHIP, "backoff_limit_ms", "0"));
	for (int i = 0; i < BYSTANDERS; i++)
		pids[i] = child_start(stay_busy, &others[i]);
	for (int round = 0; round < ROUNDS; round++) {
		for (int i = 0; i < BYSTANDERS; i++) {
			long groups = others[i].groups;

			WAIT_UNTIL(others[i].groups > groups);
		}
		sample(&ms, deadline_to_success_ms(&client));
	}
	for (int i = 0; i < BYSTANDERS; i++) {
		others[i].stop = true;
		CHECK_OK(child_wait(pids[i]));
		errors += others[i].errors;
	}
	figure_range("xh2a_recovery_ms", &ms);
	figure("xh2a_bystander_errors", errors);
}

static void count_group(const struct xh2a_client *client, int kernels)
{
	double reads = model_counter(CHIP, "mmio_reads");
	double writes = model_counter(CHIP, "mmio_writes");

	for (int i = 0; i < GROUPS; i++)
		CHECK_OK(run_nops(client, kernels));
	figure(key("xh2a_reads_per_group_%d", kernels),
	       (model_counter(CHIP, "mmio_reads") - reads) / GROUPS);
	figure(key("xh2a_writes_per_group_%d", kernels),
	       (model_counter(CHIP, "mmio_writes") - writes) / GROUPS);
}

/* Each kernel's parameters are staged into SPM. */
TEST(xh2a_counts)
{
	struct xh2a_client client = xh2a_client_open(CHIP);

	count_group(&client, 1);
	count_group(&client, 32);
}
