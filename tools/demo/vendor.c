// SPDX-License-Identifier: MIT
/* The third process: m50-xh2a-client, which gets one batch of images at a time. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "demo.h"
#include "m50_xh2a.h"

#define CLIENT "m50-xh2a-client"
#define POLL_US 1000

static struct {
	pid_t pid;
	FILE *images, *scores; /* the files */
	FILE *to, *from; /* the pipes */
	size_t input_size, output_size;
} client;

static void pass_on(FILE *from, FILE *to, size_t size)
{
	void *data = malloc(size);

	if (!data || fread(data, size, 1, from) != 1 ||
	    fwrite(data, size, 1, to) != 1 || fflush(to))
		errx(1, "a batch did not get through " CLIENT);
	free(data);
}

static void send_batch(void)
{
	pass_on(client.images, client.to, client.input_size);
}

static void receive_scores(void)
{
	pass_on(client.from, client.scores, client.output_size);
}

static _Noreturn void become_client(const char *plan, int input, int output)
{
	char cores[8], inputs[32], outputs[32];

	snprintf(cores, sizeof(cores), "%u", 1U << BYSTANDER_CORE);
	/* dup() gives descriptors that outlast the exec. */
	snprintf(inputs, sizeof(inputs), "/dev/fd/%d", dup(input));
	snprintf(outputs, sizeof(outputs), "/dev/fd/%d", dup(output));
	execlp(CLIENT, CLIENT, "--cores", cores, plan, inputs, outputs, NULL);
	err(1, CLIENT);
}

void vendor_start(const char *plan, FILE *images, FILE *scores,
		  const struct tcim_module *module)
{
	int to[2], from[2];

	if (pipe2(to, O_CLOEXEC) || pipe2(from, O_CLOEXEC))
		err(1, "pipe");
	client.pid = fork();
	if (client.pid < 0)
		err(1, "fork");
	if (!client.pid)
		become_client(plan, to[0], from[1]);
	close(to[0]);
	close(from[1]);
	client.to = fdopen(to[1], "w");
	client.from = fdopen(from[0], "r");
	if (!client.to || !client.from)
		err(1, "fdopen");
	client.images = images;
	client.scores = scores;
	client.input_size = tcim_module_tensor(module, TCIM_INPUT, 0)->size;
	client.output_size = tcim_module_tensor(module, TCIM_OUTPUT, 0)->size;

	send_batch();
	receive_scores();
}

/* The file says "running", or has the number and arguments of a call that sleeps. */
static bool is_executing(void)
{
	char path[32], text[256] = "", *rest;
	FILE *file;

	if (waitpid(client.pid, NULL, WNOHANG))
		errx(1, CLIENT " ended early");
	snprintf(path, sizeof(path), "/proc/%d/syscall", client.pid);
	file = must_open(path, "r");
	if (!fgets(text, sizeof(text), file))
		err(1, "%s", path);
	fclose(file);
	if (strtol(text, &rest, 10) != SYS_ioctl)
		return false;
	rest = strchr(rest + 1, ' ');
	return rest &&
	       (uint32_t)strtoul(rest, NULL, 16) == XH2A_IPU_EXECUTE_GROUP;
}

void vendor_queue(void)
{
	send_batch();
	for (int ms = 0; !is_executing(); ms++) {
		if (ms == START_LIMIT_MS)
			errx(1, "the group of " CLIENT
				" did not wait for its core");
		usleep(POLL_US);
	}
	fact("xh2a_waited_in_run", "%d", 1);
}

void vendor_finish(void)
{
	int status;

	receive_scores();
	must_fault(m50_fault(CHIP, "hang --core %d", BYSTANDER_CORE));
	send_batch();
	receive_scores();
	fclose(client.to);
	fclose(client.from);
	if (waitpid(client.pid, &status, 0) != client.pid || status)
		errx(1, CLIENT " failed");
}
