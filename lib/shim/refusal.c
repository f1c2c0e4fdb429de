// SPDX-License-Identifier: MIT
/* Working out why a chip cannot be had. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <grp.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "modalias.h"
#include "refusal.h"
#include "status.h"

#define CARDS "/sys/bus/pci/devices/*/modalias"
#define GROUP_READ_WRITE (S_IRGRP | S_IWGRP)

static bool any_path(const char *pattern, bool (*test)(const char *path))
{
	bool found = false;
	glob_t paths;

	if (glob(pattern, 0, NULL, &paths))
		return false;
	for (size_t i = 0; !found && i < paths.gl_pathc; i++)
		found = !test || test(paths.gl_pathv[i]);
	globfree(&paths);
	return found;
}

static bool is_m50_modalias(const char *path)
{
	FILE *file = fopen(path, "re");
	char text[MODALIAS_SIZE];
	bool match;

	if (!file)
		return false;
	match = fgets(text, sizeof(text), file) && modalias_is_m50(text);
	fclose(file);
	return match;
}

static bool has_another_driver(const char *modalias)
{
	char path[PATH_MAX], driver[PATH_MAX];

	snprintf(path, sizeof(path), "%.*s/driver",
		 (int)(strrchr(modalias, '/') - modalias), modalias);
	return is_m50_modalias(modalias) && realpath(path, driver) &&
	       strcmp(driver, DRIVER_DIR) != 0;
}

static bool driver_has_a_card(void)
{
	return any_path(DRIVER_DIR "/*/accel", NULL) ||
	       any_path(DRIVER_DIR "/*/drm", NULL);
}

enum tcim_status refuse_no_chip(void)
{
	/* To glob(), a folder that it cannot open is an empty one. */
	int spare = open("/dev/null", O_RDONLY | O_CLOEXEC);

	if (spare >= 0)
		close(spare);
	else if (errno == EMFILE || errno == ENFILE)
		return fail(TCIM_RESOURCE_EXHAUSTED,
			    "cannot look for chips: %m");

	if (access("/sys/dev/char", F_OK) || access("/sys/bus", F_OK))
		return fail(
			TCIM_UNINITIALIZED,
			"cannot look for chips, as sysfs is not visible at /sys; mount it there (read-only will do)");
	if (!any_path(CARDS, is_m50_modalias))
		return fail(
			TCIM_OUT_OF_RANGE,
			"no M50 card is on the PCI bus; check with 'lspci -d 1f6b:0c00', or use the model in tools/m50-vm");
	if (!driver_has_a_card() && any_path(CARDS, has_another_driver))
		return fail(
			TCIM_UNINITIALIZED,
			"another driver has the M50 card, as 'lspci -k' shows; m50-switch changes that");
	if (access(DRIVER_DIR, F_OK))
		return fail(
			TCIM_UNINITIALIZED,
			"an M50 card is present, but the m50 driver is not loaded; run 'modprobe m50' as root");
	if (!driver_has_a_card())
		return fail(
			TCIM_UNINITIALIZED,
			"the m50 driver is loaded, but has not taken the card; see 'dmesg | grep m50'");
	return fail(
		TCIM_UNINITIALIZED,
		"the M50 has no node in /dev; give a container one, as with '--device /dev/accel/accel0'");
}

enum tcim_status refuse_withheld(const struct tcim_location *chip,
				 unsigned int other)
{
	if (other)
		return fail(
			TCIM_PERMISSION_DENIED,
			"chip %s: this process's device cgroup does not allow %s; use device %u, which it does allow",
			chip->bdf, chip->node, other);
	return fail(
		TCIM_PERMISSION_DENIED,
		"chip %s: this process's device cgroup does not allow %s; ask the job scheduler or container runtime for the chip",
		chip->bdf, chip->node);
}

static enum tcim_status refuse_outsider(const struct tcim_location *chip,
					gid_t gid)
{
	struct group entry, *found = NULL;
	char space[4096];

	if (getgrgid_r(gid, &entry, space, sizeof(space), &found) || !found)
		return fail(
			TCIM_PERMISSION_DENIED,
			"chip %s: no permission to open %s; join its group %u, as with a container's '--group-add %u'",
			chip->bdf, chip->node, gid, gid);
	return fail(
		TCIM_PERMISSION_DENIED,
		"chip %s: no permission to open %s; join its group '%s' and log in again",
		chip->bdf, chip->node, found->gr_name);
}

enum tcim_status refuse_access(const struct tcim_location *chip)
{
	struct statvfs mount;
	struct stat st;

	if (!statvfs(chip->node, &mount) && (mount.f_flag & ST_NODEV))
		return fail(
			TCIM_PERMISSION_DENIED,
			"chip %s: %s is on a file system that is mounted nodev; mount it without that option",
			chip->bdf, chip->node);
	if (stat(chip->node, &st) || !euidaccess(chip->node, R_OK | W_OK))
		return fail(
			TCIM_PERMISSION_DENIED,
			"chip %s: the mode of %s lets this user open it, but the kernel refused; see the log of the security module, such as SELinux or AppArmor",
			chip->bdf, chip->node);
	if (st.st_gid && (st.st_mode & GROUP_READ_WRITE) == GROUP_READ_WRITE)
		return refuse_outsider(chip, st.st_gid);
	return fail(
		TCIM_PERMISSION_DENIED,
		"chip %s: no permission to open %s, which has mode %04o and owner %u:%u; have root give it mode 0660 and the group 'render', as the udev rule 70-m50.rules does",
		chip->bdf, chip->node, st.st_mode & ~S_IFMT, st.st_uid,
		st.st_gid);
}
