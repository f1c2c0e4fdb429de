// SPDX-License-Identifier: MIT
/* What a job can hold: copies, kernels, SPM blocks, and each at its limit. */
#include "harness.h"

static struct stream open_stream(void)
{
	return stream_create(chip_open(0), 60000, 0);
}

TEST(copies_in_then_kernels_then_copies_out)
{
	static const float input[] = { -1.5f, 2, 0.25f, -7, 9 };
	static const float expected[] = { 0, 2, 0.25f, 0, 9 };
	struct stream stream = open_stream();
	int fd = stream.fd;
	struct bo host = bo_host(fd, sizeof(input));
	struct bo a = bo_device(fd, host.size), b = bo_device(fd, host.size);
	const uint64_t relu[] = { b.addr, b.addr, ARRAY_SIZE(input) };
	struct job *job = job_new(fd);

	job_copy_in(job, &a, &host);
	job_copy(job, &b, &a);
	job_kernel(job, OP_RELU, ARRAY_SIZE(relu), relu);
	job_copy_out(job, &host, &b);
	for (uint32_t cores = 0; cores <= 3; cores++) {
		struct drm_m50_wait result;

		context("cores %u", cores);
		memcpy(host.map, input, sizeof(input));
		bo_fill(&b, cores);
		job->args.core_mask = cores;
		result = stream_wait(stream, job_submit(job, stream), 0);
		CHECK_OK(result.status);
		CHECK_EQ(result.core_mask, cores ?: 1);
		for (size_t i = 0; i < ARRAY_SIZE(expected); i++)
			CHECK(((float *)host.map)[i] == expected[i]);
	}
}

TEST(empty_job_is_a_marker)
{
	struct stream stream = open_stream();
	struct job *job = job_new(stream.fd);

	job_nop(job);
	fault(0, "ipu-hold");
	job_submit(job, stream);
	job_submit(job_new(stream.fd), stream);
	CHECK(!stream_ended(stream, 2));
	fault(0, "ipu-release");
	CHECK_OK(stream_wait(stream, 2, 0).status);
	CHECK_EQ(stream_wait(stream, 2, 0).core_mask, 0);
}

TEST(copies_take_any_offset_and_size)
{
	static const size_t sizes[] = { 1, 3, 4095, 4097, 70001, 3 * MIB + 1 };
	struct stream stream = open_stream();
	int fd = stream.fd;

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		size_t size = sizes[i];
		struct bo in = bo_host(fd, 4093 + size);
		struct bo device = bo_device(fd, 77 + size);
		struct bo out = bo_host(fd, 5 + size + 9);
		struct job *job = job_new(fd);
		struct drm_m50_copy *copy;

		context("%zu bytes", size);
		pattern_fill(in.map + 4093, size, i);
		memset(out.map, 0xa5, out.size);
		copy = job_copy_in(job, &device, &in);
		*copy = (struct drm_m50_copy){ copy->host, copy->device, 4093,
					       77, size };
		copy = job_copy_out(job, &out, &device);
		*copy = (struct drm_m50_copy){ copy->host, copy->device, 5, 77,
					       size };
		CHECK_OK(job_run(job, stream));
		CHECK(all_bytes(out.map, 5, 0xa5));
		CHECK(pattern_matches(out.map + 5, size, i));
		CHECK(all_bytes(out.map + 5 + size, 9, 0xa5));
		job_free(job);
	}
}

TEST(jobs_take_effect_in_order)
{
	struct stream stream = open_stream();
	int fd = stream.fd;
	struct bo from = bo_device(fd, 9000), host = bo_host(fd, from.size);
	uint64_t seqno = 0;
	struct job *job;

	/* A relay across the cores, with every third leg through the host. */
	bo_fill(&from, 4);
	fault(0, "ipu-hold");
	for (int i = 0; i < 12; i++) {
		struct bo to = bo_device(fd, from.size);

		job = job_new(fd);
		job->args.core_mask = i % 4;
		if (i % 3 == 2) {
			job_copy_out(job, &host, &from);
			job_submit(job, stream);
			job = job_new(fd);
			job_copy_in(job, &to, &host);
		} else {
			job_copy(job, &to, &from);
		}
		seqno = job_submit(job, stream);
		from = to;
	}
	fault(0, "ipu-release");
	CHECK_OK(stream_wait(stream, seqno, 0).status);
	CHECK(bo_matches(&from, 4));
}

TEST(both_launch_modes)
{
	static const struct drm_m50_launch modes[] = {
		{ .code_size = 8 },
		{ .code_size = 8, .flags = M50_LAUNCH_ICACHE },
		{ .code_size = 0, .flags = M50_LAUNCH_ICACHE },
		{ .code_size = M50_MAX_CODE_SIZE },
	};
	struct stream stream = open_stream();
	int fd = stream.fd;
	struct bo from = bo_device(fd, 999), to = bo_device(fd, 999);
	struct bo code = bo_device(fd, 128 * KIB);
	struct job *job = job_new(fd);

	job_copy(job, &to, &from);
	CHECK_OK(bo_write(&code, 4096, job->image, 8));
	job->launches[0].code = job_use(job, &code, READ);
	job->launches[0].code_offset = 4096;
	for (size_t i = 0; i < ARRAY_SIZE(modes); i++) {
		context("mode %zu", i);
		job->launches[0].code_size = modes[i].code_size;
		job->launches[0].flags = modes[i].flags;
		bo_fill(&from, i);
		CHECK_OK(job_run(job, stream));
		CHECK(bo_matches(&to, i));
	}
}

TEST(spm_block_holds_parameters_and_data)
{
	const size_t skipped = 24, data = M50_SPM_SIZE - 1000;
	struct stream stream = open_stream();
	int fd = stream.fd;
	struct bo block = bo_host(fd, skipped + M50_SPM_SIZE);
	struct bo to = bo_device(fd, 1000);
	const uint64_t params[] = { 0, 3, to.addr, M50_SPM_ADDR + data, 1000 };
	struct job *job = job_new(fd);
	struct drm_m50_launch *launch = job_kernel(job, OP_COPY, 0, NULL);

	launch->flags = M50_LAUNCH_PARAM_SPM;
	launch->param = 0;
	launch->param_offset = 64;
	memcpy(block.map + skipped + 64, params, sizeof(params));
	job_use(job, &to, WRITE);
	job->args.spm_buffer = job_use(job, &block, READ);
	job->args.spm_offset = skipped;
	job->args.spm_size = M50_SPM_SIZE;
	for (uint32_t cores = 0; cores <= 3; cores++) {
		context("cores %u", cores);
		pattern_fill(block.map + skipped + data, 1000, cores);
		job->args.core_mask = cores;
		CHECK_OK(job_run(job, stream));
		CHECK(bo_matches(&to, cores));
	}
}

TEST(most_kernels)
{
	struct stream stream = open_stream();
	struct job *job = job_new_self_loading(stream.fd);
	int64_t before = model_counter(0, "kernels_finished");

	for (int i = 0; i < M50_MAX_LAUNCHES; i++)
		job_nop(job);
	/* Twice on the same rings, so that they wrap. */
	job->args.core_mask = 3;
	job_submit(job, stream);
	CHECK_OK(job_run(job, stream));
	CHECK_EQ(model_counter(0, "kernels_finished"),
		 before + 2 * M50_MAX_LAUNCHES);
}

TEST(most_copies)
{
	struct stream stream = open_stream();
	int fd = stream.fd;
	struct bo in = bo_host(fd, M50_MAX_COPIES), out = bo_host(fd, in.size);
	struct bo device = bo_device(fd, in.size);
	struct job *job = job_new(fd);

	bo_fill(&in, 1);
	for (int i = 0; i < M50_MAX_COPIES; i++) {
		struct drm_m50_copy *copy = job_copy_in(job, &device, &in);

		copy->host_offset = i;
		copy->device_offset = i;
		copy->size = 1;
		copy = job_copy_out(job, &out, &device);
		copy->host_offset = i;
		copy->device_offset = M50_MAX_COPIES - 1 - i;
		copy->size = 1;
	}
	CHECK_OK(job_run(job, stream));
	for (int i = 0; i < M50_MAX_COPIES; i++)
		CHECK_EQ(out.map[i], in.map[M50_MAX_COPIES - 1 - i]);
}

TEST(most_buffers)
{
	struct stream stream = open_stream();
	struct job *job = job_new(stream.fd);

	job_nop(job);
	while (job->args.buffers.count < M50_MAX_BUFFERS) {
		struct bo bo = bo_device(stream.fd, 1);

		job_use(job, &bo, READ);
	}
	CHECK_OK(job_run(job, stream));
}

TEST(job_holds_its_buffers_after_their_handles_close)
{
	struct stream stream = open_stream();
	int fd = stream.fd;
	struct bo in = bo_host(fd, 8192), out = bo_host(fd, in.size);
	struct bo a = bo_device(fd, in.size), b = bo_device(fd, in.size);
	struct job *first = job_new(fd), *job = job_new(fd);
	uint64_t used;

	job_nop(first);
	bo_fill(&in, 6);
	job_copy_in(job, &a, &in);
	job_copy(job, &b, &a);
	job_copy_out(job, &out, &b);
	used = chip_info(fd).memory_used;

	fault(0, "ipu-hold");
	job_submit(first, stream);
	job_submit(job, stream);
	bo_free(&in);
	bo_free(&a);
	bo_free(&b);
	CHECK_EQ(chip_info(fd).memory_used, used);
	fault(0, "ipu-release");
	CHECK_OK(stream_wait(stream, 2, 0).status);
	CHECK(bo_matches(&out, 6));
	WAIT_UNTIL(chip_info(fd).memory_used == used - 2 * in.size);
}

TEST(access_decides_what_lost_memory_costs)
{
	struct stream stream = open_stream();
	int fd = stream.fd;
	struct bo host = bo_host(fd, 5000), a = bo_device(fd, host.size);
	struct bo b = bo_device(fd, host.size);
	struct job *load = job_new(fd), *copy = job_new_self_loading(fd);
	struct drm_m50_copy *piece = job_copy_in(load, &a, &host);
	uint32_t *access = &copy->buffers[job_use(copy, &b, WRITE)].access;

	job_copy(copy, &b, &a);
	bo_fill(&host, 8);
	chip_reset(fd, M50_RESET_FULL);
	CHECK_EQ(job_run(copy, stream), -ESTALE);

	piece->size--;
	CHECK_OK(job_run(load, stream));
	CHECK_EQ(bo_info(&a).flags, M50_BO_LOST);
	piece->size++;
	CHECK_OK(job_run(load, stream));
	CHECK_EQ(bo_info(&a).flags, 0);

	*access = WRITE;
	CHECK_OK(job_run(copy, stream));
	CHECK_EQ(bo_info(&b).flags, M50_BO_LOST);
	*access = WRITE | WHOLE;
	CHECK_OK(job_run(copy, stream));
	CHECK(bo_matches(&b, 8));
}

TEST(a_large_job_has_higher_limits)
{
	static struct drm_m50_buffer_ref refs[M50_LARGE_BUFFERS + 1];
	static struct drm_m50_copy copies[M50_LARGE_COPIES + 1];
	int fd = chip_open(0);
	struct bo host = bo_host(fd, M50_LARGE_COPIES),
		  device = bo_device(fd, M50_LARGE_COPIES);
	struct drm_m50_submit args = {
		.stream = stream_create(fd, 0, 0).id,
		.flags = M50_SUBMIT_LARGE | M50_SUBMIT_WAIT,
		.buffers = { (uintptr_t)refs, M50_LARGE_BUFFERS + 1,
			     sizeof(*refs) },
		.copies_in = { (uintptr_t)copies, M50_LARGE_COPIES,
			       sizeof(*copies) },
		.deadline_ns = M50_NO_DEADLINE,
	};

	bo_fill(&host, 1);
	for (size_t i = 0; i < ARRAY_SIZE(refs); i++)
		refs[i] = i ? (struct drm_m50_buffer_ref){ device.handle,
							   WRITE } :
			      (struct drm_m50_buffer_ref){ host.handle, READ };
	for (size_t i = 0; i < M50_LARGE_COPIES; i++)
		copies[i] = (struct drm_m50_copy){ 0, 4 * i + 3, i, i, 1 };
	CHECK_EQ(try_ioctl(fd, DRM_IOCTL_M50_SUBMIT, &args), -E2BIG);
	args.buffers.count--;
	args.copies_in.count++;
	CHECK_EQ(try_ioctl(fd, DRM_IOCTL_M50_SUBMIT, &args), -E2BIG);
	args.copies_in.count--;
	CHECK_OK(try_ioctl(fd, DRM_IOCTL_M50_SUBMIT, &args));
	CHECK(!args.status && bo_matches(&device, 1));
}
