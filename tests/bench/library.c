// SPDX-License-Identifier: MIT
/* What libtcim costs, on the modules that modules.py writes. */
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <tcim/tcim.h>

#include "bench.h"

#define RUNS 200

static struct tcim_module *module_load(const char *path,
				       struct tcim_device **device)
{
	struct tcim_module *module;

	if (tcim_device_open(CHIP, device) ||
	    tcim_module_load_file(*device, path, NULL, &module))
		FAIL("%s", tcim_last_error());
	return module;
}

struct inferences {
	struct tcim_module *module;
	const float *y;
	int count;
};

static void infer(void *arg)
{
	const struct inferences *what = arg;

	for (int i = 0; i < what->count; i++)
		CHECK_OK(tcim_module_run(what->module, TCIM_RUN_WAIT));
	CHECK(*what->y == 7);
}

TEST(library_system_calls)
{
	struct tcim_device *device;
	struct tcim_module *module =
		module_load("build/bench/chain.m50", &device);
	struct tcim_buffer *x, *y;
	struct inferences what = { .module = module, .count = 1 };
	int64_t kernels, first;

	CHECK_OK(tcim_buffer_create(device, 4096, TCIM_BUFFER_HOST, &x));
	CHECK_OK(tcim_buffer_create(device, 4096, TCIM_BUFFER_HOST, &y));
	CHECK_OK(tcim_module_bind(module, TCIM_INPUT, "x", x));
	CHECK_OK(tcim_module_bind(module, TCIM_OUTPUT, "y", y));
	*(float *)tcim_buffer_data(x) = 7;
	what.y = tcim_buffer_data(y);

	/* The calls are counted in a child, whose first run loads its own copy. */
	first = count_system_calls(infer, &what);
	what.count += RUNS;
	kernels = model_counter(CHIP, "kernels_finished");
	figure("syscalls_per_inference",
	       (double)(count_system_calls(infer, &what) - first) / RUNS);
	CHECK_EQ(model_counter(CHIP, "kernels_finished") - kernels,
		 32LL * what.count);
}

static int64_t field(const char *path, const char *name)
{
	FILE *file = fopen(path, "r");
	int64_t value = 0;
	char line[128];

	CHECK(file);
	while (fgets(line, sizeof(line), file)) {
		if (!strncmp(line, name, strlen(name)))
			value = strtoll(line + strlen(name), NULL, 10);
	}
	fclose(file);
	return value;
}

/* All that is in use and is neither page cache nor any process's own, in KiB. */
static int64_t kernel_kib(void)
{
	const char *const others[] = { "MemFree:", "Active(file):",
				       "Inactive(file):", "AnonPages:",
				       "KReclaimable:" };
	int64_t kib = field("/proc/meminfo", "MemTotal:");

	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		kib -= field("/proc/meminfo", others[i]);
	return kib;
}

static void load_large(void *unused)
{
	struct tcim_device *device;

	(void)unused;
	module_load("build/bench/large.m50", &device);
	CHECK_GE(sysfs_number(CHIP, "memory_used"), 2048 * MIB);
}

static int64_t bus_bytes(void)
{
	return model_counter(CHIP, "dma_bytes") +
	       model_counter(CHIP, "mmio_bytes");
}

TEST(library_bus_bytes)
{
	const char *path = "build/bench/medium.m50";
	int64_t before = bus_bytes();
	struct tcim_device *device;
	struct stat file;

	CHECK_SYS(stat(path, &file));
	module_load(path, &device);
	figure("bus_bytes_per_loaded_byte",
	       (double)(bus_bytes() - before) / (double)file.st_size);
}

TEST_WITHIN(library_large_module, 600)
{
	int64_t before = kernel_kib(), anonymous = 0, kernel = 0;
	pid_t pid = child_start(load_large, NULL);
	char path[40];
	int status;

	snprintf(path, sizeof(path), "/proc/%d/status", pid);
	while (!CHECK_SYS(waitpid(pid, &status, WNOHANG))) {
		int64_t own = field(path, "RssAnon:");
		int64_t grown = kernel_kib() - before;

		anonymous = MAX(anonymous, own);
		kernel = MAX(kernel, grown);
		usleep(50000);
	}
	CHECK_OK(status);
	figure("load_2gib_anonymous_mib", anonymous / 1024.0);
	figure("load_2gib_kernel_mib", kernel / 1024.0);
}
