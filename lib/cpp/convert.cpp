// SPDX-License-Identifier: MIT
/* Copying elements between host layouts and types. A double holds any of them. */
#include <cmath>
#include <cstring>
#include <limits>

#include "internal.h"

namespace tcim::detail
{
namespace
{
template <class T> double Load(const char *at)
{
	T value;

	memcpy(&value, at, sizeof(value));
	return value;
}

template <class T> void Store(char *at, double value)
{
	using Limits = std::numeric_limits<T>;

	if (Limits::is_integer)
		value = std::isnan(value) ?
				0 :
				fmin(fmax(rint(value), Limits::min()),
				     Limits::max());

	T stored = static_cast<T>(value);

	memcpy(at, &stored, sizeof(stored));
}

/* IEEE 754 half precision has a sign, 5 bits of exponent and 10 of fraction. */
constexpr int kSign = 0x8000, kInfinity = 0x7c00, kNan = 0x7e00;
constexpr int kFractionBits = 10, kOne = 1 << kFractionBits;
constexpr int kMinExponent = -14;

double LoadHalf(const char *at)
{
	int bits = static_cast<int>(Load<uint16_t>(at));
	int exponent = (bits & kInfinity) >> kFractionBits,
	    fraction = bits % kOne;
	double size;

	if ((bits & kInfinity) == kInfinity)
		size = fraction ? NAN : INFINITY;
	else if (exponent)
		size = ldexp(kOne + fraction,
			     exponent - 1 + kMinExponent - kFractionBits);
	else
		size = ldexp(fraction, kMinExponent - kFractionBits);
	return bits & kSign ? -size : size;
}

void StoreHalf(char *at, double value)
{
	double size = fabs(value), bits = std::isnan(value) ? kNan : kInfinity;

	if (std::isfinite(value)) {
		int exponent = size < ldexp(1, kMinExponent) ? kMinExponent :
							       ilogb(size);
		double scaled = rint(ldexp(size, kFractionBits - exponent));

		/* The leading 1, and any carry from rounding, add to the exponent. */
		bits = fmin((exponent - kMinExponent) * kOne + scaled,
			    kInfinity);
	}
	Store<uint16_t>(at, bits + (std::signbit(value) ? kSign : 0));
}

/* By DataType. */
const struct {
	double (*load)(const char *at);
	void (*store)(char *at, double value);
} kTypes[] = {
	{ Load<int8_t>, Store<int8_t> },   { Load<uint8_t>, Store<uint8_t> },
	{ Load<int16_t>, Store<int16_t> }, { Load<uint16_t>, Store<uint16_t> },
	{ Load<int32_t>, Store<int32_t> }, { Load<uint32_t>, Store<uint32_t> },
	{ LoadHalf, StoreHalf },	   { Load<float>, Store<float> },
};

/* Visits a tensor's elements in row-major order. */
class Cursor {
public:
	explicit Cursor(const TensorInfo &info)
		: shape_(info.Shape())
		, stride_(info.Stride())
		, element_size_(ElementSize(info.DataType()))
	{
	}

	size_t Offset() const { return element_ * element_size_; }

	/* Returns false after the last. */
	bool Advance()
	{
		for (size_t axis = shape_.size(); axis--;) {
			if (++index_[axis] < shape_[axis]) {
				element_ += stride_[axis];
				return true;
			}
			element_ -= (shape_[axis] - 1) * stride_[axis];
			index_[axis] = 0;
		}
		return false;
	}

private:
	const TensorInfo::Dims &shape_, &stride_;
	size_t element_size_;
	int64_t index_[TCIM_MAX_RANK] = {};
	int64_t element_ = 0;
};
}

void Convert(const TensorInfo &to_info, void *to, const TensorInfo &from_info,
	     const void *from)
{
	DataType to_type = to_info.DataType(), from_type = from_info.DataType();
	Cursor writer(to_info), reader(from_info);
	size_t size = ElementSize(to_type);

	if (!to_info.MemSize())
		return;
	do {
		const char *source =
			static_cast<const char *>(from) + reader.Offset();
		char *target = static_cast<char *>(to) + writer.Offset();

		if (to_type == from_type)
			memcpy(target, source, size);
		else
			kTypes[to_type].store(target,
					      kTypes[from_type].load(source));
	} while (writer.Advance() && reader.Advance());
}
}
