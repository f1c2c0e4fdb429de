/* SPDX-License-Identifier: MIT */
/* Finding, opening and describing chips. Include <tcim/tcim.h>. */
#ifndef TCIM_DEVICE_H
#define TCIM_DEVICE_H

#include <stdbool.h>
#include <stdint.h>
#include <tcim/status.h>

#ifdef __cplusplus
extern "C" {
#endif

struct tcim_device;

/**
 * struct tcim_location - Where a chip is.
 * @node: Its device node.
 * @bdf: Its PCI address, such as "0000:01:00.0".
 * @reserved: Zero.
 */
struct tcim_location {
	char node[272];
	char bdf[32];
	uint64_t reserved[8];
};

/**
 * tcim_device_count() - Count the chips that have a node in /dev.
 *
 * They are numbered from 0, in PCI address order. One with several nodes counts
 * once. If there is none, tcim_device_locate() says why.
 */
unsigned int tcim_device_count(void);

/**
 * tcim_device_default() - Choose a chip for a program whose user named none.
 *
 * Return: the number of the first chip that the process's device cgroup allows, as
 * in a batch job that was given some of the host's chips; otherwise 0.
 */
unsigned int tcim_device_default(void);

/**
 * tcim_backend_check() - Check that one of the vendor's backend names means an M50.
 * @name: The name; NULL or "" for TCIM_BACKEND. TCIM_FORCE_BACKEND overrides both.
 *
 * Return: TCIM_UNSUPPORTED for another chip's backend.
 */
enum tcim_status tcim_backend_check(const char *name);

/**
 * tcim_device_find() - Turn a user's name for a chip into its device number.
 * @name: A device number in decimal, or a PCI address such as "0000:01:00.0". The
 *        address may be in either case, and may lack its domain.
 * @index: The result.
 *
 * Return: TCIM_INVALID_ARGUMENT for other text, or for an address without a domain
 * that two chips have; TCIM_OUT_OF_RANGE if there is no such chip.
 */
enum tcim_status tcim_device_find(const char *name, unsigned int *index);

/**
 * tcim_device_locate() - Find a chip without opening it.
 * @index: The device number.
 * @location: The result.
 */
enum tcim_status tcim_device_locate(unsigned int index,
				    struct tcim_location *location);

/**
 * tcim_device_open() - Open a chip.
 * @index: The device number.
 * @device: The result. Each is a separate client of the driver.
 */
enum tcim_status tcim_device_open(unsigned int index,
				  struct tcim_device **device);

/**
 * tcim_device_release() - Give up a device handle.
 * @device: The device.
 */
void tcim_device_release(struct tcim_device *device);

/**
 * enum tcim_state - What a chip can do now.
 * @TCIM_STATE_READY: It runs jobs.
 * @TCIM_STATE_RESETTING: It is being reset. Work waits.
 * @TCIM_STATE_FAILED: It needs a manual reset.
 * @TCIM_STATE_LOST: It is off the bus.
 */
enum tcim_state {
	TCIM_STATE_READY,
	TCIM_STATE_RESETTING,
	TCIM_STATE_FAILED,
	TCIM_STATE_LOST,
};

/**
 * struct tcim_device_info - Result of tcim_device_query().
 * @state: The chip's state.
 * @core_mask: Bit n is set if core n is usable.
 * @memory_total: Bytes of device memory that buffers can have.
 * @memory_used: Bytes of it that they have now.
 * @reset_count: Recoveries that ended with the chip ready.
 * @generation: Rises whenever device memory is lost.
 * @emulated: The chip is the QEMU model.
 * @reserved: Zero.
 */
struct tcim_device_info {
	enum tcim_state state;
	uint32_t core_mask;
	uint64_t memory_total;
	uint64_t memory_used;
	uint64_t reset_count;
	uint64_t generation;
	bool emulated;
	uint64_t reserved[16];
};

/**
 * tcim_device_query() - Describe a chip, without waiting for it.
 * @device: The device.
 * @info: The result.
 */
enum tcim_status tcim_device_query(struct tcim_device *device,
				   struct tcim_device_info *info);

/**
 * tcim_device_utilization() - How busy a chip was in the driver's last 100 ms period.
 * @device: The device.
 * @percent: The result: the share of time with unfinished kernels, as the mean
 *           of the cores.
 */
enum tcim_status tcim_device_utilization(struct tcim_device *device,
					 float *percent);

/**
 * tcim_device_set_exclusive() - Hold a chip for this handle alone, or let it go.
 * @device: The device.
 * @exclusive: Whether to hold it.
 *
 * Return: TCIM_UNAVAILABLE while another client uses the chip.
 */
enum tcim_status tcim_device_set_exclusive(struct tcim_device *device,
					   bool exclusive);

#ifdef __cplusplus
}
#endif

#endif /* TCIM_DEVICE_H */
