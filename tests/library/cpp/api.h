/* SPDX-License-Identifier: MIT */
/* What the tests of the C++ API share. models.py describes their modules. */
#ifndef API_H
#define API_H

#include <tcim/tcim_dev_ctrl.h>
#include <tcim/tcim_runtime.h>

extern "C" {
#define _Noreturn __attribute__((noreturn))
#include "harness.h"
}

using namespace tcim;
using Dims = TensorInfo::Dims;
using Floats = std::vector<float>;
using WeightManager = Module::WeightManager;

/* For a Status, or an object that has one. The message must have the words. */
#define EXPECT(result, status, words) \
	Expect(__FILE__, __LINE__, StatusOf(result), status, words)
#define MUST(result) EXPECT(result, OK, "")
#define CHECK_SAYS(words) CHECK(GetLastError().find(words) != std::string::npos)

void Expect(const char *file, int line, Status got, Status wanted,
	    const char *words);

inline Status StatusOf(Status status)
{
	return status;
}

template <class T> Status StatusOf(const T &object)
{
	return object.GetInitStatus();
}

std::string PathOf(const std::string &model);
Module Load(const std::string &model, const Module::Option &option = {});
/* A stream whose hang is found soon, and not held against later ones. */
Stream Impatient(bool fail_fast = false);

/* The layout of x, y and cache. */
TensorInfo Matrix();
Tensor Filled(float value);
Floats Values(const Tensor &tensor);
/* What y is for an x, or a cache, that is all @value. */
Floats PlusWeights(float value);
Floats Infer(Module &module, float value);

int64_t MemoryUsed(int chip = 0);
/* A reset that loses device memory. */
void Wipe();

#endif
