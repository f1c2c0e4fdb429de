// SPDX-License-Identifier: MIT
#include "pipeline.h"

static void add_transfer(struct job *job, enum opcode opcode,
			 const struct bo *bo, int side)
{
	const uint64_t args[] = { bo->addr, side, bo->size };

	job_use(job, bo, WRITE);
	job_kernel(job, opcode, ARRAY_SIZE(args), args);
}

struct pipeline *pipeline_new(const int *chips, int size, uint64_t bytes,
			      uint32_t timeout_ms)
{
	struct pipeline *pipeline = calloc(1, sizeof(*pipeline));

	CHECK(pipeline);
	pipeline->size = size;
	for (int i = 0; i < size; i++) {
		int fd = chip_open(chips[i]);
		struct job *job = job_new_self_loading(fd);
		struct bo block = bo_device(fd, bytes);

		if (i) {
			add_transfer(job, OP_RECV, &block, M50_SIDE_LEFT);
		} else {
			pipeline->in = bo_host(fd, bytes);
			job_copy_in(job, &block, &pipeline->in);
		}
		if (i < size - 1) {
			add_transfer(job, OP_SEND, &block, M50_SIDE_RIGHT);
		} else {
			pipeline->out = bo_host(fd, bytes);
			job_copy_out(job, &pipeline->out, &block);
		}
		job->args.core_mask = 1;
		job->args.deadline_ns = M50_NO_DEADLINE;
		pipeline->jobs[i] = job;
		pipeline->streams[i] = stream_create(fd, timeout_ms, 0);
	}
	return pipeline;
}

int pipeline_try(struct pipeline *pipeline, uint32_t flags)
{
	bo_fill(&pipeline->in, ++pipeline->runs);
	for (int i = 0; i < pipeline->size; i++) {
		struct drm_m50_linked_job *member = &pipeline->members[i];

		member->fd = pipeline->streams[i].fd;
		member->submit = pipeline->jobs[i]->args;
		member->submit.stream = pipeline->streams[i].id;
		member->submit.flags = flags;
	}
	return IOCTL(pipeline->streams[0].fd, SUBMIT_LINKED, submit_linked,
		     .jobs = { (uintptr_t)pipeline->members, pipeline->size,
			       sizeof(pipeline->members[0]) });
}

struct drm_m50_wait pipeline_result(struct pipeline *pipeline, int member)
{
	return stream_wait(pipeline->streams[member],
			   pipeline->members[member].submit.seqno,
			   M50_WAIT_ACK);
}

int pipeline_finish(struct pipeline *pipeline)
{
	int status = pipeline_result(pipeline, 0).status;

	for (int i = 1; i < pipeline->size; i++)
		CHECK_EQ(pipeline_result(pipeline, i).status, status);
	if (!status)
		CHECK(bo_matches(&pipeline->out, pipeline->runs));
	return status;
}

int pipeline_run(struct pipeline *pipeline)
{
	CHECK_OK(pipeline_try(pipeline, 0));
	return pipeline_finish(pipeline);
}

struct drm_m50_links chip_links(int chip)
{
	struct drm_m50_links links = { .flags = M50_LINKS_SETTLE };
	int fd = chip_open(chip);

	CHECK_OK(try_ioctl(fd, DRM_IOCTL_M50_LINKS, &links));
	close(fd);
	return links;
}
