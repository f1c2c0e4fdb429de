// SPDX-License-Identifier: MIT
/* m50-demo: classifies images, and hangs the chip halfway through them. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "demo.h"

#define TIMEOUT_MS 1000ULL

static const char usage[] =
	"Usage: m50-demo MODEL.m50 IMAGES SCORES PLAN XH2A-SCORES\n"
	"The part of 'make demo' that runs inside m50-vm. It reads raw batches\n"
	"from IMAGES, writes raw SCORES and prints what it saw as NAME=VALUE.\n"
	"m50-xh2a-client runs PLAN on the first batches, and gives XH2A-SCORES.\n";

static void report_sysfs(const char *name)
{
	struct tcim_location location;
	char path[128], value[64];
	FILE *file;

	must(tcim_device_locate(CHIP, &location));
	snprintf(path, sizeof(path), "/sys/bus/pci/devices/%s/%s", location.bdf,
		 name);
	file = must_open(path, "r");
	if (!fgets(value, sizeof(value), file))
		errx(1, "cannot read %s", path);
	fclose(file);
	value[strcspn(value, "\n")] = '\0';
	fact("%s", "%s", name, value);
}

/* Prints a line for each load, so that the account can count them. */
static struct tcim_module *load(const char *path)
{
	const struct tcim_tensor_info *in;
	struct tcim_device_info info;
	struct tcim_device *device;
	struct tcim_stream *stream;
	struct tcim_module *module;

	must(tcim_device_open(CHIP, &device));
	must(tcim_stream_create(device, 0, TIMEOUT_MS * 1000, &stream));
	must(tcim_module_load_file(device, path, NULL, &module));
	in = tcim_module_tensor(module, TCIM_INPUT, 0);
	if (!in || !in->size || !tcim_module_tensor(module, TCIM_OUTPUT, 0))
		errx(1, "the module needs an input and an output");
	must(tcim_module_set_stream(module, stream));
	must(tcim_module_set_cores(module, 1U << CLASSIFIER_CORE));
	must(tcim_device_query(device, &info));
	fact("loaded_in_generation", "%" PRIu64, info.generation);
	fact("timeout_ms", "%llu", TIMEOUT_MS);
	tcim_stream_release(stream);
	tcim_device_release(device);
	return module;
}

/*
 * Gets the second process's work going on its core, and has the third wait for that
 * core. Then dooms our next run.
 */
static void arm_hang(void)
{
	int64_t started = m50_fault_counter(CHIP, "kernels_started");

	must_fault(started);
	bystander_step();
	must_fault(m50_fault_wait(CHIP, "kernels_started", started + 1,
				  START_LIMIT_MS));
	vendor_queue();
	must_fault(m50_fault(CHIP, "hang --core %d", CLASSIFIER_CORE));
}

/* All that an application needs to survive a hang: run again. */
static void run(struct tcim_module *module, size_t batch)
{
	enum tcim_status status = tcim_module_run(module, TCIM_RUN_WAIT);

	if (status == TCIM_TIMEOUT) {
		report_sysfs("state");
		fact("timeout_in_batch", "%zu", batch);
		bystander_step();
		status = tcim_module_run(module, TCIM_RUN_WAIT);
	}
	must(status);
}

static void classify(struct tcim_module *module, FILE *images, FILE *scores)
{
	const struct tcim_tensor_info *in, *out;
	struct stat info;
	size_t batches;
	void *data;

	in = tcim_module_tensor(module, TCIM_INPUT, 0);
	out = tcim_module_tensor(module, TCIM_OUTPUT, 0);
	data = malloc(in->size + out->size);
	if (!data || fstat(fileno(images), &info))
		err(1, "cannot read the images");
	batches = info.st_size / in->size;
	fact("batches", "%zu", batches);

	for (size_t batch = 0; batch < batches; batch++) {
		if (fread(data, in->size, 1, images) != 1)
			errx(1, "cannot read the images");
		must(tcim_module_set_input(module, in->name, NULL, data,
					   in->size));
		if (batch == batches / 2)
			arm_hang();
		run(module, batch);
		must(tcim_module_get_output(module, out->name, NULL, data,
					    out->size));
		if (fwrite(data, out->size, 1, scores) != 1)
			err(1, "cannot write the scores");
	}
	free(data);
}

int main(int argc, char **argv)
{
	struct tcim_module *module;
	FILE *images, *scores;

	if (argc == 2 && !strcmp(argv[1], "--version"))
		return puts("m50-demo " M50_VERSION) < 0;
	if (argc == 2 && !strcmp(argv[1], "--help"))
		return fputs(usage, stdout) < 0;
	if (argc != 6) {
		fputs(usage, stderr);
		return 2;
	}

	/* All three processes print facts, so each line must go out whole. */
	setlinebuf(stdout);
	bystander_fork();
	fact("classifier_pid", "%d", getpid());
	images = must_open(argv[2], "r");
	scores = must_open(argv[3], "w");
	module = load(argv[1]);
	vendor_start(argv[4], must_open(argv[2], "r"), must_open(argv[5], "w"),
		     module);
	classify(module, images, scores);
	fclose(images);
	if (fclose(scores))
		err(1, "%s", argv[3]);
	bystander_wait();
	tcim_module_release(module);

	report_sysfs("reset_count");
	report_sysfs("last_reset_rung");
	report_sysfs("last_reset_duration_us");
	report_sysfs("drain_ms");
	report_sysfs("generation");
	report_sysfs("stats/reruns");
	fact("chip_hangs", "%" PRId64, m50_fault_counter(CHIP, "hangs"));
	fact("chip_resets", "%" PRId64, m50_fault_counter(CHIP, "ipu_resets"));

	vendor_finish();
	return 0;
}
