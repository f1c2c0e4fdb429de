// SPDX-License-Identifier: MIT
/*
 * What a job costs on the bus. The watchdog's look and the load value add to
 * whichever job they fall in, so these cases wait for a job that neither did.
 */
#include <json-c/json.h>

#include "harness.h"

/* In one request, since a slow guest has time for few between two load values. */
static void add_accesses(int sign, int64_t *read, int64_t *written)
{
	struct json_object *stats = m50_fault_stats(0);

	CHECK(stats);
	*read += sign * json_object_get_int64(
				json_object_object_get(stats, "mmio_reads"));
	*written += sign * json_object_get_int64(json_object_object_get(
				   stats, "mmio_writes"));
	json_object_put(stats);
}

static bool costs(struct job *job, struct stream stream, int reads, int writes)
{
	int64_t read = 0, written = 0;

	add_accesses(-1, &read, &written);
	CHECK_OK(job_run(job, stream));
	add_accesses(1, &read, &written);
	context("%lld reads and %lld writes", (long long)read,
		(long long)written);
	return read == reads && written == writes;
}

/* For each tile: two words a kernel, a read-back, a doorbell and a pointer. */
TEST(kernels_cost_eight_reads_a_job)
{
	int fd = chip_open(0);
	struct stream stream = stream_create(fd, 0, 0);
	struct job *job = job_new(fd);

	job_nop(job);
	WAIT_UNTIL(costs(job, stream, 8, 13));
	while (job->args.launches.count < 32)
		job_nop(job);
	WAIT_UNTIL(costs(job, stream, 8, 261));
}

TEST(a_transfer_costs_one_read)
{
	int fd = chip_open(0);
	struct bo device = bo_device(fd, 4096), host = bo_host(fd, 4096);
	struct stream stream = stream_create(fd, 0, 0);
	struct job *job = job_new(fd);

	job_copy_in(job, &device, &host);
	WAIT_UNTIL(costs(job, stream, 1, 16));
}

/* The first two jobs find room in the rings, and the rest form two batches. */
TEST(queued_jobs_share_interrupts)
{
	int fd = chip_open(0);
	struct stream stream = stream_create(fd, 60000, 0);
	struct job *job = job_new(fd);
	int64_t interrupts, batches;

	job_nop(job);
	interrupts = model_counter(0, "interrupts");
	batches = model_counter(0, "batches");
	fault(0, "ipu-hold");
	for (int i = 0; i < 32; i++)
		job_submit(job, stream);
	fault(0, "ipu-release");
	CHECK_OK(stream_wait(stream, 32, 0).stream_error);
	CHECK_EQ(model_counter(0, "batches") - batches, 4);
	CHECK_LE(model_counter(0, "interrupts") - interrupts, 4);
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
