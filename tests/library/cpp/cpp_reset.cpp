// SPDX-License-Identifier: MIT
/* Hangs, device control and reset callbacks. */
#include "api.h"

using dev_ctrl::DvfsMode;

static const auto hal = dev_ctrl::HalDeviceFactory::Create();

static Module Ready(const std::string &model, const Stream &stream)
{
	Module module = Load(model);

	MUST(module.SetStream(stream));
	MUST(module.SetInput("x", Filled(1)));
	return module;
}

static int64_t Resets(int chip = 0)
{
	return sysfs_number(chip, "reset_count");
}

TEST(a_hang_is_told_once_and_gives_no_output)
{
	Module add = Ready("add", Impatient());

	fault(0, "hang");
	MUST(add.Run());
	EXPECT(add.Sync(), TIMEOUT, "run it again");
	MUST(add.Sync());
	EXPECT(add.GetOutput("y"), TIMEOUT, "hung");
	EXPECT(add.GetDevOutput("y").ToHost(), TIMEOUT, "hung");
	EXPECT(add.GetDevOutput("y").Clone(), TIMEOUT, "hung");
	MUST(add.Run(true));
	CHECK(Values(add.GetOutput("y")) == PlusWeights(1));
}

TEST(each_module_of_a_stream_learns_that_its_run_failed)
{
	Stream stream = Impatient();
	Module hang = Ready("hang", stream), add = Ready("add", stream);

	MUST(hang.Run());
	MUST(add.Run());
	EXPECT(stream.Sync(), TIMEOUT,
	       "/hang.m50', operator 'Hang', kernel 2 of 2: it hung");
	MUST(stream.Sync());
	EXPECT(add.Sync(), ERR_KERNEL, "cancelled");
	EXPECT(hang.Sync(), TIMEOUT, "hung");
	CHECK(Infer(add, 2) == PlusWeights(2));
}

TEST(a_later_run_does_not_hide_a_failed_one)
{
	Stream stream = Impatient();
	Module first = Ready("add", stream), second = Ready("add", stream);

	fault(0, "hang");
	MUST(first.Run());
	MUST(second.Run());
	EXPECT(stream.Sync(), TIMEOUT, "an earlier run");
	MUST(first.Run());
	EXPECT(first.Sync(), TIMEOUT, "hung");
	EXPECT(second.Run(true), ERR_KERNEL, "cancelled");
	MUST(first.Sync());
	MUST(second.Sync());
}

TEST(one_chips_timeout_does_not_hide_anothers_err_fatal)
{
	Stream stream = Impatient();
	Module modules[] = { Load("hang"), Load("hang", Module::Option(1)) };

	CHECK_OK(sysfs_write(1, "backoff_limit_ms", "0"));
	/* The order in which a stream syncs its chips is not fixed. */
	for (int fatal : { 0, 1 }) {
		CHECK_OK(sysfs_write(fatal, "auto_reset", "never"));
		CHECK_OK(sysfs_write(!fatal, "auto_reset", "always"));
		for (Module &module : modules) {
			MUST(module.SetStream(stream));
			MUST(module.SetInput("x", Filled(1)));
			MUST(module.Run());
		}
		EXPECT(stream.Sync(), ERR_FATAL, "hm_smi -r");
		MUST(hal->IpuReset(fatal));
	}
}

TEST(only_a_fail_fast_stream_notices_a_reset)
{
	Module hang = Ready("hang", Impatient()),
	       waits = Ready("add", Stream());
	Module hasty = Ready("add", Impatient(true));

	MUST(waits.Run(true));
	MUST(hasty.Run(true));
	fault(0, "reset-hold");
	MUST(hang.Run());
	model_wait(0, "resets_held", 1);
	EXPECT(hasty.Run(), UNAVAILABLE, "being reset");
	MUST(waits.Run());
	fault(0, "reset-release");
	MUST(waits.Sync());
	EXPECT(hang.Sync(), TIMEOUT, "");
	CHECK(Infer(hasty, 2) == PlusWeights(2));
}

TEST(ipu_reset_ends_err_fatal)
{
	setenv("TCIM_XH2_AUTO_RESET", "0", 1);

	Module add = Ready("add", Impatient());

	fault(0, "hang");
	EXPECT(add.Run(true), ERR_FATAL, "hm_smi -r 0");
	EXPECT(Module(PathOf("add")), ERR_FATAL, "hm_smi -r 0");
	MUST(hal->IpuReset(0));
	CHECK(Infer(add, 2) == PlusWeights(2));
}

TEST(callbacks_fire_for_a_manual_reset_and_not_for_an_automatic_one)
{
	Module module = Ready("hang", Impatient());
	int64_t before = Resets();
	std::string log;
	auto note = [&](const char *name) {
		return [&, name](int id) {
			log += name + std::to_string(id) + ":" +
			       std::to_string(Resets() - before) + " ";
		};
	};

	hal->RegisterPostResetCallback(0, note("post"));
	hal->RegisterPreResetCallback(0, note("pre"));
	hal->RegisterPreResetCallback(0, note("second"));
	hal->RegisterPreResetCallback(1, note("pre"));
	hal->UnregisterResetCallback(
		hal->RegisterPreResetCallback(0, note("gone")));

	/* As the vendor's users do: free before the reset, and load after it. */
	hal->RegisterPreResetCallback(0, [&](int) { module = Module(); });
	hal->RegisterPostResetCallback(0, [&](int) { module = Load("add"); });

	EXPECT(module.Run(true), TIMEOUT, "");
	CHECK(Resets() == before + 1 && log.empty());
	MUST(dev_ctrl::HalDeviceFactory::Create()->IpuReset(0));
	CHECK(log == "pre0:1 second0:1 post0:2 ");
	CHECK(Infer(module, 2) == PlusWeights(2));
}

TEST(a_callback_may_throw_or_unregister_itself)
{
	auto calls = std::make_shared<int>();
	int64_t before = Resets();
	std::string thrown;
	bool after = false;
	uint64_t handle =
		hal->RegisterPreResetCallback(0, [&handle, calls](int) {
			hal->UnregisterResetCallback(handle);
			++*calls;
			throw std::runtime_error("mine");
		});

	hal->RegisterPostResetCallback(0, [&](int) { after = true; });
	try {
		hal->IpuReset(0);
	} catch (const std::runtime_error &error) {
		thrown = error.what();
	}
	CHECK(thrown == "mine" && after && Resets() == before + 1);
	hal->UnregisterResetCallback(handle);
	hal->UnregisterResetCallback(0);
	MUST(hal->IpuReset(0));
	CHECK(*calls == 1 && calls.use_count() == 1);
}

TEST(a_reset_that_fails_says_so_and_still_calls_back)
{
	int calls = 0;

	hal->RegisterPostResetCallback(0, [&](int) { calls++; });
	fault(0, "reset-fail always");
	EXPECT(hal->IpuReset(0), ERR_FATAL, "self-test");
	become_user(1000);
	EXPECT(hal->IpuReset(0), PERMISSION_DENIED, "root");
	EXPECT(hal->IpuReset(-1), OUT_OF_RANGE, "no device -1");
	CHECK_EQ(calls, 2);
	CHECK(!hal->RegisterPreResetCallback(0, nullptr));
	CHECK_SAYS("empty");
	CHECK(!hal->RegisterPostResetCallback(2, [](int) {}));
	CHECK_SAYS("no device 2");
}

static float Utilization(int chip)
{
	float percent = -1;

	MUST(hal->GetIpuUtilRate(chip, &percent));
	return percent;
}

TEST(utilization_follows_the_cores)
{
	Module add = Ready("add", Stream(Stream::Option{ false, 60000000 }));
	float percent;

	for (uint32_t cores : { 2, 3 }) {
		fault(0, "ipu-hold");
		MUST(add.Run(false, Module::RunOption().CoreMask(cores)));
		WAIT_UNTIL(Utilization(0) == (cores == 3 ? 100 : 50));
		CHECK(Utilization(1) == 0);
		fault(0, "ipu-release");
		MUST(add.Sync());
	}
	WAIT_UNTIL(Utilization(0) == 0);
	EXPECT(hal->GetIpuUtilRate(0, nullptr), INVALID_ARGUMENT, "null");
	EXPECT(hal->GetIpuUtilRate(2, &percent), OUT_OF_RANGE, "no device 2");
}

TEST(memory_is_reported_and_the_clock_is_not)
{
	Buffer buffer = Buffer::CreateDeviceBuffer(5 * MIB, 1);
	dev_ctrl::MemInfo info;
	uint64_t hertz = 7;
	DvfsMode mode;

	CHECK_EQ(hal->GetDeviceCount(), 2);
	MUST(hal->GetMemInfo(1, &info));
	CHECK_EQ(info.mem_total, sysfs_number(1, "memory_total") / MIB);
	CHECK_EQ(info.mem_avail,
		 (sysfs_number(1, "memory_total") - MemoryUsed(1)) / MIB);
	CHECK(info.mem_used >= 5 &&
	      info.mem_used + info.mem_avail == info.mem_total);
	EXPECT(hal->GetMemInfo(1, nullptr), INVALID_ARGUMENT, "null");
	EXPECT(hal->GetMemInfo(-1, &info), OUT_OF_RANGE, "no device -1");

	EXPECT(hal->GetIpuFrequency(0, &hertz), UNSUPPORTED, "clock");
	EXPECT(hal->GetDvfsMode(0, &mode), UNSUPPORTED, "clock");
	EXPECT(hal->SetDvfsMode(0, DvfsMode::kOnDemand), UNSUPPORTED, "clock");
	EXPECT(hal->SetDvfsMode(2, DvfsMode::kPerformance), OUT_OF_RANGE,
	       "no device 2");
	CHECK_EQ(hertz, 7);
}

TEST(a_chip_is_known_by_its_new_number)
{
	Module old = Load("add", Module::Option(1));

	Infer(old, 1);
	CHECK_OK(sysfs_write(0, "driver/unbind", "%s", chip_address(0)));
	EXPECT(DevManager::Create(1), OUT_OF_RANGE, "no device 1");
	MUST(Load("add").SetDevInput("x", old.GetDevOutput("y")));
	fault(1, "gone");
	wait_state(1, "lost");
	EXPECT(old.Run(true), ERR_FATAL,
	       (std::string("hm_smi -r ") + chip_address(1)).c_str());
	fault(1, "clear");
	MUST(hal->IpuReset(0));
	CHECK_OK(file_write("/sys/bus/pci/drivers/m50/bind", "%s",
			    chip_address(0)));
}

TEST(a_chip_that_came_back_is_opened_anew)
{
	Module old = Load("add", Module::Option(1));

	CHECK_OK(sysfs_write(1, "remove", "1"));
	CHECK_OK(file_write("/sys/bus/pci/rescan", "1"));
	WAIT_UNTIL(GetDeviceNum() == 2);

	Module fresh = Load("add", Module::Option(1));

	CHECK(Infer(fresh, 1) == PlusWeights(1));
	EXPECT(old.SetInput("x", Filled(1)), ERR_FATAL, "removed");
}
