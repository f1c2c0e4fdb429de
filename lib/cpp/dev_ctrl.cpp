// SPDX-License-Identifier: MIT
/* Queries, the manual reset and its callbacks. */
#include <tcim/tcim_dev_ctrl.h>
#include <utility>

#include "internal.h"

namespace tcim::dev_ctrl
{
using namespace detail;

std::shared_ptr<HalDevice> HalDeviceFactory::Create(const std::string &backend)
{
	if (Check(tcim_backend_check(backend.c_str())))
		return nullptr;
	return std::make_shared<HalDevice>();
}

int HalDevice::GetDeviceCount() const
{
	return GetDeviceNum();
}

/* The factory has checked the backend, so TCIM_BACKEND has no more say. */
static Status OpenForQuery(int device_id, const void *result, Chip *chip)
{
	if (!result)
		return Fail(INVALID_ARGUMENT,
			    "the place for the result is null");
	return OpenChip(device_id, "Xh2HalBackend", chip);
}

Status HalDevice::GetMemInfo(int device_id, MemInfo *info) const
{
	constexpr uint64_t kMib = 1 << 20;
	tcim_device_info device;
	Chip chip;

	if (Status status = OpenForQuery(device_id, info, &chip))
		return status;
	if (Status status = Check(tcim_device_query(chip.get(), &device)))
		return status;

	uint32_t total = device.memory_total / kMib;
	uint32_t available = (device.memory_total - device.memory_used) / kMib;

	*info = { total, total - available, available };
	return OK;
}

Status HalDevice::GetIpuUtilRate(int device_id, float *percent) const
{
	Chip chip;

	if (Status status = OpenForQuery(device_id, percent, &chip))
		return status;
	return Check(tcim_device_utilization(chip.get(), percent));
}

static Status NoClockControl(int device_id)
{
	if (Status status = CheckDeviceId(device_id))
		return status;
	return Fail(UNSUPPORTED,
		    "device %d: the driver can neither read nor set the clock",
		    device_id);
}

Status HalDevice::GetIpuFrequency(int device_id, uint64_t *) const
{
	return NoClockControl(device_id);
}

Status HalDevice::GetDvfsMode(int device_id, DvfsMode *) const
{
	return NoClockControl(device_id);
}

Status HalDevice::SetDvfsMode(int device_id, DvfsMode) const
{
	return NoClockControl(device_id);
}

namespace
{
struct Callback : std::enable_shared_from_this<Callback> {
	ResetCallback function;
};

struct Registry {
	BriefLock lock;
	std::map<uint64_t, std::shared_ptr<Callback>> callbacks;
};

/* Never destroyed, as libtcim keeps pointers into it. */
Registry &TheRegistry()
{
	static auto &registry = *new Registry;

	return registry;
}

/* The first exception of this thread's IpuReset(). It cannot pass through C. */
thread_local std::exception_ptr thrown;

void Call(unsigned int index, void *data)
{
	/* It may unregister itself. */
	auto callback = static_cast<Callback *>(data)->shared_from_this();

	try {
		callback->function(static_cast<int>(index));
	} catch (...) {
		if (!thrown)
			thrown = std::current_exception();
	}
}

uint64_t Register(int device_id, tcim_reset_phase phase, ResetCallback function)
{
	auto callback = std::make_shared<Callback>();
	uint64_t handle;

	if (!function) {
		Fail(INVALID_ARGUMENT, "the callback is empty");
		return 0;
	}
	callback->function = std::move(function);
	if (CheckDeviceId(device_id) ||
	    Check(tcim_reset_callback_add(device_id, phase, Call,
					  callback.get(), &handle)))
		return 0;

	std::lock_guard guard(TheRegistry().lock);

	TheRegistry().callbacks[handle] = callback;
	return handle;
}
}

uint64_t HalDevice::RegisterPreResetCallback(int device_id,
					     ResetCallback callback) const
{
	return Register(device_id, TCIM_BEFORE_RESET, std::move(callback));
}

uint64_t HalDevice::RegisterPostResetCallback(int device_id,
					      ResetCallback callback) const
{
	return Register(device_id, TCIM_AFTER_RESET, std::move(callback));
}

void HalDevice::UnregisterResetCallback(uint64_t handle) const
{
	std::unique_lock guard(TheRegistry().lock);
	auto removed = TheRegistry().callbacks.extract(handle);

	guard.unlock();
	if (removed)
		tcim_reset_callback_remove(handle);
}

Status HalDevice::IpuReset(int device_id) const
{
	if (Status status = CheckDeviceId(device_id))
		return status;

	/* A callback may reset another chip. */
	std::exception_ptr outer = std::exchange(thrown, nullptr);
	Status status = Check(tcim_device_reset(device_id, 0, nullptr));

	if (std::exception_ptr first = std::exchange(thrown, outer))
		std::rethrow_exception(first);
	return status;
}
}
