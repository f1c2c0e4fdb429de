// SPDX-License-Identifier: MIT
/* Buffers whose contents outlast the loss of device memory. */
#include "scenario.h"

/* More than one transfer, and no whole number of pages. */
#define SIZE (MIB + 5000)

static struct bo preserved(int fd, uint64_t size, uint64_t seed)
{
	struct bo bo = bo_create(fd, size, M50_BO_PRESERVED);

	CHECK_EQ(bo_info(&bo).flags, M50_BO_PRESERVED);
	bo_fill(&bo, seed);
	return bo;
}

static bool is_lost(const struct bo *bo)
{
	return bo_info(bo).flags & M50_BO_LOST;
}

/* Two are preserved, and one beside them shows that memory was lost. */
struct trio {
	struct bo large, tiny, plain;
};

static struct trio trio_new(int chip)
{
	int fd = chip_open(chip);

	return (struct trio){ preserved(fd, SIZE, 1), preserved(fd, 1, 2),
			      bo_device(fd, 64) };
}

static void check_kept(struct trio *trio)
{
	CHECK(bo_matches(&trio->large, 1));
	CHECK(bo_matches(&trio->tiny, 2));
	CHECK(is_lost(&trio->plain));
	bo_fill(&trio->plain, 3);
}

SCENARIO(preserved_buffers_outlast_each_deep_reset)
{
	struct hang *hang = hang_new(0, HASTY, 0);
	struct trio trio = trio_new(0);

	be_impatient();
	fault(0, "reset-fail always --upto ipu");
	CHECK_EQ(hang_run(hang), -ETIMEDOUT);
	CHECK_SYSFS(0, "last_reset_rung", "flr");
	check_kept(&trio);

	fault(0, "reset-fail always --upto flr");
	CHECK_EQ(hang_run(hang), -ETIMEDOUT);
	CHECK_SYSFS(0, "last_reset_rung", "full");
	check_kept(&trio);

	fault(0, "clear");
	be_patient();
	chip_reset(hang->fd, M50_RESET_FULL);
	check_kept(&trio);
	CHECK_OK(sysfs_write(0, "reset", "1"));
	check_kept(&trio);
}

SCENARIO(preserved_buffers_come_back_with_a_chip_that_had_failed)
{
	struct hang *hang = hang_new(0, HASTY, 0);
	struct trio trio = trio_new(0);

	be_impatient();
	fault(0, "reset-fail always");
	CHECK_EQ(hang_run(hang), -EIO);
	fault(0, "clear");
	be_patient();
	chip_reset(hang->fd, 0);
	check_kept(&trio);
}

SCENARIO(no_iommu_preserved_buffers_outlast_a_suspend)
{
	struct trio trio = trio_new(1);

	need_suspend();
	CHECK_OK(file_write("/sys/power/mem_sleep", "deep"));
	CHECK_OK(file_write("/sys/power/state", "mem"));
	check_kept(&trio);
}

SCENARIO(preserved_buffer_that_cannot_be_read_is_lost)
{
	struct trio trio = trio_new(0);
	int log = kmsg_open();
	char byte;

	/* The check of DMA fails. */
	fault(0, "dma-abort 1");
	chip_reset(trio.plain.fd, M50_RESET_FULL);
	kmsg_wait(log, "2 preserved buffers could not be read");
	CHECK_EQ(bo_read(&trio.large, 0, &byte, 1), -ESTALE);

	/* What is lost is not saved, and what is written anew is. */
	bo_fill(&trio.large, 1);
	chip_reset(trio.plain.fd, M50_RESET_FULL);
	CHECK(bo_matches(&trio.large, 1));
	CHECK(is_lost(&trio.tiny));
}

SCENARIO(preserved_buffer_can_be_freed_while_it_is_on_the_host)
{
	struct trio trio = trio_new(0);
	pid_t resetter;

	be_patient();
	fault(0, "reset-hold");
	resetter = reset_start(0, M50_RESET_FULL);
	model_wait(0, "resets_held", 1);
	CHECK(!is_lost(&trio.tiny));
	bo_free(&trio.large);
	fault(0, "reset-release");
	CHECK_OK(child_wait(resetter));
	CHECK(bo_matches(&trio.tiny, 2));
}

/* Returns the status of a job that a full reset cuts off after it has updated @state. */
static int cut_off_update(const struct bo *state, uint32_t access)
{
	struct stream stream = stream_create(state->fd, PATIENT, 0);
	struct job *job = job_new_self_loading(state->fd);
	struct bo spare = bo_device(state->fd, state->size);
	int64_t kernels = model_counter(0, "kernels_finished");

	job_copy(job, &spare, state);
	job_copy(job, state, &spare);
	job_use(job, state, access);
	job_delay(job, PATIENT * 1000 / 2);
	job_submit(job, stream);
	model_wait(0, "kernels_finished", kernels + 2);
	memset(job->text_source.map + job->image_used - sizeof(uint64_t), 0,
	       sizeof(uint64_t));
	chip_reset(state->fd, M50_RESET_FULL);
	return stream_wait(stream, 1, 0).status;
}

SCENARIO(update_of_a_preserved_buffer_is_rerun_only_if_it_is_idempotent)
{
	struct bo state = preserved(chip_open(0), 256, 1);

	set(0, "drain_limit_ms", 0);
	CHECK_EQ(cut_off_update(&state, WRITE), -ECANCELED);
	CHECK_OK(cut_off_update(&state, WRITE | M50_ACCESS_IDEMPOTENT));
	CHECK(bo_matches(&state, 1));
}

SCENARIO(snapshot_is_taken_before_the_kernels)
{
	struct stream stream = stream_create(chip_open(0), HASTY, 0);
	struct bo state = bo_device(stream.fd, 300);
	struct bo news = bo_device(stream.fd, 300);
	struct bo before = bo_host(stream.fd, 300);
	struct bo after = bo_host(stream.fd, 300);
	struct job *job = job_new(stream.fd);
	struct drm_m50_copy *first, *second, other;

	bo_fill(&state, 1);
	bo_fill(&news, 2);
	first = job_copy_out(job, &before, &state);
	job_use(job, &before, M50_ACCESS_SNAPSHOT);
	job_copy(job, &state, &news);
	second = job_copy_out(job, &after, &state);
	job_hang(job);
	CHECK_EQ(job_run(job, stream), -ETIMEDOUT);
	CHECK(bo_matches(&before, 1));
	CHECK(bo_matches(&state, 2));
	CHECK(all_bytes(after.map, after.size, 0));

	other = *first;
	*first = *second;
	*second = other;
	CHECK_EQ(job_try(job, stream, 0), -EINVAL);
}
