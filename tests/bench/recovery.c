// SPDX-License-Identifier: MIT
/* Recovery, by the driver's own timestamps of the jobs. */
#include <sys/param.h>

#include <json-c/json.h>

#include "bench.h"
#include "pipeline.h"

#define TIMEOUT_MS 100
#define OTHERS 3

struct hang {
	struct stream stream;
	struct job *job;
};

static struct hang hang_new(int fd)
{
	struct hang hang = { stream_create(fd, TIMEOUT_MS, 0),
			     job_new_self_loading(fd) };

	CHECK_OK(sysfs_write(CHIP, "backoff_limit_ms", "0"));
	job_hang(hang.job);
	hang.job->args.core_mask = 1;
	return hang;
}

static double firmware_ms(void)
{
	struct json_object *value = m50_qmp(
		"qom-get",
		"{\"path\": \"/machine/peripheral/m50-0\", \"property\": \"ipu-reset-us\"}");
	double ms = json_object_get_int(value) / 1000.0;

	CHECK(value);
	json_object_put(value);
	return ms;
}

/* The hung job has no copies here, so its start is its doorbell. */
static void measure_overhead(const char *name, int nr_others)
{
	int fd = chip_open(CHIP);
	struct load hang = { stream_create(fd, TIMEOUT_MS, 0), job_new(fd) };
	double firmware = firmware_ms();
	struct samples overhead = { 0 };
	struct load others[OTHERS];

	CHECK_OK(sysfs_write(CHIP, "backoff_limit_ms", "0"));
	job_hang(hang.job);
	hang.job->args.core_mask = 1;
	for (int i = 0; i < nr_others; i++) {
		others[i] = load_new(fd, 1, 0);
		others[i].job->args.core_mask = 1;
	}

	for (uint64_t seqno = 1; seqno <= 100; seqno++) {
		struct drm_m50_wait hung;

		job_submit(hang.job, hang.stream);
		for (int i = 0; i < nr_others; i++)
			job_submit(others[i].job, others[i].stream);
		hung = stream_wait(hang.stream, seqno, M50_WAIT_ACK);
		CHECK_EQ(hung.status, -ETIMEDOUT);
		for (int i = 0; i < nr_others; i++)
			CHECK_OK(
				stream_wait(others[i].stream, seqno, 0).status);
		sample(&overhead, (double)(hung.end_ns - hung.start_ns) / MS -
					  TIMEOUT_MS - firmware);
	}
	figure_tail(name, &overhead);
}

TEST(recovery_overhead)
{
	measure_overhead("recovery_overhead_ms", 0);
	measure_overhead("recovery_overhead_busy_ms", OTHERS);
}

/* The bystander wants the hung core, from the moment of the hang. */
static void measure_stall(const char *name, const char *rung,
			  const char *sabotage)
{
	int fd = chip_open(CHIP);
	struct stream stream = stream_create(fd, 0, 0);
	struct job *job = job_new_self_loading(fd);
	struct samples whole = { 0 }, after = { 0 };
	struct hang hang = hang_new(fd);

	job_nop(job);
	job->args.core_mask = 1;
	for (int round = 0; round < 5; round++) {
		int64_t hangs = model_counter(CHIP, "hangs");
		struct drm_m50_wait result;
		uint64_t hung;

		fault(CHIP, "%s", sabotage);
		hung = job_submit(hang.job, hang.stream);
		model_wait(CHIP, "hangs", hangs + 1);
		result = stream_wait(stream, job_submit(job, stream), 0);
		CHECK_OK(result.status);
		CHECK(sysfs_is(CHIP, "last_reset_rung", rung));

		result.start_ns =
			stream_wait(hang.stream, hung, M50_WAIT_ACK).start_ns;
		sample(&whole, (double)(result.end_ns - result.start_ns) / MS);
		sample(&after, whole.value[round] - TIMEOUT_MS);
	}
	figure_range(key("stall_%s_ms", name), &whole);
	figure_range(key("stall_%s_after_detection_ms", name), &after);
}

TEST(recovery_stall)
{
	measure_stall("ipu", "ipu", "clear");
	measure_stall("ipu-paused", "ipu-paused", "reset-fail 1");
	measure_stall("flr", "flr", "reset-fail always --upto ipu");
	measure_stall("full", "full", "reset-fail always --upto flr");
}

/* The firmware acknowledges the first reset, and only the self-test's kernel shows that it failed. */
TEST(recovery_by_selftest)
{
	measure_stall("selftest", "ipu-paused", "reset-useless 1");
}

/* From the last member's doorbell to the first member's end, less the time-out. */
static double linked_recovery_ms(struct pipeline *pipeline)
{
	int64_t start = 0;

	fault(0, "hang");
	CHECK_EQ(pipeline_run(pipeline), -ETIMEDOUT);
	for (int i = 0; i < pipeline->size; i++)
		start = MAX(start, pipeline_result(pipeline, i).start_ns);
	return (double)(pipeline_result(pipeline, 0).end_ns - start) / MS -
	       TIMEOUT_MS;
}

static double single_recovery_ms(struct hang hang)
{
	struct drm_m50_wait hung = stream_wait(
		hang.stream, job_submit(hang.job, hang.stream), M50_WAIT_ACK);

	CHECK_EQ(hung.status, -ETIMEDOUT);
	return (double)(hung.end_ns - hung.start_ns) / MS - TIMEOUT_MS;
}

/* The first stage hangs, so every chip is stuck. */
TEST(linked_chips)
{
	const int chips[] = { 0, 1, 2, 3 };
	struct hang hang = hang_new(chip_open(0));

	for (int size = 2; size <= 4; size += 2) {
		struct pipeline *pipeline =
			pipeline_new(chips, size, 4096, TIMEOUT_MS);
		struct samples ms = { 0 }, whole = { 0 }, after = { 0 };

		for (int chip = 0; chip < size; chip++)
			CHECK_OK(sysfs_write(chip, "backoff_limit_ms", "0"));
		for (int round = 0; round < 2 * ROUNDS; round++) {
			double many = linked_recovery_ms(pipeline);
			double one = single_recovery_ms(hang);

			sample(&ms, many);
			sample(&after, many / one);
			sample(&whole,
			       (TIMEOUT_MS + many) / (TIMEOUT_MS + one));
		}
		figure_range(key("linked_recovery_%d_vs_1", size), &whole);
		figure_range(key("linked_recovery_%d_vs_1_after_detection",
				 size),
			     &after);
		figure_range(key("linked_recovery_%d_ms", size), &ms);
	}
}
