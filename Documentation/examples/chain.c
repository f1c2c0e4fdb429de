// SPDX-License-Identifier: MIT
/*
 * Feeds one module's output to another on the chip, through any hang. Neither may
 * have state: chain FIRST.m50 SECOND.m50 <INPUT >OUTPUT
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <tcim/tcim.h>

#define MAX_ATTEMPTS 4

static void check(enum tcim_status status)
{
	if (status != TCIM_OK)
		errx(1, "%s: %s", tcim_status_name(status), tcim_last_error());
}

static const struct tcim_tensor_info *port(struct tcim_module *module,
					   enum tcim_side side)
{
	if (tcim_module_count(module, side) != 1)
		errx(1, "each module needs one input and one output");
	return tcim_module_tensor(module, side, 0);
}

/* Starts over from the first module, as a reset may have wiped its output. */
static void run_both(struct tcim_module *first, struct tcim_module *second)
{
	for (int attempt = 1;; attempt++) {
		enum tcim_status status;

		check(tcim_module_run(first, 0));
		status = tcim_module_run(second, TCIM_RUN_WAIT);
		if (attempt == MAX_ATTEMPTS ||
		    (status != TCIM_TIMEOUT && status != TCIM_ERR_KERNEL &&
		     status != TCIM_SESSION_EXPIRED)) {
			check(status);
			return;
		}
		warnx("%s, trying again", tcim_status_name(status));
	}
}

int main(int argc, char **argv)
{
	struct tcim_load_options options = { 0 };
	const struct tcim_tensor_info *in, *out;
	struct tcim_module *first, *second;
	struct tcim_device *device;
	struct tcim_stream *stream;
	struct tcim_buffer *link;
	char *data;

	if (argc != 3)
		errx(2, "usage: chain FIRST.m50 SECOND.m50 <INPUT >OUTPUT");
	check(tcim_device_open(tcim_device_default(), &device));
	check(tcim_pool_create(&options.pool));
	check(tcim_module_load_file(device, argv[1], &options, &first));
	check(tcim_module_load_file(device, argv[2], &options, &second));

	/* One stream keeps the two in order. */
	check(tcim_module_get_stream(first, &stream));
	check(tcim_module_set_stream(second, stream));
	check(tcim_module_get_device_buffer(
		first, TCIM_OUTPUT, port(first, TCIM_OUTPUT)->name, &link));
	check(tcim_module_bind(second, TCIM_INPUT,
			       port(second, TCIM_INPUT)->name, link));

	in = port(first, TCIM_INPUT);
	out = port(second, TCIM_OUTPUT);
	data = malloc(in->size + out->size);
	if (!data || fread(data, 1, in->size, stdin) != in->size)
		errx(1, "cannot read %zu bytes of input", in->size);
	check(tcim_module_set_input(first, in->name, NULL, data, in->size));
	run_both(first, second);
	check(tcim_module_get_output(second, out->name, NULL, data, out->size));
	if (fwrite(data, 1, out->size, stdout) != out->size || fflush(stdout))
		err(1, "cannot write the output");

	free(data);
	tcim_buffer_release(link);
	tcim_stream_release(stream);
	tcim_module_release(first);
	tcim_module_release(second);
	tcim_pool_release(options.pool);
	tcim_device_release(device);
	return 0;
}
