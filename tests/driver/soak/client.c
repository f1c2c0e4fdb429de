// SPDX-License-Identifier: MIT
/* The clients that use the ioctls. Each error must have its reason, or they fail. */
#include <sys/resource.h>

#include "soak.h"

#define DEPTH 3
#define DEEP 24
#define MAX_RERUNS 3
#define MAX_SIZE (24 * KIB)

static struct soak_chip *chip;
static int outages_at_start;

static void exit_if_outage(long long error)
{
	if ((error == -EIO || error == -ENODEV) &&
	    chip->outages != outages_at_start)
		_exit(EXIT_OUTAGE);
}

/* Only a hang that the injector dealt may reach a client, and only once. */
void client_hung(struct role *role)
{
	struct soak_chip *own = &soak->chips[role->chip];

	CHECK_LE(++own->timeouts, own->dealt_hangs);
}

/*
 * Waits for a job that the driver is able to rerun. Returns its status, which
 * the caller must justify if it is -ESTALE.
 */
static int outcome(struct role *role, struct stream stream, uint64_t seqno)
{
	struct drm_m50_wait result = stream_wait(stream, seqno, 0);

	if (result.status == -ETIMEDOUT) {
		client_hung(role);
	} else if (result.status == -ECANCELED) {
		if (result.error_seqno == seqno) {
			CHECK_EQ(result.reruns, MAX_RERUNS);
			soak->out_of_reruns++;
		}
	} else if (result.status != -ESTALE) {
		CHECK_OK(result.status);
	}
	return result.status;
}

/* Memory has been lost since @generation, which is then brought up to date. */
static void justify_stale(int fd, uint64_t *generation)
{
	uint64_t now = chip_info(fd).generation;

	CHECK(now > *generation);
	*generation = now;
	soak->reloads++;
}

/* Queues jobs that need nothing from device memory, and makes new buffers often. */
static void pipeline_client(struct role *role)
{
	int fd = chip_open(role->chip);
	struct stream stream = stream_create(fd, CLIENT_TIMEOUT_MS, 0);

	for (;;) {
		size_t size = 1 + below(role, MAX_SIZE);
		struct bo in = bo_host(fd, DEPTH * size);
		struct bo out = bo_host(fd, DEPTH * size);
		struct bo a = bo_device(fd, size), b = bo_device(fd, size);
		struct job *job = job_new_self_loading(fd);
		struct drm_m50_copy *copy_in = job_copy_in(job, &a, &in);
		struct drm_m50_copy *copy_out;

		job_delay(job, below(role, 40000));
		job_copy(job, &b, &a);
		copy_out = job_copy_out(job, &out, &b);

		for (int round = 0; round < 8; round++) {
			uint64_t seed = random_next(&role->random), last = 0;

			for (int i = 0; i < DEPTH; i++) {
				pattern_fill(in.map + i * size, size, seed + i);
				copy_in->host_offset = i * size;
				copy_out->host_offset = i * size;
				job->args.core_mask = below(role, 4);
				last = job_submit(job, stream);
			}
			for (int i = 0; i < DEPTH; i++) {
				int status = outcome(role, stream,
						     last - DEPTH + 1 + i);

				CHECK_NE(status, -ESTALE);
				if (status)
					continue;
				CHECK(pattern_matches(out.map + i * size, size,
						      seed + i));
				chip->results[role->kind]++;
			}
			stream_control(stream, M50_CONTROL_ACK);
		}
		job_free(job);
		bo_free(&in);
		bo_free(&out);
		bo_free(&a);
		bo_free(&b);
	}
}

/*
 * Keeps its data on the chip, and moves it with BO_COPY. Its jobs have only
 * kernels, so several are in the rings at once.
 */
static void resident_client(struct role *role)
{
	int fd = chip_open(role->chip);
	uint64_t generation = chip_info(fd).generation;
	struct stream stream = stream_create(fd, CLIENT_TIMEOUT_MS, 0);
	struct bo from = bo_device(fd, 1 + below(role, MAX_SIZE)), to[DEPTH];
	uint8_t *data = calloc(1, from.size);
	struct job *jobs[DEPTH];

	CHECK(data);
	for (int i = 0; i < DEPTH; i++) {
		to[i] = bo_device(fd, from.size);
		jobs[i] = job_new(fd);
		job_delay(jobs[i], below(role, 30000));
		job_copy(jobs[i], &to[i], &from);
	}
	for (;;) {
		uint64_t seed = random_next(&role->random);
		uint32_t cores = below(role, 4);
		bool stale = false;

		bo_fill(&from, seed);
		for (int i = 0; i < DEPTH; i++) {
			jobs[i]->args.core_mask = cores;
			job_submit(jobs[i], stream);
		}
		for (int i = 0; i < DEPTH; i++) {
			int status = outcome(role, stream, jobs[i]->args.seqno);

			if (!status) {
				status = bo_read(&to[i], 0, data, from.size);
				if (status != -ESTALE)
					CHECK_OK(status);
			}
			stale |= status == -ESTALE;
			if (status)
				continue;
			CHECK(pattern_matches(data, from.size, seed));
			chip->results[role->kind]++;
		}
		stream_control(stream, M50_CONTROL_ACK);
		if (stale) {
			justify_stale(fd, &generation);
			for (int i = 0; i < DEPTH; i++)
				job_reload(jobs[i]);
		}
	}
}

/* Swaps two buffers in place. Were a job rerun, they would end up wrong. */
static void stateful_client(struct role *role)
{
	int fd = chip_open(role->chip);
	uint64_t generation = chip_info(fd).generation;
	struct stream stream = stream_create(fd, CLIENT_TIMEOUT_MS, 0);
	size_t size = 8 + below(role, MAX_SIZE);
	struct bo a = bo_device(fd, size), b = bo_device(fd, size);
	struct bo spare = bo_device(fd, size), out = bo_host(fd, size);
	struct job *job = job_new_self_loading(fd);

	job_copy(job, &spare, &a);
	job_copy(job, &a, &b);
	job_delay(job, below(role, 60000));
	job_copy(job, &b, &spare);
	job_copy_out(job, &out, &a);
	for (;;) {
		uint64_t seed = random_next(&role->random);
		int64_t resets = chip_info(fd).reset_count;
		int status;

		bo_fill(&a, seed);
		bo_fill(&b, seed ^ 1);
		for (;;) {
			job->args.core_mask = below(role, 4);
			status = job_run(job, stream);
			if (status)
				break;
			seed ^= 1;
			CHECK(bo_matches(&out, seed));
			chip->results[role->kind]++;
		}
		if (status == -ETIMEDOUT) {
			client_hung(role);
		} else if (status == -ESTALE) {
			justify_stale(fd, &generation);
		} else {
			CHECK_EQ(status, -ECANCELED);
			CHECK_GE(chip_info(fd).reset_count, resets + 1);
			soak->stateful_cancelled++;
		}
	}
}

/* Queues many short steps that swap the halves of a preserved cache. Any lost step shows. */
static void decoder_client(struct role *role)
{
	static const uint32_t priorities[] = { M50_STREAM_LOW_PRIORITY, 0,
					       M50_STREAM_HIGH_PRIORITY };
	int fd = chip_open(role->chip);
	uint64_t generation = chip_info(fd).generation;
	struct stream stream =
		stream_create(fd, CLIENT_TIMEOUT_MS,
			      priorities[below(role, getuid() ? 2 : 3)]);
	size_t size = 8 + below(role, MAX_SIZE);
	struct bo a = bo_create(fd, size, M50_BO_PRESERVED);
	struct bo b = bo_create(fd, size, M50_BO_PRESERVED);
	struct bo spare = bo_device(fd, size);
	struct job *job = job_new(fd);
	uint8_t *data = calloc(1, size);
	bool known = false;
	uint64_t seed = 0;

	CHECK(data);
	job->text = bo_create(fd, sizeof(job->image), M50_BO_PRESERVED);
	job_copy(job, &spare, &a);
	job_copy(job, &a, &b);
	job_copy(job, &b, &spare);
	for (;;) {
		int steps = 1 + below(role, DEEP), status;
		uint64_t last = 0;

		if (!known) {
			generation = chip_info(fd).generation;
			seed = random_next(&role->random);
			bo_fill(&a, seed);
			bo_fill(&b, seed ^ 1);
			job_reload(job);
		}
		job->args.core_mask = below(role, 4);
		for (int i = 0; i < steps; i++)
			last = job_submit(job, stream);
		status = stream_wait(stream, last, M50_WAIT_ACK).stream_error ?:
				 bo_read(&a, 0, data, size);
		seed ^= steps & 1;
		known = !status;

		if (known) {
			uint64_t before = generation;

			CHECK(pattern_matches(data, size, seed));
			generation = chip_info(fd).generation;
			soak->caches_kept += generation > before;
			chip->results[role->kind]++;
		} else if (status == -ETIMEDOUT) {
			client_hung(role);
		} else if (status == -ESTALE) {
			CHECK(chip_info(fd).generation > 1);
			soak->caches_lost++;
		} else {
			CHECK_EQ(status, -ECANCELED);
			soak->stateful_cancelled++;
		}
	}
}

void client_run(void *arg)
{
	static void (*const kinds[KINDS])(struct role *) = {
		pipeline_client, resident_client, stateful_client,
		library_client,	 vendor_client,	  decoder_client
	};
	struct role *role = arg;

	chip = &soak->chips[role->chip];
	context("chip %d, client %d", role->chip, role->kind);
	WAIT_UNTIL((outages_at_start = chip->outages) % 2 == 0);
	test_before_failing = exit_if_outage;
	/* Else an emulated CPU has little left for the injector. */
	CHECK_SYS(setpriority(PRIO_PROCESS, 0, 5));
	/* Root may have a high priority. */
	if (kinds[role->kind] != decoder_client || below(role, 2))
		become_user(2000 + role->kind);
	kinds[role->kind](role);
}
