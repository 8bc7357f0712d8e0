// Threads wait for each other outside CUDA, where nothing is recorded. Two patterns show in the
// times of their calls:
//
//   taking turns   main    ─[call][call]────────────────────[call]──    as in PyTorch's backward
//                  worker  ──────────────[call][call][call]─────────    pass
//
//   joining        the same, but the worker makes no call afterwards
#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include "analysis/critical_path/records.h"

namespace gprof_lite::analysis::critical_path {
namespace {

// A thread that makes no call for this long may be waiting for another.
constexpr Time kLongPause = 100'000;
// It goes on within this share of its pause after the other has stopped.
constexpr Time kPromptShare = 0.25;
// Threads take turns if that explains this share of the pauses in which the others ran.
constexpr Time kTurnShare = 2.0 / 3;
constexpr std::size_t kMaxCandidates = 1024;

class ThreadLinker {
 public:
  explicit ThreadLinker(Graph& graph) : graph_(graph), threads_(graph.lanes.size()) {}

  void link() {
    find_pauses();
    for (const Pause& pause : pauses_) explain(pause);
    for (LaneId lane = 0; lane < threads_.size(); ++lane) accept_turns(lane);
    for (LaneId lane = 0; lane < threads_.size(); ++lane) start_after_latest_call(lane);
    choose_last_nodes();
  }

 private:
  // Either may be kNone, for the time before a thread's first call or after its last.
  struct Pause {
    NodeId before;
    NodeId after;
  };
  struct Thread {
    NodeId first = kNone;
    NodeId last = kNone;
    Time shared_pauses = 0;  // in which another thread of its group made a call
    Time explained_pauses = 0;
    std::vector<std::pair<NodeId, NodeId>> turns;  // its call, and the other thread's before it
  };

  [[nodiscard]] LaneId lane_of(NodeId call) const { return graph_.label(call).lane; }
  [[nodiscard]] Time start_of(NodeId call) const {
    return call != kNone ? graph_.nodes[call].start : 1e30;
  }
  [[nodiscard]] bool matters(LaneId lane) const {
    return lane == main_ || graph_.lanes[lane].is_active;
  }

  void find_pauses() {
    std::vector<NodeId> last_in_group(threads_.size(), kNone);
    for (NodeId id = 0; id < graph_.nodes.size(); ++id) {
      if (!graph_.label(id).is_call()) continue;
      const LaneId lane = lane_of(id);
      Thread& thread = threads_[lane];
      if (main_ == kNone) main_ = lane;
      if (thread.first == kNone) thread.first = id;
      const NodeId before = std::exchange(thread.last, id);
      if (!matters(lane)) continue;
      const NodeId other = std::exchange(last_in_group[group_of(graph_, lane)], id);
      const Time length = start_of(id) - graph_.end_of(before);
      if (length < kLongPause) continue;
      pauses_.push_back({before, id});
      if (before != kNone && other != before) thread.shared_pauses += length;
    }
    for (LaneId lane = 0; lane < threads_.size(); ++lane) {
      if (threads_[lane].last != kNone && matters(lane))
        pauses_.push_back({threads_[lane].last, kNone});
    }
    std::ranges::sort(pauses_, {}, [this](Pause each) {
      return std::pair(graph_.end_of(each.before), each.after);
    });
  }

  // Looks at the other threads that stopped during this pause, the last first.
  void explain(Pause pause) {
    if (pause.after == kNone) return;
    const LaneId lane = lane_of(pause.after);
    const Time from = std::max(graph_.end_of(pause.before), graph_.program_start);
    const Time to = start_of(pause.after);
    const auto stop_of = [this](Pause each) { return graph_.end_of(each.before); };
    const std::span during(std::ranges::upper_bound(pauses_, from, {}, stop_of),
                           std::ranges::upper_bound(pauses_, std::max(from, to), {}, stop_of));
    NodeId joined = kNone;
    NodeId turn = kNone;
    for (const Pause other : during | std::views::reverse | std::views::take(kMaxCandidates)) {
      const LaneId its_lane = lane_of(other.before);
      if (its_lane == lane || !graph_.lanes[its_lane].is_active) continue;
      const bool is_prompt = to - stop_of(other) <= kPromptShare * (to - from);
      const bool fills_pause =
          start_of(threads_[its_lane].first) >= from && 2 * (stop_of(other) - from) >= to - from;
      if (other.after == kNone && lane == main_ && (joined != kNone || is_prompt || fills_pause)) {
        if (joined == kNone && !is_prompt) ++graph_.doubts.doubtful_joins;
        joined = graph_.both(joined, other.before);
        graph_.lanes[its_lane].partner = lane;
      } else if (turn == kNone && is_prompt && start_of(other.after) >= to + kLongPause &&
                 group_of(graph_, its_lane) == group_of(graph_, lane)) {
        turn = other.before;
      }
    }
    if (pause.before == kNone || (joined == kNone && turn == kNone)) return;
    threads_[lane].explained_pauses += to - from;
    if (joined == kNone) {
      threads_[lane].turns.emplace_back(pause.after, turn);
    } else {
      graph_.nodes[pause.after].cause = joined;
      ++graph_.doubts.hand_offs;
    }
  }

  void accept_turns(LaneId lane) {
    const Thread& thread = threads_[lane];
    if (thread.explained_pauses < kTurnShare * thread.shared_pauses) return;
    for (const auto& [call, other] : thread.turns) {
      graph_.nodes[call].cause = other;
      graph_.lanes[lane].partner = lane_of(other);
      ++graph_.doubts.hand_offs;
    }
  }

  // Whichever thread created it was running then.
  void start_after_latest_call(LaneId lane) {
    const NodeId first = threads_[lane].first;
    if (first == kNone || lane == main_) return;
    NodeId latest = kNone;
    for (NodeId id = first, tried = 0; id-- > 0 && tried < kMaxCandidates; ++tried) {
      if (!graph_.label(id).is_call() || !matters(lane_of(id))) continue;
      const Time end = graph_.end_of(id);
      if (end <= start_of(first) && end > graph_.end_of(latest)) latest = id;
    }
    graph_.nodes[first].cause = latest;
  }

  // A helper thread, such as a watchdog that polls, does not keep the program running.
  void choose_last_nodes() {
    std::vector<NodeId> last(graph_.lanes.size(), kNone);
    for (NodeId id = 0; id < graph_.nodes.size(); ++id) {
      const Label& label = graph_.label(id);
      if (label.is_join() || (label.is_call() && !matters(label.lane))) continue;
      if (graph_.nodes[id].end >= graph_.end_of(last[label.lane])) last[label.lane] = id;
    }
    std::erase(last, kNone);
    graph_.last_nodes = std::move(last);

    std::set<LaneId> tied;
    for (LaneId lane = 0; lane < threads_.size(); ++lane) {
      if (graph_.lanes[lane].partner != kNone) tied.insert({lane, graph_.lanes[lane].partner});
    }
    for (LaneId lane = 0; lane < threads_.size(); ++lane) {
      if (graph_.lanes[lane].uses_gpu && lane != main_ && !tied.contains(lane))
        ++graph_.doubts.independent_threads;
    }
  }

  Graph& graph_;
  std::vector<Thread> threads_;  // by lane
  LaneId main_ = kNone;          // the first to call CUDA
  std::vector<Pause> pauses_;    // of the threads that matter, by their starts
};

}  // namespace

void link_threads(Graph& graph) { ThreadLinker(graph).link(); }

}  // namespace gprof_lite::analysis::critical_path
