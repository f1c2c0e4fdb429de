// SPDX-License-Identifier: MIT
/* Host and device memory. */
#include <cstring>

#include "internal.h"

namespace tcim
{
using namespace detail;

/*
 * Data() of device memory has this bit, the chip and the address. On x86-64, arm64 and
 * riscv64 no process has memory there. With narrower pointers it is null.
 */
static constexpr uint64_t kDeviceBit = 1ULL << 55;
static constexpr int kChipShift = 44;

static Status CheckHostMemory(const void *data, const char *what)
{
	if (!data)
		return Fail(INVALID_ARGUMENT, "the %s is null", what);
	if (reinterpret_cast<uintptr_t>(data) & kDeviceBit)
		return Fail(
			INVALID_ARGUMENT,
			"the %s is the Data() of a device buffer, and not host memory",
			what);
	return OK;
}

Buffer Buffer::CreateHostBuffer(size_t size, void *data)
{
	auto state = std::make_shared<BufferState>();

	if (data && CheckHostMemory(data, "memory"))
		return Access::Failed<Buffer>(INVALID_ARGUMENT);
	if (!data) {
		data = calloc(size ? size : 1, 1);
		state->allocation.reset(data, free);
	}
	if (!data)
		return Access::Failed<Buffer>(
			Fail(RESOURCE_EXHAUSTED,
			     "cannot allocate %zu bytes of host memory", size));
	state->size = size;
	state->host = static_cast<char *>(data);
	return Access::Made<Buffer>(state);
}

Buffer detail::WrapDeviceBuffer(const Chip &chip, BufferOwner buffer,
				size_t size)
{
	auto state = std::make_shared<BufferState>();

	state->size = size;
	state->chip = chip;
	state->device = std::move(buffer);
	return Access::Made<Buffer>(state);
}

Buffer detail::NewDeviceBuffer(const Chip &chip, size_t size)
{
	tcim_buffer *buffer;

	if (Status status = Check(tcim_buffer_create(
		    chip.get(), size ? size : 1, 0, &buffer)))
		return Access::Failed<Buffer>(status);
	return WrapDeviceBuffer(chip, BufferOwner(buffer), size);
}

Buffer Buffer::CreateDeviceBuffer(size_t size, int device_id,
				  const std::string &backend)
{
	Chip chip;

	if (Status status = OpenChip(OrDefault(device_id), backend, &chip))
		return Access::Failed<Buffer>(status);
	return NewDeviceBuffer(chip, size);
}

Buffer Buffer::CreateDeviceBuffer(size_t size, int device_id,
				  const std::string &backend,
				  const std::string &kind)
{
	if (!kind.empty() && kind != "reserved")
		return Access::Failed<Buffer>(Fail(
			UNSUPPORTED,
			"there is no kind of memory '%s'; give \"\" or \"reserved\"",
			kind.c_str()));
	return CreateDeviceBuffer(size, device_id, backend);
}

size_t Buffer::Size() const
{
	return state_ ? state_->size : 0;
}

void *Buffer::Data() const
{
	if (!state_ || !state_->device || sizeof(void *) < sizeof(kDeviceBit))
		return state_ ? state_->host : nullptr;

	uint64_t chip = std::get_deleter<ChipTag>(state_->chip)->serial;
	uint64_t address =
		tcim_buffer_address(state_->device.get()) + state_->offset;

	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return reinterpret_cast<void *>(kDeviceBit | chip << kChipShift |
					address);
}

void *Buffer::HostData() const
{
	return Device() == CPU ? Data() : nullptr;
}

Device Buffer::Device() const
{
	return state_ && state_->device ? HDPL : CPU;
}

static Status CheckRange(const Buffer &buffer, size_t size, size_t offset)
{
	if (Status status = CheckMade(buffer, "Buffer"))
		return status;
	if (offset > buffer.Size() || size > buffer.Size() - offset)
		return Fail(
			OUT_OF_RANGE,
			"%zu bytes at offset %zu reach past a buffer of %zu bytes",
			size, offset, buffer.Size());
	return OK;
}

Buffer Buffer::GetSubBuffer(size_t size, size_t offset) const
{
	if (Status status = CheckRange(*this, size, offset))
		return Access::Failed<Buffer>(status);

	auto part = std::make_shared<BufferState>(*state_);

	part->size = size;
	part->offset += offset;
	part->host = part->host ? part->host + offset : nullptr;
	part->is_part = true;
	return Access::Made<Buffer>(part);
}

/* A part becomes a slice only to be bound, since a slice lasts as long as its whole. */
Status detail::DeviceHandle(const Buffer &buffer,
			    std::shared_ptr<tcim_buffer> *handle)
{
	const BufferState &state = Access::Of(buffer);
	tcim_buffer *slice;

	*handle = state.device;
	if (!state.is_part || !state.size)
		return OK;
	if (Status status = Check(tcim_buffer_slice(
		    state.device.get(), state.offset, state.size, &slice)))
		return status;
	*handle = BufferOwner(slice);
	return OK;
}

Status Buffer::CopyTo(const Buffer &to) const
{
	Status status = CheckMade(*this, "Buffer");

	if (!status)
		status = CheckRange(to, Size(), 0);
	if (status)
		return status;
	if (Device() == CPU)
		return to.CopyFromHost(Data(), Size());
	if (to.Device() == CPU)
		return CopyToHost(to.Data(), Size());

	Buffer between = CreateHostBuffer(Size());

	status = between ? CopyTo(between) : between.GetInitStatus();
	return status ? status : between.CopyTo(to);
}

Status Buffer::CopyFromHost(const void *data, size_t size, size_t offset) const
{
	Status status = CheckRange(*this, size, offset);

	if (status || !size)
		return status;
	if (CheckHostMemory(data, "source"))
		return INVALID_ARGUMENT;
	if (state_->device)
		return Check(tcim_buffer_write(state_->device.get(),
					       state_->offset + offset, data,
					       size));
	memmove(state_->host + offset, data, size);
	return OK;
}

Status Buffer::CopyToHost(void *data, size_t size, size_t offset) const
{
	Status status = CheckRange(*this, size, offset);

	if (status || !size)
		return status;
	if (CheckHostMemory(data, "destination"))
		return INVALID_ARGUMENT;
	if (state_->device)
		return Check(tcim_buffer_read(state_->device.get(),
					      state_->offset + offset, data,
					      size));
	memmove(data, state_->host + offset, size);
	return OK;
}

Status Buffer::MemSet(int value, size_t size, size_t offset) const
{
	if (Status status = CheckRange(*this, size, offset))
		return status;
	if (state_->host) {
		memset(state_->host + offset, value, size);
		return OK;
	}

	/* In one write, since only that mends a buffer that a reset destroyed. */
	Buffer source = CreateHostBuffer(size);

	if (!source)
		return source.GetInitStatus();
	if (value)
		memset(Access::Of(source).host, value, size);
	return CopyFromHost(source.Data(), size, offset);
}
}
