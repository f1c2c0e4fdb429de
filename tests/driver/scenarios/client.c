// SPDX-License-Identifier: MIT
/* The users of a chip: those who run a model, hang it or reset it. */
#include "scenario.h"

#define ELEMENTS 1024
#define BYTES (ELEMENTS * sizeof(float))

static void *allocate(size_t size)
{
	void *object = calloc(1, size);

	CHECK(object);
	return object;
}

static void add_weights(struct client *client)
{
	/* The three tensors, and then their shape and the inputs' strides. */
	uint64_t args[21] = { client->sum.addr, client->input.addr,
			      client->weights.addr };

	for (size_t i = 3; i < ARRAY_SIZE(args); i++)
		args[i] = 1;
	args[8] = ELEMENTS;
	job_use(client->job, &client->weights, READ);
	job_use(client->job, &client->sum, WRITE | WHOLE);
	job_kernel(client->job, OP_ADD, ARRAY_SIZE(args), args);
}

struct client *client_on(int fd, uint32_t flags)
{
	struct client *client = allocate(sizeof(*client));

	client->fd = fd;
	client->stream = stream_create(fd, PATIENT, flags);
	client->weights = bo_device(fd, BYTES);
	client->input = bo_device(fd, BYTES);
	client->sum = bo_device(fd, BYTES);
	client->host_in = bo_host(fd, BYTES);
	client->host_out = bo_host(fd, BYTES);
	client->job = job_new_self_loading(fd);
	job_copy_in(client->job, &client->input, &client->host_in);
	add_weights(client);
	job_copy_out(client->job, &client->host_out, &client->sum);
	client_load(client);
	return client;
}

struct client *client_new(int chip)
{
	return client_on(chip_open(chip), 0);
}

void client_load(struct client *client)
{
	float weights[ELEMENTS];

	for (int i = 0; i < ELEMENTS; i++)
		weights[i] = 3 * i;
	CHECK_OK(bo_write(&client->weights, 0, weights, sizeof(weights)));
}

uint64_t client_submit(struct client *client)
{
	float *input = (float *)client->host_in.map;

	client->round++;
	for (int i = 0; i < ELEMENTS; i++)
		input[i] = client->round + i;
	return job_submit(client->job, client->stream);
}

int client_wait(struct client *client, uint64_t seqno)
{
	int status = stream_wait(client->stream, seqno, M50_WAIT_ACK).status;
	const float *output = (const float *)client->host_out.map;

	for (int i = 0; i < ELEMENTS && !status; i++)
		CHECK(output[i] == client->round + 4 * i);
	return status;
}

int client_run(struct client *client)
{
	return client_wait(client, client_submit(client));
}

void client_restore(struct client *client)
{
	char byte;

	CHECK_EQ(client_run(client), -ESTALE);
	CHECK(bo_info(&client->weights).flags & M50_BO_LOST);
	CHECK_EQ(bo_info(&client->weights).device_addr, client->weights.addr);
	CHECK_EQ(bo_read(&client->weights, 0, &byte, 1), -ESTALE);
	client_load(client);
	CHECK_OK(client_run(client));
}

static void *load_run(void *arg)
{
	struct load *load = arg;

	context("a bystander");
	while (!load->stop) {
		int status = client_run(load->client);

		if (status == -ESTALE) {
			load->reloads++;
			client_load(load->client);
			continue;
		}
		CHECK_OK(status);
		load->rounds++;
		/* Leaves the guest's CPUs to the case. */
		usleep(3000);
	}
	return NULL;
}

struct load *load_start(struct client *client)
{
	struct load *load = allocate(sizeof(*load));

	load->client = client;
	CHECK_OK(pthread_create(&load->thread, NULL, load_run, load));
	load_advance(load);
	return load;
}

void load_advance(struct load *load)
{
	unsigned int rounds = load->rounds;

	WAIT_UNTIL(load->rounds >= rounds + 2);
}

void load_stop(struct load *load)
{
	load_advance(load);
	load->stop = true;
	CHECK_OK(pthread_join(load->thread, NULL));
}

struct hang *hang_new(int chip, uint32_t timeout_ms, uint32_t flags)
{
	struct hang *hang = allocate(sizeof(*hang));

	hang->fd = chip_open(chip);
	hang->stream = stream_create(hang->fd, timeout_ms, flags);
	hang->job = job_new_self_loading(hang->fd);
	job_hang(hang->job);
	return hang;
}

void hang_submit(struct hang *hang)
{
	job_submit(hang->job, hang->stream);
}

int hang_wait(struct hang *hang)
{
	return stream_wait(hang->stream, hang->job->args.seqno, M50_WAIT_ACK)
		.status;
}

int hang_run(struct hang *hang)
{
	return job_run(hang->job, hang->stream);
}

void hang_into_held_reset(int chip, struct hang *hang)
{
	be_patient();
	fault(chip, "reset-hold ipu");
	hang_submit(hang);
	model_wait(chip, "resets_held", 1);
	CHECK(!stream_ended(hang->stream, hang->job->args.seqno));
}

struct reset_request {
	int fd;
	uint32_t flags;
};

static void reset_run(void *arg)
{
	const struct reset_request *request = arg;

	chip_reset(request->fd, request->flags);
}

pid_t reset_start(int chip, uint32_t flags)
{
	struct reset_request request = { chip_open(chip), flags };
	pid_t pid = child_start(reset_run, &request);

	close(request.fd);
	/* Being asleep in the ioctl does not prove that it has made its request. */
	WAIT_UNTIL(strstr(sleeps_in(pid), "m50_reset_manual"));
	return pid;
}
