#include "analysis/attribution/origins.h"

#include <utility>

#include "base/text.h"

namespace gprof_lite::analysis::attribution {
namespace {

using trace::StackId;

// The driver queues far fewer launches than this.
constexpr std::size_t kKeptCalls = 1 << 17;
constexpr std::size_t kKeptNodes = 1 << 20;
constexpr std::size_t kMaxOpenLabels = 64;
constexpr std::size_t kMaxLabelBytes = 256;

// From "Thunk:#name=jit(step)/block0/dot_general,hlo_op=custom-call.7#". A fusion lists several.
std::string_view xla_label(std::string_view range) {
  constexpr std::string_view kOpening = "Thunk:#name=";
  if (!range.starts_with(kOpening)) return {};
  range.remove_prefix(kOpening.size());
  return first_bytes(range.substr(0, std::min(range.find(",hlo_op="), range.find_first_of(";#"))),
                     kMaxLabelBytes);
}

}  // namespace

void Origins::add(const trace::Marker& marker) {
  if (marker.kind == trace::MarkerKind::range_start) {
    const std::string_view label = xla_label(marker.text);
    if (label.empty()) return;
    auto& open = labels_[marker.thread];
    if (open.size() < kMaxOpenLabels) open.emplace_back(marker.id, label);
  } else if (const auto open = labels_.find(marker.thread);
             open != labels_.end() && marker.kind == trace::MarkerKind::range_end) {
    std::erase_if(open->second, [&](const auto& range) { return range.first == marker.id; });
    if (open->second.empty()) labels_.erase(open);
  }
}

void Origins::add(const trace::GraphNode& node) {
  if (nodes_.size() == kKeptNodes) nodes_.erase(nodes_.begin());
  if (node.change == trace::NodeChange::replaced) {
    nodes_.erase(nodes_.lower_bound(node.id), nodes_.upper_bound(node.id | UINT32_MAX));
  } else if (node.change == trace::NodeChange::created) {
    const StackId stack = tree_.find(node.stack);
    // If one call of a library's made both the graph and the node, as in JAX, the user's line
    // there is only the first that happened to run the graph.
    const StackId shared = tree_.common_caller(stack, tree_.find(node.graph_stack));
    const bool by_library =
        shared > tree_[stack].site && tree_[shared].place->kind != trace::FrameKind::user;
    nodes_[node.id] = {with_label(stack, node.thread), by_library ? shared : trace::kNoStack};
  } else if (const auto original = nodes_.find(node.original); original != nodes_.end()) {
    nodes_[node.id] = {original->second.stack, original->second.from, node.kernel};
  }
}

StackId Origins::add(const trace::ApiCall& call) {
  if (call.stack == trace::kNoStack) return trace::kNoStack;
  const StackId stack = with_label(tree_.find(call.stack), call.thread);
  if (calls_.insert_or_assign(call.correlation, Origin{call.time, call.thread, stack}).second)
    oldest_first_.push_back(call.correlation);
  if (oldest_first_.size() > kKeptCalls) {
    calls_.erase(oldest_first_.front());
    oldest_first_.pop_front();
  }
  return stack;
}

StackId Origins::with_label(StackId stack, std::uint32_t thread) {
  const auto open = labels_.find(thread);
  if (open == labels_.end()) return stack;
  return tree_.child(stack, {trace::FrameKind::operation, open->second.back().second});
}

StackId Origins::under_replay(StackId replay, const trace::DetailedKernel& kernel) {
  const auto node = nodes_.find(kernel.graph_node);
  if (node == nodes_.end()) return replay;
  Capture& capture = node->second;
  if (capture.kernel != trace::kNoName && names_.text(capture.kernel) != names_.text(kernel.name))
    return replay;
  if (std::exchange(capture.replay, replay) != replay || capture.joined == trace::kNoStack) {
    capture.joined = tree_.join(tree_.child(replay, {trace::FrameKind::note, "[captured at]"}),
                                capture.stack, capture.from);
  }
  return capture.joined;
}

}  // namespace gprof_lite::analysis::attribution
