/* SPDX-License-Identifier: MIT */
/* Queries, the manual reset and its callbacks, for C++17. */
#ifndef TCIM_TCIM_DEV_CTRL_H
#define TCIM_TCIM_DEV_CTRL_H

#include <functional>
#include <tcim/tcim_runtime.h>

#pragma GCC visibility push(default)

namespace tcim::dev_ctrl
{
/* In units of 1048576 bytes. */
struct MemInfo {
	uint32_t mem_total;
	uint32_t mem_used;
	uint32_t mem_avail;
};

enum class DvfsMode { kPerformance, kOnDemand };

using ResetCallback = std::function<void(int device_id)>;

class HalDevice {
public:
	/* Never -1: with no chip or driver it is 0, and GetLastError() says why. */
	int GetDeviceCount() const;
	Status GetMemInfo(int device_id, MemInfo *info) const;
	/* From 0 to 100: the mean share of time in which the cores had kernels. */
	Status GetIpuUtilRate(int device_id, float *percent) const;

	/* UNSUPPORTED: no way to read or set the clock is known. */
	Status GetIpuFrequency(int device_id, uint64_t *hertz) const;
	Status GetDvfsMode(int device_id, DvfsMode *mode) const;
	Status SetDvfsMode(int device_id, DvfsMode mode) const;

	/*
	 * Calls the pre-reset callbacks, resets the chip and, even if that failed,
	 * calls the post-reset callbacks; all in this thread, oldest first. Needs
	 * CAP_SYS_ADMIN. Modules, streams and buffers may stay. If a callback throws,
	 * the rest still happens, and then the first exception is thrown again.
	 */
	Status IpuReset(int device_id) const;

	/*
	 * Callbacks belong to the process, and last until they are unregistered. An
	 * automatic reset calls none. The handle is 0 after a failure.
	 */
	uint64_t RegisterPreResetCallback(int device_id,
					  ResetCallback callback) const;
	uint64_t RegisterPostResetCallback(int device_id,
					   ResetCallback callback) const;
	/* An unknown handle is ignored. */
	void UnregisterResetCallback(uint64_t handle) const;
};

class HalDeviceFactory {
public:
	/* Null for another chip's backend. */
	static std::shared_ptr<HalDevice>
	Create(const std::string &backend = "");
};
}

#pragma GCC visibility pop

#endif /* TCIM_TCIM_DEV_CTRL_H */
