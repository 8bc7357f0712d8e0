// Says where each piece of GPU work came from: which API call queued it, on which thread, and
// inside which NVTX ranges. For the reverse, the kernel that a call launched, see launch_index.h.
//
//   markers ─▶ RangeTracker ─▶ a call's Scope ─┐
//                                              ├─ joined by correlation id ─▶ Listener
//                                  GPU work ───┘
//
// - Events may come live or from a replay, in any order that trace/events.h allows. Call flush()
//   before reading the results.
// - Work is reported once both it and its call have arrived. Every marker earlier than the call has
//   arrived by then, so RangeInstance::contains() is final for that call. A range that has no end
//   yet may still never get one.
// - Outside all ranges, only the work of launches, copies and memsets is reported.
// - No event visits every open range: its amortised cost is a few table lookups. Memory is bounded,
//   and whatever a limit drops is counted.
// - To add up work by range at such a cost, collect it in a WorkBatch.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <unordered_map>

#include "analysis/attribution/backward_callers.h"
#include "analysis/attribution/pending.h"
#include "analysis/attribution/range_tracker.h"

namespace gprof_lite::analysis::attribution {

class Listener : public RangeListener {
 public:
  // `first` is set for the first timed work of the call; a graph launch has many.
  virtual void on_work(const Call& call, const Sample& work, bool first) = 0;
  // Follows on_work() for an autograd thread's work, with the thread and the ranges of the caller
  // of backward() in the call.
  virtual void on_inferred_work(const Call& /*call*/, const Sample& /*work*/, bool /*first*/) {}
};

class Attribution {
 public:
  // Until this or the first marker, events are ignored at the cost of a few instructions.
  void enable() { enabled_ = true; }

  void add(const trace::ObjectName& name) { backward_.add(name); }
  void add(const trace::Marker& marker, std::string_view domain, Listener& listener);
  void add(const trace::ApiCall& call, Listener& listener) {
    if (!is_timed(call)) return;
    if (call.time.start != held_[0].time.start || held_count_ == held_.size()) flush(listener);
    held_[held_count_++] = call;
  }
  void add(trace::CorrelationId correlation, const Sample& work, Listener& listener) {
    if (enabled_) add_work(correlation, work, listener);
  }
  void flush(Listener& listener) {
    for (std::size_t i = 0; enabled_ && i < held_count_; ++i) add_call(held_[i], listener);
    held_count_ = 0;
  }

  [[nodiscard]] const RangeTracker& ranges() const { return ranges_; }
  // GPU operations that may be missing from a range, since they could not be joined to their call.
  [[nodiscard]] const Losses& lost() const { return lost_; }
  // And those of an autograd thread whose caller is not known.
  [[nodiscard]] std::uint64_t without_caller() const { return without_caller_; }
  // And those with no correlation id, as in a conditional node, if a range launched a graph.
  [[nodiscard]] std::uint64_t without_launch() const {
    return has_graph_in_range_ ? without_launch_ : 0;
  }

 private:
  void add_call(const trace::ApiCall& event, Listener& listener);
  void add_work(trace::CorrelationId correlation, const Sample& work, Listener& listener);
  void report(Call& call, const Sample& work, Listener& listener);
  RecentCalls& table_for(trace::ApiFunction function);

  bool enabled_ = false;
  RangeTracker ranges_;
  BackwardCallers backward_;

  // A range includes a call made at its very start, but a replay sends that call first. So the
  // latest calls, which share a start time, are held back until a later event.
  std::array<trace::ApiCall, 32> held_{};
  std::size_t held_count_ = 0;

  // Separate, so that polling cannot evict the launches that it waits for. Only a kernel launch is
  // known to be finished when its work has come.
  RecentCalls kernel_launches_{Limit::kernel_launches, kMaxKernelLaunchBytes};
  RecentCalls copies_and_graphs_{Limit::copies_and_graphs, kMaxCopyAndGraphBytes};
  RecentCalls other_calls_{Limit::other_calls, kMaxOtherCallBytes};
  std::unordered_map<Operation, RecentCalls Attribution::*, Operation::Hash> tables_;
  EarlyWork early_work_;
  Losses lost_;
  std::uint64_t without_caller_ = 0;
  std::uint64_t without_launch_ = 0;
  bool has_graph_in_range_ = false;
};

}  // namespace gprof_lite::analysis::attribution
