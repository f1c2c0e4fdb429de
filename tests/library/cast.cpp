// SPDX-License-Identifier: MIT
/* Casts with the C++ API: cast FROM TO COUNT <INPUT >OUTPUT, with types by number. */
#include <cstdio>
#include <tcim/tcim_dev_ctrl.h>

int main(int argc, char **argv)
{
	if (argc != 4)
		return 2;

	auto number = [&](int i) { return strtol(argv[i], nullptr, 10); };
	auto info = tcim::TensorInfo::CreateNDInfo(
		{ number(3) }, static_cast<tcim::DataType>(number(1)));
	auto from = tcim::Tensor::CreateHostTensor(info);

	if (!fread(from.Data(), from.MemSize(), 1, stdin))
		return 1;

	tcim::Tensor to = from.AsType(static_cast<tcim::DataType>(number(2)));

	return !fwrite(to.Data(), to.MemSize(), 1, stdout);
}
