// SPDX-License-Identifier: MIT
/* tcim-run: runs a module on .npy files. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "run.h"

static struct tally tally = { .lock = PTHREAD_MUTEX_INITIALIZER };
static struct options options;

static void run(struct tcim_device *device)
{
	struct tcim_module *module;
	struct batch batch = { 0 };
	enum tcim_status status;

	status = tcim_module_load_file(device, options.model, NULL, &module);
	if (status) {
		complain_status(status);
		return;
	}
	tally.loads = !!device;

	if (batch_read(&batch, &options, module) && save_check(&options) &&
	    device && workers_run(&options, device, module, &batch, &tally)) {
		if (tally.mismatches)
			complain(
				"%" PRIu64 " of %" PRIu64
				" results differ from the first, so none is saved",
				tally.mismatches, tally.runs);
		else
			save_outputs(&options.outputs, batch.outputs);
	}
	batch_free(&batch);
	tcim_module_release(module);
}

int main(int argc, char **argv)
{
	struct tcim_device *device = NULL;
	enum tcim_status status;

	options_parse(argc, argv, &options);
	status = tcim_device_open(options.device, &device);
	if (status)
		complain_status(status);
	/* Even with no chip, say what is wrong with the files. */
	run(device);
	tcim_device_release(device);

	report_print(&tally, options.json);
	if (fflush(stdout) || ferror(stdout))
		complain("cannot print the report: %s", strerror(errno));
	return complained() ? EXIT_FAILURE : EXIT_SUCCESS;
}
