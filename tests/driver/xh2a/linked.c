// SPDX-License-Identifier: MIT
/* Groups that talk over the links, on a machine with --links 2-0-3-1,5-4. */
#include "common.h"
#include "pipeline.h"

#define CHIPS 6
#define LENGTH 4
/* More than a link holds, so that a stalled receiver holds its sender back. */
#define LARGE (40 * KIB)
#define SMALL 1000
#define NONE (-1)

static const int chain[LENGTH] = { 2, 0, 3, 1 };

/* A block goes from the first chip of the chain to the last. */
struct relay {
	int ctl;
	uint64_t bytes, runs;
	struct xh2a_client clients[LENGTH];
	uint64_t blocks[LENGTH];
	struct xh2a_group groups[LENGTH];
};

static struct relay relay_new(uint64_t bytes)
{
	struct relay relay = { .ctl = xh2a_open(0, NODE_CTL), .bytes = bytes };

	need_chips(CHIPS);
	CHECK_OK(xh2a_lock(relay.ctl, 0xf, 0, 0));
	for (int i = 0; i < LENGTH; i++) {
		set(chain[i], "backoff_limit_ms", 0);
		relay.clients[i] = xh2a_client_open(chain[i]);
		relay.blocks[i] = xh2a_alloc(relay.clients[i].ddr, bytes);
	}
	return relay;
}

static void add_transfer(struct relay *relay, int stage, enum opcode opcode,
			 int side)
{
	const uint64_t args[] = { IPU_VIEW(relay->blocks[stage]), side,
				  relay->bytes };

	CHECK_OK(xh2a_try_kernel(&relay->groups[stage], opcode, 3, args));
}

/* The groups arrive one by one, and each is on its chip before the next comes. */
static void relay_start(struct relay *relay, bool backwards, int hung_stage)
{
	xh2a_fill(relay->clients[0].transfer, relay->blocks[0], relay->bytes,
		  ++relay->runs);
	for (int i = 0; i < LENGTH; i++) {
		int stage = backwards ? LENGTH - 1 - i : i;
		struct xh2a_group *group = &relay->groups[stage];

		*group = xh2a_group(&relay->clients[stage]);
		if (stage == hung_stage)
			xh2a_hang(group);
		if (stage)
			add_transfer(relay, stage, OP_RECV, M50_SIDE_LEFT);
		if (stage < LENGTH - 1)
			add_transfer(relay, stage, OP_SEND, M50_SIDE_RIGHT);
		CHECK_OK(xh2a_set_mask(group, 1));
		xh2a_start(group);
		WAIT_UNTIL(xh2a_info(group).state != PENDING);
	}
}

static void relay_run(struct relay *relay, bool backwards)
{
	relay_start(relay, backwards, NONE);
	for (int i = 0; i < LENGTH; i++)
		CHECK_OK(xh2a_finish(&relay->groups[i]));
	CHECK(xh2a_matches(relay->clients[LENGTH - 1].transfer,
			   relay->blocks[LENGTH - 1], relay->bytes,
			   relay->runs));
}

static void check_place(int chip, int position, int number, int size,
			int chains)
{
	int32_t arg[7] = { xh2a_number(chip) };

	context("chip %d", chip);
	CHECK_OK(try_ioctl(xh2a_open(chip, NODE_CTL), XH2A_CTL_CTC_GET, arg));
	CHECK_EQ(arg[2], position);
	CHECK_EQ(arg[3], number);
	CHECK_EQ(arg[4], size);
	CHECK_EQ(arg[5], chains);
	CHECK_EQ(arg[6], size == 1);
}

TEST(linked_chips_know_their_places)
{
	need_chips(CHIPS);
	xh2a_load();
	for (int i = 0; i < LENGTH; i++)
		check_place(chain[i], i, 0, LENGTH, 2);
	check_place(5, 0, 1, 2, 2);
	check_place(4, 1, 1, 2, 2);

	driver_unbind(4);
	check_place(5, 0, 1, 1, 2);
	CHECK_OK(driver_bind(4));
	check_place(4, 1, 1, 2, 2);
}

TEST(linked_groups_arrive_one_by_one)
{
	struct relay relay = relay_new(LARGE);

	relay_run(&relay, false);
	relay_run(&relay, true);
}

/*
 * Only the hung group's deadline ever passes. Stages before it finish if their
 * link holds all that they send, and leave that data there.
 */
static void hang_a_stage(struct relay *relay, int stage)
{
	int first = relay->bytes == LARGE && stage ? stage - 1 : stage;
	int64_t resets[CHIPS];

	context("stage %d", stage);
	for (int chip = 0; chip < CHIPS; chip++)
		resets[chip] = model_resets(chip);
	relay_start(relay, false, stage);
	for (int i = 0; i < first; i++)
		CHECK_OK(xh2a_finish(&relay->groups[i]));
	set(chain[stage], "timeout_max_ms", HASTY);
	CHECK_EQ(xh2a_finish(&relay->groups[stage]), -ETIMEDOUT);
	for (int i = 0; i < LENGTH; i++) {
		CHECK_SYSFS(chain[i], "state", "ready");
		CHECK_EQ(model_counter(chain[i], "ctc_in_flight"), 0);
	}
	set(chain[stage], "timeout_max_ms", PATIENT);
	for (int i = first; i < LENGTH; i++) {
		if (i != stage)
			CHECK_EQ(xh2a_finish(&relay->groups[i]), -ETIMEDOUT);
	}
	for (int i = 0; i < LENGTH; i++)
		CHECK_OK(reset_request(&relay->clients[i]));

	relay_run(relay, true);
	for (int i = 0; i < LENGTH; i++)
		CHECK_EQ(model_resets(chain[i]) - resets[chain[i]], i >= first);
	for (int chip = LENGTH; chip < CHIPS; chip++)
		CHECK_EQ(model_resets(chip), resets[chip]);
}

TEST(linked_chips_recover_together_with_their_links_emptied)
{
	struct relay relay = relay_new(SMALL);

	for (int stage = 0; stage < LENGTH; stage++)
		hang_a_stage(&relay, stage);
}

TEST(linked_sender_that_is_held_back_is_recovered_too)
{
	struct relay relay = relay_new(LARGE);
	struct client *native = client_new(chain[0]);
	struct load *load;

	native->job->args.core_mask = 2;
	load = load_start(native);
	hang_a_stage(&relay, 1);
	hang_a_stage(&relay, LENGTH - 1);
	load_stop(load);
}

/* Every deadline passes at about the same time. */
TEST(linked_groups_that_all_time_out_cost_one_reset_each)
{
	struct relay relay = relay_new(LARGE);
	int64_t resets[LENGTH];

	relay_start(&relay, true, 0);
	for (int i = 0; i < LENGTH; i++) {
		resets[i] = model_resets(chain[i]);
		fault(chain[i], "reset-hold ipu");
	}
	for (int i = 0; i < LENGTH; i++)
		set(chain[i], "timeout_max_ms", HASTY);
	for (int i = 0; i < LENGTH; i++)
		model_wait(chain[i], "resets_held", 1);
	for (int i = 0; i < LENGTH; i++) {
		set(chain[i], "timeout_max_ms", PATIENT);
		fault(chain[i], "reset-release");
	}
	for (int i = 0; i < LENGTH; i++)
		CHECK_EQ(xh2a_finish(&relay.groups[i]), -ETIMEDOUT);

	relay_run(&relay, false);
	for (int i = 0; i < LENGTH; i++)
		CHECK_EQ(model_resets(chain[i]), resets[i] + 1);
}

TEST(linked_chips_that_are_not_locked_recover_alone)
{
	struct relay relay = relay_new(SMALL);
	struct xh2a_group beside = nop_group(&relay.clients[1], 1);
	int64_t resets = model_resets(chain[1]);

	CHECK_OK(xh2a_unlock(relay.ctl, 0xf));
	start_held(&beside, 1);
	CHECK_EQ(xh2a_run_hang(&relay.clients[0], HASTY), -ETIMEDOUT);
	fault(chain[1], "ipu-release");
	CHECK_OK(xh2a_finish(&beside));
	CHECK_EQ(model_resets(chain[1]), resets);
}

/* Sends a block to the second chip of the chain, where it stays in the link. */
static void send_ahead(struct relay *relay)
{
	relay->groups[0] = xh2a_group(&relay->clients[0]);
	add_transfer(relay, 0, OP_SEND, M50_SIDE_RIGHT);
	CHECK_OK(xh2a_run(&relay->groups[0]));
	model_wait(chain[1], "ctc_in_flight", SMALL);
}

static void refuse_a_group(const struct xh2a_client *client)
{
	struct xh2a_group group = nop_group(client, 3);

	CHECK_OK(xh2a_set_mask(&group, 1));
	CHECK_EQ(xh2a_run(&group), -EINVAL);
}

TEST(linked_data_for_a_group_that_never_starts_reaches_nobody)
{
	struct relay relay = relay_new(SMALL);
	struct xh2a_group too_large = nop_group(&relay.clients[1], 1);
	int pool = xh2a_open(chain[1], NODE_SPM0);
	uint64_t all;

	send_ahead(&relay);
	refuse_a_group(&relay.clients[1]);
	relay_run(&relay, false);

	send_ahead(&relay);
	all = xh2a_alloc(pool, SPM_POOL_SIZE);
	CHECK_EQ(xh2a_run(&too_large), -ENOMEM);
	CHECK_OK(xh2a_free(pool, all));
	relay_run(&relay, false);

	refuse_a_group(&relay.clients[1]);
	send_ahead(&relay);
	CHECK_OK(xh2a_unlock(relay.ctl, 0xf));
	CHECK_OK(xh2a_lock(relay.ctl, 0xf, 0, 0));
	relay_run(&relay, false);
}

static void lock_the_other_chain(void *unused)
{
	(void)unused;
	CHECK_OK(xh2a_lock(xh2a_open(0, NODE_CTL), 0x30, 0, PATIENT));
}

TEST(linked_chips_are_unlocked_while_the_lockers_others_work)
{
	struct relay relay = relay_new(SMALL);
	struct xh2a_group group = nop_group(&relay.clients[0], 1);

	CHECK_OK(xh2a_lock(relay.ctl, 0x30, 0, 0));
	start_held(&group, 1);
	CHECK_OK(xh2a_unlock(relay.ctl, 0x30));
	CHECK_OK(child_wait(child_start(lock_the_other_chain, NULL)));
	fault(chain[0], "ipu-release");
	CHECK_OK(xh2a_finish(&group));
}

static void die_in_mid_run(void *started)
{
	struct relay relay = relay_new(SMALL);

	relay_start(&relay, false, 2);
	*(atomic_bool *)started = true;
	pause();
}

TEST(linked_data_of_a_killed_process_reaches_nobody)
{
	atomic_bool *started = shared_alloc(sizeof(*started));
	pid_t pid = child_start(die_in_mid_run, started);
	struct relay relay;

	WAIT_UNTIL(*started);
	model_wait(chain[2], "ctc_in_flight", SMALL);
	CHECK_SYS(kill(pid, SIGKILL));
	CHECK_EQ(child_wait(pid), -SIGKILL);
	for (int i = 2; i < LENGTH; i++) {
		set(chain[i], "timeout_max_ms", HASTY);
		WAIT_UNTIL(!model_counter(chain[i], "busy_tiles") &&
			   !model_counter(chain[i], "hung_tiles"));
		wait_state(chain[i], "ready");
		set(chain[i], "timeout_max_ms", PATIENT);
	}

	relay = relay_new(SMALL);
	relay.runs = 100;
	relay_run(&relay, false);
}

TEST(linked_native_jobs_keep_off_the_links_of_locked_chips)
{
	struct pipeline *native = pipeline_new(chain, LENGTH, SMALL, PATIENT);
	struct relay relay = relay_new(SMALL);

	CHECK_EQ(pipeline_run(native), -ENOLINK);
	relay_run(&relay, false);
	CHECK_OK(xh2a_unlock(relay.ctl, 0xf));
	CHECK_OK(pipeline_run(native));
}
