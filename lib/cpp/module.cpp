// SPDX-License-Identifier: MIT
/* Modules. */
#include <utility>

#include "internal.h"

namespace tcim
{
using namespace detail;

namespace
{
using ModuleOwner = Owner<tcim_module, tcim_module_release>;

struct ModelState {
	Chip chips[2]; /* by tcim_side: the first stage's, and the last's */
	ModuleOwner handle;
	TurnLock run_lock; /* keeps a run and its cores together */
};

/* The result of one load. A call holds it, so a load in another thread is safe. */
struct Model : Shared<ModelState> {
	ModelState *operator->() const { return state_.get(); }
	tcim_module *Handle() const { return state_->handle.get(); }
};
}

struct detail::ModuleState {
	BriefLock lock;
	Model model;

	/* If there is no model, this thread's message says why. */
	Model Get()
	{
		std::lock_guard guard(lock);

		CheckMade(model, "Module");
		return model;
	}

	Status Set(const Model &next)
	{
		Model old; /* released once the lock is free */
		std::lock_guard guard(lock);

		old = model;
		model = next;
		return model.GetInitStatus();
	}
};

/* Gives an option a state of its own, to be changed. */
static OptionState &Edit(std::shared_ptr<const OptionState> &state)
{
	auto copy = state ? std::make_shared<OptionState>(*state) :
			    std::make_shared<OptionState>();

	state = copy;
	return *copy;
}

Module::Option::Option(int device_id)
{
	Edit(state_).device_id = device_id;
}

Module::Option::Option(const DevManager &devices)
{
	OptionState &state = Edit(state_);

	state.source = OptionState::kDevices;
	state.devices = devices;
}

Module::Option::Option(const WeightManager &weights)
{
	OptionState &state = Edit(state_);

	state.source = OptionState::kWeights;
	state.weights = weights;
}

Module::Option &
Module::Option::SetDummyTensors(const std::vector<std::string> &names)
{
	Edit(state_).dummies = names;
	return *this;
}

Module::Option &Module::Option::SetModelOffset(size_t offset, size_t size)
{
	OptionState &state = Edit(state_);

	state.offset = offset;
	state.size = size;
	return *this;
}

Module::Option &Module::Option::EnableHostRoute(bool enable)
{
	Edit(state_).host_route = enable;
	return *this;
}

Module::Option &Module::Option::EnableIOLazyMode(bool)
{
	return *this;
}

Module::Option &Module::Option::EnableHostLazyLoading(bool)
{
	return *this;
}

static const tcim_tensor_info *Find(tcim_module *module, tcim_side side,
				    const std::string &name)
{
	for (unsigned int i = 0;; i++) {
		const tcim_tensor_info *tensor =
			tcim_module_tensor(module, side, i);

		if (!tensor || name == tensor->name)
			return tensor;
	}
}

static const char *SideName(tcim_side side)
{
	return side == TCIM_INPUT ? "input" : "output";
}

static Status LoadFile(const tcim_placement *placement, const std::string &path,
		       const tcim_load_options *options, tcim_module **module)
{
	if (path.find('\0') != std::string::npos)
		return Fail(INVALID_ARGUMENT, "the path has a NUL in it");
	return Check(tcim_module_load_file_on(placement, path.c_str(), options,
					      module));
}

template <class Loader> Status Module::Load(const Option &option, Loader loader)
{
	const OptionState &wanted = *option.state_;
	auto model = std::make_shared<ModelState>();
	DevManager devices = wanted.devices;
	tcim_load_options options = {};
	tcim_module *module = nullptr;
	Status status = OK;

	state_->Set(Model());
	options.offset = wanted.offset;
	options.size = wanted.size;
	if (wanted.source == OptionState::kDeviceId)
		devices = DevManager::Create(wanted.device_id);
	if (wanted.source == OptionState::kWeights)
		status = CheckMade(wanted.weights, "WeightManager");
	if (wanted.weights) {
		devices = Access::Of(wanted.weights).devices;
		options.pool = Access::Of(wanted.weights).pool.get();
	}

	if (!status)
		status = CheckMade(devices, "DevManager");
	if (!status) {
		const std::vector<Chip> &chips = Access::Of(devices).chips;
		std::vector<tcim_device *> handles(chips.size());
		tcim_placement placement = {};

		for (const Chip &chip : chips)
			handles[placement.count++] = chip.get();
		placement.devices = handles.data();
		placement.flags = wanted.host_route ? 0 : TCIM_LINKS_ONLY;
		model->chips[TCIM_INPUT] = chips.front();
		model->chips[TCIM_OUTPUT] = chips.back();
		status = loader(&placement, &options, &module);
	}
	model->handle.reset(module);
	for (const std::string &name : wanted.dummies)
		for (tcim_side side : { TCIM_INPUT, TCIM_OUTPUT })
			if (!status && Find(module, side, name))
				status = Check(tcim_module_require_binding(
					module, side, name.c_str()));
	return state_->Set(status ? Access::Failed<Model>(status) :
				    Access::Made<Model>(model));
}

Status Module::LoadModel(const std::string &path, const Option &option)
{
	return Load(option, [&](auto placement, auto options, auto module) {
		return LoadFile(placement, path, options, module);
	});
}

Status Module::LoadModel(const void *data, size_t size, const Option &option)
{
	return Load(option, [&](auto placement, auto options, auto module) {
		return Check(tcim_module_load_memory_on(placement, data, size,
							options, module));
	});
}

Module::Module()
	: state_(std::make_shared<ModuleState>())
{
}

Module::Module(const std::string &path, const Option &option)
	: Module()
{
	LoadModel(path, option);
}

Module::Module(const void *data, size_t size, const Option &option)
	: Module()
{
	LoadModel(data, size, option);
}

Module Module::LoadFromFile(const std::string &path, const Option &option)
{
	return Module(path, option);
}

Module Module::LoadFromMem(const void *data, size_t size, const Option &option)
{
	return { data, size, option };
}

Status Module::GetInitStatus() const
{
	return state_->Get().GetInitStatus();
}

static tcim_module_info Query(const Model &model)
{
	tcim_module_info info = { "", "", 0, 0, 0, {} };

	if (model)
		tcim_module_query(model.Handle(), &info);
	return info;
}

std::string Module::GetModelVersion() const
{
	return Query(state_->Get()).model_version;
}

std::string Module::GetCustomMsg() const
{
	return Query(state_->Get()).custom_msg;
}

int Module::GetCoreNum() const
{
	return static_cast<int>(Query(state_->Get()).num_cores);
}

std::vector<Module::RouteChoice> Module::GetRoutes() const
{
	std::vector<tcim_route_choice> choices(TCIM_MAX_ROUTE_CHOICES);
	std::vector<RouteChoice> routes;
	Model model = state_->Get();

	choices.resize(model ? tcim_module_routes(model.Handle(),
						  choices.data(),
						  choices.size()) :
			       0);
	routes.reserve(choices.size());
	for (const tcim_route_choice &choice : choices)
		routes.push_back({ choice.time_ns, choice.hop,
				   tcim_route_name(choice.route),
				   choice.reason });
	return routes;
}

std::string Module::LoadModelInfo(const std::string &path)
{
	const tcim_placement nowhere = {};
	tcim_module *module = nullptr;
	char *json = nullptr;

	if (!LoadFile(&nowhere, path, nullptr, &module))
		Check(tcim_module_describe(module, &json));
	tcim_module_release(module);

	Owner<void, free> owner(json);

	return json ? json : "";
}

static unsigned int Count(const Model &model, tcim_side side)
{
	return model ? tcim_module_count(model.Handle(), side) : 0;
}

size_t Module::GetInputNum() const
{
	return Count(state_->Get(), TCIM_INPUT);
}

size_t Module::GetOutputNum() const
{
	return Count(state_->Get(), TCIM_OUTPUT);
}

static std::string Name(const Model &model, tcim_side side, size_t index)
{
	if (index < Count(model, side))
		return tcim_module_tensor(model.Handle(), side, index)->name;
	if (model)
		Fail(OUT_OF_RANGE, "the module has no %s %zu, as it has %u",
		     SideName(side), index, Count(model, side));
	return "";
}

std::string Module::GetInputName(size_t index) const
{
	return Name(state_->Get(), TCIM_INPUT, index);
}

std::string Module::GetOutputName(size_t index) const
{
	return Name(state_->Get(), TCIM_OUTPUT, index);
}

static TensorInfo Info(const Model &model, tcim_side side,
		       const std::string &name)
{
	if (!model)
		return Access::Failed<TensorInfo>(model.GetInitStatus());

	const tcim_tensor_info *tensor = Find(model.Handle(), side, name);

	if (!tensor)
		return Access::Failed<TensorInfo>(Fail(
			INVALID_ARGUMENT, "the module has no %s named '%s'",
			SideName(side), name.c_str()));

	const tcim_layout &layout = tensor->layout;
	TensorInfo::Dims shape(layout.shape, layout.shape + layout.rank);

	return TensorInfo::CreateNDInfo(shape,
					static_cast<DataType>(layout.dtype));
}

TensorInfo Module::GetInputInfo(const std::string &name) const
{
	return Info(state_->Get(), TCIM_INPUT, name);
}

TensorInfo Module::GetOutputInfo(const std::string &name) const
{
	return Info(state_->Get(), TCIM_OUTPUT, name);
}

static Status CheckFits(const TensorInfo &port, const std::string &name,
			const Tensor &tensor, bool type_too)
{
	Status status = port.GetInitStatus();

	if (!status)
		status = CheckMade(tensor, "Tensor");
	if (status)
		return status;
	return CheckShape(port, tensor.Info(), type_too, "'" + name + "'");
}

static Status Bind(const Model &model, tcim_side side, const std::string &name,
		   const Tensor &tensor)
{
	if (Status status =
		    CheckFits(Info(model, side, name), name, tensor, true))
		return status;

	const BufferState &buffer = Access::Of(Access::Of(tensor).buffer);

	if (buffer.chip != model->chips[side] || !tensor.Info().IsContiguous())
		return Fail(
			INVALID_ARGUMENT,
			"only a contiguous tensor on the module's device can be bound to '%s'",
			name.c_str());

	std::shared_ptr<tcim_buffer> handle;

	if (Status status = DeviceHandle(tensor.Buffer(), &handle))
		return status;
	return Check(tcim_module_bind(model.Handle(), side, name.c_str(),
				      handle.get()));
}

Status Module::SetDevInput(const std::string &name, const Tensor &tensor)
{
	return Bind(state_->Get(), TCIM_INPUT, name, tensor);
}

Status Module::SetDevOutput(const std::string &name, const Tensor &tensor)
{
	return Bind(state_->Get(), TCIM_OUTPUT, name, tensor);
}

static Tensor DeviceTensor(const Model &model, tcim_side side,
			   const std::string &name)
{
	TensorInfo info = Info(model, side, name);
	Status status = info.GetInitStatus();
	tcim_buffer *buffer = nullptr;

	if (!status)
		status = Check(tcim_module_get_device_buffer(
			model.Handle(), side, name.c_str(), &buffer));
	if (status)
		return Access::Failed<Tensor>(status);

	/* All of a larger buffer, since only a write of all of it mends it. */
	size_t size = info.MemSize() ? tcim_buffer_size(buffer) : 0;

	return { info, WrapDeviceBuffer(model->chips[side], BufferOwner(buffer),
					size) };
}

Tensor Module::GetDevInput(const std::string &name) const
{
	return DeviceTensor(state_->Get(), TCIM_INPUT, name);
}

Tensor Module::GetDevOutput(const std::string &name) const
{
	return DeviceTensor(state_->Get(), TCIM_OUTPUT, name);
}

Status Module::SetInput(const std::string &name, const Tensor &tensor)
{
	Model model = state_->Get();

	if (tensor.Device() == HDPL)
		return Bind(model, TCIM_INPUT, name, tensor);
	if (Status status = CheckFits(Info(model, TCIM_INPUT, name), name,
				      tensor, true))
		return status;

	Tensor dense = tensor.Info().IsContiguous() ? tensor :
						      tensor.ToHost(true);

	if (!dense)
		return dense.GetInitStatus();
	return Check(tcim_module_set_input(model.Handle(), name.c_str(),
					   nullptr, dense.Data(),
					   dense.MemSize()));
}

Status Module::GetOutput(const std::string &name, const Tensor &to) const
{
	Model model = state_->Get();
	TensorInfo info = Info(model, TCIM_OUTPUT, name);

	if (Status status = CheckFits(info, name, to, false))
		return status;

	bool direct = to.Device() == CPU && to.Info() == info;
	Tensor dense = direct ? to : Tensor::CreateHostTensor(info);

	if (!dense)
		return dense.GetInitStatus();
	if (Status status = Check(tcim_module_get_output(
		    model.Handle(), name.c_str(), nullptr, dense.Data(),
		    dense.MemSize())))
		return status;
	return direct ? OK : dense.CastTo(to);
}

Tensor Module::GetOutput(const std::string &name) const
{
	Tensor tensor = Tensor::CreateHostTensor(GetOutputInfo(name));
	Status status = GetOutput(name, tensor);

	return status ? Access::Failed<Tensor>(status) : tensor;
}

Status Module::SetStream(const Stream &stream)
{
	Model model = state_->Get();
	Status status = model.GetInitStatus();
	tcim_stream *handle = nullptr;

	if (!status)
		status = StreamOn(stream, model->chips[TCIM_INPUT], &handle);
	if (status)
		return status;
	return Check(tcim_module_set_stream(model.Handle(), handle));
}

Module::RunOption &Module::RunOption::Rounds(int64_t rounds)
{
	reserved_[0] = static_cast<uint64_t>(rounds) - 1;
	return *this;
}

int64_t Module::RunOption::Rounds() const
{
	return static_cast<int64_t>(reserved_[0] + 1);
}

Status Module::Run(bool wait, const RunOption &option)
{
	Model model = state_->Get();

	if (!model)
		return model.GetInitStatus();

	if (option.Rounds() < 1)
		return Fail(INVALID_ARGUMENT,
			    "a run has at least 1 round, not %lld",
			    static_cast<long long>(option.Rounds()));

	std::lock_guard guard(model->run_lock);

	if (Status status = Check(
		    tcim_module_set_cores(model.Handle(), option.CoreMask())))
		return status;

	tcim_status status = TCIM_OK;

	for (int64_t left = option.Rounds(); !status && left; left--)
		status = tcim_module_run(model.Handle(),
					 wait && left == 1 ? TCIM_RUN_WAIT : 0);
	if (!status && wait)
		status = tcim_module_report(model.Handle());
	return Check(status);
}

Status Module::Sync()
{
	Model model = state_->Get();

	if (!model)
		return model.GetInitStatus();
	return Check(tcim_module_sync(model.Handle()));
}
}
