// SPDX-License-Identifier: MIT
/* The scenarios of Documentation/scenarios.rst, for clients of these nodes. */
#include <sys/mman.h>
#include <sys/param.h>

#include "common.h"

#define HANG_CHAIN 11

static atomic_uint *progress;

/* The vendor's runtime does this, from its start. */
static void load_and_run(void *chip)
{
	struct xh2a_client client = xh2a_client_open(*(int *)chip);

	for (;; ++*progress)
		xh2a_check_works(&client);
}

static void kill_promptly(pid_t pid)
{
	int64_t start = now_ns();

	CHECK_SYS(kill(pid, SIGKILL));
	CHECK_EQ(child_wait(pid), -SIGKILL);
	CHECK_LE(now_ns() - start, 2 * SECOND);
}

static void own_a_hang(void *timeout_ms)
{
	struct xh2a_client client = xh2a_client_open(0);

	CHECK_EQ(xh2a_run_hang(&client, *(int *)timeout_ms), -ETIMEDOUT);
}

static pid_t start_owner(int timeout_ms)
{
	return start_blocked(own_a_hang, &timeout_ms, XH2A_IPU_EXECUTE_GROUP);
}

static void copy_pinned_pages(void *arg)
{
	const struct xh2a_client *client = arg;
	void *data = mmap(NULL, MIB, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	CHECK(data != MAP_FAILED);
	CHECK_OK(xh2a_write(client->transfer, client->code + MIB, data, MIB));
}

static void allocate_and_close_for_ever(void *unused)
{
	(void)unused;
	for (;; ++*progress) {
		int pool = xh2a_open(0, NODE_DDR);

		CHECK_OK(xh2a_free(pool, xh2a_alloc(pool, 1)));
		xh2a_alloc(pool, 1);
		CHECK_SYS(close(pool));
	}
}

SCENARIO(s04_sigkill_with_dead_firmware)
{
	struct xh2a_client client = xh2a_client_open(0);
	struct xh2a_group packed = nop_group(&client, 1);
	int64_t pinned = pinned_pages();
	pid_t owners[3], copier, freer;

	progress = shared_alloc(sizeof(*progress));
	be_patient();
	CHECK_OK(sysfs_write(0, "auto_reset", "never"));
	fault(0, "firmware-dead on");
	/* One on each core, and one that waits. */
	for (size_t i = 0; i < ARRAY_SIZE(owners); i++)
		owners[i] = start_owner(PATIENT);
	model_wait(0, "hung_tiles", 8);
	freer = child_start(allocate_and_close_for_ever, NULL);
	WAIT_UNTIL(*progress >= 3);
	kill_promptly(freer);

	fault(0, "dma-stuck always --until release");
	copier = start_blocked(copy_pinned_pages, &client,
			       XH2A_TRANSFER_COPY_BUFFER);
	model_wait(0, "dma_active", 1);
	for (size_t i = 0; i < ARRAY_SIZE(owners); i++)
		kill_promptly(owners[i]);
	kill_promptly(copier);
	CHECK(pinned_pages() > pinned);

	set(0, "drain_limit_ms", 0);
	set_parameter("dma_timeout_ms", 1);
	wait_state(0, "failed");
	CHECK(pinned_pages() > pinned);
	CHECK_EQ(xh2a_execute(&packed), -EIO);
	fault(0, "dma-release");
	WAIT_UNTIL(model_counter(0, "dma_active") == 0);

	be_patient();
	fault(0, "clear");
	chip_reset(chip_open(0), 0);
	WAIT_UNTIL(pinned_pages() == pinned);
	check_newcomer(0);
}

enum phase { DRAINING, IPU_RESET, SELF_TEST };

static void ask_for_a_reset(void *unused)
{
	(void)unused;
	CHECK_OK(
		try_ioctl(xh2a_open(0, NODE_IPU), XH2A_IPU_DEVICE_RESET, NULL));
}

static void newcomer(void *unused)
{
	struct xh2a_client client = xh2a_client_open(0);

	(void)unused;
	xh2a_check_works(&client);
}

/* A group that is held on core 1 keeps the reset in its first phase. */
static void signal_during(enum phase phase, int signal,
			  const struct xh2a_client *client)
{
	int64_t resets = sysfs_number(0, "reset_count");
	int64_t ipu_resets = model_counter(0, "ipu_resets");
	struct xh2a_group held = nop_group(client, 2);
	pid_t pids[2], new;

	fault(0, "reset-hold");
	start_held(&held, 2);
	pids[0] = start_owner(HASTY);
	wait_state(0, "resetting");
	pids[1] = start_blocked(ask_for_a_reset, NULL, XH2A_IPU_DEVICE_RESET);
	if (phase != DRAINING) {
		fault(0, "ipu-release");
		model_wait(0, "resets_held", 1);
	}
	if (phase == SELF_TEST) {
		fault(0, "ipu-hold");
		fault(0, "reset-release");
		model_wait(0, "ipu_resets", ipu_resets + 1);
		model_wait(0, "busy_tiles", 8);
	}

	for (int i = 0; i < 2; i++) {
		CHECK_SYS(kill(pids[i], signal));
		if (signal != SIGSTOP)
			CHECK_EQ(child_wait(pids[i]), -signal);
	}
	new = child_start(newcomer, NULL);
	CHECK_SYSFS(0, "state", "resetting");

	fault(0, "clear");
	CHECK_OK(child_wait(new));
	CHECK_OK(xh2a_finish(&held));
	for (int i = 0; i < 2 && signal == SIGSTOP; i++) {
		CHECK_SYS(kill(pids[i], SIGCONT));
		CHECK_OK(child_wait(pids[i]));
	}
	CHECK_EQ(sysfs_number(0, "reset_count"), resets + 1);
}

SCENARIO(s05_signals_in_each_phase_of_a_reset)
{
	static const int signals[] = { SIGINT, SIGKILL, SIGSTOP };
	struct xh2a_client client = xh2a_client_open(0);

	/* A shell starts a command in the background with SIGINT ignored. */
	signal(SIGINT, SIG_DFL);
	be_patient();
	set(0, "drain_limit_ms", PATIENT);
	for (enum phase phase = DRAINING; phase <= SELF_TEST; phase++) {
		for (int i = 0; i < repeats(1, 3); i++) {
			int number = signals[(phase + i) % ARRAY_SIZE(signals)];

			context("phase %d, signal %d", phase, number);
			signal_during(phase, number, &client);
		}
	}
}

/* B's groups each copy what the one before wrote, so only their order gives the result. */
struct crowd {
	struct xh2a_client b, idle;
	struct xh2a_group chain[HANG_CHAIN];
	uint64_t data;
};

static void hang_among_others(struct crowd *c)
{
	int64_t hangs = sysfs_number(0, "stats/hangs");
	struct xh2a_client a = xh2a_client_open(0);
	struct xh2a_group hung = hanging_group(&a, HASTY);

	c->b = xh2a_client_open(0);
	c->idle = xh2a_client_open(0);
	c->data = xh2a_alloc(c->b.ddr, 100 * (HANG_CHAIN + 1));
	xh2a_fill(c->b.transfer, c->data, 100, 6);
	set(0, "drain_limit_ms", PATIENT);
	for (int i = 0; i < HANG_CHAIN; i++) {
		c->chain[i] = xh2a_group(&c->b);
		xh2a_move(&c->chain[i], c->data + 100 * (i + 1),
			  c->data + 100 * i, 100);
		CHECK_OK(xh2a_set_mask(&c->chain[i], 2));
		if (i)
			xh2a_start(&c->chain[i]);
		else
			start_held(&c->chain[i], 2);
	}
	xh2a_start(&hung);
	wait_state(0, "resetting");
	fault(0, "ipu-release");
	CHECK_EQ(xh2a_finish(&hung), -ETIMEDOUT);
	CHECK_EQ(sysfs_number(0, "stats/hangs"), hangs + 1);
}

SCENARIO(s06_only_the_hung_group_fails)
{
	struct load *native = load_start(client_new(0));
	struct crowd c;

	hang_among_others(&c);
	for (int i = 0; i < HANG_CHAIN; i++)
		CHECK_OK(xh2a_finish(&c.chain[i]));
	CHECK(xh2a_matches(c.b.transfer, c.data + 100 * HANG_CHAIN, 100, 6));
	xh2a_check_works(&c.idle);
	load_stop(native);
}

SCENARIO(s06_no_group_succeeds_on_lost_memory)
{
	int64_t kernels = model_counter(0, "kernel_faults");
	struct crowd c;
	int done = 0;

	be_impatient();
	fault(0, "reset-fail always --upto ipu");
	hang_among_others(&c);
	CHECK_SYSFS(0, "last_reset_rung", "flr");
	/* Those that ran before the reset come first. */
	for (int i = 0; i < HANG_CHAIN; i++) {
		int status = xh2a_finish(&c.chain[i]);

		if (status)
			CHECK_EQ(status, -EBADF);
		else
			CHECK_EQ(done++, i);
	}
	CHECK_LE(done, HANG_CHAIN - 1);
	/* Lost code would be a fault of the kernel. */
	CHECK_EQ(model_counter(0, "kernel_faults"), kernels);
	check_told_of_loss(&c.b);
	check_told_of_loss(&c.idle);
	check_newcomer(0);
}

SCENARIO(s13_chip_leaves_the_bus)
{
	enum { IDLE, IN_A_GROUP, IN_A_RESET };
	struct xh2a_client neighbour = xh2a_client_open(1);
	int system = xh2a_open(0, NODE_SYSTEM), native = chip_open(0);

	for (int when = IDLE; when <= IN_A_RESET; when++) {
		struct xh2a_client client = xh2a_client_open(0);
		struct xh2a_group group = hanging_group(
			&client, when == IN_A_RESET ? HASTY : PATIENT);
		uint64_t word;

		context("case %d", when);
		if (when == IN_A_GROUP)
			start_held(&group, 1);
		if (when == IN_A_RESET)
			start_into_held_reset(&group);
		fault(0, "gone");
		CHECK_EQ(when == IDLE ? xh2a_execute(&group) :
					xh2a_finish(&group),
			 -ENODEV);
		wait_state(0, "lost");
		CHECK_EQ(xh2a_read(client.transfer, client.code, &word, 8),
			 -ENODEV);
		/* All ones are not passed off as a reading. */
		CHECK_EQ(XH2A(system, SYS_RW, sys_rw, .address = 0x2007cff01c,
			      .type = 2),
			 -ENODEV);
		xh2a_check_works(&neighbour);

		fault(0, "clear");
		chip_reset(native, 0);
		check_told_of_loss(&client);
		xh2a_client_close(&client);
	}
	check_newcomer(0);
}

struct removal {
	int chip;
	void (*remove)(int chip);
	bool in_reset;
};

/* The process that removes the chip is also one that keeps it open. */
static void use_and_remove(void *arg)
{
	const struct removal *r = arg;
	struct xh2a_client client = xh2a_client_open(r->chip);
	struct xh2a_group hung =
		hanging_group(&client, r->in_reset ? HASTY : PATIENT);
	struct xh2a_group pending = nop_group(&client, 3);
	int fast = xh2a_open(r->chip, NODE_FAST), ctl = xh2a_open(0, NODE_CTL);
	int system = xh2a_open(r->chip, NODE_SYSTEM);
	uint8_t *map =
		mmap(NULL, MIB, PROT_READ | PROT_WRITE, MAP_SHARED, fast, 0);
	uint64_t word;

	CHECK(map != MAP_FAILED);
	pattern_fill(map, 4096, 15);
	CHECK_OK(XH2A(fast, FAST_COPY_BUFFER, fast,
		      .address = client.code + 1024, .host = (uintptr_t)map,
		      .size = 1024));
	xh2a_alloc(xh2a_open(r->chip, NODE_SPM0), 100);
	CHECK_OK(xh2a_lock(ctl, 1 << r->chip, 0, 0));
	if (r->in_reset)
		start_into_held_reset(&hung);
	else
		start_held(&hung, 1);
	xh2a_start(&pending);

	r->remove(r->chip);
	WAIT_UNTIL(!chip_node(r->chip) && xh2a_number(r->chip) < 0);
	CHECK_EQ(xh2a_finish(&hung), -ENODEV);
	CHECK_EQ(xh2a_finish(&pending), -ENODEV);
	CHECK_EQ(try_ioctl(client.ipu, XH2A_IPU_CREATE_GROUP, &word), -ENODEV);
	CHECK_EQ(xh2a_try_alloc(client.ddr, 1, &word), -ENODEV);
	CHECK_EQ(xh2a_read(client.transfer, client.code, &word, 8), -ENODEV);
	CHECK_EQ(XH2A(fast, FAST_GET_VADDR, fast, 0), -ENODEV);
	CHECK_EQ(XH2A(system, SYS_RW, sys_rw, .address = client.code), -ENODEV);
	CHECK(pattern_matches(map, 4096, 15));
	/* This page is touched for the first time. */
	CHECK(all_bytes(map + MIB - 4096, 4096, 0));
}

static void check_removal(int chip, void (*remove)(int), void (*undo)(int))
{
	int number;

	xh2a_load();
	number = xh2a_number(chip);
	for (int in_reset = 0; in_reset < 2; in_reset++) {
		struct removal removal = { chip, remove, in_reset };

		context(in_reset ? "in a reset" : "in a group");
		be_patient();
		CHECK_OK(child_wait(child_start(use_and_remove, &removal)));
		/* A chip that has just come back may boot too late for probe's first rung. */
		set_parameter("firmware_timeout_ms", 1000);
		fault(chip, "clear");
		undo(chip);
		check_newcomer(chip);
		CHECK_EQ(xh2a_number(chip), number);
	}
	CHECK_OK(unload("m50_xh2a"));
}

static void bind_again(int chip)
{
	CHECK_OK(driver_bind(chip));
}

SCENARIO(machine_s15_unbind)
{
	check_removal(0, driver_unbind, bind_again);
}

static void sysfs_remove(int chip)
{
	set(chip, "remove", 1);
}

static void rescan(int chip)
{
	(void)chip;
	CHECK_OK(file_write("/sys/bus/pci/rescan", "1"));
}

SCENARIO(machine_s15_sysfs_remove)
{
	check_removal(0, sysfs_remove, rescan);
}

static void pull_out(int chip)
{
	fault(chip, "gone");
}

static void put_back(int chip)
{
	fault(chip, "back");
}

SCENARIO(machine_s15_hot_unplug)
{
	hotplug_begin();
	check_removal(HOTPLUG_CHIP, pull_out, put_back);
	hotplug_end();
}

/* One sleep, with a chip in each condition. */
SCENARIO(suspend_s19_idle_busy_hung_and_resetting)
{
	enum { IDLE, BUSY, HUNG, RESETTING, CHIPS };
	int64_t hangs = sysfs_number(BUSY, "stats/hangs");
	struct xh2a_client clients[CHIPS];
	struct xh2a_group groups[CHIPS];

	need_suspend();
	for (int chip = 0; chip < CHIPS; chip++)
		clients[chip] = xh2a_client_open(chip);
	groups[BUSY] = xh2a_group(&clients[BUSY]);
	xh2a_delay(&groups[BUSY], PATIENT * 1000 / 2);
	xh2a_start(&groups[BUSY]);
	model_wait(BUSY, "busy_tiles", 4);
	groups[HUNG] = hanging_group(&clients[HUNG], PATIENT);
	xh2a_start(&groups[HUNG]);
	model_wait(HUNG, "hung_tiles", 4);
	groups[RESETTING] = hanging_group(&clients[RESETTING], HASTY);
	start_into_held_reset(&groups[RESETTING]);
	for (int chip = BUSY; chip <= HUNG; chip++)
		set(chip, "drain_limit_ms", HASTY);

	CHECK_OK(file_write("/sys/power/mem_sleep", "deep"));
	CHECK_OK(file_write("/sys/power/state", "mem"));
	fault(RESETTING, "reset-release");
	for (int chip = BUSY; chip <= HUNG; chip++) {
		int status = xh2a_finish(&groups[chip]);

		CHECK(status == -ECANCELED || status == -EBADF);
	}
	CHECK_EQ(xh2a_finish(&groups[RESETTING]), -ETIMEDOUT);
	CHECK_EQ(sysfs_number(BUSY, "stats/hangs"), hangs);

	for (int chip = 0; chip < CHIPS; chip++) {
		context("chip %d", chip);
		check_told_of_loss(&clients[chip]);
		xh2a_client_close(&clients[chip]);
		clients[chip] = xh2a_client_open(chip);
		xh2a_check_works(&clients[chip]);
	}
}

static void check_pool_is_free_and_zero(enum node node, uint64_t free)
{
	int pool = xh2a_open(0, node), transfer = xh2a_open(0, NODE_TRANSFER);
	void *data = shared_alloc(MIB);
	uint64_t size, start;

	WAIT_UNTIL(xh2a_pool_info(pool).free == free);
	size = xh2a_pool_info(pool).max_free;
	CHECK_GE(size + MIB, free);
	start = xh2a_alloc(pool, size);
	/* The first place that fits is taken, so that is where the dead have been. */
	for (uint64_t at = 0; at < MIN(size, repeats(8, 256) * MIB);
	     at += MIB) {
		CHECK_OK(xh2a_read(transfer, start + at, data,
				   MIN(size - at, MIB)));
		CHECK(all_bytes(data, MIN(size - at, MIB), 0));
	}
}

static void kill_at_random_moments(int rounds)
{
	uint64_t free = xh2a_pool_info(xh2a_open(0, NODE_DDR)).free, seed = 20;
	int64_t span = 40 * MS, pinned = pinned_pages();
	int ran = 0;

	progress = shared_alloc(sizeof(*progress));
	for (int round = 0; round < rounds; round++) {
		pid_t pid;

		context("round %d", round);
		*progress = 0;
		pid = child_start(load_and_run, &(int){ 0 });
		usleep(random_next(&seed) % span / 1000);
		CHECK_SYS(kill(pid, SIGKILL));
		CHECK_EQ(child_wait(pid), -SIGKILL);

		/* On any machine, about one in three gets past its first groups. */
		ran += *progress > 0;
		span = *progress ? span / 2 : span * 3 / 2;
	}
	CHECK_GE(ran, rounds / 10);
	WAIT_UNTIL(sysfs_number(0, "clients") == 1);
	check_pool_is_free_and_zero(NODE_DDR, free);
	check_pool_is_free_and_zero(NODE_SPM0, SPM_POOL_SIZE);
	check_pool_is_free_and_zero(NODE_SPM1, SPM_POOL_SIZE);
	CHECK_EQ(pinned_pages(), pinned);
}

/* On the debug kernel, a round takes half a second. */
SCENARIO(machine_s20_sigkill_at_50_random_moments)
{
	kill_at_random_moments(50);
}

SCENARIO(stock_s20_sigkill_at_random_moments)
{
	kill_at_random_moments(repeats(25, 500));
}
