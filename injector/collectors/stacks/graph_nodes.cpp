#include "injector/collectors/stacks/graph_nodes.h"

namespace gprof_lite::injector::stacks {

using trace::NodeChange;

GraphNodes::GraphNodes(CollectorContext& context, CallStacks& stacks)
    : context_(context), stacks_(stacks) {
  if (!context.settings.gpu_work || !context.settings.graph_nodes) return;
  context.resource_handlers.push_back(
      {{CUPTI_CBID_RESOURCE_GRAPH_CREATED, CUPTI_CBID_RESOURCE_GRAPH_DESTROY_STARTING,
        CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED},
       std::bind_front(&GraphNodes::on_resource, this)});
  CallHandlers& calls = context.call_handlers;
  for (const CallPhase phase : {CallPhase::entry, CallPhase::exit}) {
    const bool begins = phase == CallPhase::entry;
    calls.add(phase, {ApiRole::launches_kernel}, [this, begins](const DriverCall& call) {
      if (saw_graph_.load(std::memory_order_relaxed))
        stacks_.threads.own().launching = begins ? call.data.symbolName : nullptr;
    });
    calls.add(phase, {ApiRole::instantiates_graph}, [this, begins](const DriverCall& call) {
      stacks_.threads.own().is_instantiating = begins;
      if (!begins && result_of(call.data) == CUDA_SUCCESS) on_instantiated(call.data);
    });
  }
  calls.add(CallPhase::exit, {ApiRole::updates_executable}, [this](const DriverCall& call) {
    if (result_of(call.data) != CUDA_SUCCESS ||
        !std::string_view(call.data.functionName).starts_with("cuGraphExecUpdate")) {
      return;
    }
    const std::uint64_t graph = queries_.id_of(parameters<CUgraphExec>(call.data));
    log({.id = graph << 32, .change = NodeChange::replaced});
  });
  context.decoder_for(ThreadLog::Kind::graph_node) = [this](const ThreadLog::Record& record,
                                                            EventQueue& events) {
    auto node = record.as<trace::GraphNode>();
    stacks_.raw.send_up_to(std::max(node.stack, node.graph_stack), events);
    node.thread = context_.threads.id_of(*record.thread, events);
    node.kernel = events.intern_unless_empty(record.text);
    events.add(node);
  };
}

void GraphNodes::on_resource(CUpti_CallbackId id, const CUpti_ResourceData& resource) {
  const auto& event = *static_cast<const CUpti_GraphData*>(resource.resourceDescriptor);
  if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED) {
    return log({.id = queries_.id_of(event.node),
                .original = queries_.id_of(event.originalNode),
                .change = NodeChange::copied});
  }
  if (id == CUPTI_CBID_RESOURCE_GRAPH_DESTROY_STARTING) {
    const std::scoped_lock lock(mutex_);
    graph_stacks_.erase(event.graph);
    return;
  }
  const ThreadState& thread = stacks_.threads.own();
  if (thread.is_instantiating) return;
  saw_graph_ = true;
  const StackId stack = stacks_.own(thread.launching);
  std::unique_lock lock(mutex_);
  StackId& graph_stack = graph_stacks_[event.graph];
  if (id == CUPTI_CBID_RESOURCE_GRAPH_CREATED) {
    graph_stack = stack;
    return;
  }
  trace::GraphNode node{.stack = stack, .graph_stack = graph_stack, .change = NodeChange::created};
  lock.unlock();
  node.id = queries_.id_of(event.node);
  log(node);
}

// No callback gives the ids of the nodes inside child graphs. They have been seen to follow the
// graph's own in order, so each is logged with the kernel that its record must have.
void GraphNodes::on_instantiated(const CUpti_CallbackData& data) {
  // Every form of cuGraphInstantiate starts with these two.
  const auto& given = parameters<cuGraphInstantiateWithFlags_params>(data);
  const std::vector<CUgraphNode> nodes = queries_.nodes_of(given.hGraph);
  std::uint64_t next = (std::uint64_t{queries_.id_of(*given.phGraphExec)} << 32) + nodes.size();
  for (CUgraphNode parent : nodes) {
    for (CUgraphNode inner : queries_.nodes_of(queries_.child_of(parent))) {
      if (queries_.child_of(inner) != nullptr) return;
      const std::uint64_t id = next++;
      const std::string_view kernel = queries_.is_kernel(inner) ? queries_.kernel_of(inner) : "";
      if (kernel.empty()) continue;
      // The second counts instead, if the inner node's stack is known.
      for (CUgraphNode original : {parent, inner})
        log({.id = id, .original = queries_.id_of(original), .change = NodeChange::copied}, kernel);
    }
  }
}

void GraphNodes::log(trace::GraphNode node, std::string_view kernel) {
  node.time = context_.cupti.now();
  if (node.id != 0) context_.log.append(ThreadLog::Kind::graph_node, node, kernel);
}

}  // namespace gprof_lite::injector::stacks
