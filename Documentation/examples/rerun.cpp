// SPDX-License-Identifier: MIT
/*
 * Runs a module without state on each input in turn, with the retry rules of the
 * vendor's llama.cpp fork: rerun MODEL.m50 <INPUTS >OUTPUTS
 */
#include <cstdio>
#include <cstdlib>
#include <tcim/tcim_runtime.h>
#include <unistd.h>

/* The fork has no limit, and would spin on a model that always hangs. */
constexpr int kMaxAttempts = 4;

/* Repeats the run alone: the module and its inputs come through a reset. */
static tcim::Status RunWithRetries(tcim::Module &module)
{
	for (int attempt = 1;; attempt++) {
		tcim::Status status = module.Run(true);
		bool pause = status == tcim::ERR_KERNEL ||
			     status == tcim::RESOURCE_EXHAUSTED ||
			     status == tcim::RECOVERING;

		if (attempt == kMaxAttempts ||
		    (!pause && status != tcim::TIMEOUT))
			return status;
		fprintf(stderr, "rerun: %s\n", tcim::GetLastError().c_str());
		if (pause)
			usleep(100000);
	}
}

static void Check(bool ok, const std::string &message)
{
	if (!ok) {
		fprintf(stderr, "rerun: giving up: %s\n", message.c_str());
		exit(1);
	}
}

static void Check(tcim::Status status)
{
	Check(status == tcim::OK, tcim::GetLastError());
}

int main(int argc, char **argv)
{
	Check(argc == 2, "usage: rerun MODEL.m50 <INPUTS >OUTPUTS");
	tcim::Module module = tcim::Module::LoadFromFile(argv[1]);
	Check(module.GetInitStatus());

	std::string in = module.GetInputName(0), out = module.GetOutputName(0);
	auto x = tcim::Tensor::CreateHostTensor(module.GetInputInfo(in));
	auto y = tcim::Tensor::CreateHostTensor(module.GetOutputInfo(out));
	Check(x.GetInitStatus());
	Check(y.GetInitStatus());

	while (size_t size = fread(x.Data(), 1, x.MemSize(), stdin)) {
		Check(size == x.MemSize(), "the last input is cut short");
		Check(module.SetInput(in, x));
		Check(RunWithRetries(module));
		Check(module.GetOutput(out, y));
		fwrite(y.Data(), 1, y.MemSize(), stdout);
		Check(!fflush(stdout) && !ferror(stdout), "cannot write");
	}
	Check(!ferror(stdin), "cannot read");
}
