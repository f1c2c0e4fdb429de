// SPDX-License-Identifier: MIT
/* A chip's registers stay in reach while its neighbour's BARs come and go. */
#include <fcntl.h>
#include <linux/pci_regs.h>

#include "harness.h"

#define ROUNDS 300

static void toggle_decoding(void *done)
{
	char path[80];
	uint16_t on, off;
	int config;

	CHECK_OK(sysfs_write(0, "driver/unbind", "%s", chip_address(0)));
	snprintf(path, sizeof(path), "/sys/bus/pci/devices/%s/config",
		 chip_address(0));
	config = CHECK_SYS(open(path, O_RDWR));
	CHECK_SYS(pread(config, &on, sizeof(on), PCI_COMMAND));
	CHECK(on & PCI_COMMAND_MEMORY);
	off = on & ~PCI_COMMAND_MEMORY;
	for (int i = 0; i < ROUNDS; i++) {
		CHECK_SYS(pwrite(config, &off, sizeof(off), PCI_COMMAND));
		CHECK_SYS(pwrite(config, &on, sizeof(on), PCI_COMMAND));
	}
	*(volatile bool *)done = true;
}

TEST(memory_map_changes_under_a_busy_chip)
{
	volatile bool *done = shared_alloc(sizeof(*done));
	struct stream stream;
	struct job *job;
	int64_t resets;
	pid_t child;

	need_chips(2);
	resets = sysfs_number(1, "reset_count");
	stream = stream_create(chip_open(1), 0, 0);
	job = job_new(stream.fd);
	for (int i = 0; i < 200; i++)
		job_nop(job);
	child = child_start(toggle_decoding, (void *)done);
	while (!*done)
		CHECK_OK(job_run(job, stream));
	CHECK_OK(child_wait(child));
	CHECK_EQ(sysfs_number(1, "reset_count"), resets);
}
