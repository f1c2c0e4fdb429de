// SPDX-License-Identifier: MIT
/* Loading, describing and running modules; shared weights and bindings. */
#include <thread>

#include "api.h"

static std::string Bytes(const std::string &model)
{
	FILE *file = fopen(PathOf(model).c_str(), "r");
	std::string bytes(2 * MIB, 0);

	CHECK(file);
	bytes.resize(fread(bytes.data(), 1, bytes.size(), file));
	fclose(file);
	return bytes;
}

TEST(every_way_to_load_gives_a_module_that_runs)
{
	std::string bytes = Bytes("add"), framed = "head" + bytes + "tail";
	Module::Option part, lazy(DevManager::Create(1));
	Module from_path, from_memory, copy = from_path;
	FILE *file = fopen("/tmp/framed", "w");

	CHECK(file && fwrite(framed.data(), framed.size(), 1, file) &&
	      !fclose(file));
	part.SetModelOffset(4, bytes.size());
	Module::Option(part).SetModelOffset(1); /* changes only the copy */
	lazy.EnableIOLazyMode(true).EnableHostLazyLoading(true);
	MUST(from_path.LoadModel(PathOf("add"), lazy));
	CHECK_GE(MemoryUsed(1), MIB);
	MUST(from_memory.LoadModel(framed.data(), framed.size(), part));
	for (Module module : { copy, from_memory, Module(PathOf("add")),
			       Module(bytes.data(), bytes.size()),
			       Module::LoadFromMem(bytes.data(), bytes.size(),
						   Module::Option(1)),
			       Module::LoadFromFile("/tmp/framed", part) })
		CHECK(Infer(module, 5) == PlusWeights(5));

	MUST(from_path.LoadModel(PathOf("other")));
	CHECK(Infer(copy, 5) == PlusWeights(105));
}

TEST(a_failed_load_is_named_by_every_call)
{
	std::string bytes = Bytes("add"), path = PathOf("add");
	Module module = Load("add");

	EXPECT(Module("/bin/sh"), UNSUPPORTED, "closed");
	EXPECT(Module(path + '\0'), INVALID_ARGUMENT, "NUL");
	EXPECT(Module(nullptr, 10), INVALID_ARGUMENT, "NULL");
	EXPECT(Module(bytes.data(), bytes.size() - 1), INVALID_ARGUMENT,
	       "truncated");
	EXPECT(Module(path, Module::Option().SetModelOffset(SIZE_MAX, 2)),
	       OUT_OF_RANGE, "offset");
	EXPECT(Module(path, Module::Option(2)), OUT_OF_RANGE, "no device 2");
	EXPECT(Module(path, DevManager::Create({ 0, 1 })), INVALID_ARGUMENT,
	       "for 1 chip");
	EXPECT(Module(path, WeightManager()), UNINITIALIZED,
	       "WeightManager is empty");
	EXPECT(Module().Run(), UNINITIALIZED, "Module is empty");
	EXPECT(module.SetStream(Stream(Stream::Option{ false, 0, { 1 } })),
	       INVALID_ARGUMENT, "reserved");

	EXPECT(module.LoadModel("missing"), INVALID_ARGUMENT,
	       "missing: cannot open");
	CHECK(!module && !module.GetInputNum() && !module.GetOutputNum() &&
	      !module.GetCoreNum());
	CHECK(module.GetInputName(0).empty() &&
	      module.GetModelVersion().empty());
	for (Status status :
	     { module.SetInput("x", Filled(1)),
	       module.SetDevInput("x", Filled(1)),
	       module.SetDevOutput("y", Filled(1)), module.SetStream(Stream()),
	       module.Run(), module.Sync(), module.GetOutput("y", Filled(1)),
	       StatusOf(module.GetOutput("y")),
	       StatusOf(module.GetDevInput("x")),
	       StatusOf(module.GetDevOutput("y")),
	       StatusOf(module.GetInputInfo("x")) })
		EXPECT(status, INVALID_ARGUMENT, "missing: cannot open");
}

TEST(modules_describe_themselves)
{
	Module add = Load("add"), mirror = Load("mirror");

	CHECK(add.GetModelVersion() == "20260102" &&
	      add.GetCustomMsg() == "two\n\"lines\"");
	CHECK(mirror.GetCustomMsg().empty() && mirror.GetCoreNum() == 1);
	CHECK(Load("decode").GetInputNum() == 2 &&
	      Load("decode").GetOutputNum() == 1);
	CHECK(add.GetInputName(0) == "x" && add.GetOutputName(0) == "y");
	CHECK(mirror.GetOutputInfo(mirror.GetOutputName(1)) ==
	      TensorInfo::CreateNDInfo({ 3 }, FLOAT16));
	CHECK(add.GetInputName(1).empty());
	CHECK_SAYS("no input 1");
	CHECK(add.GetOutputName(SIZE_MAX / 2 + 1).empty());
	EXPECT(add.GetInputInfo("y"), INVALID_ARGUMENT, "no input named 'y'");
	EXPECT(add.GetOutputInfo("\033[2J\n"), INVALID_ARGUMENT, "'?[2J?'");

	CHECK(strstr(Module::LoadModelInfo(PathOf("add")).c_str(),
		     "\"model_version\": \"20260102\""));
	CHECK(Module::LoadModelInfo("missing").empty());
	CHECK_SAYS("cannot open");
}

TEST(inputs_and_outputs_of_other_types_and_layouts)
{
	Module mirror = Load("mirror"), add = Load("add");
	int32_t count = -7;
	uint16_t halves[] = { 0x3c00, 9, 0xc000, 9, 0x7bff, 9 };
	std::string half = mirror.GetInputName(1);

	MUST(mirror.SetInput(
		"count",
		Tensor::CreateHostTensor(TensorInfo::CreateNDInfo({}, INT32), 4,
					 &count)));
	MUST(mirror.SetInput(
		half, Tensor::CreateHostTensor(
			      TensorInfo::CreateNDInfo({ 3 }, FLOAT16, { 2 }),
			      0, halves)));
	MUST(mirror.SetInput(
		"none", Tensor::CreateHostTensor(mirror.GetInputInfo("none"))));
	count = 0;
	MUST(mirror.Run());
	CHECK(Values(mirror.GetOutput("count")) == Floats({ -7 }));
	CHECK(Values(mirror.GetOutput(half)) == Floats({ 1, -2, 65504 }));
	CHECK(Values(mirror.GetOutput("none")).empty());

	Infer(add, 2);
	for (const Tensor &to : { Filled(0), Filled(0).AsType(INT8),
				  Tensor::CreateDeviceTensor(Matrix()) }) {
		MUST(add.GetOutput("y", to));
		CHECK(Values(to) == PlusWeights(2));
	}
}

TEST(bad_inputs_and_outputs_change_nothing)
{
	Module add = Load("add");
	Tensor flat = Tensor::CreateHostTensor(
		TensorInfo::CreateNDInfo({ 8 }, FLOAT32));

	EXPECT(add.Run(), UNINITIALIZED, "'x' has no value");
	EXPECT(Load("add").GetOutput("y"), UNINITIALIZED,
	       "run the module first");
	MUST(add.SetInput("x", Filled(1)));
	EXPECT(add.SetInput(std::string("x\0", 2), Filled(2)), INVALID_ARGUMENT,
	       "no input");
	EXPECT(add.SetInput("x", flat), INVALID_ARGUMENT,
	       "'x' is float32[2, 4], not float32[8]");
	EXPECT(add.SetInput("x", Filled(2).AsType(INT32)), INVALID_ARGUMENT,
	       "not int32");
	EXPECT(add.SetInput("x", Tensor()), UNINITIALIZED, "Tensor is empty");
	for (const Tensor &tensor :
	     { Filled(2), Tensor::CreateDeviceTensor(Matrix(), 0, 1),
	       Tensor::CreateDeviceTensor(TensorInfo::CreateNDInfo(
		       { 2, 4 }, FLOAT32, { 8, 1 })) }) {
		EXPECT(add.SetDevInput("x", tensor), INVALID_ARGUMENT,
		       "can be bound");
		EXPECT(add.SetDevOutput("y", tensor), INVALID_ARGUMENT,
		       "can be bound");
	}
	EXPECT(add.GetDevInput("y"), INVALID_ARGUMENT, "no input");
	EXPECT(add.GetDevOutput("x"), INVALID_ARGUMENT, "no output");
	MUST(add.Run(true));
	EXPECT(add.GetOutput("y", flat), INVALID_ARGUMENT, "not float32[8]");
	EXPECT(add.GetOutput("z"), INVALID_ARGUMENT, "no output named 'z'");
	CHECK(Values(add.GetOutput("y")) == PlusWeights(1));
}

TEST(a_run_takes_the_cores_that_it_names)
{
	Module add = Load("add");
	Module::RunOption option;

	MUST(add.SetInput("x", Filled(1)));
	for (uint32_t mask : { 1, 2, 3 }) {
		int64_t core0 = sysfs_number(0, "stats/core0_busy_ns");
		int64_t core1 = sysfs_number(0, "stats/core1_busy_ns");

		MUST(add.Run(true, option.CoreMask(mask)));
		CHECK(Values(add.GetOutput("y")) == PlusWeights(1));
		CHECK_EQ((sysfs_number(0, "stats/core0_busy_ns") > core0) +
				 2 * (sysfs_number(0, "stats/core1_busy_ns") >
				      core1),
			 mask);
	}
	EXPECT(add.Run(true, option.CoreMask(4)), INVALID_ARGUMENT, "cores");
}

TEST(one_stream_serves_modules_on_two_chips)
{
	Module first = Load("slow"), second = Load("slow", Module::Option(1));
	Stream stream(false), copy = stream;

	MUST(stream.Sync());
	for (Module module : { first, second }) {
		MUST(module.SetStream(stream));
		MUST(module.SetInput("x", Filled(1)));
	}

	Tensor outputs[] = { first.GetDevOutput("y"),
			     second.GetDevOutput("y") };

	MUST(first.Run());
	MUST(second.Run());
	MUST(copy.SyncYield());
	CHECK(Values(outputs[0]) == PlusWeights(1) &&
	      Values(outputs[1]) == PlusWeights(1));

	setenv("HDPL_API_TIMEOUT", "soon", 1);
	EXPECT(first.SetStream(Stream()), INVALID_ARGUMENT, "HDPL_API_TIMEOUT");
}

static int64_t MibUsed()
{
	return MemoryUsed() / MIB;
}

TEST(a_weight_manager_keeps_one_copy_of_equal_weights)
{
	auto weights = WeightManager::CreateWeightManager(DevManager::Create());
	std::vector<std::thread> threads;
	Module modules[4];

	for (Module &module : modules)
		threads.emplace_back([&] { module = Load("add", weights); });
	for (std::thread &thread : threads)
		thread.join();
	CHECK_EQ(MibUsed(), 1);

	Module other = Load("other", weights), decode = Load("decode", weights);

	CHECK_EQ(MibUsed(), 2);

	Module apart = Load("add", WeightManager::CreateWeightManager(0)),
	       alone = Load("add");

	CHECK_EQ(MibUsed(), 4);
	for (Module &module : modules)
		module = Module();
	Wipe();
	CHECK(Infer(decode, 1) == PlusWeights(1) &&
	      Infer(other, 1) == PlusWeights(101));
	decode = other = Module();
	WAIT_UNTIL(MibUsed() == 2);
}

TEST(loading_again_mends_shared_weights_whose_source_is_gone)
{
	auto weights = WeightManager::CreateWeightManager(0);
	std::string bytes = Bytes("add");
	Module stale(bytes.data(), bytes.size(), weights);

	bytes.assign(bytes.size(), 'x');
	Wipe();
	MUST(stale.SetInput("x", Filled(1)));
	EXPECT(stale.Run(true), SESSION_EXPIRED, "load the module again");

	Module fresh = Load("add", weights);

	CHECK(Infer(fresh, 1) == PlusWeights(1));
}

TEST(prefill_and_decode_share_a_cache)
{
	auto weights = WeightManager::CreateWeightManager(0);
	Module prefill = Load("prefill", weights);
	Module decode = Load("decode", Module::Option(weights).SetDummyTensors(
					       { "cache", "unknown" }));

	MUST(decode.SetInput("x", Filled(1)));
	EXPECT(decode.Run(), UNINITIALIZED, "'cache' is a dummy");
	EXPECT(decode.GetDevInput("cache"), UNINITIALIZED,
	       "'cache' is a dummy");
	EXPECT(decode.SetInput("cache", Filled(1)), UNINITIALIZED,
	       "'cache' is a dummy");
	MUST(decode.SetInput("cache", prefill.GetDevInput("cache")));

	CHECK(Infer(prefill, 10) == PlusWeights(10));
	CHECK(Infer(decode, 1) == PlusWeights(11));
	CHECK(Infer(decode, 2) == PlusWeights(13));
	CHECK(Values(prefill.GetInput("cache")) == Floats(8, 13));

	Wipe();
	EXPECT(decode.Run(true), SESSION_EXPIRED, "only the device held");
	MUST(prefill.SetInput("cache", Filled(20)));
	prefill = Module();
	CHECK(Infer(decode, 1) == PlusWeights(21));
}

TEST(bound_tensors_are_not_copied)
{
	Module first = Load("add"), second = Load("other");
	Tensor result = Tensor::CreateDeviceTensor(Matrix());
	Stream stream;

	/* Moving to the device keeps the value, on both sides. */
	Infer(first, 1);
	CHECK(Values(first.GetDevInput("x")) == Floats(8, 1));
	CHECK(Values(first.GetDevOutput("y")) == PlusWeights(1));
	CHECK(Values(first.GetOutput("y")) == PlusWeights(1));

	MUST(first.SetStream(stream));
	MUST(second.SetStream(stream));
	MUST(second.SetDevInput("x", first.GetDevOutput("y")));
	MUST(second.SetDevOutput("y", result));
	for (int round = 0; round < 2; round++) {
		MUST(Filled(round).CopyTo(first.GetDevInput("x")));

		int64_t bytes = model_counter(0, "dma_bytes");

		MUST(first.Run());
		MUST(second.Run(true));
		/* The first round sends the kernels' parameters. */
		CHECK_EQ(model_counter(0, "dma_bytes") == bytes, round);
	}
	CHECK(Values(result) ==
	      Floats({ 101, 103, 105, 107, 109, 111, 113, 115 }));
}

TEST(a_larger_bound_buffer_is_mended_by_writing_all_of_it)
{
	Module add = Load("add");

	MUST(add.SetDevInput("x",
			     Tensor(Matrix(), Buffer::CreateDeviceBuffer(64))));
	Wipe();
	MUST(add.SetInput("x", Filled(1)));
	EXPECT(add.Run(true), SESSION_EXPIRED, "write all of it");

	Buffer buffer = add.GetDevInput("x").Buffer();

	MUST(buffer.MemSet(0, buffer.Size()));
	CHECK(Infer(add, 2) == PlusWeights(2));
}

static void InferAndLeak(void *)
{
	Module other = Load("other");

	CHECK(Infer(other, 1) == PlusWeights(101));
	_exit(0);
}

/* On its parent's file, the child's memory would stay in use. */
TEST(a_forked_child_opens_the_chip_itself)
{
	Module add = Load("add");

	CHECK_OK(child_wait(child_start(InferAndLeak, nullptr)));
	WAIT_UNTIL(MibUsed() == 1);
	CHECK(Infer(add, 2) == PlusWeights(2));
}

static void InferOnInherited(void *module)
{
	Module &add = *static_cast<Module *>(module);
	Tensor x = Tensor::CreateDeviceTensor(Matrix());

	EXPECT(add.GetOutput("y"), ERR_KERNEL, "forked");
	MUST(Filled(7).CopyTo(x));
	MUST(add.SetInput("x", x));
	MUST(add.SetStream(Stream()));
	MUST(add.Run(true, Module::RunOption().CoreMask(1)));
	CHECK(Values(add.GetOutput("y")) == PlusWeights(7));
	add = Module();
}

TEST(a_forked_child_runs_a_module_that_another_thread_was_running)
{
	Module add = Load("add");
	int64_t started = model_counter(0, "kernels_started");

	MUST(add.SetInput("x", Filled(1)));
	fault(0, "ipu-hold 0xf0");

	std::thread waiter(
		[&] { MUST(add.Run(true, Module::RunOption().CoreMask(2))); });

	model_wait(0, "kernels_started", started + 1);
	CHECK_OK(child_wait(child_start(InferOnInherited, &add)));
	fault(0, "ipu-release");
	waiter.join();
	CHECK(Values(add.GetOutput("y")) == PlusWeights(1));
}

TEST(a_device_is_found_by_its_address)
{
	CHECK_EQ(FindDevice(chip_address(1)), 1);
	CHECK_EQ(FindDevice("second"), -1);
	CHECK_SAYS("PCI address");
}

TEST(a_split_module_runs_on_the_chips_of_its_dev_manager)
{
	const Floats wanted = { 1, 3, 5, 7, 9, 11, 13, 15 };
	Module::Option backward(DevManager::Create({ 1, 0 }));
	Module linked = Load("split", DevManager::Create({ 0, 1 })),
	       copied = Load("split", backward),
	       stranded = Load("split", backward.EnableHostRoute(false));

	CHECK(Infer(linked, 1) == wanted && Infer(copied, 1) == wanted);
	CHECK(linked.GetRoutes().at(0).route == "link" &&
	      copied.GetRoutes().at(0).route == "host");
	CHECK(Values(linked.GetDevOutput("y")) == wanted);
	MUST(copied.SetDevOutput("y", linked.GetDevInput("x")));
	EXPECT(copied.SetDevInput("x", linked.GetDevInput("x")),
	       INVALID_ARGUMENT, "module's device");
	MUST(stranded.SetInput("x", Filled(1)));
	EXPECT(stranded.Run(true), ERR_FATAL, "link from device 1");
}
