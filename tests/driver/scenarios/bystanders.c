// SPDX-License-Identifier: MIT
/* What a hang costs everybody else. */
#include "scenario.h"

#define CHAIN 11

/* Each job copies what the one before wrote, so only their order gives the result. */
static void submit_chain(struct stream stream, const struct bo *in,
			 const struct bo *out)
{
	struct bo from = bo_device(stream.fd, in->size);

	for (int i = 0; i < CHAIN; i++) {
		struct job *job = job_new_self_loading(stream.fd);
		struct bo to = bo_device(stream.fd, in->size);

		if (i == 0)
			job_copy_in(job, &from, in);
		job_copy(job, &to, &from);
		if (i == CHAIN - 1)
			job_copy_out(job, out, &to);
		job->args.core_mask = 0x2;
		job_submit(job, stream);
		from = to;
	}
}

/* Hangs core 0, and lets core 1's held tiles go only once they are cut off. */
static void hang_beside_held_core(struct hang *hang)
{
	int64_t requests = model_counter(0, "reset_requests");

	model_wait(0, "busy_tiles", 4);
	fault(0, "reset-hold ipu");
	hang_submit(hang);
	model_wait(0, "reset_requests", requests + 1);
	fault(0, "ipu-release");
	fault(0, "reset-release");
	CHECK_EQ(hang_wait(hang), -ETIMEDOUT);
}

/* Returns the client that was idle meanwhile. */
static struct client *hang_among_others(void)
{
	struct hang *a = hang_new(0, HASTY, 0);
	struct stream b = stream_create(chip_open(0), PATIENT, 0);
	struct bo in = bo_host(b.fd, 4000), out = bo_host(b.fd, 4000);
	struct client *c = client_new(0);

	bo_fill(&in, 6);
	fault(0, "ipu-hold 0xf0");
	submit_chain(b, &in, &out);
	hang_beside_held_core(a);

	for (int seqno = 1; seqno <= CHAIN; seqno++) {
		struct drm_m50_wait wait = stream_wait(b, seqno, 0);

		CHECK_OK(wait.status);
		CHECK_EQ(wait.reruns, seqno == 1);
	}
	CHECK(bo_matches(&out, 6));
	check_chip_works(a->fd);
	return c;
}

SCENARIO(s06_only_the_hung_job_fails)
{
	int64_t generation = sysfs_number(0, "generation");

	be_patient();
	CHECK_OK(client_run(hang_among_others()));
	CHECK_EQ(sysfs_number(0, "generation"), generation);
}

SCENARIO(s06_lost_memory_is_reported)
{
	int64_t generation = sysfs_number(0, "generation");

	be_impatient();
	fault(0, "reset-fail always --upto ipu");
	client_restore(hang_among_others());
	CHECK_EQ(sysfs_number(0, "generation"), generation + 1);
}

SCENARIO(s07_other_chips_see_no_reset)
{
	int64_t resets[] = { 0, model_resets(1), model_resets(2) };
	struct load *loads[3];

	for (int chip = 0; chip < 3; chip++)
		loads[chip] = load_start(client_new(chip));
	be_impatient();
	fault(0, "reset-fail always --upto flr");
	CHECK_EQ(hang_run(hang_new(0, HASTY, 0)), -ETIMEDOUT);
	CHECK_SYSFS(0, "last_reset_rung", "full");

	for (int chip = 0; chip < 3; chip++) {
		load_stop(loads[chip]);
		CHECK_EQ(loads[chip]->reloads, chip == 0);
	}
	CHECK_EQ(model_resets(1), resets[1]);
	CHECK_EQ(model_resets(2), resets[2]);
}

SCENARIO(fail_fast_stream_is_told_and_others_wait)
{
	struct client *fast = client_on(chip_open(0), M50_STREAM_FAIL_FAST);
	struct client *waiting = client_new(0);
	struct hang *hang = hang_new(0, 1000, 0);
	uint64_t seqno;

	be_patient();
	fault(0, "reset-hold ipu");
	hang->job->args.core_mask = 0x3;
	hang_submit(hang);
	model_wait(0, "hung_tiles", 8);
	CHECK_EQ(client_run(fast), -ECANCELED);
	CHECK_EQ(job_try(fast->job, fast->stream, 0), -EBUSY);
	seqno = client_submit(waiting);

	model_wait(0, "resets_held", 1);
	CHECK(!stream_ended(hang->stream, 1));
	fault(0, "reset-release");
	CHECK_EQ(hang_wait(hang), -ETIMEDOUT);
	CHECK_OK(client_run(fast));
	CHECK_OK(client_wait(waiting, seqno));
}

/* A decode loop: each step adds one to a count that only the device holds. */
struct decoder {
	struct stream stream;
	struct bo state;
	struct job *step;
};

static struct decoder decoder_new(void)
{
	int fd = chip_open(0);
	struct decoder d = { stream_create(fd, PATIENT, 0),
			     bo_device(fd, sizeof(float)), job_new(fd) };
	struct bo one = bo_device(fd, sizeof(float));
	struct bo next = bo_device(fd, sizeof(float));
	uint64_t args[21] = { next.addr, d.state.addr, one.addr };

	for (size_t i = 3; i < ARRAY_SIZE(args); i++)
		args[i] = 1;
	CHECK_OK(bo_write(&one, 0, &(float){ 1 }, sizeof(float)));
	job_use(d.step, &d.state, READ);
	job_use(d.step, &one, READ);
	job_use(d.step, &next, WRITE);
	job_kernel(d.step, OP_ADD, ARRAY_SIZE(args), args);
	job_copy(d.step, &d.state, &next);
	d.step->args.core_mask = 0x2;
	return d;
}

static int decoder_count(const struct decoder *d)
{
	float count = -1;

	CHECK_OK(bo_read(&d->state, 0, &count, sizeof(count)));
	return (int)count;
}

SCENARIO(decode_step_that_is_cut_off_is_never_rerun)
{
	int64_t kernels = model_counter(0, "kernels_finished");
	struct decoder d = decoder_new();
	struct drm_m50_wait wait;

	set(0, "drain_limit_ms", 200);
	job_delay(d.step, PATIENT * 1000ULL / 2);
	job_submit(d.step, d.stream);
	job_submit(d.step, d.stream);
	model_wait(0, "kernels_finished", kernels + 2);
	CHECK_EQ(hang_run(hang_new(0, HASTY, 0)), -ETIMEDOUT);

	for (int seqno = 1; seqno <= 2; seqno++) {
		wait = stream_wait(d.stream, seqno, 0);
		CHECK_EQ(wait.status, -ECANCELED);
		CHECK_EQ(wait.reruns, 0);
	}
	CHECK_EQ(decoder_count(&d), 1);
}

SCENARIO(reset_waits_for_a_decode_step)
{
	int64_t resets = model_resets(0);
	struct hang *hang = hang_new(0, HASTY, 0);
	struct decoder d = decoder_new();

	set(0, "drain_ms", 0);
	set(0, "drain_limit_ms", PATIENT);
	fault(0, "ipu-hold 0xf0");
	job_submit(d.step, d.stream);
	hang_submit(hang);
	wait_state(0, "resetting");
	CHECK_EQ(model_resets(0), resets);
	fault(0, "ipu-release");

	CHECK_EQ(hang_wait(hang), -ETIMEDOUT);
	CHECK_OK(stream_wait(d.stream, 1, 0).status);
	CHECK_EQ(decoder_count(&d), 1);
}

SCENARIO(decode_loop_counts_each_step_once)
{
	struct hang *hang = hang_new(0, 10, 0);
	struct decoder d = decoder_new();
	int steps = 0;

	set(0, "timeout_min_ms", 10);
	set(0, "drain_ms", 0);
	job_delay(d.step, 5000);
	job_submit(d.step, d.stream);
	for (int i = 1; i <= 15; i++) {
		hang_submit(hang);
		do {
			job_submit(d.step, d.stream);
			CHECK_OK(stream_wait(d.stream, ++steps, 0).status);
		} while (!stream_ended(hang->stream, i));
		CHECK_EQ(hang_wait(hang), -ETIMEDOUT);
	}
	CHECK_OK(stream_wait(d.stream, ++steps, 0).status);
	CHECK_EQ(decoder_count(&d), steps);

	chip_reset(hang->fd, M50_RESET_FULL);
	job_reload(d.step);
	CHECK_EQ(job_run(d.step, d.stream), -ESTALE);
}

/* A reset poisons the scratchpads, which hold this job's parameters. */
SCENARIO(rerun_gets_its_scratchpad_again)
{
	struct stream stream = stream_create(chip_open(0), PATIENT, 0);
	struct bo from = bo_device(stream.fd, 100);
	struct bo to = bo_device(stream.fd, 100), spm = bo_host(stream.fd, 64);
	struct job *job = job_new(stream.fd);
	struct drm_m50_launch *launch = &job->launches[0];
	struct drm_m50_wait wait;

	bo_fill(&from, 1);
	job_copy(job, &to, &from);
	memcpy(spm.map, job->image + launch->param_offset, spm.size);
	launch->flags = M50_LAUNCH_PARAM_SPM;
	launch->param = 0;
	launch->param_offset = 0;
	job->args.spm_buffer = job_use(job, &spm, READ);
	job->args.spm_size = spm.size;
	job->args.core_mask = 0x2;

	be_patient();
	fault(0, "ipu-hold 0xf0");
	job_submit(job, stream);
	hang_beside_held_core(hang_new(0, HASTY, 0));
	wait = stream_wait(stream, 1, 0);
	CHECK_OK(wait.status);
	CHECK_EQ(wait.reruns, 1);
	CHECK(bo_matches(&to, 1));
}
