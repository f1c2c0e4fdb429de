// SPDX-License-Identifier: MIT
/* Settings, the module and QEMU. */
#include <fcntl.h>
#include <glob.h>
#include <json-c/json.h>
#include <linux/pci_regs.h>
#include <stdarg.h>
#include <sys/syscall.h>

#include "scenario.h"

static void report_errors_through(const char *path)
{
	int fd = CHECK_SYS(open(path, O_RDWR));
	uint8_t config[PCI_CFG_SPACE_SIZE];

	CHECK_EQ(read(fd, config, sizeof(config)), sizeof(config));
	for (int at = config[PCI_CAPABILITY_LIST]; at;
	     at = config[at + PCI_CAP_LIST_NEXT]) {
		uint8_t control = config[at + PCI_EXP_DEVCTL] |
				  PCI_EXP_DEVCTL_CERE | PCI_EXP_DEVCTL_NFERE |
				  PCI_EXP_DEVCTL_FERE | PCI_EXP_DEVCTL_URRE;

		if (config[at] == PCI_CAP_ID_EXP)
			CHECK_EQ(pwrite(fd, &control, 1, at + PCI_EXP_DEVCTL),
				 1);
	}
	close(fd);
}

void need_error_reports(void)
{
	glob_t ports;

	if (!linux_is_before(6, 0))
		return;
	CHECK_OK(glob("/sys/bus/pci/drivers/pcieport/*:*/config", 0, NULL,
		      &ports));
	for (size_t i = 0; i < ports.gl_pathc; i++)
		report_errors_through(ports.gl_pathv[i]);
	globfree(&ports);
}

void set(int chip, const char *name, int64_t value)
{
	CHECK_OK(sysfs_write(chip, name, "%lld", (long long)value));
}

void set_parameter(const char *name, int64_t value)
{
	char path[80];

	snprintf(path, sizeof(path), "/sys/module/m50/parameters/%s", name);
	CHECK_OK(file_write(path, "%lld", (long long)value));
}

void be_patient(void)
{
	set_parameter("firmware_timeout_ms", PATIENT);
	set_parameter("selftest_timeout_ms", PATIENT);
	set_parameter("reset_timeout_ms", PATIENT);
	set_parameter("dma_timeout_ms", PATIENT);
}

void be_impatient(void)
{
	set_parameter("firmware_timeout_ms", 250);
	set_parameter("reset_timeout_ms", 1000);
}

void repeat_dma_fault(const char *command)
{
	for (int i = 0; i < 3; i++) {
		int64_t resets = model_counter(0, "ipu_resets");

		/* The next fault is armed after the self-test's own transfers. */
		model_wait(0, "resets_held", 1);
		fault(0, "ipu-hold");
		fault(0, "reset-release");
		model_wait(0, "ipu_resets", resets + 1);
		model_wait(0, "busy_tiles", 8);
		if (i < 2) {
			fault(0, "%s", command);
			fault(0, "reset-hold ipu");
		}
		fault(0, "ipu-release");
	}
}

void check_with_three_aborts(void (*check)(void *), void *arg)
{
	pid_t pid;

	fault(0, "reset-hold ipu");
	fault(0, "dma-abort");
	pid = child_start(check, arg);
	repeat_dma_fault("dma-abort");
	CHECK_OK(child_wait(pid));
}

int64_t model_resets(int chip)
{
	return model_counter(chip, "reset_requests") +
	       model_counter(chip, "flrs") +
	       model_counter(chip, "chip_resets") +
	       model_counter(chip, "bus_resets");
}

static struct json_object *ask(const char *command, const char *arguments)
{
	struct json_object *result = m50_qmp(command, arguments);

	if (!result)
		FAIL("%s %s: %s", command, arguments, m50_fault_error());
	return result;
}

void qmp(const char *command, const char *fmt, ...)
{
	char arguments[256];
	va_list ap;

	va_start(ap, fmt);
	vsnprintf(arguments, sizeof(arguments), fmt, ap);
	va_end(ap);
	json_object_put(ask(command, arguments));
}

void check_property(int chip, const char *name, const char *value)
{
	struct json_object *result;
	char arguments[128];

	snprintf(arguments, sizeof(arguments),
		 "{\"path\": \"m50-%d\", \"property\": \"%s\"}", chip, name);
	result = ask("qom-get", arguments);
	if (strcmp(json_object_to_json_string(result), value) != 0)
		FAIL("the case needs %s=%s on chip %d", name, value, chip);
	json_object_put(result);
}

static int64_t vmstat(const char *name)
{
	FILE *file = fopen("/proc/vmstat", "re");
	char line[80];

	CHECK(file);
	do
		CHECK(fgets(line, sizeof(line), file));
	while (strncmp(line, name, strlen(name)) != 0);
	fclose(file);
	return strtoll(line + strlen(name), NULL, 10);
}

int64_t pinned_pages(void)
{
	CHECK_OK(file_write("/proc/sys/vm/stat_refresh", "1"));
	return vmstat("nr_foll_pin_acquired") - vmstat("nr_foll_pin_released");
}

static void prove_locking(bool on)
{
	const char *path = "/proc/sys/kernel/prove_locking";

	if (!access(path, F_OK))
		CHECK_OK(file_write(path, "%d", on));
}

void hotplug_begin(void)
{
	prove_locking(false);
}

void hotplug_end(void)
{
	/* This waits for a lock that pciehp holds until it is done. */
	CHECK_OK(file_write("/sys/bus/pci/rescan", "1"));
	prove_locking(true);
}

void driver_unbind(int chip)
{
	CHECK_OK(file_write("/sys/bus/pci/drivers/m50/unbind", "%s",
			    chip_address(chip)));
}

int driver_bind(int chip)
{
	return file_write("/sys/bus/pci/drivers/m50/bind", "%s",
			  chip_address(chip));
}

void module_reload(const char *extra)
{
	long memory = strtol(file_read("/sys/module/m50/parameters/memory_mib"),
			     NULL, 10);
	long selftest = strtol(
		file_read("/sys/module/m50/parameters/selftest_timeout_ms"),
		NULL, 10);
	int fd = CHECK_SYS(open(getenv("M50_MODULE") ?: "", O_RDONLY));
	char options[256], size[32] = "";

	if (memory)
		snprintf(size, sizeof(size), "memory_mib=%ld", memory);
	snprintf(options, sizeof(options), "%s selftest_timeout_ms=%ld %s",
		 size, selftest, extra);
	CHECK_SYS(syscall(SYS_delete_module, "m50", O_NONBLOCK));
	CHECK_SYS(syscall(SYS_finit_module, fd, options, 0));
	close(fd);
}
