#include "injector/collectors/api/graph_tracker.h"

#include <string_view>
#include <utility>

namespace gprof_lite::injector {
namespace {

// The oldest CUPTI that we have seen record each iteration of a conditional node: 12.8.
constexpr std::uint32_t kCountsConditions = 26;

// Every form of cuGraphInstantiate starts with the executable and the graph. The calls that add to
// a graph also have the graph second.
using Instantiation = cuGraphInstantiateWithFlags_params;

std::uint64_t instantiation_flags(const CUpti_CallbackData& data) {
  const std::string_view name = data.functionName;
  if (name.starts_with("cuGraphInstantiateWithFlags")) return parameters<Instantiation>(data).flags;
  if (name.starts_with("cuGraphInstantiateWithParams")) {
    return parameters<cuGraphInstantiateWithParams_params>(data).instantiateParams->flags;
  }
  return 0;
}

// The first parameter, in both layers.
CUgraphExec executable_of(const CUpti_CallbackData& data) { return parameters<CUgraphExec>(data); }

}  // namespace

void GraphTracker::on_resource(CUpti_CallbackId id, const CUpti_ResourceData& resource,
                               bool by_launch) {
  const auto& event = *static_cast<const CUpti_GraphData*>(resource.resourceDescriptor);
  const std::scoped_lock lock(mutex_);
  if (id == CUPTI_CBID_RESOURCE_GRAPH_DESTROY_STARTING) {
    graphs_.erase(event.graph);
  } else if (by_launch) {
    graphs_[event.graph].has_kernel = true;
  }
}

void GraphTracker::on_change(ApiRole role, const CUpti_CallbackData& data) {
  const std::scoped_lock lock(mutex_);
  if (role == ApiRole::removes_graph_node) {
    nodes_may_be_gone_ = true;
  } else if (role == ApiRole::adds_kernel_node) {
    graphs_[parameters<Instantiation>(data).hGraph].has_kernel = true;
  } else if (role == ApiRole::adds_condition) {
    graphs_[parameters<Instantiation>(data).hGraph].has_condition = true;
  } else if (role == ApiRole::destroys_executable) {
    executables_.erase(executable_of(data));
  } else {
    const auto graph = graphs_.find(parameters<Instantiation>(data).hGraph);
    Contents& contents = executables_[*parameters<Instantiation>(data).phGraphExec];
    contents = graph != graphs_.end() ? graph->second : Contents{};
    if ((instantiation_flags(data) & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH) != 0) {
      warn_once(warned_of_device_launch_,
                "the program made a graph that the GPU can launch, and CUPTI records its kernels "
                "only when the host does");
    }
  }
}

bool GraphTracker::on_launch(const CUpti_CallbackData& data) {
  const std::scoped_lock lock(mutex_);
  const auto known = executables_.find(executable_of(data));
  if (known == executables_.end()) return false;
  const Contents& contents = known->second;
  if (contents.has_condition && cupti_version_ < kCountsConditions) {
    warn_once(warned_of_conditions_,
              "before version 12.8, CUPTI may not record the kernels inside a graph's conditional "
              "nodes. Use a newer one");
  }
  // The records of a graph with a condition do not carry its launch's id.
  return contents.has_kernel && !contents.has_condition && !nodes_may_be_gone_;
}

void GraphTracker::warn_once(bool& warned, const char* cause) {
  if (!std::exchange(warned, true)) sender_.report(trace::ProblemKind::graph_lower_bound, 1, cause);
}

}  // namespace gprof_lite::injector
