// SPDX-License-Identifier: MIT
/* Reads the kernel's log, uevents and coredumps. */
#include <fcntl.h>
#include <linux/netlink.h>
#include <poll.h>
#include <sys/socket.h>

#include "scenario.h"

static void wait_readable(int fd, int64_t end, const char *what)
{
	struct pollfd wanted = { .fd = fd, .events = POLLIN };
	int64_t left = (end - now_ns()) / MS;

	if (left < 0 || !CHECK_SYS(poll(&wanted, 1, left)))
		FAIL("never seen: %s", what);
}

int kmsg_open(void)
{
	int fd = CHECK_SYS(open("/dev/kmsg", O_RDONLY | O_NONBLOCK));

	CHECK_SYS(lseek(fd, 0, SEEK_END));
	return fd;
}

const char *kmsg_read(int fd)
{
	static char text[256 * KIB];
	size_t used = 0;
	ssize_t size;

	while ((size = read(fd, text + used, sizeof(text) - 1 - used)) > 0)
		used += size;
	CHECK_EQ(errno, EAGAIN);
	text[used] = '\0';
	return text;
}

const char *kmsg_wait(int fd, const char *part)
{
	int64_t end = now_ns() + PATIENCE;
	static char text[8 * KIB];

	do {
		wait_readable(fd, end, part);
		text[CHECK_SYS(read(fd, text, sizeof(text) - 1))] = '\0';
	} while (!strstr(text, part));
	return text;
}

int uevent_open(void)
{
	struct sockaddr_nl kernel = { .nl_family = AF_NETLINK, .nl_groups = 1 };
	int fd = CHECK_SYS(
		socket(AF_NETLINK, SOCK_DGRAM, NETLINK_KOBJECT_UEVENT));

	CHECK_SYS(bind(fd, (struct sockaddr *)&kernel, sizeof(kernel)));
	return fd;
}

const char *uevent_wait(int fd, int chip)
{
	int64_t end = now_ns() + PATIENCE;
	static char text[4 * KIB];
	char node[64];

	snprintf(node, sizeof(node), "%s\nACTION=change\n",
		 strrchr(chip_node(chip), '/'));
	do {
		ssize_t size;

		wait_readable(fd, end, "a uevent");
		size = CHECK_SYS(recv(fd, text, sizeof(text) - 1, 0));
		text[size] = '\0';
		while (size--) {
			if (!text[size])
				text[size] = '\n';
		}
	} while (!strstr(text, node));
	return text;
}

static int coredump_open(int chip)
{
	char path[80];

	snprintf(path, sizeof(path), "/sys/bus/pci/devices/%s/devcoredump/data",
		 chip_address(chip));
	return open(path, O_RDONLY);
}

/* The kernel keeps only the first dump of a device, until it is dismissed. */
void coredump_dismiss(int chip)
{
	WAIT_UNTIL(sysfs_write(chip, "devcoredump/data", "1") == -ENOENT);
}

const char *coredump_wait(int chip)
{
	static char text[64 * KIB];
	size_t used = 0;
	ssize_t size;
	int fd;

	WAIT_UNTIL((fd = coredump_open(chip)) >= 0);
	do {
		size = CHECK_SYS(
			read(fd, text + used, sizeof(text) - 1 - used));
		used += size;
	} while (size);
	close(fd);
	text[used] = '\0';
	return text;
}

unsigned int count_of(const char *text, const char *part)
{
	unsigned int count = 0;

	for (; (text = strstr(text, part)); text++)
		count++;
	return count;
}
