// SPDX-License-Identifier: MIT
/* Layouts and tensors. */
#include <ostream>

#include "internal.h"

namespace tcim
{
using namespace detail;
using Dims = TensorInfo::Dims;

size_t detail::ElementSize(DataType type)
{
	if (type < INT8 || type > FLOAT32)
		return 0;
	return tcim_dtype_size(static_cast<tcim_dtype>(type));
}

/* These two return false if a number is negative or overflows. */
static bool DenseStride(const Dims &shape, Dims *stride)
{
	int64_t step = 1;

	stride->resize(shape.size());
	for (size_t axis = shape.size(); axis--;) {
		(*stride)[axis] = step;
		if (shape[axis] < 0 ||
		    __builtin_mul_overflow(step, shape[axis] ? shape[axis] : 1,
					   &step))
			return false;
	}
	return true;
}

/* The padding behind the last row counts too. */
static bool CountBytes(const Dims &shape, const Dims &stride,
		       size_t element_size, int64_t *bytes)
{
	int64_t reach = 1, padded = 0, span;
	bool empty = false;

	for (size_t axis = 0; axis < shape.size(); axis++) {
		if (stride[axis] < 0 ||
		    __builtin_mul_overflow(shape[axis], stride[axis], &span) ||
		    __builtin_add_overflow(reach, span - stride[axis], &reach))
			return false;
		if (shape[axis] > 1 && span > padded)
			padded = span;
		empty |= !shape[axis];
	}
	return !__builtin_mul_overflow(empty ? 0 : std::max(reach, padded),
				       element_size, bytes);
}

TensorInfo TensorInfo::CreateNDInfo(const Dims &shape, tcim::DataType type,
				    const Dims &stride)
{
	const char *problem = nullptr;
	auto info = std::make_shared<InfoState>();
	int64_t bytes = 0;

	if (!ElementSize(type))
		problem = "the data type is unknown";
	else if (shape.size() > TCIM_MAX_RANK)
		problem = "a tensor has at most 8 dimensions";
	else if (!stride.empty() && stride.size() != shape.size())
		problem = "give a stride for each dimension, or none";
	else if (!DenseStride(shape, &info->stride) ||
		 !CountBytes(shape, stride.empty() ? info->stride : stride,
			     ElementSize(type), &bytes))
		problem = "a size or stride is negative or too large";
	if (problem)
		return Access::Failed<TensorInfo>(
			Fail(INVALID_ARGUMENT, "%s", problem));

	if (!stride.empty())
		info->stride = stride;
	info->shape = shape;
	info->type = type;
	info->size = bytes;
	return Access::Made<TensorInfo>(info);
}

static const InfoState &OrEmpty(const std::shared_ptr<InfoState> &state)
{
	/* Never destroyed, as other threads may outlive main(). */
	static const InfoState *const empty = new InfoState;

	return state ? *state : *empty;
}

const Dims &TensorInfo::Shape() const &
{
	return OrEmpty(state_).shape;
}

const Dims &TensorInfo::Stride() const &
{
	return OrEmpty(state_).stride;
}

DataType TensorInfo::DataType() const
{
	return OrEmpty(state_).type;
}

DataFmt TensorInfo::Format() const
{
	return ND;
}

size_t TensorInfo::MemSize() const
{
	return OrEmpty(state_).size;
}

bool TensorInfo::IsContiguous() const
{
	const Dims &shape = Shape();
	int64_t step = 1;

	for (size_t axis = shape.size(); MemSize() && axis--;
	     step *= shape[axis])
		if (shape[axis] > 1 && Stride()[axis] != step)
			return false;
	return true;
}

TensorInfo TensorInfo::AsContiguous() const
{
	return *this ? CreateNDInfo(Shape(), DataType()) : *this;
}

TensorInfo TensorInfo::AsType(tcim::DataType type) const
{
	return *this ? CreateNDInfo(Shape(), type, Stride()) : *this;
}

bool TensorInfo::operator==(const TensorInfo &other) const
{
	return status_ == other.status_ && DataType() == other.DataType() &&
	       Shape() == other.Shape() && Stride() == other.Stride();
}

static std::string Describe(const Dims &dims)
{
	std::string text;

	for (int64_t size : dims)
		text += (text.empty() ? "" : ", ") + std::to_string(size);
	return "[" + text + "]";
}

static std::string Describe(const TensorInfo &info)
{
	if (!info)
		return "(no tensor)";
	return tcim_dtype_name(static_cast<tcim_dtype>(info.DataType())) +
	       Describe(info.Shape()) +
	       (info.IsContiguous() ? "" :
				      " stride " + Describe(info.Stride()));
}

std::ostream &operator<<(std::ostream &out, const TensorInfo &info)
{
	return out << Describe(info);
}

static Dims Squeeze(const Dims &shape)
{
	Dims rest;

	for (int64_t size : shape)
		if (size != 1)
			rest.push_back(size);
	return rest;
}

Status detail::CheckShape(const TensorInfo &wanted, const TensorInfo &given,
			  bool type_too, const std::string &what)
{
	if ((type_too && wanted.DataType() != given.DataType()) ||
	    Squeeze(wanted.Shape()) != Squeeze(given.Shape()))
		return Fail(INVALID_ARGUMENT, "%s is %s, not %s", what.c_str(),
			    Describe(wanted).c_str(), Describe(given).c_str());
	return OK;
}

Tensor::Tensor(const TensorInfo &info, const tcim::Buffer &buffer)
{
	Status status = CheckMade(info, "TensorInfo");

	if (!status)
		status = CheckMade(buffer, "Buffer");
	if (!status && buffer.Size() < info.MemSize())
		status = Fail(INVALID_ARGUMENT, "%s needs %zu bytes, not %zu",
			      Describe(info).c_str(), info.MemSize(),
			      buffer.Size());
	if (status)
		*this = Access::Failed<Tensor>(status);
	else
		*this = Access::Made<Tensor>(std::make_shared<TensorState>(
			TensorState{ info, buffer }));
}

Tensor Tensor::CreateHostTensor(const TensorInfo &info, size_t size, void *data)
{
	return { info,
		 Buffer::CreateHostBuffer(size ? size : info.MemSize(), data) };
}

Tensor Tensor::CreateDeviceTensor(const TensorInfo &info, size_t size,
				  int device_id, const std::string &backend)
{
	return { info, Buffer::CreateDeviceBuffer(size ? size : info.MemSize(),
						  device_id, backend) };
}

const TensorInfo &Tensor::Info() const
{
	static const TensorInfo none{};

	return state_ ? state_->info : none;
}

Buffer Tensor::Buffer() const
{
	return state_ ? state_->buffer : tcim::Buffer();
}

/* A host tensor with the same bytes, padding included. */
static Tensor Download(const Tensor &tensor)
{
	Tensor copy = Tensor::CreateHostTensor(tensor.Info());
	Status status = copy.GetInitStatus();

	if (!status)
		status =
			tensor.Buffer().CopyToHost(copy.Data(), copy.MemSize());
	return status ? Access::Failed<Tensor>(status) : copy;
}

static bool Overlap(const Tensor &a, const Tensor &b)
{
	auto a_start = reinterpret_cast<uintptr_t>(a.Data());
	auto b_start = reinterpret_cast<uintptr_t>(b.Data());

	return a_start < b_start + b.MemSize() &&
	       b_start < a_start + a.MemSize();
}

static Status Transfer(const Tensor &from, const Tensor &to)
{
	const TensorInfo &info = to.Info();
	bool plain = info.DataType() == from.Info().DataType() &&
		     info.IsContiguous() && from.Info().IsContiguous();

	if (plain && to.Device() == CPU)
		return from.Buffer().CopyToHost(to.Data(), to.MemSize());

	Tensor source = from, target = to;

	if (from.Device() != CPU || Overlap(from, to))
		source = Download(from);
	if (!source)
		return source.GetInitStatus();
	if (plain)
		return to.Buffer().CopyFromHost(source.Data(), to.MemSize());

	/* What lies between the elements must stay as it is. */
	if (to.Device() != CPU)
		target = info.IsContiguous() ? Tensor::CreateHostTensor(info) :
					       Download(to);
	if (!target)
		return target.GetInitStatus();
	Convert(info, target.Data(), source.Info(), source.Data());
	if (to.Device() == CPU)
		return OK;
	return to.Buffer().CopyFromHost(target.Data(), to.MemSize());
}

static Status CheckAndTransfer(const Tensor &from, const Tensor &to,
			       bool same_type)
{
	Status status = CheckMade(from, "Tensor");

	if (!status)
		status = CheckMade(to, "destination");
	if (!status)
		status = CheckShape(to.Info(), from.Info(), same_type,
				    "the destination");
	return status ? status : Transfer(from, to);
}

Status Tensor::CopyTo(const Tensor &to) const
{
	return CheckAndTransfer(*this, to, true);
}

Status Tensor::CastTo(const Tensor &to) const
{
	return CheckAndTransfer(*this, to, false);
}

Tensor Tensor::AsType(DataType type) const
{
	Tensor copy = CreateHostTensor(Info().AsContiguous().AsType(type));
	Status status = CastTo(copy);

	return status ? Access::Failed<Tensor>(status) : copy;
}

Tensor Tensor::ToHost(bool contiguous) const
{
	if (CheckMade(*this, "Tensor"))
		return *this;
	return contiguous ? AsType(Info().DataType()) : Download(*this);
}

Tensor Tensor::Clone() const
{
	return Clone(true);
}

Tensor Tensor::Clone(bool copy) const
{
	if (CheckMade(*this, "Tensor"))
		return *this;

	Tensor clone(Info(),
		     Device() == CPU ?
			     tcim::Buffer::CreateHostBuffer(MemSize()) :
			     NewDeviceBuffer(Access::Of(state_->buffer).chip,
					     MemSize()));
	Status status = clone.GetInitStatus();

	if (!status && copy)
		status =
			Buffer().GetSubBuffer(MemSize()).CopyTo(clone.Buffer());
	return status ? Access::Failed<Tensor>(status) : clone;
}
}
