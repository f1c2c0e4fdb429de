// SPDX-License-Identifier: MIT
/* Errors, chips, managers and streams. */
#include <cstdarg>
#include <ostream>

#include "internal.h"

namespace tcim
{
using namespace detail;

static_assert(int{ RECOVERING } == TCIM_RECOVERING &&
		      int{ FLOAT32 } == TCIM_FLOAT32,
	      "these pass straight to libtcim");

static thread_local char message[1024];

Status detail::Fail(Status status, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	/* As in libtcim: a name must not steer a terminal or forge a line. */
	for (char *c = message; *c; c++)
		if (static_cast<unsigned char>(*c) < ' ' || *c == 0x7f)
			*c = '?';
	return status;
}

Status detail::Check(tcim_status status)
{
	return status ? Fail(static_cast<Status>(status), "%s",
			     tcim_last_error()) :
			OK;
}

/* Using an object that could not be made gives the same error again. */
Status detail::CheckMade(const Object &object, const char *what)
{
	const std::string &cause = Access::Cause(object);

	if (object)
		return OK;
	if (cause.empty())
		return Fail(UNINITIALIZED, "the %s is empty; create it first",
			    what);
	return Fail(object.GetInitStatus(), "%s", cause.c_str());
}

std::string GetLastError()
{
	return message;
}

std::ostream &operator<<(std::ostream &out, Status status)
{
	bool known = status >= OK && status <= RECOVERING;

	return out
	       << tcim_status_name(known ? static_cast<tcim_status>(status) :
					   TCIM_ERR_UNDEFINED);
}

std::string GetVersion()
{
	return tcim_version();
}

int GetDeviceNum()
{
	unsigned int count = tcim_device_count();

	if (!count)
		CheckDeviceId(0);
	return static_cast<int>(count);
}

int FindDevice(const std::string &name)
{
	unsigned int index;

	if (name.find('\0') != std::string::npos) {
		Fail(INVALID_ARGUMENT, "the device's name has a NUL in it");
		return -1;
	}
	if (Check(tcim_device_find(name.c_str(), &index)))
		return -1;
	return static_cast<int>(index);
}

static Status Locate(int device_id, tcim_location *location)
{
	if (device_id < 0)
		return Fail(OUT_OF_RANGE,
			    "there is no device %d; they count from 0",
			    device_id);
	return Check(tcim_device_locate(device_id, location));
}

Status detail::CheckDeviceId(int device_id)
{
	tcim_location location;

	return Locate(device_id, &location);
}

namespace
{
struct OpenChips {
	BriefLock lock;
	/* A chip's number changes when one before it comes or goes. */
	std::map<std::string, std::weak_ptr<tcim_device>> by_address;
	std::map<std::string, unsigned int> serials;
};

/* Never destroyed, as other threads may outlive main(). */
OpenChips &TheChips()
{
	static auto &chips = *new OpenChips;

	return chips;
}

unsigned int SerialOf(const std::string &address)
{
	std::lock_guard guard(TheChips().lock);
	auto &serials = TheChips().serials;

	return serials.try_emplace(address, serials.size()).first->second;
}

/* Records @fresh for the chip, unless a handle other than @stale is known already. */
Chip Share(const std::string &address, const Chip &stale, const Chip &fresh)
{
	std::lock_guard guard(TheChips().lock);
	auto &entry = TheChips().by_address[address];
	Chip known = entry.lock();

	if (known && known != stale)
		return known;
	entry = fresh;
	return fresh;
}
}

/* Callers that name no chip pass 0. */
int detail::OrDefault(int device_id)
{
	return device_id ? device_id : static_cast<int>(tcim_device_default());
}

/* Objects work together only through one handle, so each chip has one at a time. */
Status detail::OpenChip(int device_id, const std::string &backend, Chip *chip)
{
	tcim_location location;
	tcim_device_info info;
	tcim_device *device;

	if (Status status = Check(tcim_backend_check(backend.c_str())))
		return status;
	if (Status status = Locate(device_id, &location))
		return status;

	/* A query fails once the chip was removed. It may have come back since. */
	Chip known = Share(location.bdf, nullptr, nullptr);

	if (known && tcim_device_query(known.get(), &info) == TCIM_OK) {
		*chip = known;
		return OK;
	}
	if (Status status = Check(tcim_device_open(device_id, &device)))
		return status;
	*chip = Share(location.bdf, known,
		      Chip(device, ChipTag{ SerialOf(location.bdf) }));
	return OK;
}

DevManager DevManager::Create(int device_id, const std::string &backend)
{
	return Create({ device_id }, backend);
}

DevManager DevManager::Create(const std::vector<int> &device_ids,
			      const std::string &backend)
{
	auto state = std::make_shared<DevicesState>();

	if (device_ids.empty())
		return Access::Failed<DevManager>(
			Fail(INVALID_ARGUMENT, "the list of devices is empty"));
	for (int id : device_ids) {
		Chip chip;

		if (device_ids.size() == 1)
			id = OrDefault(id);
		if (Status status = OpenChip(id, backend, &chip))
			return Access::Failed<DevManager>(status);
		for (const Chip &other : state->chips)
			if (other == chip)
				return Access::Failed<DevManager>(
					Fail(INVALID_ARGUMENT,
					     "device %d is listed twice", id));
		state->chips.push_back(chip);
	}
	return Access::Made<DevManager>(state);
}

int DevManager::DevCount() const
{
	return state_ ? static_cast<int>(state_->chips.size()) : 0;
}

Module::WeightManager Module::WeightManager::CreateWeightManager(int device_id)
{
	return CreateWeightManager(DevManager::Create(device_id));
}

Module::WeightManager
Module::WeightManager::CreateWeightManager(const DevManager &devices)
{
	auto state = std::make_shared<WeightsState>();
	Status status = CheckMade(devices, "DevManager");
	tcim_pool *pool = nullptr;

	if (!status)
		status = Check(tcim_pool_create(&pool));
	if (status)
		return Access::Failed<WeightManager>(status);
	state->devices = devices;
	state->pool.reset(pool);
	return Access::Made<WeightManager>(state);
}

Stream::Stream(bool)
	: Stream(Option())
{
}

Stream::Stream(const Option &option)
{
	state_ = std::make_shared<StreamState>();
	state_->option = option;
	status_ = OK;
}

/* A Stream names no chip, so it gets its handle on each when a module asks. */
Status detail::StreamOn(const Stream &stream, const Chip &chip,
			tcim_stream **handle)
{
	StreamState &state = Access::Of(stream);
	std::unique_lock guard(state.lock);

	if (auto known = state.handles.find(chip);
	    known != state.handles.end()) {
		*handle = known->second.get();
		return OK;
	}
	guard.unlock();

	for (uint64_t word : state.option.reserved)
		if (word)
			return Fail(
				INVALID_ARGUMENT,
				"the reserved words of the Stream::Option are not zero");
	if (Status status = Check(tcim_stream_create(
		    chip.get(),
		    state.option.fail_fast ? TCIM_STREAM_FAIL_FAST : 0,
		    state.option.timeout_us, handle)))
		return status;

	StreamOwner fresh(*handle);

	/* Another thread may have been quicker. */
	guard.lock();
	*handle = state.handles.try_emplace(chip, std::move(fresh))
			  .first->second.get();
	guard.unlock();
	return OK;
}

Status Stream::Sync() const
{
	std::vector<tcim_stream *> handles;
	Status first = OK;

	{
		std::lock_guard guard(state_->lock);

		for (const auto &entry : state_->handles)
			handles.push_back(entry.second.get());
	}
	for (tcim_stream *handle : handles) {
		tcim_status status = tcim_stream_sync(handle);

		if (!first || status == TCIM_ERR_FATAL)
			first = Check(status);
	}
	return first;
}
}
