// SPDX-License-Identifier: MIT
/* Files across a fork, and the modules' comings and goings. */
#include <sys/mman.h>

#include "common.h"

static void work_through_inherited_files(void *client)
{
	xh2a_check_works(client);
}

static void finish_the_parents_group(void *group)
{
	xh2a_nop(group);
	CHECK_OK(xh2a_execute(group));
}

TEST(child_shares_its_parents_groups_and_memory)
{
	struct xh2a_client client = xh2a_client_open(0);
	struct xh2a_group group = xh2a_group(&client);
	uint64_t from = xh2a_alloc(client.ddr, 200), to = from + 100;
	pid_t child = child_start(work_through_inherited_files, &client);

	CHECK_OK(child_wait(child));
	xh2a_fill(client.transfer, from, 100, 1);
	xh2a_move(&group, to, from, 100);
	CHECK_OK(child_wait(child_start(finish_the_parents_group, &group)));
	CHECK_GROUP(&group, DONE, 2, 1, 1);
	CHECK(xh2a_matches(client.transfer, to, 100, 1));
	xh2a_check_works(&client);
}

enum { ORPHANED = 1, WORKED, RESET, TOLD };

/* As a daemon does: the process that opened the files exits. */
static void leave_the_files_to_a_child(void *arg)
{
	struct xh2a_client client = xh2a_client_open(0);
	atomic_int *stage = arg;

	if (CHECK_SYS(fork()))
		return;
	WAIT_UNTIL(*stage == ORPHANED);
	xh2a_check_works(&client);
	*stage = WORKED;
	WAIT_UNTIL(*stage == RESET);
	check_told_of_loss(&client);
	*stage = TOLD;
}

TEST(child_that_outlives_its_parent_works_and_is_told_of_a_loss)
{
	atomic_int *stage = shared_alloc(sizeof(*stage));

	CHECK_OK(child_wait(child_start(leave_the_files_to_a_child, stage)));
	*stage = ORPHANED;
	WAIT_UNTIL(*stage == WORKED);
	chip_reset(chip_open(0), M50_RESET_FULL);
	*stage = RESET;
	WAIT_UNTIL(*stage == TOLD);
}

TEST(open_files_and_mappings_hold_the_modules)
{
	int fd;
	void *map;

	for (enum node node = NODE_CTL; node <= NODE_SYSTEM; node++) {
		fd = xh2a_open(0, node);
		CHECK_EQ(unload("m50_xh2a"), -EWOULDBLOCK);
		CHECK_SYS(close(fd));
	}
	fd = xh2a_open(0, NODE_FAST);
	map = mmap(NULL, 4096, PROT_READ, MAP_SHARED, fd, 0);
	CHECK(map != MAP_FAILED);
	CHECK_SYS(close(fd));
	CHECK_EQ(unload("m50_xh2a"), -EWOULDBLOCK);
	CHECK_SYS(munmap(map, 4096));

	CHECK_EQ(unload("m50"), -EWOULDBLOCK);
	CHECK_OK(unload("m50_xh2a"));
	CHECK_EQ(xh2a_number(0), -1);
	CHECK(access("/dev/xh2a_ctl0", F_OK));
	CHECK(access("/sys/class/xh2a_ipu", F_OK));
	CHECK(access("/sys/bus/pci/drivers/houmo,xh2a", F_OK));
}

static void hang_for_long(void *unused)
{
	struct xh2a_client client = xh2a_client_open(0);

	(void)unused;
	xh2a_alloc(xh2a_open(0, NODE_SPM0), 100);
	xh2a_run_hang(&client, PATIENT);
	FAIL("it was not killed");
}

/* The core is left with the group, its memory and its SPM block. */
SCENARIO(module_unloads_under_the_hung_group_of_a_killed_process)
{
	int64_t resets = sysfs_number(0, "reset_count");
	struct client *native = client_new(0);
	pid_t pid = child_start(hang_for_long, NULL);

	model_wait(0, "hung_tiles", 4);
	CHECK_SYS(kill(pid, SIGKILL));
	CHECK_EQ(child_wait(pid), -SIGKILL);
	CHECK_OK(unload("m50_xh2a"));
	CHECK_OK(client_run(native));
	set(0, "timeout_max_ms", HASTY);
	WAIT_UNTIL(sysfs_number(0, "reset_count") == resets + 1);
	set(0, "timeout_max_ms", PATIENT);
	CHECK_OK(client_run(native));
	check_newcomer(0);
}

TEST(machine_both_modules_reload)
{
	xh2a_load();
	CHECK_OK(unload("m50_xh2a"));
	module_reload("");
	/* It is loaded only on request. */
	WAIT_UNTIL(chip_node(0));
	CHECK(access("/sys/module/m50_xh2a", F_OK));
	for (int chip = 0; chip < chip_count(); chip++)
		check_newcomer(chip);
}
