// Goes through the calls in order, queues their work, and gives each what it waited for.
#include <unordered_map>
#include <utility>

#include "analysis/critical_path/link_work.h"

namespace gprof_lite::analysis::critical_path {
namespace {

// With this much work waiting, a launch that takes longer than usual has found the queue full.
constexpr std::size_t kDeepQueue = 256;
// A wait takes less than this to notice that its work has ended.
constexpr Time kLongestWakeUp = 500'000;
constexpr Time kNoDeadline = 1e30;

// Sets the `cause` of each piece of work, and returns the work.
std::vector<NodeId> match_to_calls(Graph& graph) {
  std::vector<NodeId> calls;
  std::vector<NodeId> work;
  for (NodeId id = 0; id < graph.nodes.size(); ++id)
    (graph.label(id).is_call() ? calls : work).push_back(id);
  const auto correlation = [&graph](NodeId id) { return graph.nodes[id].cause; };
  std::ranges::sort(calls, {}, [&](NodeId id) { return std::pair(correlation(id), id); });
  for (const NodeId id : work) {
    Node& node = graph.nodes[id];
    // Ids wrap in a long run, so the latest call that can have queued it counts.
    const auto same = std::ranges::equal_range(calls, node.cause, {}, correlation);
    const auto after = std::ranges::upper_bound(
        same, node.start + kClockSkew, {}, [&](NodeId call) { return graph.nodes[call].start; });
    node.cause = node.cause != 0 && after != same.begin() ? *std::prev(after) : kNone;
    if (node.cause == kNone) ++graph.doubts.work_without_call;
    graph.doubts.work_time += node.end - node.start;
  }
  return work;
}

class CallLinker {
 public:
  CallLinker(Graph& graph, Records records)
      : graph_(graph),
        records_(std::move(records)),
        work_(match_to_calls(graph)),
        finished_(graph, work_),
        streams_(graph, records_),
        work_linker_(graph, streams_, finished_, std::move(records_.edges)),
        threads_(graph.lanes.size()) {
    std::ranges::sort(records_.calls, {}, &CallRecord::correlation);
    std::ranges::sort(work_, {}, [this](NodeId id) { return std::pair(queuer_of(id), id); });
  }

  void link() {
    const auto count = static_cast<NodeId>(graph_.nodes.size());
    for (NodeId id = 0; id < count; ++id) {
      const std::size_t first = queued_;
      while (queued_ < work_.size() && queuer_of(work_[queued_]) == id) ++queued_;
      const std::span work = std::span(work_).subspan(first, queued_ - first);
      if (graph_.label(id).is_call()) {
        link_call(id, work);
      } else if (!work.empty()) {
        work_linker_.queue(work);
      }
    }
  }

 private:
  struct Thread {
    NodeId last_work = kNone;
    // For calls without records: what its last event probably marks, and its next work waits for.
    NodeId last_event = kNone;
    NodeId guessed_wait = kNone;
  };

  [[nodiscard]] NodeId queuer_of(NodeId work) const {
    return graph_.nodes[work].cause != kNone ? graph_.nodes[work].cause : work;
  }

  void link_call(NodeId id, std::span<const NodeId> work) {
    Node& call = graph_.nodes[id];
    const Label& label = graph_.label(id);
    const CallRecord* record = record_of(std::exchange(call.cause, kNone));
    check_pause(call, threads_[label.lane]);
    if (!work.empty()) return queue(id, work);
    if (label.role == Role::records_event) {
      record_event(record, threads_[label.lane]);
    } else if (label.role == Role::makes_stream_wait) {
      make_stream_wait(record, threads_[label.lane]);
    } else if (label.role == Role::queues_host_function) {
      ++graph_.doubts.host_functions;
    } else {
      if (label.role == Role::frees) call.awaited = guess_context(id, call.end - kClockSkew);
      if (label.is_wait()) wait(id, record);
      return;
    }
    wait_for_room(id, 0);
  }

  // A thread may wait for the GPU with no call, as on a host function's signal or on mapped memory.
  void check_pause(const Node& call, const Thread& thread) {
    constexpr Time kShortestPause = 50'000;
    if (call.previous == kNone) return;
    const Time pause = call.start - graph_.end_of(call.previous);
    const Time after_work = call.start - graph_.end_of(thread.last_work);
    if (pause >= kShortestPause && after_work >= 0 && after_work <= pause / 50)
      graph_.doubts.suspect_pauses += pause;
  }

  [[nodiscard]] const CallRecord* record_of(trace::CorrelationId call) const {
    const auto found = std::ranges::lower_bound(records_.calls, call, {}, &CallRecord::correlation);
    return found != records_.calls.end() && found->correlation == call ? &*found : nullptr;
  }

  void queue(NodeId id, std::span<const NodeId> work) {
    Node& call = graph_.nodes[id];
    const Label& label = graph_.label(id);
    const Label& first = graph_.label(work.front());
    Thread& thread = threads_[label.lane];
    if (const NodeId event = std::exchange(thread.guessed_wait, kNone);
        event != kNone && graph_.end_of(event) <= graph_.nodes[work.front()].start) {
      streams_.make_wait(first.lane, event);
    }
    work_linker_.queue(work);
    thread.last_work = work.back();
    uses(label.lane, first.lane);
    if (graph_.names[first.name].kind == Operation::Kind::kernel || first.in_graph)
      graph_.lanes[label.lane].is_active = true;

    const Blocking blocking = first.in_graph ? Blocking::never : first.blocking;
    if (blocking == Blocking::staged) {
      graph_.staged_copies.emplace_back(id, work.front());
      const NodeId earlier = graph_.nodes[work.front()].previous;
      if (graph_.end_of(earlier) <= call.end) call.awaited = earlier;
    } else if (blocking == Blocking::always ||
               (blocking == Blocking::unless_async && label.role == Role::copies)) {
      if (graph_.end_of(work.back()) <= call.end + kClockSkew) call.awaited = work.back();
      graph_.lanes[label.lane].is_active = true;
    } else if (contains_its_work(call, work)) {
      call.awaited = work.back();
    } else {
      wait_for_room(id, work.size());
    }
  }

  // As a launch does under CUDA_LAUNCH_BLOCKING=1.
  [[nodiscard]] bool contains_its_work(const Node& call, std::span<const NodeId> work) const {
    const Time end = graph_.end_of(work.back());
    const bool is_kernel =
        graph_.names[graph_.label(work.back()).name].kind == Operation::Kind::kernel;
    return is_kernel && end <= call.end &&
           2 * (end - graph_.nodes[work.front()].start) >= call.end - call.start;
  }

  void wait_for_room(NodeId id, std::size_t own_work) {
    Node& call = graph_.nodes[id];
    Time& usual = graph_.names[graph_.label(id).name].usual_cost;
    const Time duration = call.end - call.start;
    const std::size_t earlier = queued_ - own_work;
    if (earlier < kDeepQueue || earlier - kDeepQueue < finished_.count_by(call.start)) {
      // A running mean that resists outliers, since first launches take thousands of times as long.
      const bool restarts = usual == 0 || duration < usual / 2;
      usual = restarts ? duration : usual + ((std::min(duration, 1.5 * usual) - usual) / 16);
    } else if (duration > usual) {
      const NodeId freed =
          finished_.last_by(call.end, [&](NodeId work) { return queuer_of(work) < id; });
      if (graph_.end_of(freed) > call.start) call.awaited = freed;
    }
  }

  void record_event(const CallRecord* record, Thread& thread) {
    thread.last_event = thread.last_work;
    if (record == nullptr) return;
    const NodeId marked =
        streams_.before_next(streams_.find(record->context, record->stream), kNoDeadline);
    events_[record->event] = marked;
    if (record->sync_id != 0) events_by_sync_id_[record->sync_id] = marked;
  }

  // kNone if it was never recorded, or not in a window.
  [[nodiscard]] NodeId event_of(const CallRecord& record) const {
    if (const auto exact = events_by_sync_id_.find(record.sync_id);
        exact != events_by_sync_id_.end())
      return exact->second;
    const auto latest = events_.find(record.event);
    return latest != events_.end() ? latest->second : kNone;
  }

  void make_stream_wait(const CallRecord* record, Thread& thread) {
    if (record != nullptr)
      return streams_.make_wait(streams_.find(record->context, record->stream), event_of(*record));
    thread.guessed_wait = thread.last_event;
    if (streams_.with_work() > 1) ++graph_.doubts.guessed_waits;
  }

  void wait(NodeId id, const CallRecord* record) {
    Node& call = graph_.nodes[id];
    const Label& label = graph_.label(id);
    if (label.role == Role::waits_for_device) {
      call.awaited = record != nullptr && streams_.knows_context(record->context)
                         ? streams_.all_in_context(record->context, call.end)
                         : guess_context(id, call.end);
    } else if (record == nullptr) {
      call.awaited = guess_awaited(id);
    } else if (label.role == Role::waits_for_stream) {
      call.awaited =
          streams_.all_in_stream(streams_.find(record->context, record->stream), call.end);
    } else if (graph_.end_of(event_of(*record)) <= call.end + kClockSkew) {
      call.awaited = event_of(*record);
    } else {
      ++graph_.doubts.contradictions;
    }
    graph_.lanes[label.lane].is_active = true;
    if (call.awaited != kNone && !graph_.label(call.awaited).is_join())
      uses(label.lane, graph_.label(call.awaited).lane);
    const Time after_work = call.end - std::max(call.start, graph_.end_of(call.awaited));
    if (after_work > kLongestWakeUp) graph_.doubts.unexplained_waiting += after_work;
  }

  // The work that ended last: the thread's own, unless only another's ended during the call.
  [[nodiscard]] NodeId likely_work(NodeId id) const {
    const Node& call = graph_.nodes[id];
    const Label& label = graph_.label(id);
    const NodeId any =
        finished_.last_by(call.end, [&](NodeId work) { return queuer_of(work) < id; });
    const NodeId own = finished_.last_by(call.end, [&](NodeId work) {
      return queuer_of(work) < id && graph_.label(queuer_of(work)).lane == label.lane;
    });
    const bool is_others = graph_.end_of(own) <= call.start && graph_.end_of(any) > call.start;
    const NodeId work = is_others || own == kNone ? any : own;
    return work != kNone ? work : threads_[label.lane].last_work;
  }

  NodeId guess_context(NodeId id, Time deadline) {
    const NodeId work = likely_work(id);
    if (work == kNone) return kNone;
    if (streams_.contexts() > 1 && graph_.label(id).is_wait()) ++graph_.doubts.guessed_waits;
    return streams_.all_in_context(graph_.lanes[graph_.label(work).lane].context, deadline);
  }

  NodeId guess_awaited(NodeId id) {
    const Node& call = graph_.nodes[id];
    const Label& label = graph_.label(id);
    const NodeId work = likely_work(id);
    if (work == kNone) return kNone;
    const bool is_stream = label.role == Role::waits_for_stream;
    if (!is_stream || streams_.with_work() > 1) ++graph_.doubts.guessed_waits;
    if (is_stream) return streams_.all_in_stream(graph_.label(work).lane, call.end);
    return graph_.end_of(work) <= call.end + kClockSkew ? work : kNone;
  }

  void uses(LaneId thread, LaneId stream) {
    graph_.lanes[thread].uses_gpu = true;
    const LaneId first = group_of(graph_, thread);
    const LaneId second = group_of(graph_, stream);
    if (first != second) graph_.lanes[std::max(first, second)].group = std::min(first, second);
  }

  Graph& graph_;
  Records records_;
  std::vector<NodeId> work_;  // in the order in which it was queued
  std::size_t queued_ = 0;
  FinishedWork finished_;
  Streams streams_;
  WorkLinker work_linker_;
  std::vector<Thread> threads_;  // by lane
  std::unordered_map<std::uint32_t, NodeId> events_;
  std::unordered_map<std::uint64_t, NodeId> events_by_sync_id_;
};

}  // namespace

LaneId group_of(const Graph& graph, LaneId lane) {
  while (graph.lanes[lane].group != kNone) lane = graph.lanes[lane].group;
  return lane;
}

void link_gpu(Graph& graph, Records records) { CallLinker(graph, std::move(records)).link(); }

}  // namespace gprof_lite::analysis::critical_path
