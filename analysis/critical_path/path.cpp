#include "analysis/critical_path/path.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

namespace gprof_lite::analysis::critical_path {
namespace {

bool waits_for_own_copy(const Graph& graph, NodeId call) {
  const NodeId awaited = graph.nodes[call].awaited;
  return awaited != kNone && graph.nodes[awaited].cause == call;
}

class PathWalker {
 public:
  PathWalker(const Schedule& schedule, const std::function<void(const Segment&)>& take)
      : schedule_(schedule), graph_(schedule.graph()), take_(take) {}

  void walk() {
    NodeId id = schedule_.last_node();
    now_ = schedule_.end(id);
    while (id != kNone) {
      const Node& node = graph_.nodes[id];
      const Label& label = graph_.label(id);
      id = label.is_join()   ? schedule_.later(node.previous, node.awaited)
           : label.is_call() ? through_call(id)
                             : through_work(id);
    }
  }

 private:
  // Each returns the node at whose end the path goes on.
  NodeId through_work(NodeId id) {
    const Node& work = graph_.nodes[id];
    cover(id, schedule_.start(id));
    const NodeId earlier = schedule_.later(work.previous, work.awaited);
    if (work.cause == kNone || schedule_.end(earlier) > schedule_.start(work.cause)) return earlier;
    back_to(schedule_.start(work.cause), kNone);
    return before_call(work.cause);
  }

  NodeId through_call(NodeId id) {
    const NodeId awaited = graph_.nodes[id].awaited;
    if (schedule_.end(awaited) <= schedule_.start(id)) {
      cover(id, schedule_.start(id));
      return before_call(id);
    }
    const bool only_waits = graph_.label(id).is_wait() || waits_for_own_copy(graph_, id);
    cover(id, only_waits ? schedule_.end(id) : schedule_.end(awaited));
    return awaited;
  }

  NodeId before_call(NodeId id) {
    lane_ = graph_.label(id).lane;
    return schedule_.later(graph_.nodes[id].cause, graph_.nodes[id].previous);
  }

  void cover(NodeId id, Time from) {
    back_to(schedule_.end(id), kNone);
    lane_ = graph_.label(id).lane;
    back_to(from, id);
  }

  void back_to(Time time, NodeId node) {
    if (time < now_) take_({time, std::exchange(now_, time), lane_, node});
  }

  const Schedule& schedule_;
  const Graph& graph_;
  const std::function<void(const Segment&)>& take_;
  Time now_ = 0;
  LaneId lane_ = kNone;
};

}  // namespace

void walk_path(const Schedule& schedule, const std::function<void(const Segment&)>& take) {
  PathWalker(schedule, take).walk();
}

Time waiting_time(const Graph& graph, NodeId id) {
  const Node& call = graph.nodes[id];
  const Label& label = graph.label(id);
  if (!label.is_call() || graph.end_of(call.awaited) <= call.start) return 0;
  const bool is_copy = waits_for_own_copy(graph, id);
  const bool is_staged =
      std::ranges::binary_search(graph.staged_copies, id, {}, &std::pair<NodeId, NodeId>::first);
  if (!label.is_wait() && label.role != Role::frees && !is_copy && !is_staged) return 0;

  std::vector<std::pair<Time, Time>> running;
  std::unordered_set<NodeId> walked;
  std::vector<NodeId> to_do{call.awaited};
  while (!to_do.empty()) {
    NodeId each = to_do.back();
    to_do.pop_back();
    for (; graph.end_of(each) > call.start; each = graph.nodes[each].previous) {
      const Node& node = graph.nodes[each];
      const Label& kind = graph.label(each);
      // Branches meet again at the work before them, which is walked once.
      if ((kind.is_join() || kind.in_graph) && !walked.insert(each).second) break;
      if (kind.role == Role::join) to_do.push_back(node.awaited);
      if (!kind.is_join()) running.emplace_back(node.start, std::min(node.end, call.end));
      if (is_copy) break;
    }
  }
  std::ranges::sort(running);
  Time total = 0;
  Time counted = call.start;
  for (const auto& [start, end] : running) {
    total += std::max(end - std::max(start, counted), Time{0});
    counted = std::max(counted, end);
  }
  return total;
}

}  // namespace gprof_lite::analysis::critical_path
