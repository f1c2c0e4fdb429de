/* SPDX-License-Identifier: MIT */
/* What is behind the C++ API's objects. */
#ifndef TCIM_CPP_INTERNAL_H
#define TCIM_CPP_INTERNAL_H

#include <map>
#include <tcim/tcim.h>
#include <tcim/tcim_runtime.h>

#include "lock.h"

namespace tcim::detail
{
template <class T, void (*release)(T *)> struct Releaser {
	void operator()(T *handle) const { release(handle); }
};

template <class T, void (*release)(T *)>
using Owner = std::unique_ptr<T, Releaser<T, release>>;

using Chip = std::shared_ptr<tcim_device>;
/* The deleter of a Chip, which also carries a number that no other chip has. */
struct ChipTag {
	unsigned int serial;
	void operator()(tcim_device *device) const
	{
		tcim_device_release(device);
	}
};

using BufferOwner = Owner<tcim_buffer, tcim_buffer_release>;
using StreamOwner = Owner<tcim_stream, tcim_stream_release>;

/* Never changed once it is made, so copies may share it. */
struct InfoState {
	TensorInfo::Dims shape, stride;
	DataType type = INT8;
	size_t size = 0;
};

struct BufferState {
	size_t size = 0;
	char *host = nullptr;
	std::shared_ptr<void>
		allocation; /* of @host, unless that is the caller's */
	Chip chip;
	std::shared_ptr<tcim_buffer> device;
	size_t offset = 0; /* within @device */
	bool is_part = false;
};

struct TensorState {
	TensorInfo info;
	Buffer buffer;
};

struct DevicesState {
	std::vector<Chip> chips;
};

struct WeightsState {
	DevManager devices;
	Owner<tcim_pool, tcim_pool_release> pool;
};

/* Copies share it, so a setter replaces it. */
struct OptionState {
	enum { kDeviceId, kDevices, kWeights } source = kDeviceId;
	int device_id = 0;
	DevManager devices;
	Module::WeightManager weights;
	std::vector<std::string> dummies;
	size_t offset = 0, size = 0;
	bool host_route = true;
};

struct StreamState {
	Stream::Option option;
	BriefLock lock; /* protects @handles, which only grows */
	std::map<Chip, StreamOwner> handles;
};

/* The one way in to the private parts of the public classes. */
struct Access {
	template <class State> static State &Of(const Shared<State> &object)
	{
		return *object.state_;
	}

	static const std::string &Cause(const Object &object)
	{
		return object.cause_;
	}

	template <class T> static T Failed(Status status)
	{
		T object;

		object.status_ = status;
		object.cause_ = GetLastError();
		return object;
	}

	template <class T, class State>
	static T Made(std::shared_ptr<State> state)
	{
		T object;

		object.status_ = OK;
		object.state_ = std::move(state);
		return object;
	}
};

/* runtime.cpp. These set this thread's message, unless they return OK. */
Status Fail(Status status, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
Status Check(tcim_status status);
Status CheckMade(const Object &object, const char *what);
Status CheckDeviceId(int device_id);
int OrDefault(int device_id);
Status OpenChip(int device_id, const std::string &backend, Chip *chip);
Status StreamOn(const Stream &stream, const Chip &chip, tcim_stream **handle);

/* buffer.cpp */
Buffer NewDeviceBuffer(const Chip &chip, size_t size);
Buffer WrapDeviceBuffer(const Chip &chip, BufferOwner buffer, size_t size);
Status DeviceHandle(const Buffer &buffer, std::shared_ptr<tcim_buffer> *handle);

/* tensor.cpp */
size_t ElementSize(DataType type);
Status CheckShape(const TensorInfo &wanted, const TensorInfo &given,
		  bool type_too, const std::string &what);

/* convert.cpp. The shapes must be the same, and the memory must not overlap. */
void Convert(const TensorInfo &to_info, void *to, const TensorInfo &from_info,
	     const void *from);
}

#endif
