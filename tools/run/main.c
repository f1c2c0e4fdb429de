// SPDX-License-Identifier: MIT
/* tcim-run: runs a module on .npy files. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "run.h"

static struct tally tally = { .lock = PTHREAD_MUTEX_INITIALIZER };
static struct options options;
static struct tcim_device *devices[TCIM_MAX_CHIPS];
static struct tcim_placement placement = { .devices = devices };
static unsigned int numbers[TCIM_MAX_CHIPS];

/* After a failure there are no chips, and a module can only be described. */
static void open_devices(unsigned int count)
{
	for (unsigned int i = placement.count; i < count; i++) {
		enum tcim_status status = TCIM_OK;

		if (i < options.num_devices)
			status = tcim_device_find(options.devices[i],
						  &numbers[i]);
		else
			numbers[i] = i ? numbers[i - 1] + 1 :
					 tcim_device_default();
		if (!status)
			status = tcim_device_open(numbers[i], &devices[i]);
		if (status) {
			complain_status(status);
			placement.count = 0;
			return;
		}
		placement.count++;
	}
}

static enum tcim_status load(struct tcim_module **module)
{
	enum tcim_status status = tcim_module_load_file_on(
		&placement, options.model, NULL, module);

	if (status != TCIM_INVALID_ARGUMENT || placement.count != 1)
		return status;

	/* It may be split, and need the chips that follow. */
	status = tcim_module_load_file(NULL, options.model, NULL, module);
	if (status)
		return status;
	open_devices(tcim_module_chips(*module));
	tcim_module_release(*module);
	return tcim_module_load_file_on(&placement, options.model, NULL,
					module);
}

static void run(void)
{
	struct tcim_module *module;
	struct batch batch = { 0 };
	enum tcim_status status = load(&module);

	if (status) {
		complain_status(status);
		return;
	}
	tally.loads = !!placement.count;

	if (batch_read(&batch, &options, module) && save_check(&options) &&
	    placement.count &&
	    workers_run(&options, &placement, module, &batch, &tally)) {
		if (tally.mismatches)
			complain(
				"%" PRIu64 " of %" PRIu64
				" results differ from the first, so none is saved",
				tally.mismatches, tally.runs);
		else
			save_outputs(&options.outputs, batch.outputs);
	}
	tally.num_routes = tcim_module_routes(module, tally.routes,
					      TCIM_MAX_ROUTE_CHOICES);
	batch_free(&batch);
	tcim_module_release(module);
}

int main(int argc, char **argv)
{
	reserve_standard_streams();
	options_parse(argc, argv, &options);
	placement.flags = options.links_only ? TCIM_LINKS_ONLY : 0;
	open_devices(options.num_devices ?: 1);
	/* Even with no chip, say what is wrong with the files. */
	run();
	for (unsigned int i = 0; i < TCIM_MAX_CHIPS; i++)
		tcim_device_release(devices[i]);

	report_print(&tally, options.json);
	if (fflush(stdout) || ferror(stdout))
		complain("cannot print the report: %s", strerror(errno));
	return complained() ? EXIT_FAILURE : EXIT_SUCCESS;
}
