// SPDX-License-Identifier: MIT
/* What the vendor's public programs do: parts of buffers, rounds and many inputs. */
#include <set>

#include "api.h"

/* As a program calls it that was compiled against the first release. */
void *ReleasedData(const Buffer *buffer) __asm__("_ZNK4tcim6Buffer4DataEv");

static Tensor Block(const Buffer &pool, size_t index)
{
	return { Matrix(), pool.GetSubBuffer(32, 32 * index) };
}

static void Bind(Module &module, const Tensor &x, const Tensor &y)
{
	MUST(module.SetDevInput("x", x));
	MUST(module.SetDevOutput("y", y));
}

TEST(a_sub_buffer_shares_its_memory_and_keeps_it)
{
	for (Buffer whole :
	     { Buffer::CreateHostBuffer(8),
	       Buffer::CreateDeviceBuffer(8, 1, "xh2", "reserved") }) {
		Buffer part = whole.GetSubBuffer(6, 2).GetSubBuffer(2, 1);
		char text[8];

		CHECK(part.Size() == 2 && part.Device() == whole.Device());
		CHECK(part.Data() == static_cast<char *>(whole.Data()) + 3);
		MUST(whole.MemSet('-'));
		MUST(part.MemSet('x'));
		MUST(whole.CopyToHost(text, 8));
		CHECK(!memcmp(text, "---xx---", 8));
		EXPECT(part.CopyToHost(text, 3), OUT_OF_RANGE, "reach past");
		EXPECT(whole.GetSubBuffer(2, 7), OUT_OF_RANGE, "reach past");
		EXPECT(whole.GetSubBuffer(2, SIZE_MAX), OUT_OF_RANGE,
		       "reach past");
		whole = Buffer::CreateHostBuffer(2, text);
		MUST(part.CopyTo(whole));
		CHECK(!memcmp(text, "xx-", 3));
	}
	EXPECT(Buffer().GetSubBuffer(0), UNINITIALIZED, "empty");
	EXPECT(Buffer::CreateDeviceBuffer(8, 0, "", "sram"), UNSUPPORTED,
	       "'sram'");
}

TEST(a_buffer_is_copied_to_any_that_is_large_enough)
{
	Buffer from = Buffer::CreateHostBuffer(3);
	char text[7];

	MUST(from.CopyFromHost("abc", 3));
	for (const Buffer &to :
	     { Buffer::CreateDeviceBuffer(4), Buffer::CreateDeviceBuffer(5, 1),
	       Buffer::CreateHostBuffer(6), Buffer::CreateHostBuffer(7) }) {
		MUST(from.CopyTo(to));
		EXPECT(to.CopyTo(from), OUT_OF_RANGE, "reach past");
		from = to;
	}
	MUST(from.CopyToHost(text, 7));
	CHECK(!memcmp(text, "abc\0\0\0", 7));
}

TEST(data_tells_device_buffers_apart_and_is_no_memory)
{
	Module add = Load("add");
	Buffer host = Buffer::CreateHostBuffer(1);
	std::vector<Buffer> buffers;
	std::set<void *> seen = { nullptr };

	for (int i = 0; i < 8; i++) {
		buffers.push_back(Buffer::CreateDeviceBuffer(i / 2, i % 2));
		CHECK(seen.insert(buffers.back().Data()).second);
	}
	CHECK(add.GetDevInput("x").Data() == add.GetDevInput("x").Data());
	EXPECT(host.CopyFromHost(buffers[7].Data(), 1), INVALID_ARGUMENT,
	       "not host memory");
	EXPECT(Buffer::CreateHostBuffer(1, buffers[7].Data()), INVALID_ARGUMENT,
	       "not host memory");
	CHECK(!ReleasedData(&buffers[7]) && ReleasedData(&host) == host.Data());
}

TEST(clones_and_composite_tensors)
{
	Tensor device = Tensor::CreateDeviceTensor(Matrix(), 0, 1);

	MUST(Filled(3).CopyTo(device));
	for (const Tensor &tensor : { Filled(3), device }) {
		CHECK(Values(tensor.Clone(true)) == Floats(8, 3));
		CHECK(Values(tensor.Clone(false)) == Floats(8, 0));
		CHECK(tensor.Clone(false).Device() == tensor.Device());
		for (const Tensor &part : CompTensor(tensor).SubTensors())
			MUST(part.Buffer().MemSet(0));
		CHECK(Values(tensor) == Floats(8, 0));
	}
	CHECK(CompTensor(Tensor()).SubTensors().empty());
}

TEST(blocks_of_one_buffer_are_inputs_outputs_and_state)
{
	Buffer pool = Buffer::CreateDeviceBuffer(128);
	Module decode = Load("decode");

	MUST(Filled(9).CopyTo(Block(pool, 0)));
	MUST(Filled(2).CopyTo(Block(pool, 1)));
	MUST(decode.SetStream(Impatient()));
	Bind(decode, Block(pool, 1), Block(pool, 2));
	MUST(decode.SetDevInput("cache", Block(pool, 3)));
	MUST(decode.Run(true));
	fault(0, "hang --kernel last");
	EXPECT(decode.Run(true), TIMEOUT, "run it again");
	MUST(decode.Run(true));
	CHECK(Values(Block(pool, 0)) == Floats(8, 9) &&
	      Values(Block(pool, 3)) == Floats(8, 4));
	CHECK(Values(Block(pool, 2)) == PlusWeights(4) &&
	      Values(decode.GetOutput("y")) == PlusWeights(4));
	CHECK(decode.GetDevInput("cache").Data() == Block(pool, 3).Data());
	MUST(decode.SetInput("x", Filled(5)));
	CHECK(Values(Block(pool, 1)) == Floats(8, 5));
	EXPECT(decode.SetDevInput("x",
				  Tensor(Matrix(), pool.GetSubBuffer(32, 2))),
	       INVALID_ARGUMENT, "byte 2");
}

TEST(a_failed_run_spoils_its_own_block_alone)
{
	Buffer pool = Buffer::CreateDeviceBuffer(96);
	Module hang = Load("hang"), add = Load("add");
	char bytes[96];

	MUST(hang.SetStream(Impatient()));
	Bind(hang, Block(pool, 0), Block(pool, 1));
	EXPECT(hang.Run(true), TIMEOUT, "run it again");
	hang = Module();
	CHECK(Values(Block(pool, 0)) == Floats(8, 0) &&
	      Values(Block(pool, 2)) == Floats(8, 0));
	EXPECT(Block(pool, 1).ToHost(), TIMEOUT, "hung");
	EXPECT(pool.CopyToHost(bytes, 33), TIMEOUT, "hung");
	Bind(add, Tensor(Matrix(), pool.GetSubBuffer(32, 4)), Block(pool, 2));
	EXPECT(add.Run(true), UNINITIALIZED, "a run that failed");

	Bind(add, Block(pool, 0), Block(pool, 1));
	MUST(add.Run(true));
	CHECK(Values(Block(pool, 1)) == PlusWeights(0));

	/* Writing one block must not let the others' garbage pass. */
	Wipe();
	MUST(Filled(1).CopyTo(Block(pool, 0)));
	EXPECT(add.Run(true), SESSION_EXPIRED, "write all of it");
	MUST(pool.MemSet(0));
	MUST(add.Run(true));
	MUST(pool.CopyToHost(bytes, 96));
}

TEST(a_good_run_mends_the_blocks_that_it_covers)
{
	Buffer pool = Buffer::CreateDeviceBuffer(64);
	Module hang = Load("hang"), add = Load("add");
	char bytes[64];

	MUST(hang.SetStream(Impatient()));
	MUST(hang.SetInput("x", Filled(1)));
	MUST(hang.SetDevOutput("y", Block(pool, 0)));
	EXPECT(hang.Run(true), TIMEOUT, "run it again");
	MUST(add.SetInput("x", Filled(1)));
	MUST(add.SetDevOutput("y", Tensor(Matrix(), pool.GetSubBuffer(32, 4))));
	MUST(add.Run(true));
	EXPECT(pool.CopyToHost(bytes, 4), TIMEOUT, "hung");
	MUST(add.SetDevOutput("y", Tensor(Matrix(), pool)));
	MUST(add.Run(true));
	CHECK(Values(Block(pool, 0)) == PlusWeights(1));
}

TEST(the_advice_knows_that_a_block_overwrote_an_input)
{
	Buffer pool = Buffer::CreateDeviceBuffer(64);
	Module reader = Load("add"), writer = Load("add"), hang = Load("hang");
	Stream stream = Impatient();

	for (Module *module : { &reader, &writer, &hang }) {
		MUST(module->SetStream(stream));
		MUST(module->SetInput("x", Filled(1)));
	}
	MUST(reader.SetDevInput("x", Tensor(Matrix(), pool)));
	MUST(writer.SetDevOutput("y", Block(pool, 0)));
	for (Module *module : { &reader, &writer, &hang, &reader })
		MUST(module->Run(false));
	EXPECT(stream.Sync(), TIMEOUT, "first put that back");
}

TEST(an_input_that_holds_the_output_is_put_back)
{
	Buffer pool = Buffer::CreateDeviceBuffer(64);
	Module staged = Load("staged");

	MUST(staged.SetStream(Impatient()));
	Bind(staged, Tensor(Matrix(), pool), Block(pool, 0));
	fault(0, "hang --kernel last");
	EXPECT(staged.Run(true), TIMEOUT, "run it again");
	MUST(staged.Run(true));
	CHECK(Values(Block(pool, 0)) == PlusWeights(0));
}

/* Cuts a run of @module off by another stream's hang, and returns how it ended. */
static Status CutOff(Module &module)
{
	Module hang = Load("hang");
	int64_t hangs = model_counter(0, "hangs");

	fault(0, "hang --core 1");
	MUST(module.Run(false, Module::RunOption().CoreMask(2)));
	model_wait(0, "hangs", hangs + 1);
	MUST(hang.SetStream(Impatient()));
	MUST(hang.SetInput("x", Filled(1)));
	EXPECT(hang.Run(true, Module::RunOption().CoreMask(1)), TIMEOUT,
	       "hung");
	return module.Sync();
}

TEST(anothers_hang_costs_a_pool_nothing_unless_its_blocks_overlap)
{
	Buffer pool = Buffer::CreateDeviceBuffer(64);
	Module staged = Load("staged");

	CHECK_OK(sysfs_write(0, "drain_limit_ms", "100"));
	MUST(staged.SetStream(Stream(Stream::Option{ false, 60000000 })));
	Bind(staged, Block(pool, 0), Block(pool, 1));
	MUST(CutOff(staged));
	CHECK(Values(Block(pool, 1)) == PlusWeights(0));

	Bind(staged, Block(pool, 0),
	     Tensor(Matrix(), pool.GetSubBuffer(32, 4)));
	EXPECT(CutOff(staged), ERR_KERNEL, "cancelled");
}

TEST(a_run_has_its_rounds)
{
	Module decode = Load("decode");
	Module::RunOption option;

	MUST(decode.SetInput("x", Filled(1)));
	CHECK_EQ(option.Rounds(), 1);
	MUST(decode.Run(true, option.Rounds(300)));
	MUST(decode.Run(false, option.Rounds(2)));
	EXPECT(decode.Run(true, option.Rounds(0)), INVALID_ARGUMENT,
	       "at least 1");
	CHECK(Values(decode.GetOutput("y")) == PlusWeights(302));

	MUST(decode.SetStream(Impatient()));
	fault(0, "hang");
	EXPECT(decode.Run(true, option.Rounds(3)), TIMEOUT, "hung");
}

TEST(a_module_has_a_thousand_inputs_and_outputs)
{
	Module wide = Load("wide");

	MUST(wide.SetStream(Stream(Stream::Option{ false, 1000000 })));
	for (int i = 0; i < 1000; i++)
		MUST(wide.SetInput("x" + std::to_string(i), Filled(i)));
	fault(0, "hang --kernel last");
	/* That is the last that fits into the rings at first. */
	EXPECT(wide.Run(true), TIMEOUT, "kernel 255 of 1000");
	MUST(wide.Run(true));
	for (int i = 0; i < 1000; i++)
		CHECK(Values(wide.GetOutput("y" + std::to_string(i))) ==
		      Floats(8, i));
}
