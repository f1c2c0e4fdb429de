// SPDX-License-Identifier: MIT
/* Helpers, and the tests of what belongs to no object. */
#include "api.h"

void Expect(const char *file, int line, Status got, Status wanted,
	    const char *words)
{
	if (got != wanted || GetLastError().find(words) == std::string::npos)
		test_fail(file, line, "status %d, for %d and '%s': %s", got,
			  wanted, words, GetLastError().c_str());
}

std::string PathOf(const std::string &model)
{
	return "build/tests/api/" + model + ".m50";
}

Module Load(const std::string &model, const Module::Option &option)
{
	Module module = Module::LoadFromFile(PathOf(model), option);

	MUST(module);
	return module;
}

Stream Impatient(bool fail_fast)
{
	CHECK_OK(sysfs_write(0, "backoff_limit_ms", "0"));
	return Stream(Stream::Option{ fail_fast, 300000 });
}

TensorInfo Matrix()
{
	return TensorInfo::CreateNDInfo({ 2, 4 }, FLOAT32);
}

Tensor Filled(float value)
{
	Tensor tensor = Tensor::CreateHostTensor(Matrix());

	std::fill_n(static_cast<float *>(tensor.Data()), 8, value);
	return tensor;
}

Floats Values(const Tensor &tensor)
{
	Tensor copy = tensor.AsType(FLOAT32);
	auto *data = static_cast<float *>(copy.Data());

	MUST(copy);
	return { data, data + copy.MemSize() / sizeof(float) };
}

Floats PlusWeights(float value)
{
	Floats result(8, value);

	for (int i = 0; i < 8; i++)
		result[i] += i;
	return result;
}

Floats Infer(Module &module, float value)
{
	MUST(module.SetInput("x", Filled(value)));
	MUST(module.Run());
	MUST(module.Sync());
	return Values(module.GetOutput("y"));
}

int64_t MemoryUsed(int chip)
{
	return sysfs_number(chip, "memory_used");
}

void Wipe()
{
	int fd = chip_open(0);

	CHECK(chip_reset(fd, M50_RESET_FULL).memory_lost);
	close(fd);
}

TEST(names_and_numbers_are_the_vendors)
{
	std::ostringstream text;

	for (int status = -2; status <= 15; status++)
		text << static_cast<Status>(status) << ' ';
	CHECK(text.str() ==
	      "ERR_UNDEFINED ERR_UNDEFINED OK UNINITIALIZED OUT_OF_RANGE UNSUPPORTED "
	      "INVALID_ARGUMENT ALREADY_EXISTS PERMISSION_DENIED UNAVAILABLE UNAUTHENTICATED "
	      "RESOURCE_EXHAUSTED TIMEOUT ERR_KERNEL ERR_FATAL SESSION_EXPIRED RECOVERING "
	      "ERR_UNDEFINED ");
	static_assert(Status::TIMEOUT == 10 && tcim::ERR_FATAL == 12);
	static_assert(DataType::FLOAT16 == 6 && DataFmt::ND == 5);
	static_assert(Device::HDPL == 1 && COMPND == 5 && BLOCK_ND == 6);

	text.str("");
	text << Matrix() << ' ' << TensorInfo::CreateNDInfo({ 2 }, INT8, { 3 })
	     << ' ' << TensorInfo();
	CHECK(text.str() == "float32[2, 4] int8[2] stride [3] (no tensor)");
}

TEST(version_and_devices)
{
	CHECK(GetVersion() == M50_VERSION);
	CHECK_EQ(GetDeviceNum(), chip_count());
	CHECK_EQ(DevManager::Create(1, "Xh2HalBackend").DevCount(), 1);
	CHECK_EQ(DevManager::Create({ 1, 0 }).DevCount(), 2);
	CHECK_EQ(DevManager().DevCount(), 0);
	EXPECT(DevManager::Create(2), OUT_OF_RANGE, "no device 2");
	EXPECT(DevManager::Create({ 0, -1 }), OUT_OF_RANGE, "no device -1");
	EXPECT(DevManager::Create({ 0, 0 }), INVALID_ARGUMENT, "twice");
	EXPECT(DevManager::Create(std::vector<int>()), INVALID_ARGUMENT,
	       "empty");
	EXPECT(WeightManager::CreateWeightManager(2), OUT_OF_RANGE,
	       "no device 2");
	EXPECT(WeightManager::CreateWeightManager(DevManager()), UNINITIALIZED,
	       "DevManager is empty");
}

TEST(backend_names)
{
	EXPECT(DevManager::Create(0, "Xh1"), UNSUPPORTED, "no backend 'Xh1'");
	CHECK(!dev_ctrl::HalDeviceFactory::Create("Xh1"));
	CHECK(dev_ctrl::HalDeviceFactory::Create("Xh2aHalBackend"));
	MUST(DevManager::Create(0, "xh2"));

	setenv("TCIM_BACKEND", "other", 1);
	EXPECT(Module(PathOf("add")), UNSUPPORTED, "no backend 'other'");
	MUST(DevManager::Create(0, "Xh2HalBackend"));
	setenv("TCIM_FORCE_BACKEND", "Xh2HalBackend", 1);
	MUST(DevManager::Create(0, "Xh1"));
	setenv("TCIM_FORCE_BACKEND", "Xh1", 1);
	EXPECT(Buffer::CreateDeviceBuffer(1, 0, "Xh2HalBackend"), UNSUPPORTED,
	       "Xh1");
}
