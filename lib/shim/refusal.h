/* SPDX-License-Identifier: MIT */
/* Working out why a chip cannot be had. Each call sets this thread's message. */
#ifndef TCIM_SHIM_REFUSAL_H
#define TCIM_SHIM_REFUSAL_H

#include <tcim/device.h>

#define DRIVER_DIR "/sys/bus/pci/drivers/m50"

/* No node in /dev leads to a chip. */
enum tcim_status refuse_no_chip(void);

/* The process's device cgroup does not allow the chip. It allows device @other, unless that is 0. */
enum tcim_status refuse_withheld(const struct tcim_location *chip,
				 unsigned int other);

/* Opening the chip's node gave EACCES. */
enum tcim_status refuse_access(const struct tcim_location *chip);

#endif
