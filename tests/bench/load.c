// SPDX-License-Identifier: MIT
#include "bench.h"

struct load load_new(int fd, int kernels, uint64_t delay_us)
{
	struct load load = { stream_create(fd, 0, 0), job_new(fd) };

	while (kernels--) {
		if (delay_us)
			job_delay(load.job, delay_us);
		else
			job_nop(load.job);
	}
	load.job->args.deadline_ns = M50_NO_DEADLINE;
	return load;
}

double load_serial(struct load load, int count)
{
	int64_t start = now_ns();

	for (int i = 0; i < count; i++) {
		CHECK_OK(job_try(load.job, load.stream, M50_SUBMIT_WAIT));
		CHECK_OK(load.job->args.status);
	}
	return (double)(now_ns() - start) / count;
}

/* When the window is full it waits for the older half. */
double load_pipelined(struct load load, int count)
{
	int64_t start = now_ns();
	uint64_t seqno = 0;

	for (int i = 1; i <= count; i++) {
		seqno = job_submit(load.job, load.stream);
		if (i >= IN_FLIGHT && i % (IN_FLIGHT / 2) == 0)
			stream_wait(load.stream, seqno - IN_FLIGHT / 2, 0);
	}
	CHECK_OK(stream_wait(load.stream, seqno, 0).stream_error);
	return (double)(now_ns() - start) / count;
}
