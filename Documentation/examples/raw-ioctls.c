// SPDX-License-Identifier: MIT
/*
 * Usage: raw-ioctls /dev/accel/accelN
 *
 * Threads share a set of weights, and fetch pieces of it with a stand-in kernel
 * until standard input ends. They carry on through hangs and lost memory.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include <m50_accel.h>

#define THREADS 3
#define PIECES 16
#define PIECE_SIZE 1024
#define ATTEMPTS 5

#define ARRAY(a)                                                           \
	{                                                                  \
		(uintptr_t)(a), sizeof(a) / sizeof((a)[0]), sizeof((a)[0]) \
	}

/* The parameter block of the stand-in kernel COPY. */
struct params {
	uint64_t zero, count, dst, src, bytes;
};

static const char copy_code[8] = { 'M', '5', '0', 'S', 1, 0, 3, 0 };
static uint8_t host_weights[PIECES][PIECE_SIZE];

static int fd;
static struct drm_m50_bo_create code, weights;
static atomic_bool stop;
static atomic_uint results, hangs, reloads;

static void call(unsigned long request, void *args, const char *name)
{
	while (ioctl(fd, request, args))
		if (errno != EINTR)
			err(1, "%s", name);
}

#define CALL(name, args) call(DRM_IOCTL_M50_##name, args, #name)

static struct drm_m50_bo_create create(uint64_t size, uint32_t flags)
{
	struct drm_m50_bo_create bo = { .size = size, .flags = flags };

	CALL(BO_CREATE, &bo);
	return bo;
}

static void *map(const struct drm_m50_bo_create *bo)
{
	void *data = mmap(NULL, bo->size, PROT_READ | PROT_WRITE, MAP_SHARED,
			  fd, bo->mmap_offset);

	if (data == MAP_FAILED)
		err(1, "mmap");
	return data;
}

static void upload(const struct drm_m50_bo_create *bo, const void *data)
{
	struct drm_m50_bo_copy copy = { .handle = bo->handle,
					.size = bo->size,
					.data = (uintptr_t)data };

	CALL(BO_COPY, &copy);
}

/*
 * Writing the whole of a lost buffer makes it valid again, at its old address.
 * Threads that do so together write the same bytes, so they need no lock.
 */
static void load(void)
{
	upload(&code, copy_code);
	upload(&weights, host_weights);
}

/* Runs a job to its end, and acknowledges any error so that the stream goes on. */
static int run(struct drm_m50_submit *job)
{
	struct drm_m50_wait wait = { .stream = job->stream,
				     .flags = M50_WAIT_ACK,
				     .deadline_ns = M50_NO_DEADLINE };

	job->flags = M50_SUBMIT_WAIT | M50_SUBMIT_ACK;
	job->deadline_ns = M50_NO_DEADLINE;
	CALL(SUBMIT, job);
	if (job->status != -EINTR)
		return job->status;

	/* A signal ended only the wait. The job is queued: do not submit it again. */
	wait.seqno = job->seqno;
	CALL(WAIT, &wait);
	return wait.status;
}

static void run_with_retries(struct drm_m50_submit *job)
{
	int status = 0;

	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		status = run(job);
		switch (status) {
		case 0:
			return;
		case -ETIMEDOUT: /* It hung, and the chip is ready again. */
			hangs++;
			break;
		case -ESTALE: /* A reset destroyed a buffer that it reads. */
			reloads++;
			load();
			break;
		case -ECANCELED: /* Resets kept cutting it off. */
			break;
		default:
			errx(1, "the chip needs a manual reset: %s",
			     strerror(-status));
		}
	}
	errx(1, "the job failed %d times: %s", ATTEMPTS, strerror(-status));
}

static void *work(void *unused)
{
	enum { CODE, WEIGHTS, PARAMS, OUTPUT, RESULT };
	struct drm_m50_stream_create stream = { .timeout_us = 1000000 };
	struct drm_m50_bo_create params_bo =
		create(sizeof(struct params), M50_BO_HOST);
	struct drm_m50_bo_create output = create(PIECE_SIZE, 0);
	struct drm_m50_bo_create result_bo = create(PIECE_SIZE, M50_BO_HOST);
	/* Nothing is both read and written, so the driver can rerun the job. */
	const struct drm_m50_buffer_ref buffers[] = {
		[CODE] = { code.handle, M50_ACCESS_READ },
		[WEIGHTS] = { weights.handle, M50_ACCESS_READ },
		[PARAMS] = { params_bo.handle, M50_ACCESS_READ },
		[OUTPUT] = { output.handle, M50_ACCESS_WRITE },
		[RESULT] = { result_bo.handle, M50_ACCESS_WRITE },
	};
	const struct drm_m50_launch launches[] = {
		{ .code = CODE,
		  .code_size = sizeof(copy_code),
		  .flags = M50_LAUNCH_PARAM_SPM },
	};
	const struct drm_m50_copy copies_out[] = {
		{ .host = RESULT, .device = OUTPUT, .size = PIECE_SIZE },
	};
	struct drm_m50_submit job = {
		.buffers = ARRAY(buffers),
		.launches = ARRAY(launches),
		.copies_out = ARRAY(copies_out),
		.spm_buffer = PARAMS,
		.spm_size = sizeof(struct params),
	};
	struct params *params = map(&params_bo);
	const void *result = map(&result_bo);

	CALL(STREAM_CREATE, &stream);
	job.stream = stream.stream;
	for (size_t piece = 0; !stop; piece = (piece + 1) % PIECES) {
		*params = (struct params){
			.count = 3,
			.dst = output.device_addr,
			.src = weights.device_addr + piece * PIECE_SIZE,
			.bytes = PIECE_SIZE,
		};
		run_with_retries(&job);
		if (memcmp(result, host_weights[piece], PIECE_SIZE) != 0)
			errx(1, "a result is wrong");
		results++;
	}
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t threads[THREADS];

	if (argc != 2)
		errx(2, "usage: raw-ioctls /dev/accel/accelN");
	fd = open(argv[1], O_RDWR);
	if (fd < 0)
		err(1, "%s", argv[1]);

	for (int piece = 0; piece < PIECES; piece++)
		memset(host_weights[piece], 'a' + piece, PIECE_SIZE);
	code = create(sizeof(copy_code), 0);
	weights = create(sizeof(host_weights), 0);
	load();

	for (int i = 0; i < THREADS; i++)
		if (pthread_create(&threads[i], NULL, work, NULL))
			errx(1, "cannot start a thread");
	while (getchar() != EOF)
		;
	stop = 1;
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	printf("hangs: %u, reloads: %u, right results: %u\n", hangs, reloads,
	       results);
	return 0;
}
