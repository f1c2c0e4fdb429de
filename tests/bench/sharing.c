// SPDX-License-Identifier: MIT
/* What users feel of each other, by the driver's timestamps and accounts. */
#include <signal.h>
#include <stdatomic.h>
#include <sys/param.h>

#include "bench.h"

#define HOG_MS 100
#define STREAMS 16

struct tenant {
	uid_t uid;
	int streams, depth;
	uint64_t delay_us; /* or 0 to hang */
	uint32_t cores;

	int fd;
	pid_t pids[STREAMS];
	struct tally {
		atomic_long jobs, errors;
		_Atomic int64_t worst_ns;
	} * tally;
};

static void keep_busy(void *arg)
{
	const struct tenant *tenant = arg;
	struct tally *tally = tenant->tally;
	struct job *job = job_new(tenant->fd);
	struct stream stream;

	become_user(tenant->uid);
	stream = stream_create(tenant->fd, tenant->delay_us ? 0 : 200, 0);
	if (tenant->delay_us)
		job_delay(job, tenant->delay_us);
	else
		job_hang(job);
	job->args.core_mask = tenant->cores;

	for (int i = 1; i < tenant->depth; i++)
		job_submit(job, stream);
	for (uint64_t seqno = 1;; seqno++) {
		struct drm_m50_wait result;

		job_submit(job, stream);
		result = stream_wait(stream, seqno, M50_WAIT_ACK);
		tally->worst_ns =
			MAX(tally->worst_ns, result.end_ns - result.submit_ns);
		tally->errors += !!result.status;
		tally->jobs++;
	}
}

static void wait_for_jobs(const struct tenant *tenant, long count)
{
	long until = tenant->tally->jobs + count;

	while (tenant->tally->jobs < until)
		usleep(20000);
}

static struct tenant start(uid_t uid, int streams, int depth, uint64_t delay_us,
			   uint32_t cores)
{
	struct tenant tenant = { .uid = uid,
				 .streams = streams,
				 .depth = depth,
				 .delay_us = delay_us,
				 .cores = cores };

	tenant.fd = chip_open(CHIP);
	tenant.tally = shared_alloc(sizeof(*tenant.tally));
	for (int i = 0; i < tenant.streams; i++)
		tenant.pids[i] = child_start(keep_busy, &tenant);
	wait_for_jobs(&tenant, tenant.streams);
	return tenant;
}

/* Returns when its jobs have left the chip. */
static void stop(struct tenant *tenant)
{
	struct load last = load_new(chip_open(CHIP), 1, 0);

	for (int i = 0; i < tenant->streams; i++) {
		CHECK_SYS(kill(tenant->pids[i], SIGKILL));
		child_wait(tenant->pids[i]);
	}
	close(tenant->fd);
	last.job->args.core_mask = 3;
	load_serial(last, 1);
}

static double busy_ns(const struct tenant *tenant)
{
	const char *info = file_read("/proc/self/fdinfo/%d", tenant->fd);

	return strtod(strstr(info, "drm-engine-ipu:") + 15, NULL);
}

/* The longest that a job of either of two services takes, with a hang among them. */
TEST(sharing_learned)
{
	struct samples ms = { 0 };

	CHECK_OK(sysfs_write(CHIP, "hang_detection", "learned"));
	for (int round = 0; round < ROUNDS; round++) {
		struct tenant both[2];

		for (int i = 0; i < 2; i++)
			both[i] = start(3000 + 2 * round + i, 1, 1, 2000, 3);
		wait_for_jobs(&both[0], 100);
		both[0].tally->worst_ns = both[1].tally->worst_ns = 0;
		fault(CHIP, "hang");
		WAIT_UNTIL(both[0].tally->errors + both[1].tally->errors);
		wait_for_jobs(&both[0], 5);
		CHECK_EQ(both[0].tally->errors + both[1].tally->errors, 1);
		sample(&ms,
		       (double)both[both[0].tally->errors].tally->worst_ns /
			       MS);
		stop(&both[0]);
		stop(&both[1]);
	}
	figure_range("stall_learned_ms", &ms);
}

static void spin(void *unused)
{
	(void)unused;
	for (;;)
		;
}

/* Each run takes 1 to 10 times its least, which grows 100 times. The clock comes and goes. */
TEST(sharing_false_hangs)
{
	int64_t hangs = sysfs_number(CHIP, "stats/hangs");
	int fd = chip_open(CHIP);
	struct stream stream = stream_create(fd, 0, M50_STREAM_LEARNED_TIMEOUT);
	struct job *job = job_new(fd);
	uint64_t seed = 1, slowdown = 1;

	job_delay(job, 0);
	for (int i = 0; i < 4; i++)
		child_start(spin, NULL);
	for (int step = 0; step < 300; step++) {
		uint64_t least = 50 * MAX(1, (step - 100) / 2), us;

		if (step > 40 && !(random_next(&seed) % 25))
			slowdown = 8 - slowdown;
		us = slowdown * (least + random_next(&seed) % (9 * least));
		CHECK_OK(bo_write(&job->text, job->image_used - sizeof(us), &us,
				  sizeof(us)));
		job_run(job, stream);
	}
	figure("learned_false_hangs",
	       sysfs_number(CHIP, "stats/hangs") - hangs);
}

TEST(sharing_hog)
{
	struct tenant hog = start(4000, 2, 64, HOG_MS * 1000, 3);
	struct load chat = load_new(chip_open(CHIP), 1, 1000);
	struct samples jobs = { 0 };
	uint64_t seed = 1;

	for (int i = 0; i < 50; i++) {
		struct drm_m50_wait result;

		usleep(5000 + random_next(&seed) % 20000);
		result = stream_wait(chat.stream,
				     job_submit(chat.job, chat.stream), 0);
		sample(&jobs, (double)(result.start_ns - result.submit_ns) /
				      (HOG_MS * MS));
	}
	figure("wait_beside_hog_jobs", percentile(&jobs, 100));
	stop(&hog);
}

static void measure_share(const char *name, int depth, uint32_t cores)
{
	struct tenant many = start(4001, STREAMS, 2, 20000, cores);
	struct tenant one = start(4002, 1, depth, 10000, cores);
	double own = -busy_ns(&one), other = -busy_ns(&many);

	wait_for_jobs(&many, 150);
	own += busy_ns(&one);
	other += busy_ns(&many);
	figure(name, own / (own + other));
	stop(&many);
	stop(&one);
}

TEST(sharing_time)
{
	measure_share("share_of_one_stream", 2, 3);
	measure_share("share_of_one_stream_one_core", 2, 0);
	measure_share("share_of_one_stream_unqueued", 1, 3);
}

static double rate_of(const struct tenant *tenant, int seconds)
{
	long jobs = tenant->tally->jobs;
	int64_t began = now_ns();

	sleep(seconds);
	return (double)(tenant->tally->jobs - jobs) / (now_ns() - began);
}

TEST(sharing_hangers)
{
	struct tenant others = start(4003, 2, 1, 20000, 0);
	double calm = rate_of(&others, 2);
	struct tenant hangers = start(4004, STREAMS, 1, 0, 0);

	figure("rate_beside_hangers", rate_of(&others, 9) / calm);
	CHECK_EQ(others.tally->errors, 0);
	stop(&hangers);
	stop(&others);
}
