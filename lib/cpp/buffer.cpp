// SPDX-License-Identifier: MIT
/* Host and device memory. */
#include <cstring>

#include "internal.h"

namespace tcim
{
using namespace detail;

Buffer Buffer::CreateHostBuffer(size_t size, void *data)
{
	auto state = std::make_shared<BufferState>();

	if (!data) {
		data = calloc(size ? size : 1, 1);
		state->allocation.reset(data);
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

size_t Buffer::Size() const
{
	return state_ ? state_->size : 0;
}

void *Buffer::Data() const
{
	return state_ ? state_->host : nullptr;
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

Status Buffer::CopyFromHost(const void *data, size_t size, size_t offset) const
{
	Status status = CheckRange(*this, size, offset);

	if (status || !size)
		return status;
	if (!data)
		return Fail(INVALID_ARGUMENT, "the source is null");
	if (state_->device)
		return Check(tcim_buffer_write(state_->device.get(), offset,
					       data, size));
	memmove(state_->host + offset, data, size);
	return OK;
}

Status Buffer::CopyToHost(void *data, size_t size, size_t offset) const
{
	Status status = CheckRange(*this, size, offset);

	if (status || !size)
		return status;
	if (!data)
		return Fail(INVALID_ARGUMENT, "the destination is null");
	if (state_->device)
		return Check(tcim_buffer_read(state_->device.get(), offset,
					      data, size));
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
