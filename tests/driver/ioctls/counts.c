// SPDX-License-Identifier: MIT
/* What a job costs in bus accesses, interrupts and system calls. */
#include <sys/param.h>

#include "pipeline.h"

#define JOBS 200

/* The driver's timers. */
#define WATCHDOG_NS (10 * MS)
#define FASTEST_POLL_NS 20000
#define LOAD_PERIOD_NS (100 * MS)
/* Writing the load value moves the register window there and back. */
#define LOAD_READS 2
#define LOAD_WRITES 11

/*
 * Every one of many runs must cost that many reads and writes. Beyond that, the
 * driver may only do what its timers have had the time to ask for: look at a job
 * that is slow to end, which costs @reads_per_look, and write the load value.
 */
static void check_cost(struct job *job, int reads, int writes,
		       int reads_per_look)
{
	struct stream stream = stream_create(job->fd, 0, 0);
	int64_t began, loads, read, written, looks = 0, polled_jobs = 0;

	/* Link training uses the bus, and so does a look at a tile that lags. */
	chip_links(0);
	fault(0, "skew 0");
	CHECK_OK(job_run(job, stream));
	began = now_ns();
	read = -model_counter(0, "mmio_reads");
	written = -model_counter(0, "mmio_writes");
	for (int i = 0; i < JOBS; i++) {
		/* On a loaded host, interrupts can be so late that it polls for a while. */
		bool polled = sysfs_is(0, "irq_mode", "polling");
		struct drm_m50_wait run =
			stream_wait(stream, job_submit(job, stream), 0);
		int64_t took = run.end_ns - run.submit_ns;

		CHECK_OK(run.status);
		looks += took / (polled ? FASTEST_POLL_NS : WATCHDOG_NS);
		/* If the timer saw the end first, the interrupt may meet the next job. */
		looks += polled || took >= WATCHDOG_NS;
		polled_jobs += polled;
	}
	read += model_counter(0, "mmio_reads");
	written += model_counter(0, "mmio_writes");
	loads = 1 + (now_ns() - began) / LOAD_PERIOD_NS;
	/* Idle cores have their load written twice more: the last period's, and 0. */
	if (!job->args.launches.count)
		loads = MIN(loads, 2);
	fault(0, "skew 3000");

	note("%d jobs: %ld reads, %ld writes; time for %ld looks, %ld loads",
	     JOBS, read, written, looks, loads);
	CHECK_LE(polled_jobs, JOBS / 2);
	CHECK_GE(read, JOBS * reads);
	CHECK_LE(read,
		 JOBS * reads + looks * reads_per_look + loads * LOAD_READS);
	CHECK_GE(written, JOBS * writes);
	CHECK_LE(written, JOBS * writes + loads * LOAD_WRITES);
}

/* For each tile: two words a kernel, a read-back, a doorbell and a pointer. */
TEST(kernels_cost_eight_reads_a_job)
{
	struct job *job = job_new(chip_open(0));

	job_nop(job);
	check_cost(job, 8, 13, 4);
	while (job->args.launches.count < 32)
		job_nop(job);
	check_cost(job, 8, 261, 4);
}

TEST(a_transfer_costs_one_read)
{
	int fd = chip_open(0);
	struct bo device = bo_device(fd, 4096), host = bo_host(fd, 4096);
	struct job *job = job_new(fd);

	job_copy_in(job, &device, &host);
	check_cost(job, 1, 16, 1);
}

/* Queues 32 of @job behind another stream's, and says whether they formed two batches. */
static bool formed_two_batches(struct job *job, struct stream stream,
			       struct stream other)
{
	struct job *blocker = job_new(other.fd);
	int64_t interrupts, batches;
	uint64_t last = 0;

	job_nop(blocker);
	blocker->args.core_mask = job->args.core_mask;
	/* Its first run uploads its code. */
	CHECK_OK(job_run(blocker, other));
	interrupts = model_counter(0, "interrupts");
	batches = model_counter(0, "batches");
	fault(0, "ipu-hold");
	job_submit(blocker, other);
	for (int i = 0; i < 32; i++)
		last = job_submit(job, stream);
	fault(0, "ipu-release");
	CHECK_OK(stream_wait(stream, last, 0).stream_error);
	batches = model_counter(0, "batches") - batches;
	interrupts = model_counter(0, "interrupts") - interrupts;
	context("%ld batches, %ld interrupts", batches, interrupts);
	return batches == 1 + 2 && interrupts <= 1 + 2;
}

/* They do once the driver has seen that they are short, which on the debug kernel none is. */
TEST(stock_queued_jobs_share_interrupts)
{
	struct stream stream = stream_create(chip_open(0), 60000, 0);
	struct stream other = stream_create(chip_open(0), 60000, 0);
	struct job *job = job_new(stream.fd);

	job_nop(job);
	job->args.core_mask = 1;
	CHECK(!formed_two_batches(job, stream, other));
	WAIT_UNTIL(formed_two_batches(job, stream, other));
}

/* Says whether the second of two jobs got its four doorbells from the wait, and no sooner. */
static bool rang_for_the_wait(struct job *job, struct stream stream)
{
	struct drm_m50_wait wait = { .stream = stream.id };
	int64_t rung, before, after;

	/* Holding a job makes the driver expect a long one. */
	for (int i = 0; i < 100; i++)
		CHECK_OK(job_run(job, stream));
	rung = model_counter(0, "doorbells");
	fault(0, "ipu-hold");
	job_submit(job, stream);
	wait.seqno = job_submit(job, stream);
	before = model_counter(0, "doorbells") - rung;
	wait.deadline_ns = now_ns();
	CHECK_EQ(try_ioctl(stream.fd, DRM_IOCTL_M50_WAIT, &wait), -ETIME);
	after = model_counter(0, "doorbells") - rung;
	fault(0, "ipu-release");
	CHECK_OK(stream_wait(stream, wait.seqno, 0).stream_error);
	context("%ld doorbells, then %ld", before, after);
	return before == 4 && after == 8;
}

TEST(stock_a_wait_sends_part_of_a_batch)
{
	struct stream stream = stream_create(chip_open(0), 60000, 0);
	struct job *job = job_new(stream.fd);

	job_nop(job);
	WAIT_UNTIL(rang_for_the_wait(job, stream));
}

/* Both want core 0, whose rings hold two of the flood's jobs. */
TEST(a_flood_does_not_starve_a_second_stream)
{
	int fd = chip_open(0);
	struct stream flood = stream_create(fd, 60000, 0);
	struct stream second = stream_create(fd, 60000, 0);
	struct job *job = job_new(fd);

	job_nop(job);
	job->args.core_mask = 1;
	fault(0, "ipu-hold");
	for (int i = 0; i < M50_MAX_QUEUED; i++)
		job_submit(job, flood);
	job_submit(job, second);
	fault(0, "ipu-release");
	CHECK_LE(stream_wait(second, 1, 0).end_ns,
		 stream_wait(flood, 3, 0).start_ns);
}

struct inference {
	struct job *job;
	struct stream stream;
};

static void infer_ten_times(void *arg)
{
	struct inference *inference = arg;

	for (int i = 0; i < 10; i++) {
		CHECK_OK(job_try(inference->job, inference->stream,
				 M50_SUBMIT_WAIT));
		CHECK_OK(inference->job->args.status);
	}
}

TEST(an_inference_is_one_system_call)
{
	int fd = chip_open(0);
	struct inference inference = { job_new(fd), stream_create(fd, 0, 0) };
	struct bo x = bo_host(fd, 4096), y = bo_host(fd, 4096);
	struct bo device = bo_device(fd, 4096);

	job_copy_in(inference.job, &device, &x);
	for (int i = 0; i < 32; i++)
		job_nop(inference.job);
	job_copy_out(inference.job, &y, &device);
	inference.job->args.deadline_ns = M50_NO_DEADLINE;
	bo_fill(&x, 1);
	CHECK_EQ(count_system_calls(infer_ten_times, &inference), 10);
	CHECK(bo_matches(&y, 1));
}

/* Without an IOMMU, scattered pages would take 256 transfers. */
TEST(a_host_buffer_goes_in_few_transfers)
{
	int fd = chip_open(0);
	struct bo device = bo_device(fd, MIB), host = bo_host(fd, MIB);
	int64_t transfers = model_counter(0, "dma_transfers");
	struct job *job = job_new(fd);

	bo_fill(&host, 3);
	job_copy_in(job, &device, &host);
	CHECK_OK(job_run(job, stream_create(fd, 0, 0)));
	CHECK_LE(model_counter(0, "dma_transfers") - transfers, 8);
	CHECK(bo_matches(&device, 3));
}
