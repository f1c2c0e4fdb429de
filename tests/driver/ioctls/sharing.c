// SPDX-License-Identifier: MIT
/* Several threads, processes and chips; dma-bufs; exclusive use. */
#include <fcntl.h>
#include <linux/udmabuf.h>
#include <pthread.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "harness.h"

#define WORKERS 4
#define ROUNDS 10

struct worker {
	struct stream stream;
	uint64_t seed;
	int chip;
	uint64_t seqno_sum;
};

static void *relay_rounds(void *arg)
{
	struct worker *worker = arg;
	int fd = worker->stream.fd;

	for (int round = 0; round < ROUNDS; round++) {
		uint64_t seed = random_next(&worker->seed);
		size_t size = 1 + seed % 50000;
		struct bo from = bo_device(fd, size), to = bo_device(fd, size);
		struct bo host = bo_host(fd, size);
		struct job *job = job_new(fd);

		bo_fill(&from, seed);
		job_copy(job, &to, &from);
		job_copy_out(job, &host, &to);
		job->args.core_mask = round % 4;
		CHECK_OK(job_run(job, worker->stream));
		CHECK(bo_matches(&host, seed));
		worker->seqno_sum += job->args.seqno;
		job_free(job);
		bo_free(&from);
		bo_free(&to);
		bo_free(&host);
	}
	return NULL;
}

/* Returns the sum of all the jobs' sequence numbers. */
static uint64_t run_threads(bool one_stream)
{
	struct worker workers[WORKERS] = { 0 };
	pthread_t threads[WORKERS];
	int fd = chip_open(0);
	uint64_t sum = 0;

	for (int i = 0; i < WORKERS; i++) {
		workers[i].stream = i && one_stream ? workers[0].stream :
						      stream_create(fd, 0, 0);
		workers[i].seed = 1000 * i;
		CHECK_OK(pthread_create(&threads[i], NULL, relay_rounds,
					&workers[i]));
	}
	for (int i = 0; i < WORKERS; i++) {
		CHECK_OK(pthread_join(threads[i], NULL));
		sum += workers[i].seqno_sum;
	}
	return sum;
}

TEST(threads_with_a_stream_each)
{
	CHECK_EQ(run_threads(false), WORKERS * ROUNDS * (ROUNDS + 1) / 2);
}

TEST(threads_on_one_stream)
{
	CHECK_EQ(run_threads(true),
		 WORKERS * ROUNDS * (WORKERS * ROUNDS + 1) / 2);
}

static void relay_as_user(void *arg)
{
	struct worker *worker = arg;

	become_user(2000 + worker->seed);
	worker->stream = stream_create(chip_open(worker->chip), 0, 0);
	relay_rounds(worker);
}

TEST(unprivileged_processes_on_two_chips)
{
	pid_t children[WORKERS];
	int64_t kernels[2];

	need_chips(2);
	for (int chip = 0; chip < 2; chip++)
		kernels[chip] = model_counter(chip, "kernels_finished");
	for (int i = 0; i < WORKERS; i++)
		children[i] = child_start(relay_as_user,
					  &(struct worker){ .seed = i,
							    .chip = i % 2 });
	for (int i = 0; i < WORKERS; i++)
		CHECK_OK(child_wait(children[i]));
	for (int chip = 0; chip < 2; chip++)
		CHECK_EQ(model_counter(chip, "kernels_finished"),
			 kernels[chip] + WORKERS / 2 * ROUNDS);
}

static int export_buffer(const struct bo *bo)
{
	struct drm_prime_handle prime = { .handle = bo->handle,
					  .flags = DRM_RDWR };
	int ret = try_ioctl(bo->fd, DRM_IOCTL_PRIME_HANDLE_TO_FD, &prime);

	return ret ?: prime.fd;
}

static struct bo import_buffer(int fd, int dma_buf, uint64_t size)
{
	struct drm_prime_handle prime = { .fd = dma_buf };
	struct bo bo = { .fd = fd, .size = size };

	CHECK_OK(try_ioctl(fd, DRM_IOCTL_PRIME_FD_TO_HANDLE, &prime));
	bo.handle = prime.handle;
	bo.map = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, dma_buf,
		      0);
	CHECK(bo.map != MAP_FAILED);
	CHECK_EQ(bo_info(&bo).flags, M50_BO_HOST);
	CHECK_EQ(bo_info(&bo).size, size);
	return bo;
}

/* The chip finds pattern 1 in the buffer, and leaves pattern 2. */
static void check_chip_reaches(const struct bo *shared)
{
	int fd = shared->fd;
	struct bo seen = bo_device(fd, shared->size);
	struct bo answer = bo_device(fd, shared->size);
	struct job *job = job_new(fd);

	bo_fill(&answer, 2);
	job_copy_in(job, &seen, shared);
	job_copy_out(job, shared, &answer);
	CHECK_OK(job_run(job, stream_create(fd, 0, 0)));
	CHECK(bo_matches(&seen, 1));
	CHECK(bo_matches(shared, 2));
}

static void share_with(int chip)
{
	struct bo bo = bo_host(chip_open(0), 300 * KIB), imported;
	int dma_buf = export_buffer(&bo);

	CHECK_GE(dma_buf, 0);
	bo_fill(&bo, 1);
	imported = import_buffer(chip_open(chip), dma_buf, bo.size);
	CHECK_EQ(bo_info(&imported).mmap_offset,
		 chip ? 0 : bo_info(&bo).mmap_offset);
	check_chip_reaches(&imported);
	CHECK(bo_matches(&bo, 2));

	/* It outlives its maker. */
	bo_fill(&bo, 1);
	bo_free(&bo);
	CHECK_SYS(close(bo.fd));
	CHECK_SYS(close(dma_buf));
	check_chip_reaches(&imported);
}

TEST(dma_buf_to_another_file)
{
	share_with(0);
}

TEST(dma_buf_to_another_chip)
{
	need_chips(2);
	share_with(1);
}

union fd_message {
	struct cmsghdr header;
	char room[CMSG_SPACE(sizeof(int))];
};

/* Sends @fd or, if that is -1, receives one. Returns it. */
static int pass_fd(int socket, int fd)
{
	union fd_message control = { .header = {
					     .cmsg_len = CMSG_LEN(sizeof(fd)),
					     .cmsg_level = SOL_SOCKET,
					     .cmsg_type = SCM_RIGHTS,
				     } };
	struct msghdr message = { .msg_control = &control,
				  .msg_controllen = sizeof(control) };

	memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
	CHECK_SYS(fd < 0 ? recvmsg(socket, &message, 0) :
			   sendmsg(socket, &message, 0));
	memcpy(&fd, CMSG_DATA(&control.header), sizeof(fd));
	return fd;
}

static void receive_buffer(void *socket)
{
	struct bo bo;

	become_user(5000);
	bo = import_buffer(chip_open(0), pass_fd(*(int *)socket, -1),
			   300 * KIB);
	check_chip_reaches(&bo);
}

/* The maker finds in its own mapping what the receiver's job wrote. */
TEST(dma_buf_to_another_process)
{
	int sockets[2];
	struct bo bo;
	pid_t child;

	CHECK_SYS(socketpair(AF_UNIX, SOCK_DGRAM, 0, sockets));
	child = child_start(receive_buffer, &sockets[1]);
	bo = bo_host(chip_open(0), 300 * KIB);
	bo_fill(&bo, 1);
	pass_fd(sockets[0], export_buffer(&bo));
	CHECK_OK(child_wait(child));
	CHECK(bo_matches(&bo, 2));
}

TEST(dma_buf_from_another_driver)
{
	int udmabuf = open("/dev/udmabuf", O_RDWR);
	struct udmabuf_create create = { .size = 300 * KIB };
	struct bo bo;
	void *pages;

	if (udmabuf < 0 && errno == ENOENT)
		skip("this kernel has no udmabuf");
	CHECK_SYS(udmabuf);
	create.memfd = CHECK_SYS(memfd_create("data", MFD_ALLOW_SEALING));
	CHECK_SYS(ftruncate(create.memfd, create.size));
	CHECK_SYS(fcntl(create.memfd, F_ADD_SEALS, F_SEAL_SHRINK));
	bo = import_buffer(chip_open(0),
			   CHECK_SYS(ioctl(udmabuf, UDMABUF_CREATE, &create)),
			   create.size);
	pages = mmap(NULL, create.size, PROT_READ | PROT_WRITE, MAP_SHARED,
		     create.memfd, 0);
	CHECK(pages != MAP_FAILED);
	pattern_fill(pages, create.size, 1);
	check_chip_reaches(&bo);
	CHECK(pattern_matches(pages, create.size, 2));
}

TEST(device_buffer_cannot_be_exported)
{
	struct bo bo = bo_device(chip_open(0), 4096);

	CHECK_EQ(export_buffer(&bo), -EOPNOTSUPP);
}

static int hold(int fd, uint32_t enable)
{
	return IOCTL(fd, EXCLUSIVE, exclusive, .enable = enable);
}

TEST(exclusive_use_keeps_others_off_the_chip)
{
	int fd = chip_open(0), other = chip_open(0);

	/* Looking, and host buffers, are not use. */
	bo_host(other, 1);
	CHECK_OK(hold(fd, 1));
	CHECK_OK(hold(fd, 1));
	CHECK_EQ(chip_info(other).state, M50_STATE_READY);
	bo_host(other, 1);

	CHECK_EQ(hold(other, 1), -EBUSY);
	hold(other, 0);
	CHECK_EQ(IOCTL(other, STREAM_CREATE, stream_create, 0), -EBUSY);
	CHECK_EQ(IOCTL(other, BO_CREATE, bo_create, .size = 1), -EBUSY);
	check_chip_works(fd);
	need_chips(2);
	check_chip_works(chip_open(1));

	CHECK_OK(hold(fd, 0));
	check_chip_works(other);
	CHECK_EQ(hold(fd, 1), -EBUSY);
}

TEST(exclusive_use_waits_for_a_closed_files_jobs)
{
	int fd = chip_open(0), other = chip_open(0);
	struct job *job = job_new(other);

	job_nop(job);
	fault(0, "ipu-hold");
	job_submit(job, stream_create(other, 60000, 0));
	CHECK_SYS(close(other));
	CHECK_EQ(hold(fd, 1), -EBUSY);
	fault(0, "ipu-release");
	WAIT_UNTIL(!hold(fd, 1));
}

static void hold_and_die(void *unused)
{
	(void)unused;
	CHECK_OK(hold(chip_open(0), 1));
	raise(SIGKILL);
}

TEST(exclusive_use_ends_with_its_holder)
{
	CHECK_EQ(child_wait(child_start(hold_and_die, NULL)), -SIGKILL);
	check_chip_works(chip_open(0));
}
