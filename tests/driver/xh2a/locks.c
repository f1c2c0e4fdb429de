// SPDX-License-Identifier: MIT
/* The ctl node's locks. */
#include "common.h"

#define NO_WAIT 1
#define OLD_LOCK 0x401863a0
#define OLD_UNLOCK 0x401863a1

struct lock_arg {
	uint32_t nbits, flags, timeout_ms, reserved;
	uint64_t words[4];
};

TEST(lock_requests_refuse_bad_fields)
{
	static const struct {
		struct lock_arg arg;
		int error;
	} requests[] = {
		{ { 0, 0, 0, 0, { 1 } }, -EINVAL },
		{ { 257, 0, 0, 0, { 1 } }, -EINVAL },
		{ { 64, 2, 0, 0, { 1 } }, -EINVAL },
		{ { 64, 0, 0, 1, { 1 } }, -EINVAL },
		{ { 64, 0, 0, 0, { 0 } }, -EINVAL },
		{ { 1, 0, 0, 0, { 3 } }, -EINVAL },
		{ { 64, 0, 0, 0, { 1 | 1ULL << 40 } }, -ENODEV },
		{ { 256, 0, 0, 0, { 1, 0, 0, 1 } }, -ENODEV },
	};
	int ctl = xh2a_open(0, NODE_CTL);

	for (size_t i = 0; i < ARRAY_SIZE(requests); i++) {
		struct lock_arg arg = requests[i].arg;

		context("request %zu", i);
		CHECK_EQ(try_ioctl(ctl, XH2A_CTL_LOCK_DEV, &arg),
			 requests[i].error);
	}
	/* None of them has taken chip 0. */
	CHECK_EQ(try_ioctl(ctl, XH2A_CTL_UNLOCK_DEV,
			   &(struct lock_arg){ 64, 0, 0, 0, { 1 } }),
		 -EPERM);
	CHECK_EQ(try_ioctl(ctl, XH2A_CTL_UNLOCK_DEV,
			   &(struct lock_arg){ 64, NO_WAIT, 0, 0, { 1 } }),
		 -EINVAL);
	CHECK_OK(try_ioctl(ctl, XH2A_CTL_CTC_INIT, NULL));
	CHECK_EQ(try_ioctl(ctl, XH2A_CTL_CTC_GET, (uint32_t[7]){ 200 }),
		 -ENODEV);
}

static void find_chip_0_taken(void *inherited)
{
	int ctl = xh2a_open(0, NODE_CTL);

	CHECK_EQ(xh2a_lock(*(int *)inherited, 1, 0, 0), -EPERM);
	CHECK_EQ(xh2a_unlock(*(int *)inherited, 1), -EPERM);
	CHECK_EQ(xh2a_lock(ctl, 1, NO_WAIT, 0), -EBUSY);
	CHECK_EQ(xh2a_lock(ctl, 1, 0, 20), -ETIMEDOUT);
	CHECK_EQ(xh2a_unlock(ctl, 1), -EPERM);
	/* A request gets all its chips or none. */
	CHECK_EQ(xh2a_lock(ctl, 3, NO_WAIT, 0), -EBUSY);
	CHECK_EQ(xh2a_unlock(ctl, 2), -EPERM);
	CHECK_OK(xh2a_lock(ctl, 2, 0, PATIENT));
	/* Locks are advisory. */
	check_newcomer(0);
}

TEST(locks_count_and_belong_to_the_process)
{
	int ctl = xh2a_open(0, NODE_CTL), second = xh2a_open(0, NODE_CTL);

	CHECK_OK(xh2a_lock(ctl, 1, 0, 0));
	CHECK_OK(xh2a_lock(second, 1, NO_WAIT, 0));
	CHECK_SYS(close(second));
	CHECK_OK(child_wait(child_start(find_chip_0_taken, &ctl)));
	CHECK_EQ(xh2a_unlock(ctl, 3), -EPERM);
	CHECK_OK(xh2a_unlock(ctl, 1));
	CHECK_OK(xh2a_unlock(ctl, 1));
	CHECK_EQ(xh2a_unlock(ctl, 1), -EPERM);
	/* The child has exited with chip 1. */
	CHECK_OK(xh2a_lock(ctl, 3, NO_WAIT, 0));
}

static void wait_for_chip_0(void *unused)
{
	(void)unused;
	CHECK_OK(xh2a_lock(xh2a_open(0, NODE_CTL), 1, 0, 0));
}

TEST(waiter_gets_the_lock_or_can_be_killed)
{
	int ctl = xh2a_open(0, NODE_CTL);
	pid_t waiters[2];

	CHECK_OK(xh2a_lock(ctl, 1, 0, 0));
	for (int i = 0; i < 2; i++)
		waiters[i] =
			start_blocked(wait_for_chip_0, NULL, XH2A_CTL_LOCK_DEV);
	CHECK_SYS(kill(waiters[0], SIGKILL));
	CHECK_EQ(child_wait(waiters[0]), -SIGKILL);
	CHECK_OK(xh2a_unlock(ctl, 1));
	CHECK_OK(child_wait(waiters[1]));
}

static void lock_and_leave_the_file_to_a_child(void *unused)
{
	wait_for_chip_0(unused);
	if (!CHECK_SYS(fork()))
		pause();
}

TEST(lock_of_a_dead_owner_is_reclaimed)
{
	CHECK_OK(child_wait(
		child_start(lock_and_leave_the_file_to_a_child, NULL)));
	CHECK_OK(xh2a_lock(xh2a_open(0, NODE_CTL), 1, 0, PATIENCE / MS));
}

struct old_lock_arg {
	uint64_t devmask;
	uint32_t flags, timeout_ms, reserved, padding;
};

static void find_chip_0_taken_the_old_way(void *unused)
{
	struct old_lock_arg arg = { .devmask = 1ULL << xh2a_number(0),
				    .flags = NO_WAIT };
	int ctl = xh2a_open(0, NODE_CTL);

	(void)unused;
	CHECK_EQ(xh2a_lock(ctl, 1, NO_WAIT, 0), -EBUSY);
	CHECK_EQ(try_ioctl(ctl, OLD_LOCK, &arg), -EBUSY);
	arg.flags = 0;
	arg.timeout_ms = 20;
	CHECK_EQ(try_ioctl(ctl, OLD_LOCK, &arg), -ETIMEDOUT);
}

/* Version 1.5.0 of the vendor's driver no longer knows them. */
TEST(older_lock_requests_take_the_same_locks)
{
	int ctl = xh2a_open(0, NODE_CTL);
	struct old_lock_arg arg = { .devmask = 1ULL << xh2a_number(0) };

	CHECK_OK(try_ioctl(ctl, OLD_LOCK, &arg));
	CHECK_OK(child_wait(child_start(find_chip_0_taken_the_old_way, NULL)));
	CHECK_OK(try_ioctl(ctl, OLD_UNLOCK, &arg));
	CHECK_OK(child_wait(child_start(wait_for_chip_0, NULL)));
	arg.devmask = 0;
	CHECK_EQ(try_ioctl(ctl, OLD_LOCK, &arg), -EINVAL);
}
