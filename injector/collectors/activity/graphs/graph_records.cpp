#include "injector/collectors/activity/graphs/graph_records.h"

#include <utility>

#include "injector/collectors/activity/kernel_names.h"
#include "injector/cubin.h"

namespace gprof_lite::injector::graphs {
namespace {

// How the parameters begin in each call that updates one node of an executable graph.
struct NodeUpdate {
  CUgraphExec executable;
  CUgraphNode node;
  void* value;
};

// The start of CUgraphNodeParams, which CUDA 12.0's headers lack.
struct AnyNodeParameters {
  std::array<int, 4> type;
  union {
    CUDA_KERNEL_NODE_PARAMS kernel;
    CUgraph child;
  };
};

}  // namespace

GraphRecords::GraphRecords(CollectorContext& context) : context_(context) {
  if (!context.settings.gpu_work) return;
  CallHandlers& calls = context.call_handlers;
  context.decoder_for(ThreadLog::Kind::graph_launch) = [this](const auto& record, auto&&) {
    launches_.add(record.template as<Launches::Launch>());
  };
  calls.add(CallPhase::entry, {ApiRole::launches_graph},
            std::bind_front(&GraphRecords::on_launch, this));
  if (!context.settings.graph_nodes) return;

  calls.add(CallPhase::exit, {ApiRole::adds_condition},
            [this](auto&&) { context_.saw_condition = true; });
  calls.add(CallPhase::exit, {ApiRole::instantiates_graph},
            [this](const DriverCall& call) { on_instantiated(call.data); });
  calls.add(CallPhase::entry, {ApiRole::destroys_executable},
            [this](const DriverCall& call) { on_destroying(parameters<CUgraphExec>(call.data)); });
  if (context.cupti.version() >= kCuptiWithRightNames) return;

  calls.add(CallPhase::entry, {ApiRole::instantiates_graph}, [this](auto&&) {
    const std::scoped_lock lock(mutex_);
    if (saw_unload_) clones_[pthread_self()].clear();
  });
  calls.add(CallPhase::exit, {ApiRole::updates_executable}, [this](const DriverCall& call) {
    if (saw_unload_ && result_of(call.data) == CUDA_SUCCESS) on_updated(call.data);
  });
  context.resource_handlers.push_back(
      {{CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING, CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED},
       [this](CUpti_CallbackId id, const CUpti_ResourceData& resource) {
         id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED ? on_clone(resource) : on_unload(resource);
       }});
}

void GraphRecords::on_unload(const CUpti_ResourceData& module) {
  const Cubin cubin(module);
  const std::vector<std::string_view> kernels = cubin.kernels();
  if (cubin.is_valid() && kernels.empty()) return;
  saw_unload_ = true;
  context_.sender.post(
      [this, names = std::vector<std::string>(kernels.begin(), kernels.end())](auto&&) {
        checks_names_ = true;
        names_.on_unload(names);
      });
}

void GraphRecords::on_clone(const CUpti_ResourceData& resource) {
  if (!saw_unload_) return;
  const auto& event = *static_cast<const CUpti_GraphData*>(resource.resourceDescriptor);
  const std::pair ids(queries_.id_of(event.originalNode), queries_.id_of(event.node));
  const std::scoped_lock lock(mutex_);
  if (const auto own = clones_.find(pthread_self()); own != clones_.end()) own->second.insert(ids);
}

void GraphRecords::on_instantiated(const CUpti_CallbackData& data) {
  std::unique_lock lock(mutex_);
  auto clones = clones_.extract(pthread_self());
  lock.unlock();
  if ((!clones && !context_.saw_condition) || result_of(data) != CUDA_SUCCESS) return;
  // Every form of cuGraphInstantiate starts with these two.
  const auto& given = parameters<cuGraphInstantiateWithFlags_params>(data);
  const std::uint32_t id = queries_.id_of(*given.phGraphExec);
  if (context_.saw_condition) {
    const bool starts_with_kernel = queries_.starts_with_kernel(given.hGraph);
    lock.lock();
    executables_[*given.phGraphExec] = {.graph = id, .starts_with_kernel = starts_with_kernel};
    lock.unlock();
  }
  if (!clones) return;
  Kernels kernels = queries_.kernels_of(given.hGraph);
  for (Kernels::Node& node : kernels.nodes) node.id = clones.mapped()[node.id];
  context_.sender.post([this, id, kernels = std::move(kernels)](auto&&) mutable {
    // Without the graph's id, none of its records can be checked.
    if (id == 0) uncertain_names_ += kernels.nodes.size() + kernels.nested.size();
    names_.on_instantiate(id, std::move(kernels));
  });
}

void GraphRecords::on_updated(const CUpti_CallbackData& data) {
  const std::string_view function = data.functionName;
  const std::uint32_t id = queries_.id_of(parameters<CUgraphExec>(data));
  if (function.starts_with("cuGraphExecUpdate")) {
    Kernels kernels = queries_.kernels_of(parameters<cuGraphExecUpdate_v2_params>(data).hGraph);
    return context_.sender.post(
        [this, id, kernels = std::move(kernels)](auto&&) { names_.on_update(id, kernels); });
  }
  const auto& update = parameters<NodeUpdate>(data);
  const CUDA_KERNEL_NODE_PARAMS* kernel = nullptr;
  CUgraph child = nullptr;
  if (function.starts_with("cuGraphExecKernelNode")) {
    kernel = static_cast<const CUDA_KERNEL_NODE_PARAMS*>(update.value);
  } else if (function.starts_with("cuGraphExecChildGraphNode")) {
    child = static_cast<CUgraph>(update.value);
  } else if (const auto& any = *static_cast<const AnyNodeParameters*>(update.value);
             any.type[0] == CU_GRAPH_NODE_TYPE_KERNEL) {
    kernel = &any.kernel;
  } else if (any.type[0] == CU_GRAPH_NODE_TYPE_GRAPH) {
    child = any.child;
  }
  const std::string_view name = kernel != nullptr ? queries_.kernel_of(*kernel) : "";
  if (child == nullptr && (kernel == nullptr || name == queries_.kernel_of(update.node))) return;
  Kernels kernels =
      child != nullptr ? queries_.kernels_of(child) : Kernels{{{0, std::string(name)}}};
  context_.sender.post([this, id, kernels = std::move(kernels), child](auto&&) {
    names_.on_node_update(id, kernels, child != nullptr);
  });
}

void GraphRecords::on_destroying(CUgraphExec executable) {
  if (saw_unload_ && executable != nullptr) {
    context_.sender.post(
        [this, id = queries_.id_of(executable)](auto&&) { names_.on_destroy(id); });
  }
  const std::scoped_lock lock(mutex_);
  executables_.erase(executable);
}

void GraphRecords::on_launch(const DriverCall& call) {
  if (!call.in_window || (context_.settings.graph_nodes && !context_.saw_condition)) return;
  std::unique_lock lock(mutex_);
  const auto known = executables_.find(parameters<CUgraphExec>(call.data));
  Launches::Launch launch = known != executables_.end() ? known->second : Launches::Launch{};
  lock.unlock();
  launch.called = context_.cupti.now();
  launch.correlation = call.data.correlationId;
  context_.log.append(ThreadLog::Kind::graph_launch, launch);
}

std::optional<trace::NameId> GraphRecords::name_of(const CUpti_ActivityKernel9& record,
                                                   EventQueue& events) {
  if (!checks_names_ || record.name == nullptr) return std::nullopt;
  const auto name = names_.name_of(record.graphId, record.graphNodeId, record.name);
  if (!name) ++uncertain_names_;
  if (!name || *name == record.name) return std::nullopt;
  return events.intern(*name);
}

void GraphRecords::report(EventQueue& events) {
  if (const std::uint64_t count = std::exchange(uncertain_names_, 0))
    events.add_essential(trace::Problem{count, "", trace::ProblemKind::kernel_names_uncertain});
}

}  // namespace gprof_lite::injector::graphs
