// SPDX-License-Identifier: MIT
/* Runs a module once, through any hang: retry MODEL.m50 <INPUT >OUTPUT */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <tcim/tcim.h>
#include <unistd.h>

#define MAX_ATTEMPTS 4

/* A failed run may leave large state half updated, so that repeating it would be wrong. */
static bool has_state(const struct tcim_module *module)
{
	for (unsigned int i = 0; i < tcim_module_count(module, TCIM_INPUT); i++)
		if (tcim_module_tensor(module, TCIM_INPUT, i)->state)
			return true;
	return false;
}

/* The inputs stay set from one attempt to the next. */
static enum tcim_status run_with_retries(struct tcim_module *module)
{
	for (int attempt = 1;; attempt++) {
		enum tcim_status status =
			tcim_module_run(module, TCIM_RUN_WAIT);

		if (status == TCIM_OK || attempt == MAX_ATTEMPTS ||
		    has_state(module))
			return status;
		/* After TIMEOUT, unlike these two, the chip is ready. */
		if (status == TCIM_UNAVAILABLE || status == TCIM_ERR_KERNEL)
			usleep(100000);
		else if (status != TCIM_TIMEOUT)
			return status;
		warnx("%s, trying again", tcim_status_name(status));
	}
}

static void check(enum tcim_status status)
{
	if (status != TCIM_OK)
		errx(1, "%s: %s", tcim_status_name(status), tcim_last_error());
}

int main(int argc, char **argv)
{
	const struct tcim_tensor_info *in, *out;
	struct tcim_device *device;
	struct tcim_module *module;
	char *data;

	if (argc != 2)
		errx(2, "usage: retry MODEL.m50 <INPUT >OUTPUT");
	check(tcim_device_open(tcim_device_default(), &device));
	check(tcim_module_load_file(device, argv[1], NULL, &module));
	in = tcim_module_tensor(module, TCIM_INPUT, 0);
	out = tcim_module_tensor(module, TCIM_OUTPUT, 0);
	if (!in || !out)
		errx(1, "the module needs an input and an output");
	data = malloc(in->size + out->size);
	if (!data || fread(data, 1, in->size, stdin) != in->size)
		errx(1, "cannot read %zu bytes of input", in->size);

	check(tcim_module_set_input(module, in->name, NULL, data, in->size));
	check(run_with_retries(module));
	check(tcim_module_get_output(module, out->name, NULL, data, out->size));

	if (fwrite(data, 1, out->size, stdout) != out->size || fflush(stdout))
		err(1, "cannot write the output");
	free(data);
	tcim_module_release(module);
	tcim_device_release(device);
	return 0;
}
