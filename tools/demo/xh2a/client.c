// SPDX-License-Identifier: MIT
/* m50-xh2a-client: runs a model through the vendor's nodes, as the vendor's HAL would. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "m50_xh2a.h"
#include "plan.h"

#define BOTH_CORES 3
#define ATTEMPTS 10
#define MAX_TIMEOUT_MS 3600000
#define EXIT_USAGE 2

static const char usage[] =
	"Usage: m50-xh2a-client [OPTION]... PLAN INPUTS OUTPUTS\n"
	"Runs PLAN on each raw tensor in INPUTS, through /dev/xh2a_* alone, and\n"
	"writes raw OUTPUTS. It prints what it saw as NAME=VALUE.\n"
	"\n"
	"  --chip N        the number in the names of the nodes (0)\n"
	"  --cores MASK    1 or 2 for one core, or 3 for both (3)\n"
	"  --timeout MS    the deadline of a group (1000)\n";

struct client {
	unsigned int chip, core_mask, timeout_ms;
	struct plan plan;
	int ipu, allocator, transfer;
	struct xh2a_allocation memory;
};

#define REQUEST(fd, name, argument)                     \
	do {                                            \
		if (ioctl(fd, XH2A_##name, argument))   \
			err(EXIT_FAILURE, "%s", #name); \
	} while (0)

static int open_node(const char *name, unsigned int chip, const char *suffix)
{
	char path[64];
	int fd;

	snprintf(path, sizeof(path), "/dev/xh2a_%s%u%s", name, chip, suffix);
	fd = open(path, O_RDWR | O_CLOEXEC);
	if (fd < 0)
		err(EXIT_FAILURE,
		    "%s (it needs 'modprobe m50_xh2a' and the group render)",
		    path);
	return fd;
}

static void copy_in(const struct client *client, uint64_t offset,
		    const void *data, uint64_t size)
{
	struct xh2a_copy copy = {
		.from = (uintptr_t)data,
		.to = client->memory.start + offset,
		.size = size,
		.type = XH2A_COPY_TO_CHIP,
	};

	REQUEST(client->transfer, TRANSFER_COPY_BUFFER, &copy);
}

static void copy_out(const struct client *client, void *data, uint64_t offset,
		     uint64_t size)
{
	struct xh2a_copy copy = {
		.from = client->memory.start + offset,
		.to = (uintptr_t)data,
		.size = size,
		.type = XH2A_COPY_TO_HOST,
	};

	REQUEST(client->transfer, TRANSFER_COPY_BUFFER, &copy);
}

static void load(struct client *client)
{
	client->ipu = open_node("ipu", client->chip, "");
	client->allocator =
		open_node("memory_allocator_device", client->chip, "_ddr");
	client->transfer =
		open_node("memory_transfer_device", client->chip, "");
	client->memory.size = client->plan.header.memory_size;
	REQUEST(client->allocator, ALLOCATOR_ALLOC, &client->memory);
	copy_in(client, 0, client->plan.image, client->plan.header.image_size);
}

static void unload(struct client *client)
{
	REQUEST(client->allocator, ALLOCATOR_FREE, &client->memory);
	close(client->transfer);
	close(client->allocator);
	close(client->ipu);
}

/* The parameters are on the stack: the driver stages them into SPM. */
static void launch(const struct client *client, int32_t group,
		   const struct plan_kernel *kernel)
{
	uint64_t base = client->memory.start - XH2A_IPU_OFFSET;
	struct plan_params params = kernel->params;
	struct xh2a_launch request = {
		.group = group,
		.code = base + kernel->code_offset,
		.code_size = kernel->code_size,
		.param = (uintptr_t)&params,
		.param_size = offsetof(struct plan_params, args) +
			      params.count * sizeof(*params.args),
		.param_type = XH2A_PARAM_SPM,
		.cores = __builtin_popcount(client->core_mask),
		.tiles = XH2A_TILES,
		.icache = 1,
		.timeout_us = client->timeout_ms * 1000 /
			      client->plan.header.kernel_count,
	};

	for (uint64_t i = 0; i < params.count; i++)
		if (kernel->addresses >> i & 1)
			params.args[i] += base;
	REQUEST(client->ipu, IPU_LAUNCH_KERNEL, &request);
}

/* A group runs at most once, so each attempt builds its own. Returns 0 or an errno. */
static int run_group(const struct client *client)
{
	struct xh2a_group_info info = { 0 };
	struct xh2a_launch execute = { 0 };
	int32_t group;
	int error;

	REQUEST(client->ipu, IPU_CREATE_GROUP, &group);
	if (client->core_mask != BOTH_CORES) {
		struct xh2a_group_mask mask = { group, client->core_mask };

		REQUEST(client->ipu, IPU_SET_GROUP_ATTRIBUTE, &mask);
	}
	for (uint64_t i = 0; i < client->plan.header.kernel_count; i++)
		launch(client, group, &client->plan.kernels[i]);
	execute.group = group;
	error = ioctl(client->ipu, XH2A_IPU_EXECUTE_GROUP, &execute) ? errno :
								       0;

	info.group = group;
	REQUEST(client->ipu, IPU_GET_GROUP_INFO, &info);
	if (info.group != group || (!error && info.state != XH2A_GROUP_DONE))
		errx(EXIT_FAILURE,
		     "group %d is reported as group %d in state %llu", group,
		     info.group, info.state);
	REQUEST(client->ipu, IPU_DESTROY_GROUP, &group);
	return error;
}

/* All that it takes to survive a hang, its own or another's: run again, at once. */
static void run(const struct client *client, size_t number)
{
	for (int attempt = 1;; attempt++) {
		int error = run_group(client);

		if (!error)
			return;
		printf("xh2a_error=%zu:%s\n", number, strerrorname_np(error));
		if ((error != ETIMEDOUT && error != ECANCELED) ||
		    attempt == ATTEMPTS)
			errx(EXIT_FAILURE, "run %zu failed: %s", number,
			     strerror(error));
	}
}

/* Each result is written before the next input is read, so both may be pipes. */
static void run_all(const struct client *client, const char *from,
		    const char *to)
{
	const struct plan_header *header = &client->plan.header;
	void *input = malloc(header->input_size),
	     *output = malloc(header->output_size);
	FILE *inputs, *outputs;
	size_t runs = 0, got;

	if (!input || !output)
		errx(EXIT_FAILURE, "out of memory");
	inputs = fopen(from, "r");
	if (!inputs)
		err(EXIT_FAILURE, "%s", from);
	outputs = fopen(to, "w");
	if (!outputs)
		err(EXIT_FAILURE, "%s", to);

	while ((got = fread(input, 1, header->input_size, inputs)) ==
	       header->input_size) {
		copy_in(client, header->input_offset, input,
			header->input_size);
		run(client, runs++);
		copy_out(client, output, header->output_offset,
			 header->output_size);
		if (fwrite(output, header->output_size, 1, outputs) != 1 ||
		    fflush(outputs))
			err(EXIT_FAILURE, "%s", to);
	}
	if (ferror(inputs) || fclose(outputs))
		err(EXIT_FAILURE, "%s", ferror(inputs) ? from : to);
	if (got)
		errx(EXIT_FAILURE, "%s ends inside a tensor", from);
	printf("xh2a_runs=%zu\n", runs);
	fclose(inputs);
	free(input);
	free(output);
}

static unsigned int number(const char *option, unsigned long min,
			   unsigned long max)
{
	char *end;
	unsigned long value = strtoul(optarg, &end, 10);

	if (!*optarg || *end || value < min || value > max)
		errx(EXIT_USAGE, "%s takes a number from %lu to %lu", option,
		     min, max);
	return value;
}

static void parse(struct client *client, int argc, char **argv)
{
	static const struct option options[] = {
		{ "chip", required_argument, NULL, 'n' },
		{ "cores", required_argument, NULL, 'c' },
		{ "timeout", required_argument, NULL, 't' },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'V' },
		{ 0 },
	};
	int option;

	while ((option = getopt_long(argc, argv, "", options, NULL)) != -1) {
		if (option == 'n')
			client->chip = number("--chip", 0, XH2A_MAX_CHIPS - 1);
		else if (option == 'c')
			client->core_mask = number("--cores", 1, BOTH_CORES);
		else if (option == 't')
			client->timeout_ms =
				number("--timeout", 1, MAX_TIMEOUT_MS);
		else if (option == 'h')
			exit(fputs(usage, stdout) < 0);
		else if (option == 'V')
			exit(puts("m50-xh2a-client " M50_VERSION) < 0);
		else
			break;
	}
	if (option != -1 || argc - optind != 3) {
		fputs(usage, stderr);
		exit(EXIT_USAGE);
	}
}

int main(int argc, char **argv)
{
	static struct client client = { .core_mask = BOTH_CORES,
					.timeout_ms = 1000 };

	parse(&client, argc, argv);
	setlinebuf(stdout);
	plan_read(&client.plan, argv[optind]);
	load(&client);
	printf("xh2a_pid=%d\n", getpid());
	run_all(&client, argv[optind + 1], argv[optind + 2]);
	unload(&client);
	return EXIT_SUCCESS;
}
