// SPDX-License-Identifier: MIT
/* Modules that are split over a chain of four chips. */
#include "staged.h"

#define CHIPS 4

#define CHECK_ROUTES(staged, wanted)                            \
	do {                                                    \
		if (strcmp(staged_routes(staged), wanted) != 0) \
			FAIL("the routes are %s, not %s",       \
			     staged_routes(staged), wanted);    \
	} while (0)

static int64_t total(const char *counter)
{
	int64_t sum = 0;

	for (int chip = 0; chip < CHIPS; chip++)
		sum += model_counter(chip, counter);
	return sum;
}

/* How many hops of one run went over a link, by the model's count. */
static int64_t linked_hops(const struct staged *staged, int value)
{
	int64_t before = total("ctc_received_bytes");

	MUST(staged_infer(staged, value));
	return (total("ctc_received_bytes") - before) / (int64_t)STAGED_SIZE;
}

static struct tcim_route_choice last_choice(const struct staged *staged)
{
	struct tcim_route_choice choice;

	CHECK_EQ(tcim_module_routes(staged->module, &choice, 1), 1);
	return choice;
}

TEST(neighbours_use_their_link_and_others_the_host)
{
	static const struct {
		const char *chips, *routes;
		int links;
	} layouts[] = {
		{ "0123", "lll", 3 }, { "12", "l", 1 },	  { "2301", "lhl", 2 },
		{ "3210", "hhh", 0 }, { "023", "hl", 1 }, { "120", "lh", 1 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
		struct staged staged = STAGED(.chips = layouts[i].chips);

		context("chips %s", layouts[i].chips);
		CHECK_EQ(linked_hops(&staged, 1), layouts[i].links);
		MUST(staged_infer(&staged, 2));
		CHECK_ROUTES(&staged, layouts[i].routes);
	}
}

TEST(cut_link_is_bypassed_and_taken_up_again)
{
	struct staged staged = STAGED();
	int64_t resets = total("ipu_resets"), began = now_ns();
	struct tcim_route_choice choice;

	MUST(staged_infer(&staged, 1));
	fault(1, "link-down right --lane 2");
	CHECK_EQ(linked_hops(&staged, 2), 2);
	MUST(staged_infer(&staged, 3));
	choice = last_choice(&staged);
	CHECK(choice.number == 3 && choice.hop == 1 &&
	      choice.route == TCIM_ROUTE_HOST);
	CHECK(choice.time_ns > began && choice.time_ns < now_ns());
	CHECK(strstr(choice.reason, chip_address(1)) &&
	      strstr(choice.reason, chip_address(2)) &&
	      strstr(choice.reason, "3 of 4 lanes"));

	mend_link(1);
	CHECK_EQ(linked_hops(&staged, 4), 3);
	CHECK_ROUTES(&staged, "lll");
	CHECK_EQ(total("ipu_resets"), resets);
}

TEST(forbidden_host_route_is_fatal_and_names_the_link)
{
	struct staged staged = STAGED(.flags = TCIM_LINKS_ONLY);
	int64_t resets = total("ipu_resets");

	MUST(staged_infer(&staged, 1));
	fault(2, "link-down right");
	for (int i = 0; i < 3; i++) {
		EXPECT_SAYS(staged_infer(&staged, 2), ERR_FATAL,
			    "link from device 2");
		CHECK(strstr(tcim_last_error(), chip_address(3)));
	}
	CHECK_ROUTES(&staged, "lln");
	CHECK_EQ(total("ipu_resets"), resets);
	mend_link(2);
	MUST(staged_infer(&staged, 3));
}

TEST(link_cut_in_mid_transfer_costs_the_caller_nothing)
{
	struct staged staged = STAGED(.timeout_ms = 2000);

	MUST(staged_infer(&staged, 1));
	fault(2, "ipu-hold");
	MUST(staged_start(&staged, 2));
	model_wait(2, "ctc_in_flight", 1);
	fault(1, "link-down right");
	fault(2, "ipu-release");
	MUST(staged_result(&staged, 2));
	CHECK_ROUTES(&staged, "lhl");
	mend_link(1);
}

static void hang_each_stage(const char *chips, bool linked)
{
	struct staged staged = STAGED(.chips = chips, .timeout_ms = 1000);

	for (int chip = 0; chip < CHIPS; chip++)
		no_backoff(chip);
	for (int hung = 0; hung < CHIPS; hung++) {
		int64_t before[CHIPS];

		context("a hang on chip %d", hung);
		for (int chip = 0; chip < CHIPS; chip++)
			before[chip] = model_counter(chip, "ipu_resets");
		fault(hung, "hang");
		MUST(staged_start(&staged, 1));
		MUST(tcim_module_run(staged.module, 0));
		EXPECT(tcim_stream_sync(staged.stream), TIMEOUT);
		MUST(tcim_stream_sync(staged.stream));
		MUST(staged_infer(&staged, 2 + hung));
		/* The stage before cannot get rid of its data, and later ones get none. */
		for (int chip = 0; chip < CHIPS; chip++)
			CHECK_EQ(model_counter(chip, "ipu_resets") -
					 before[chip],
				 linked ? chip >= hung - 1 : chip == hung);
	}
}

TEST(hang_over_links_is_one_timeout)
{
	hang_each_stage("0123", true);
}

TEST(hang_over_the_host_is_one_timeout)
{
	hang_each_stage("3210", false);
}

TEST(lost_memory_is_put_back_on_any_stage)
{
	struct staged linked = STAGED(), mixed = STAGED(.chips = "2301");

	MUST(staged_infer(&linked, 1));
	MUST(staged_infer(&mixed, 1));
	for (int chip = 0; chip < CHIPS; chip++) {
		context("chip %d was wiped", chip);
		wipe(chip);
		CHECK_EQ(linked_hops(&linked, 2 + chip), 3);
		MUST(staged_infer(&mixed, 2 + chip));
	}
	linked.file[linked.file_size - 5] ^= 1;
	wipe(3);
	EXPECT_SAYS(staged_infer(&linked, 9), SESSION_EXPIRED, chip_address(3));
}

TEST(queued_runs_keep_their_order_across_a_cut)
{
	struct staged staged = STAGED(.chips = "2301");
	struct tcim_buffer *x[4], *y[4];
	bool running;

	fault(2, "ipu-hold");
	for (int i = 0; i < 4; i++) {
		MUST(tcim_buffer_create(staged.devices[0], STAGED_SIZE,
					TCIM_BUFFER_HOST, &x[i]));
		MUST(tcim_buffer_create(staged.devices[3], STAGED_SIZE,
					TCIM_BUFFER_HOST, &y[i]));
		staged_fill(tcim_buffer_data(x[i]), i);
		MUST(tcim_module_bind(staged.module, TCIM_INPUT, "x", x[i]));
		MUST(tcim_module_bind(staged.module, TCIM_OUTPUT, "y", y[i]));
		MUST(tcim_module_run(staged.module, 0));
	}
	MUST(tcim_stream_wait(staged.stream, 0, &running));
	CHECK(running);
	fault(0, "link-down right");
	fault(2, "ipu-release");
	MUST(tcim_stream_sync(staged.stream));
	for (int i = 0; i < 4; i++)
		staged_check(&staged, tcim_buffer_data(y[i]), i);
	CHECK_ROUTES(&staged, "lhh");
	mend_link(0);
}

TEST(host_route_needs_no_call_and_has_room_for_128_runs)
{
	struct staged staged = STAGED(.chips = "10");
	int64_t kernels = model_counter(0, "kernels_finished");
	bool full;

	MUST(staged_start(&staged, 1));
	model_wait(0, "kernels_finished", kernels + 1);
	MUST(staged_result(&staged, 1));

	fault(1, "ipu-hold");
	for (int i = 0; i < 128; i++)
		MUST(tcim_module_run(staged.module, 0));
	MUST(tcim_module_wait(staged.module, TCIM_UNTIL_ROOM, 0, &full));
	CHECK(full);
}

static void lose(int chip)
{
	fault(chip, "gone");
	wait_state(chip, "lost");
}

static void bring_back(int chip)
{
	fault(chip, "back");
	model_wait(chip, "firmware_up", 1);
	wipe(chip);
}

TEST(lost_chip_is_named)
{
	struct staged linked = STAGED(), unlinked = STAGED(.chips = "3210");

	MUST(staged_infer(&linked, 1));
	MUST(staged_infer(&unlinked, 1));
	fault(2, "gone");
	for (int i = 0; i < 2; i++) {
		EXPECT_SAYS(staged_infer(&linked, 2), ERR_FATAL,
			    reset_remedy(2));
		EXPECT_SAYS(staged_infer(&unlinked, 2), ERR_FATAL,
			    reset_remedy(2));
	}
	bring_back(2);
	MUST(staged_infer(&unlinked, 3));
	MUST(staged_infer(&linked, 3));
}

TEST(timed_wait_keeps_its_limit_while_a_stage_is_stranded)
{
	struct staged staged = STAGED(.chips = "10");
	int64_t kernels = model_counter(0, "kernels_started");
	bool running;

	fault(0, "ipu-hold");
	MUST(staged_start(&staged, 1));
	model_wait(0, "kernels_started", kernels + 1);
	lose(1);
	MUST(tcim_stream_wait(staged.stream, 50000, &running));
	CHECK(running);
	fault(0, "ipu-release");
	EXPECT_SAYS(tcim_stream_sync(staged.stream), ERR_FATAL,
		    reset_remedy(1));
	bring_back(1);
}

TEST(sync_waits_for_a_restored_run_though_the_next_cannot_be_queued_again)
{
	struct staged staged = STAGED(.chips = "23");
	struct app app = APP(.recipe.delays = 4, .device = staged.devices[0],
			     .stream = staged.stream);
	bool running;

	MUST(staged_infer(&staged, 1));
	wipe(2);
	app_start(&app, 2);
	MUST(tcim_module_run(staged.module, 0));
	lose(3);
	EXPECT_SAYS(tcim_stream_sync(staged.stream), ERR_FATAL, "cannot queue");
	MUST(tcim_module_wait(app.module, TCIM_UNTIL_ENDED, 0, &running));
	CHECK(!running);
	MUST(app_result(&app, 2));
	bring_back(3);
}

static uint64_t memory_used(struct tcim_device *device)
{
	struct tcim_device_info info;

	MUST(tcim_device_query(device, &info));
	return info.memory_used;
}

TEST(weights_are_shared_on_every_chip)
{
	struct staged first = { .chips = "01" }, second;
	uint64_t before[2], cost[2];

	MUST(tcim_pool_create(&first.options.pool));
	for (int i = 0; i < 2; i++) {
		MUST(tcim_device_open(i, &first.devices[i]));
		before[i] = memory_used(first.devices[i]);
	}
	first = staged_open(first);
	for (int by_pool = 0; by_pool < 2; by_pool++) {
		second = first;
		if (!by_pool)
			second.options = (struct tcim_load_options){
				.share_weights = first.module
			};
		for (int i = 0; i < 2; i++) {
			cost[i] = by_pool ? cost[i] :
					    memory_used(first.devices[i]) -
						    before[i];
			before[i] = memory_used(first.devices[i]);
		}
		second = staged_open(second);
		for (int i = 0; i < 2; i++)
			CHECK_OP(memory_used(first.devices[i]) - before[i], <,
				 cost[i]);
		MUST(staged_infer(&second, 1));
	}
}

TEST(misuse_is_refused)
{
	struct staged staged = STAGED(.chips = "01");
	struct tcim_device *twice[] = { staged.devices[0], NULL };
	struct tcim_placement placement = { .devices = twice, .count = 2 };
	struct tcim_module *module;
	struct tcim_buffer *buffer;

	EXPECT_SAYS(tcim_module_load_memory(twice[0], staged.file,
					    staged.file_size, NULL, &module),
		    INVALID_ARGUMENT, "made for 2 chip");
	MUST(tcim_device_open(0, &twice[1]));
	EXPECT_SAYS(tcim_module_load_memory_on(&placement, staged.file,
					       staged.file_size, NULL, &module),
		    INVALID_ARGUMENT, "twice");
	placement.devices = staged.devices;
	placement.flags = 2;
	EXPECT_SAYS(tcim_module_load_memory_on(&placement, staged.file,
					       staged.file_size, NULL, &module),
		    INVALID_ARGUMENT, "flags");
	EXPECT_SAYS(tcim_module_set_cores(staged.module, CORE0 | CORE1),
		    INVALID_ARGUMENT, "one core");
	MUST(tcim_buffer_create(twice[0], STAGED_SIZE, 0, &buffer));
	EXPECT_SAYS(tcim_module_bind(staged.module, TCIM_OUTPUT, "y", buffer),
		    INVALID_ARGUMENT, "another device");
}
