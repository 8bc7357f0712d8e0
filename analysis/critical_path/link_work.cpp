#include "analysis/critical_path/link_work.h"

#include <set>
#include <utility>

namespace gprof_lite::analysis::critical_path {
namespace {

// Work that starts this long after it could have was waiting for something else, which it then
// follows within as long.
constexpr Time kUnusualDelay = 20'000;
constexpr int kLongestChainWithoutWork = 2000;

}  // namespace

WorkLinker::WorkLinker(Graph& graph, Streams& streams, const FinishedWork& finished,
                       std::vector<trace::GraphEdge> edges)
    : graph_(graph),
      streams_(streams),
      finished_(finished),
      edges_(std::move(edges)),
      has_successor_(graph.nodes.size()) {
  std::ranges::sort(edges_, {}, &trace::GraphEdge::to);
}

void WorkLinker::queue(std::span<const NodeId> work) {
  if (graph_.label(work.front()).in_graph) {
    queue_graph(work);
  } else {
    for (const NodeId id : work) queue_in_stream(id);
  }
  for (const NodeId id : work) {
    if (graph_.nodes[id].awaited == kNone) graph_.nodes[id].awaited = cause_of_delay(id);
    wait_for_engine(id);
  }
}

void WorkLinker::queue_in_stream(NodeId id) {
  Node& work = graph_.nodes[id];
  const LaneId lane = graph_.label(id).lane;
  work.previous = streams_.before_next(lane, work.start);
  if (streams_.is_unknown(lane)) graph_.doubts.has_unknown_streams = true;
  // Of two threads' launches into one stream, the one that began later may be queued first.
  NodeId next = kNone;
  for (int racing = 0; racing < 64 && work.previous != kNone && work.previous > id &&
                       !graph_.label(work.previous).is_join();
       ++racing) {
    next = std::exchange(work.previous, graph_.nodes[work.previous].previous);
  }
  if (next == kNone) return streams_.set_last(lane, id);
  graph_.nodes[next].previous = id;
}

// CUPTI reports a graph's branches in streams of their own, and no record has the launch's stream.
// So a launch follows all the streams that it uses, and they all follow it.
void WorkLinker::queue_graph(std::span<const NodeId> work) {
  std::set<LaneId> lanes;
  for (const NodeId id : work) lanes.insert(graph_.label(id).lane);
  NodeId entry = kNone;
  std::set<NodeId> before;
  for (const LaneId lane : lanes) {
    const NodeId last = streams_.before_next(lane, graph_.nodes[work.front()].start);
    if (graph_.end_of(last) > graph_.nodes[work.front()].start + kClockSkew) continue;
    if (before.insert(last).second) entry = graph_.both(entry, last);
  }
  if (!follow_edges(work, entry)) guess_edges(work, entry);
  NodeId exit = kNone;
  for (const NodeId id : work) {
    if (!has_successor_[id]) exit = graph_.both(exit, id);
  }
  for (const LaneId lane : lanes) streams_.set_last(lane, exit);
}

// False unless each piece of work is a different node with known edges. That leaves out child
// graphs and the bodies of conditions.
bool WorkLinker::follow_edges(std::span<const NodeId> work, NodeId entry) {
  GraphNodes nodes;
  for (const NodeId id : work) {
    const std::uint64_t node = graph_.label(id).graph_node;
    if (!std::ranges::binary_search(edges_, node, {}, &trace::GraphEdge::to) ||
        !nodes.emplace(node, id).second)
      return false;
  }
  for (const NodeId id : work) {
    const NodeId all = all_before(graph_.label(id).graph_node, nodes, 0);
    graph_.nodes[id].previous = all != kNone ? all : entry;
  }
  return true;
}

// A node without work, such as an event or a host function, stands for all that it waits for.
NodeId WorkLinker::all_before(std::uint64_t node, GraphNodes& nodes, int depth) {
  if (depth > kLongestChainWithoutWork) {
    graph_.doubts.has_cut_chain = true;
    return kNone;
  }
  NodeId all = kNone;
  for (const trace::GraphEdge& edge :
       std::ranges::equal_range(edges_, node, {}, &trace::GraphEdge::to)) {
    if (edge.from == 0) continue;
    const auto [known, is_new] = nodes.try_emplace(edge.from, kNone);
    NodeId& before = known->second;
    if (is_new) before = all_before(edge.from, nodes, depth + 1);
    if (before < has_successor_.size()) has_successor_[before] = true;
    all = graph_.both(all, before);
  }
  return all;
}

// Each follows the last in its stream, and whichever of the launch ended just before it.
void WorkLinker::guess_edges(std::span<const NodeId> work, NodeId entry) {
  std::map<LaneId, NodeId> last_in_lane;
  bool has_branches = false;
  for (const NodeId id : work) {
    Node& node = graph_.nodes[id];
    NodeId& last = last_in_lane.try_emplace(graph_.label(id).lane, kNone).first->second;
    const bool follows = last != kNone && graph_.end_of(last) <= node.start;
    node.previous = follows ? last : entry;
    if (follows) has_successor_[last] = true;
    const bool is_first = id == work.front();
    has_branches = has_branches || (!follows && !is_first);
    last = id;
    if (is_first || !has_branches) continue;
    const NodeId cause = finished_.last_by(
        node.start, [&](NodeId other) { return graph_.nodes[other].cause == node.cause; });
    if (graph_.end_of(cause) > graph_.end_of(node.previous)) node.awaited = cause;
  }
  if (has_branches) ++graph_.doubts.guessed_graph_launches;
}

// This finds a busy copy engine, a full GPU, or an event that has no record.
NodeId WorkLinker::cause_of_delay(NodeId id) const {
  const Node& work = graph_.nodes[id];
  Time ready = graph_.end_of(work.previous);
  if (work.cause != kNone) {
    const Node& call = graph_.nodes[work.cause];
    ready = std::max(ready, call.end <= work.start ? call.end : call.start);
  }
  const Time delay = work.start - ready;
  if (delay <= kUnusualDelay || streams_.with_work() == 1) return kNone;
  const auto is_on_same_gpu = [&](NodeId other) {
    return graph_.lanes[graph_.label(other).lane].device ==
           graph_.lanes[graph_.label(id).lane].device;
  };
  // Only an event can tie two GPUs together.
  const NodeId ended = finished_.last_by(work.start, [&](NodeId other) {
    return graph_.doubts.guessed_waits != 0 || is_on_same_gpu(other);
  });
  if (work.start - graph_.end_of(ended) <= std::min(kUnusualDelay, delay / 2)) return ended;
  // On a full GPU, a kernel starts as the last blocks of another are running.
  const NodeId ending = finished_.first_after(
      work.start, [&](NodeId other) { return other < id && is_on_same_gpu(other); });
  const Time end = graph_.end_of(ending);
  return delay > 5 * kUnusualDelay && end < work.end && end - work.start < delay / 4 ? ending
                                                                                     : kNone;
}

// Work that had an engine to itself must not come to overlap in a replay. Between threads, the
// order in which they get it could change, so it is not kept.
void WorkLinker::wait_for_engine(NodeId id) {
  const Label& label = graph_.label(id);
  Node& work = graph_.nodes[id];
  if (label.engine == Engine::shared || work.cause == kNone) return;
  const NodeId last = std::exchange(
      engines_.try_emplace({graph_.lanes[label.lane].device, label.engine}, kNone).first->second,
      id);
  if (last == kNone || graph_.label(last).lane == label.lane || graph_.end_of(last) > work.start)
    return;
  if (graph_.label(graph_.nodes[last].cause).lane == graph_.label(work.cause).lane)
    work.awaited = graph_.both(work.awaited, last);
}

}  // namespace gprof_lite::analysis::critical_path
