// SPDX-License-Identifier: MIT
/* Finds the chips, and reaches their attributes and their models. */
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdarg.h>

#include "harness.h"

#define DEVICES "/sys/bus/pci/devices/"

#define FORMAT(text, fmt)                               \
	do {                                            \
		va_list ap;                             \
		va_start(ap, fmt);                      \
		vsnprintf(text, sizeof(text), fmt, ap); \
		va_end(ap);                             \
	} while (0)

static char addresses[MAX_CHIPS][16];
static int chips = -1;

const char *file_read(const char *fmt, ...)
{
	static __thread char text[4096];
	char path[PATH_MAX];
	ssize_t size;
	int fd;

	FORMAT(path, fmt);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	size = fd < 0 ? -1 : read(fd, text, sizeof(text) - 1);
	if (size < 0)
		FAIL("cannot read %s: %s", path, strerror(errno));
	close(fd);
	text[size - (size && text[size - 1] == '\n')] = '\0';
	return text;
}

static int64_t number_in(const char *name, const char *text)
{
	char *end;
	int64_t value = strtoll(text, &end, 0);

	if (end == text || *end)
		FAIL("%s is no number: %s", name, text);
	return value;
}

int64_t file_number(const char *path)
{
	return number_in(path, file_read("%s", path));
}

int file_write(const char *path, const char *fmt, ...)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	char text[256];
	int ret;

	if (fd < 0)
		return -errno;
	FORMAT(text, fmt);
	ret = write(fd, text, strlen(text)) < 0 ? -errno : 0;
	close(fd);
	return ret;
}

int chip_count(void)
{
	glob_t found;

	if (chips >= 0)
		return chips;
	chips = 0;
	CHECK_OK(glob(DEVICES "*", 0, NULL, &found));
	for (size_t i = 0; i < found.gl_pathc && chips < MAX_CHIPS; i++) {
		const char *path = found.gl_pathv[i];

		if (!strcmp(file_read("%s/vendor", path), "0x1f6b"))
			snprintf(addresses[chips++], sizeof(addresses[0]), "%s",
				 path + strlen(DEVICES));
	}
	globfree(&found);
	return chips;
}

void need_chips(int count)
{
	if (chip_count() < count)
		FAIL("needs %d chips, and the machine has %d", count,
		     chip_count());
}

bool have_fault_injection(void)
{
	return !access("/sys/kernel/debug/failslab", F_OK);
}

void need_fault_injection(void)
{
	if (!have_fault_injection())
		skip("this kernel has no fault injection");
}

bool linux_is_before(long major, long minor)
{
	char *rest;
	long found = strtol(file_read("/proc/sys/kernel/osrelease"), &rest, 10);

	return found < major ||
	       (found == major && strtol(rest + 1, NULL, 10) < minor);
}

int64_t swiotlb_used(void)
{
	return file_number("/sys/kernel/debug/swiotlb/io_tlb_used");
}

void need_suspend(void)
{
	if (linux_is_before(6, 9))
		skip("before Linux 6.9, a suspend ends the VM's shared folders");
}

const char *chip_address(int chip)
{
	CHECK(chip >= 0 && chip < chip_count());
	return addresses[chip];
}

const char *chip_node(int chip)
{
	static __thread char node[32];
	const char *name;
	char pattern[80];
	glob_t found;

	snprintf(pattern, sizeof(pattern),
		 DEVICES "%s/{accel/accel,drm/renderD}*", chip_address(chip));
	if (glob(pattern, GLOB_BRACE, NULL, &found))
		return NULL;
	name = strrchr(found.gl_pathv[0], '/');
	snprintf(node, sizeof(node), "/dev/%s%s",
		 strstr(name, "accel") ? "accel" : "dri", name);
	globfree(&found);
	return node;
}

bool chip_opens(int chip)
{
	const char *node = chip_node(chip);
	int fd = node ? open(node, O_RDWR | O_CLOEXEC) : -1;

	return fd >= 0 && !close(fd);
}

int chip_open(int chip)
{
	const char *node = chip_node(chip);

	if (!node)
		FAIL("the driver is not bound to chip %d", chip);
	return CHECK_SYS(open(node, O_RDWR | O_CLOEXEC));
}

const char *sysfs_text(int chip, const char *name)
{
	return file_read(DEVICES "%s/%s", chip_address(chip), name);
}

int64_t sysfs_number(int chip, const char *name)
{
	return number_in(name, sysfs_text(chip, name));
}

bool sysfs_is(int chip, const char *name, const char *text)
{
	return !strcmp(sysfs_text(chip, name), text);
}

int sysfs_write(int chip, const char *name, const char *fmt, ...)
{
	char path[PATH_MAX];
	char text[256];

	snprintf(path, sizeof(path), DEVICES "%s/%s", chip_address(chip), name);
	FORMAT(text, fmt);
	return file_write(path, "%s", text);
}

void wait_state(int chip, const char *state)
{
	int64_t began = now_ns();

	while (!sysfs_is(chip, "state", state)) {
		if (!pause_since(began))
			FAIL("chip %d is %s, not %s", chip,
			     sysfs_text(chip, "state"), state);
	}
}

void fault(int chip, const char *fmt, ...)
{
	char command[256];

	FORMAT(command, fmt);
	if (m50_fault(chip, "%s", command))
		FAIL("m50-fault %d %s: %s", chip, command, m50_fault_error());
}

int64_t model_counter(int chip, const char *key)
{
	int64_t value = m50_fault_counter(chip, key);

	if (value < 0)
		FAIL("%s of chip %d: %s", key, chip, m50_fault_error());
	return value;
}

void model_wait(int chip, const char *key, int64_t min)
{
	if (m50_fault_wait(chip, key, min, PATIENCE / MS))
		FAIL("%s of chip %d: %s", key, chip, m50_fault_error());
}
