// SPDX-License-Identifier: MIT
/* The second process: one long job on the chip, and short ones behind it. */
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "demo.h"

#define JOBS 8
/*
 * The long job must outlast the classifier's time-out. Made of many short
 * kernels, it does so even if the host stalls the whole machine meanwhile.
 */
#define DELAYS 200
#define DELAY_US 20000
#define OP_DELAY 1
#define OP_COPY 3

/* A stand-in kernel and its parameter block: see Documentation/standin.rst. */
struct standin {
	char magic[4];
	uint16_t version, opcode;
	uint64_t zero, count, args[3];
};

static int peer;
static pid_t child;

static void tell(void)
{
	if (send(peer, "", 1, MSG_NOSIGNAL) != 1)
		errx(1, "the other process has gone");
}

static void await(const char *otherwise)
{
	char byte;

	if (read(peer, &byte, 1) != 1)
		errx(1, "%s", otherwise);
}

static struct tcim_buffer *allocate(struct tcim_device *device, size_t size,
				    unsigned int flags)
{
	struct tcim_buffer *buffer;

	must(tcim_buffer_create(device, size, flags, &buffer));
	return buffer;
}

static struct tcim_kernel upload(struct tcim_device *device,
				 const struct standin *standin)
{
	struct tcim_buffer *buffer = allocate(device, sizeof(*standin), 0);

	must(tcim_buffer_write(buffer, 0, standin, sizeof(*standin)));
	return (struct tcim_kernel){
		.code = buffer,
		.code_size = offsetof(struct standin, zero),
		.params = buffer,
		.params_offset = offsetof(struct standin, zero),
	};
}

/* Job i takes the number i + 1 through the chip, into slot i of @results. */
static void submit(struct tcim_device *device, struct tcim_stream *stream,
		   struct tcim_buffer *results)
{
	const size_t word = sizeof(uint64_t);
	struct tcim_buffer *in =
		allocate(device, JOBS * word, TCIM_BUFFER_HOST);
	struct tcim_buffer *from = allocate(device, word, 0);
	struct tcim_buffer *to = allocate(device, word, 0);
	const struct standin delay = { "M50S", 1, OP_DELAY, 0, 1, { DELAY_US } };
	struct standin copy = { "M50S", 1, OP_COPY, 0, 3, { 0, 0, word } };
	const struct tcim_use result = {
		.buffer = to, .access = TCIM_ACCESS_WRITE | TCIM_ACCESS_WHOLE
	};
	struct tcim_kernel kernels[1 + DELAYS];
	uint64_t *numbers = tcim_buffer_data(in);

	copy.args[0] = tcim_buffer_address(to);
	copy.args[1] = tcim_buffer_address(from);
	kernels[0] = upload(device, &copy);
	kernels[1] = upload(device, &delay);
	for (int i = 2; i <= DELAYS; i++)
		kernels[i] = kernels[1];

	for (int i = 0; i < JOBS; i++) {
		struct tcim_copy copy_in = {
			.host = in,
			.device = from,
			.host_offset = i * word,
			.size = word,
		};
		struct tcim_copy copy_out = {
			.host = results,
			.device = to,
			.host_offset = i * word,
			.size = word,
		};
		struct tcim_job job = {
			.copies_in = &copy_in,
			.num_copies_in = 1,
			.kernels = kernels,
			.num_kernels = i ? 1 : 1 + DELAYS,
			.copies_out = &copy_out,
			.num_copies_out = 1,
			.uses = &result,
			.num_uses = 1,
			.core_mask = 1U << BYSTANDER_CORE,
		};

		numbers[i] = i + 1;
		must(tcim_stream_launch(stream, &job, 0));
	}
	fact("bystander_jobs", "%d", JOBS);
}

static int count_right(struct tcim_buffer *results)
{
	const volatile uint64_t *slots = tcim_buffer_data(results);
	int count = 0;

	for (unsigned int i = 0; i < JOBS; i++)
		count += slots[i] == i + 1;
	return count;
}

static void stand_by(void)
{
	struct tcim_device *device;
	struct tcim_stream *stream;
	struct tcim_buffer *results;

	fact("bystander_pid", "%d", getpid());
	must(tcim_device_open(CHIP, &device));
	must(tcim_stream_create(device, 0, 0, &stream));
	results = allocate(device, JOBS * sizeof(uint64_t), TCIM_BUFFER_HOST);

	await("the classifier ended before the hang");
	submit(device, stream, results);
	tell();

	await("the classifier ended without a TIMEOUT");
	fact("bystander_done_at_timeout", "%d", count_right(results));
	tell();

	fact("bystander_status", "%s",
	     tcim_status_name(tcim_stream_sync(stream)));
	fact("bystander_right", "%d", count_right(results));
}

void bystander_fork(void)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends))
		err(1, "socketpair");
	child = fork();
	if (child < 0)
		err(1, "fork");
	peer = ends[!child];
	close(ends[!!child]);
	if (!child) {
		stand_by();
		exit(0);
	}
}

void bystander_step(void)
{
	tell();
	await("the second process failed");
}

void bystander_wait(void)
{
	int status;

	/* Without a TIMEOUT, it is still waiting for its second step. */
	close(peer);
	if (waitpid(child, &status, 0) != child || status)
		errx(1, "the second process failed");
}
