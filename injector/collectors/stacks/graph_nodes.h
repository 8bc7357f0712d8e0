#pragma once

#include <atomic>
#include <mutex>
#include <unordered_map>

#include "injector/collectors/activity/graphs/queries.h"
#include "injector/collectors/context.h"
#include "injector/collectors/stacks/call_stacks.h"

namespace gprof_lite::injector::stacks {

// Logs the stack that made each node of a CUDA graph, and follows the node into the executable
// graph, whose ids the kernels' records have. It works outside the capture windows too.
class GraphNodes {
 public:
  GraphNodes(CollectorContext& context, CallStacks& stacks);

 private:
  void on_resource(CUpti_CallbackId id, const CUpti_ResourceData& resource);
  void on_instantiated(const CUpti_CallbackData& data);
  void log(trace::GraphNode node, std::string_view kernel = {});

  CollectorContext& context_;
  CallStacks& stacks_;
  const graphs::Queries queries_{context_.cupti.library};
  std::atomic<bool> saw_graph_{false};
  std::mutex mutex_;
  std::unordered_map<CUgraph, StackId> graph_stacks_;
};

}  // namespace gprof_lite::injector::stacks
