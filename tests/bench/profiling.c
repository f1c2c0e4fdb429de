// SPDX-License-Identifier: MIT
/* What tcim-prof costs the demo's network, and what the library's hooks cost when off. */
#include <stdlib.h>

#include <tcim/tcim.h>

#include "bench.h"

#define RUNS 200
#define CALLS 1000000
#define WORKLOAD "build/tests/bench/bench demo_inference"
#define RECORD "build/bin/tcim-prof record -o /tmp/profile -- "

/* Runs in a process of its own, for profiling_on. */
TEST(demo_inference)
{
	const struct tcim_tensor_info *in, *out;
	struct tcim_device *device;
	struct tcim_module *module;
	int64_t start;
	void *data;

	CHECK_OK(tcim_device_open(CHIP, &device));
	CHECK_OK(tcim_module_load_file(device, "build/bench/demo.m50", NULL,
				       &module));
	in = tcim_module_tensor(module, TCIM_INPUT, 0);
	out = tcim_module_tensor(module, TCIM_OUTPUT, 0);
	data = shared_alloc(in->size + out->size);

	start = now_ns();
	for (int i = 0; i < RUNS; i++) {
		CHECK_OK(tcim_module_set_input(module, in->name, NULL, data,
					       in->size));
		CHECK_OK(tcim_module_run(module, TCIM_RUN_WAIT));
		CHECK_OK(tcim_module_get_output(module, out->name, NULL,
						(char *)data + in->size,
						out->size));
	}
	figure("inference_ns", (double)(now_ns() - start) / RUNS);
}

static double inference_ns(const char *command)
{
	static const char prefix[] = "# figure inference_ns ";
	FILE *output = popen(command, "r");
	char line[256];
	double ns = 0;

	CHECK(output);
	while (fgets(line, sizeof(line), output)) {
		if (!strncmp(line, prefix, strlen(prefix)))
			ns = strtod(line + strlen(prefix), NULL);
	}
	CHECK_OK(pclose(output));
	CHECK(ns > 0);
	return ns;
}

TEST_WITHIN(profiling_on, 1800)
{
	static struct samples ratios, plain;

	for (int round = 0; round < MANY_ROUNDS; round++) {
		double off = inference_ns(WORKLOAD);

		sample(&plain, off / 1000);
		sample(&ratios, inference_ns(RECORD WORKLOAD) / off);
	}
	figure_range("demo_inference_us", &plain);
	figure_range("recording_vs_plain", &ratios);
}

/* An empty copy does little but pass the hook, so this bounds the hook's cost. */
TEST(profiling_off)
{
	struct tcim_device *device;
	struct tcim_buffer *buffer;
	int64_t start;

	CHECK_OK(tcim_device_open(CHIP, &device));
	CHECK_OK(tcim_buffer_create(device, 4096, 0, &buffer));
	start = now_ns();
	for (int i = 0; i < CALLS; i++)
		CHECK_OK(tcim_buffer_write(buffer, 0, NULL, 0));
	figure("unrecorded_call_ns", (double)(now_ns() - start) / CALLS);
}
