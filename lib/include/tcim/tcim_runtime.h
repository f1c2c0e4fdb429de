/* SPDX-License-Identifier: MIT */
/*
 * The C++17 API, with the vendor's names. Link with -ltcim_runtime_lite.
 *
 * Copies of a Module, Stream, Tensor, Buffer or manager share one object. A call
 * that fails returns a Status, or an object whose GetInitStatus() is not OK, and
 * leaves its cause in GetLastError(). Any thread may make any call.
 */
#ifndef TCIM_TCIM_RUNTIME_H
#define TCIM_TCIM_RUNTIME_H

#include <cstddef>
#include <cstdint>
#include <memory>
/* Programs that were written for the vendor's header count on these two. */
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#pragma GCC visibility push(default)

namespace tcim
{
/* <tcim/status.h> says when each is returned. */
enum Status : int {
	ERR_UNDEFINED = -1,
	OK,
	UNINITIALIZED,
	OUT_OF_RANGE,
	UNSUPPORTED,
	INVALID_ARGUMENT,
	ALREADY_EXISTS,
	PERMISSION_DENIED,
	UNAVAILABLE,
	UNAUTHENTICATED,
	RESOURCE_EXHAUSTED,
	TIMEOUT,
	ERR_KERNEL,
	ERR_FATAL,
	SESSION_EXPIRED,
	RECOVERING,
};

enum DataType : int {
	INT8,
	UINT8,
	INT16,
	UINT16,
	INT32,
	UINT32,
	FLOAT16,
	FLOAT32
};

/* Every tensor is ND. */
enum DataFmt : int { YUV420SP, YUV422SP, YUV444SP, ND = 5 };

/* All memory is CPU or HDPL, which is the chip. */
enum Device : int { CPU, HDPL, DEV_INNER = 3, COMPND = 5, BLOCK_ND };

std::string GetVersion();
/* If this is 0, GetLastError() says why. */
int GetDeviceNum();
/* The id for a number or a PCI address. If this is -1, GetLastError() says why. */
int FindDevice(const std::string &name);
/* Cause and remedy of this thread's latest failure. */
std::string GetLastError();

namespace detail
{
struct Access;

/* The outcome of making an object. One that was never made is UNINITIALIZED. */
class Object {
public:
	Status GetInitStatus() const { return status_; }
	explicit operator bool() const { return status_ == OK; }

protected:
	Status status_ = UNINITIALIZED;
	std::string cause_;
	friend Access;
};

/* Moving one copies it, so that its status never outlives its state. */
template <class State> class Shared : public Object {
public:
	Shared() = default;
	Shared(const Shared &) = default;
	Shared &operator=(const Shared &) = default;

protected:
	std::shared_ptr<State> state_;
	friend Access;
};

struct InfoState;
struct BufferState;
struct TensorState;
struct DevicesState;
struct WeightsState;
struct StreamState;
struct OptionState;
struct ModuleState;
}

/* Type, shape and strides. Strides count elements. */
class TensorInfo : public detail::Shared<detail::InfoState> {
public:
	using Dims = std::vector<int64_t>;

	/* At most 8 dimensions. With no strides, it is dense and row-major. */
	static TensorInfo CreateNDInfo(const Dims &shape, tcim::DataType type,
				       const Dims &stride = {});

	const Dims &Shape() const &;
	Dims Shape() const && { return Shape(); }
	const Dims &Stride() const &;
	Dims Stride() const && { return Stride(); }
	tcim::DataType DataType() const;
	DataFmt Format() const;
	/* Bytes, with any padding. */
	size_t MemSize() const;
	bool IsContiguous() const;
	TensorInfo AsContiguous() const;
	TensorInfo AsType(tcim::DataType type) const;

	bool operator==(const TensorInfo &other) const;
	bool operator!=(const TensorInfo &other) const
	{
		return !(*this == other);
	}
};

std::ostream &operator<<(std::ostream &out, Status status);
std::ostream &operator<<(std::ostream &out, const TensorInfo &info);

/* Memory. New memory reads as zero. Copies do not wait for queued runs. */
class Buffer : public detail::Shared<detail::BufferState> {
public:
	/* With @data, the buffer is that memory, which must outlive it. */
	static Buffer CreateHostBuffer(size_t size, void *data = nullptr);
	static Buffer CreateDeviceBuffer(size_t size, int device_id = 0,
					 const std::string &backend = "");
	/* The @kind is "" or "reserved", and both are the same memory. */
	static Buffer CreateDeviceBuffer(size_t size, int device_id,
					 const std::string &backend,
					 const std::string &kind);
	/* A part of this buffer, with the same memory, which it keeps alive. */
	Buffer GetSubBuffer(size_t size, size_t offset = 0) const;

	size_t Size() const;
	/* For device memory this only tells buffers apart. Reading through it faults. */
	[[gnu::abi_tag("v2")]] void *Data() const;
	tcim::Device Device() const;

	/* @offset is within the buffer. */
	Status CopyFromHost(const void *data, size_t size,
			    size_t offset = 0) const;
	Status CopyToHost(void *data, size_t size, size_t offset = 0) const;
	Status MemSet(int value, size_t size, size_t offset = 0) const;
	Status MemSet(int value) const { return MemSet(value, Size()); }
	/* All of this buffer, to the start of one that is at least as large. */
	Status CopyTo(const Buffer &to) const;

	/* Null for device memory. Its symbol is the Data() of programs that count on that. */
	void *HostData() const __asm__("_ZNK4tcim6Buffer4DataEv");
};

/* A TensorInfo and the Buffer that holds its elements. */
class Tensor : public detail::Shared<detail::TensorState> {
public:
	Tensor() = default;
	Tensor(const TensorInfo &info, const tcim::Buffer &buffer);
	/* A @size of 0 means info.MemSize(). */
	static Tensor CreateHostTensor(const TensorInfo &info, size_t size = 0,
				       void *data = nullptr);
	static Tensor CreateDeviceTensor(const TensorInfo &info,
					 size_t size = 0, int device_id = 0,
					 const std::string &backend = "");

	const TensorInfo &Info() const;
	tcim::Buffer Buffer() const;
	[[gnu::abi_tag("v2")]] void *Data() const { return Buffer().Data(); }
	size_t MemSize() const { return Info().MemSize(); }
	tcim::Device Device() const { return Buffer().Device(); }

	/* The types must be equal, and the shapes but for dimensions of size 1. */
	Status CopyTo(const Tensor &to) const;
	/* The types may differ. Integers round to nearest even and saturate; NaN is 0. */
	Status CastTo(const Tensor &to) const;
	/* A dense copy on the host. */
	Tensor AsType(DataType type) const;
	/* A copy on the host. */
	Tensor ToHost(bool contiguous = false) const;
	/* A copy in the same kind of memory, on the same device. */
	Tensor Clone() const;
	/* Unless @copy, the new memory is left as zeros. */
	Tensor Clone(bool copy) const;
};

/* A tensor that is split across chips. Ours never are, so each is its own one part. */
class CompTensor : public Tensor {
public:
	explicit CompTensor(const Tensor &tensor)
		: Tensor(tensor)
	{
	}
	std::vector<Tensor> SubTensors() const
	{
		return std::vector<Tensor>(*this ? 1 : 0, *this);
	}
};

/* The chips that a module is to use: one for each of its stages, in order. */
class DevManager : public detail::Shared<detail::DevicesState> {
public:
	static DevManager Create(int device_id = 0,
				 const std::string &backend = "");
	static DevManager Create(const std::vector<int> &device_ids,
				 const std::string &backend = "");
	static DevManager Create(std::initializer_list<int> device_ids,
				 const std::string &backend = "")
	{
		return Create(std::vector<int>(device_ids), backend);
	}

	int DevCount() const;
};

/* An ordered queue of runs on each chip whose modules are given to it. */
class Stream : public detail::Shared<detail::StreamState> {
public:
	struct Option {
		/* Do not wait through a reset: give UNAVAILABLE or ERR_KERNEL. */
		bool fail_fast = false;
		/* When a run counts as hung. 0 means HDPL_API_TIMEOUT, or else 5 s. */
		uint64_t timeout_us = 0;
		/* For later options. Must be zero. */
		uint64_t reserved[4] = {};
	};

	/* Waiting always sleeps, whatever @auto_yield says. */
	explicit Stream(bool auto_yield = true);
	explicit Stream(const Option &option);

	/* Waits for all runs so far, and reports their first error once. */
	Status Sync() const;
	Status SyncYield() const { return Sync(); }
};

/* A loaded model. */
class Module {
public:
	/* Modules loaded with the same one keep a single copy of equal weights. */
	class WeightManager : public detail::Shared<detail::WeightsState> {
	public:
		static WeightManager CreateWeightManager(int device_id = 0);
		static WeightManager
		CreateWeightManager(const DevManager &devices);
	};

	class Option {
	public:
		Option()
			: Option(0)
		{
		}
		explicit Option(int device_id);
		Option(const DevManager &devices);
		Option(const WeightManager &weights);
		Option(const Option &) = default;
		Option &operator=(const Option &) = default;

		/* These get no memory, and must be bound. Unknown names are ignored. */
		Option &SetDummyTensors(const std::vector<std::string> &names);
		/* The model's place in its file or memory. A @size of 0 is all the rest. */
		Option &SetModelOffset(size_t offset, size_t size = 0);
		/* If off, a split module's run that lacks a chip link gives ERR_FATAL. */
		Option &EnableHostRoute(bool enable = true);
		/* No effect: tensors get memory on first use, and weights are streamed. */
		Option &EnableIOLazyMode(bool enable = true);
		Option &EnableHostLazyLoading(bool enable = true);

	private:
		friend Module;
		std::shared_ptr<const detail::OptionState> state_;
	};

	class RunOption {
	public:
		RunOption()
			: core_mask_(0)
			, reserved_()
		{
		}
		/* Bit i for core i. 0 means any one core. */
		RunOption &CoreMask(uint32_t mask)
		{
			core_mask_ = mask;
			return *this;
		}
		uint32_t CoreMask() const { return core_mask_; }
		/* Run this often, at least once, on the same inputs. */
		RunOption &Rounds(int64_t rounds);
		int64_t Rounds() const;

	private:
		uint32_t core_mask_;
		uint64_t reserved_[4]; /* the rounds less one, and later options */
	};

	/* How the data of a split module goes from stage @hop to the next. */
	struct RouteChoice {
		int64_t time_ns; /* by CLOCK_MONOTONIC */
		unsigned int hop;
		std::string route; /* "link", "host" or "none" */
		std::string reason;
		uint64_t reserved[4] = {};
	};

	Module();
	Module(const Module &) = default;
	Module &operator=(const Module &) = default;
	explicit Module(const std::string &path,
			const Option &option = Option());
	Module(const void *data, size_t size, const Option &option = Option());
	static Module LoadFromFile(const std::string &path,
				   const Option &option = Option());
	/* Keep @data unchanged: it is read again if a reset wipes the chip's memory. */
	static Module LoadFromMem(const void *data, size_t size,
				  const Option &option = Option());
	/* These first unload what the module had. */
	Status LoadModel(const std::string &path,
			 const Option &option = Option());
	Status LoadModel(const void *data, size_t size,
			 const Option &option = Option());

	Status GetInitStatus() const;
	explicit operator bool() const { return GetInitStatus() == OK; }

	/* Text and counts are empty after a failure. */
	std::string GetModelVersion() const;
	std::string GetCustomMsg() const;
	int GetCoreNum() const;
	/* Each hop's first route and its changes: the latest 256, oldest first. */
	std::vector<RouteChoice> GetRoutes() const;
	/* JSON, read without a chip. */
	static std::string LoadModelInfo(const std::string &path);

	size_t GetInputNum() const;
	size_t GetOutputNum() const;
	std::string GetInputName(size_t index) const;
	std::string GetOutputName(size_t index) const;
	TensorInfo GetInputInfo(const std::string &name) const;
	TensorInfo GetOutputInfo(const std::string &name) const;

	/* Copies a host tensor, after earlier runs have ended. Binds a device tensor. */
	Status SetInput(const std::string &name, const Tensor &tensor);
	/* These wait for the latest run. Its error is theirs until a run succeeds. */
	Tensor GetOutput(const std::string &name) const;
	Status GetOutput(const std::string &name, const Tensor &to) const;

	/* The device memory that runs use, which can be bound to other modules. */
	Tensor GetDevInput(const std::string &name) const;
	Tensor GetDevOutput(const std::string &name) const;
	Tensor GetInput(const std::string &name) const
	{
		return GetDevInput(name);
	}
	/* @tensor must be dense, and on the module's first device, or for an output its last. */
	Status SetDevInput(const std::string &name, const Tensor &tensor);
	Status SetDevOutput(const std::string &name, const Tensor &tensor);

	Status SetStream(const Stream &stream);
	Status Run(bool wait = false, const RunOption &option = RunOption());
	/* Syncs the stream. Fails if a run of this module did, whichever sync saw it. */
	Status Sync();

private:
	std::shared_ptr<detail::ModuleState> state_;

	template <class Loader>
	Status Load(const Option &option, Loader loader);
};
}

#pragma GCC visibility pop

#endif /* TCIM_TCIM_RUNTIME_H */
