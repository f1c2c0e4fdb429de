// SPDX-License-Identifier: MIT
/* How busy a chip is, from the driver's files in sysfs. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "../shim/device.h"

/* The driver counts in hundredths of a percent. */
#define LOAD_PER_PERCENT 100.0F

/* Returns 0 or a positive errno. */
static int add_load(const struct tcim_device *device, unsigned int core,
		    unsigned long *sum)
{
	char path[80], text[16] = "";
	struct stat st;
	int fd, err;

	if (fstat(device->fd, &st))
		return errno;
	snprintf(path, sizeof(path), "/sys/dev/char/%u:%u/device/core%u_load",
		 major(st.st_rdev), minor(st.st_rdev), core);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return errno == ENOENT ? ENOTTY : errno;
	err = read(fd, text, sizeof(text) - 1) < 0 ? errno : 0;
	close(fd);
	*sum += strtoul(text, NULL, 10);
	return err;
}

enum tcim_status tcim_device_utilization(struct tcim_device *device,
					 float *percent)
{
	struct tcim_device_info info;
	enum tcim_status status = tcim_device_query(device, &info);
	unsigned long sum = 0;
	int err;

	if (status)
		return status;
	err = info.state == TCIM_STATE_LOST ? ENODEV : 0;
	for (uint32_t left = info.core_mask; left && !err; left &= left - 1)
		err = add_load(device, __builtin_ctz(left), &sum);
	if (err)
		return device_fail(device, "cannot read its load", err);
	*percent = sum / LOAD_PER_PERCENT / __builtin_popcount(info.core_mask);
	return TCIM_OK;
}
