// SPDX-License-Identifier: MIT
/* TensorInfo, Buffer and Tensor. */
#include <cmath>

#include "api.h"

static TensorInfo Info(const Dims &shape, DataType type,
		       const Dims &stride = {})
{
	return TensorInfo::CreateNDInfo(shape, type, stride);
}

static Tensor Over(Floats &values)
{
	return Tensor::CreateHostTensor(
		Info({ static_cast<int64_t>(values.size()) }, FLOAT32), 0,
		values.data());
}

static Floats Through(DataType type, Floats values)
{
	return Values(Over(values).AsType(type));
}

TEST(info_describes_dense_and_padded_layouts)
{
	TensorInfo padded = Info({ 2, 3 }, INT16, { 5, 1 });

	CHECK(Matrix().Shape() == Dims({ 2, 4 }) &&
	      Matrix().Stride() == Dims({ 4, 1 }));
	CHECK(Matrix().IsContiguous() && Matrix().Format() == ND);
	CHECK(padded.DataType() == INT16 && !padded.IsContiguous());
	CHECK_EQ(padded.MemSize(), 20);
	CHECK(padded.AsContiguous() == Info({ 2, 3 }, INT16) &&
	      padded != padded.AsContiguous());
	CHECK_EQ(padded.AsContiguous().MemSize(), 12);
	CHECK(padded.AsType(UINT32) == Info({ 2, 3 }, UINT32, { 5, 1 }));
	CHECK_EQ(Info({}, FLOAT16).MemSize(), 2);
	CHECK_EQ(Info({ 3, 0 }, FLOAT16).MemSize(), 0);
	CHECK_EQ(Info({ 1, 3 }, INT8, { 99, 1 }).MemSize(), 3);
	CHECK_EQ(Info({ 3, 3 }, INT8, { 1, 1 }).MemSize(), 5);
}

TEST(info_refuses_nonsense)
{
	EXPECT(Info({ 1 }, static_cast<DataType>(8)), INVALID_ARGUMENT, "type");
	EXPECT(Matrix().AsType(static_cast<DataType>(-1)), INVALID_ARGUMENT,
	       "type");
	EXPECT(Info(Dims(9, 1), INT8), INVALID_ARGUMENT, "8 dimensions");
	EXPECT(Info({ 2, 2 }, INT8, { 1 }), INVALID_ARGUMENT, "each dimension");
	EXPECT(Info({ -1 }, INT8), INVALID_ARGUMENT, "negative");
	EXPECT(Info({ 2 }, INT8, { -1 }), INVALID_ARGUMENT, "negative");
	EXPECT(Info({ 1LL << 32, 1LL << 32 }, INT8), INVALID_ARGUMENT,
	       "too large");
	EXPECT(Info({ 1LL << 62 }, INT32), INVALID_ARGUMENT, "too large");
	EXPECT(Info({ 3 }, INT8, { INT64_MAX }), INVALID_ARGUMENT, "too large");
	EXPECT(TensorInfo().AsContiguous().AsType(INT8), UNINITIALIZED, "");
}

TEST(buffers_copy_and_fill_within_bounds)
{
	for (const Buffer &buffer : { Buffer::CreateHostBuffer(8),
				      Buffer::CreateDeviceBuffer(8, 1) }) {
		char text[9] = "........";

		CHECK_EQ(buffer.Size(), 8);
		CHECK(buffer.Data());
		MUST(buffer.CopyToHost(text, 8));
		CHECK(all_bytes(text, 8, 0));
		MUST(buffer.CopyFromHost("abcdefgh", 8));
		MUST(buffer.CopyFromHost("XY", 2, 6));
		MUST(buffer.MemSet('-', 3, 1));
		MUST(buffer.MemSet(0, 1, 5));
		MUST(buffer.CopyToHost(text, 7, 1));
		CHECK(!memcmp(text, "---e\0XY", 7));

		MUST(buffer.CopyToHost(nullptr, 0, 8));
		EXPECT(buffer.CopyToHost(text, 2, 7), OUT_OF_RANGE,
		       "reach past");
		EXPECT(buffer.CopyFromHost(text, 2, SIZE_MAX), OUT_OF_RANGE,
		       "reach past");
		EXPECT(buffer.MemSet(0, SIZE_MAX, 2), OUT_OF_RANGE,
		       "reach past");
		EXPECT(buffer.CopyFromHost(nullptr, 1), INVALID_ARGUMENT,
		       "null");
		EXPECT(buffer.CopyToHost(nullptr, 1), INVALID_ARGUMENT, "null");
	}
}

TEST(buffers_own_or_borrow_their_memory)
{
	int64_t before = MemoryUsed(1);
	char mine[4] = "abc";
	Buffer copy;

	MUST(Buffer::CreateHostBuffer(3, mine).MemSet('z', 2));
	CHECK(!strcmp(mine, "zzc"));
	copy = Buffer::CreateDeviceBuffer(MIB, 1);
	CHECK_EQ(MemoryUsed(1), before + MIB);
	copy = Buffer::CreateDeviceBuffer(0);
	MUST(copy);
	WAIT_UNTIL(MemoryUsed(1) == before);

	EXPECT(Buffer().MemSet(0, 0), UNINITIALIZED, "Buffer is empty");
	EXPECT(Buffer::CreateHostBuffer(SIZE_MAX / 2), RESOURCE_EXHAUSTED,
	       "host memory");
	EXPECT(Buffer::CreateDeviceBuffer(sysfs_number(0, "memory_total") + 1),
	       RESOURCE_EXHAUSTED, "device memory");
	copy = Buffer::CreateDeviceBuffer(1, 7);
	EXPECT(Buffer().MemSet(0, 0), UNINITIALIZED, "");
	EXPECT(copy.MemSet(0, 1), OUT_OF_RANGE, "no device 7");
	CHECK(!copy && !copy.Size() && !copy.Data());
}

TEST(tensors_go_between_host_and_chips)
{
	Tensor first = Tensor::CreateDeviceTensor(Matrix());
	Tensor second = Tensor::CreateDeviceTensor(Matrix(), 64, 1);

	CHECK(first.Device() == HDPL && first.Data() != second.Data() &&
	      first.Info() == Matrix());
	CHECK(second.MemSize() == 32 && second.Buffer().Size() == 64);
	MUST(Filled(3).CopyTo(first));
	MUST(first.CopyTo(second));

	int64_t before = MemoryUsed(1);
	Tensor clone = second.Clone(), host = second.ToHost(),
	       host_clone = host.Clone();

	CHECK(clone.Device() == HDPL && MemoryUsed(1) > before);
	CHECK(host.Device() == CPU && host_clone.Data() != host.Data());
	MUST(Filled(4).CopyTo(second));
	CHECK(Values(second) == Floats(8, 4) && Values(clone) == Floats(8, 3));
	CHECK(Values(host) == Floats(8, 3) &&
	      Values(host_clone) == Floats(8, 3));

	Tensor empty = Tensor::CreateDeviceTensor(Info({ 0, 2 }, INT8));

	CHECK(Values(empty.Clone()).empty());
}

TEST(strides_are_followed_and_padding_is_kept)
{
	Floats values = { 1, 2, 3, 4, 5, 6 };
	Tensor dense = Tensor::CreateHostTensor(Info({ 2, 3 }, FLOAT32), 0,
						values.data());
	TensorInfo info = Info({ 2, 3 }, INT8, { 4, 1 });

	for (const Tensor &padded : { Tensor::CreateHostTensor(info),
				      Tensor::CreateDeviceTensor(info) }) {
		MUST(padded.Buffer().MemSet(9, 8));
		MUST(dense.CastTo(padded));
		CHECK(padded.ToHost().Info() == info);
		CHECK(!memcmp(padded.ToHost().Data(), "\1\2\3\11\4\5\6\11", 8));
		CHECK(!memcmp(padded.ToHost(true).Data(), "\1\2\3\4\5\6", 6));
	}

	/* A transposition in place. */
	MUST(dense.CopyTo(
		Tensor(Info({ 2, 3 }, FLOAT32, { 1, 2 }), dense.Buffer())));
	CHECK(values == Floats({ 1, 4, 2, 5, 3, 6 }));
}

TEST(casts_to_integers_round_and_saturate)
{
	Floats in = { 0.5, 1.5, -2.5, NAN, -1e20, INFINITY };

	CHECK(Through(INT8, in) == Floats({ 0, 2, -2, 0, -128, 127 }));
	CHECK(Through(UINT8, in) == Floats({ 0, 2, 0, 0, 0, 255 }));
	CHECK(Through(INT16, in) == Floats({ 0, 2, -2, 0, -32768, 32767 }));
	CHECK(Through(UINT16, in) == Floats({ 0, 2, 0, 0, 0, 65535 }));
	CHECK(Through(INT32, in) == Floats({ 0, 2, -2, 0, -0x1p31, 0x1p31 }));
	CHECK(Through(UINT32, in) == Floats({ 0, 2, 0, 0, 0, 0x1p32 }));
}

TEST(tensors_refuse_what_does_not_fit)
{
	Tensor wide = Tensor::CreateHostTensor(Info({ 4, 2 }, FLOAT32));

	MUST(Filled(1).CopyTo(
		Tensor::CreateHostTensor(Info({ 1, 2, 1, 4 }, FLOAT32))));
	EXPECT(Filled(1).CastTo(wide), INVALID_ARGUMENT,
	       "float32[4, 2], not float32[2, 4]");
	EXPECT(Filled(1).CopyTo(Filled(1).AsType(INT32)), INVALID_ARGUMENT,
	       "int32[2, 4], not");
	EXPECT(Filled(1).CopyTo(Tensor()), UNINITIALIZED,
	       "destination is empty");
	EXPECT(Filled(1).AsType(static_cast<DataType>(99)), INVALID_ARGUMENT,
	       "type");
	EXPECT(Tensor::CreateHostTensor(Matrix(), 31), INVALID_ARGUMENT,
	       "needs 32 bytes");
	EXPECT(Tensor::CreateDeviceTensor(Matrix(), 31), INVALID_ARGUMENT,
	       "needs 32 bytes");
	EXPECT(Tensor::CreateDeviceTensor(Matrix(), 0, -1), OUT_OF_RANGE,
	       "no device");
	EXPECT(Tensor::CreateHostTensor(TensorInfo()), UNINITIALIZED,
	       "TensorInfo is empty");
	EXPECT(Tensor(Matrix(), Buffer()), UNINITIALIZED, "Buffer is empty");
	for (const Tensor &result :
	     { Tensor().ToHost(), Tensor().Clone(), Tensor().AsType(INT8) })
		EXPECT(result, UNINITIALIZED, "Tensor is empty");
	CHECK(!Tensor().Data() && !Tensor().MemSize() && !Tensor().Info());
}

TEST(a_wiped_tensor_says_so_until_it_is_written)
{
	Tensor a = Tensor::CreateDeviceTensor(Matrix()), b = a.Clone();

	Wipe();
	EXPECT(a.ToHost(), SESSION_EXPIRED, "write all of it");
	EXPECT(a.CopyTo(b), SESSION_EXPIRED, "write all of it");
	MUST(Filled(2).CopyTo(a));
	MUST(b.Buffer().MemSet(0, b.MemSize()));
	CHECK(Values(a) == Floats(8, 2) && Values(b) == Floats(8, 0));
}
