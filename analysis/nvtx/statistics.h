// Gives each NVTX range the GPU work of the calls that started within it, on its thread.
//
//   markers ─▶ each thread's open instances ─▶ a call's scope ─┐
//                                                              ├─ meet by correlation id ─▶ Ranges
//                                                  GPU work ───┘
//
// A range may end on another thread, so its end can arrive at any point among the events of its own
// thread. A call therefore only notes the instances that may contain it. Whether they do is settled
// when it meets its work, by when every earlier marker has come (trace/events.h).
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <unordered_map>

#include "analysis/nvtx/joins.h"
#include "analysis/nvtx/ranges.h"

namespace gprof_lite::analysis::nvtx {

class Statistics {
 public:
  static constexpr std::size_t kMaxOpenOnThread = 4096;
  static constexpr std::size_t kMaxOpen = 65'536;

  void add(const trace::Marker& marker, std::string_view domain);

  // Until the first marker these two cost a few instructions.
  void add(const trace::ApiCall& call) {
    if (!is_timed(call)) return;
    if (call.time.start != tied_[0].time.start) tied_count_ = 0;
    if (tied_count_ < tied_.size()) tied_[tied_count_++] = call;
    if (ranges_) enter(call);
  }
  void add(trace::CorrelationId correlation, const Sample& work) {
    if (ranges_) join(correlation, work);
  }

  // Null if there was no marker.
  [[nodiscard]] std::shared_ptr<const Ranges> ranges() const { return ranges_; }
  [[nodiscard]] bool has_marks() const { return has_marks_; }
  // Starts without an end, and ends without a start.
  [[nodiscard]] std::uint64_t unpaired() const {
    return unpaired_ + unended_.size() + early_ends_.size();
  }
  // Instances that are in no table for lack of room.
  [[nodiscard]] std::uint64_t over_limit() const { return over_limit_; }
  // Calls and GPU operations that a range may lack.
  [[nodiscard]] std::uint64_t lost() const { return lost_; }

 private:
  struct Thread {
    Scope open;  // and those whose end the thread's own events have yet to pass
    trace::Nanoseconds earliest_end = UINT64_MAX;
    std::shared_ptr<const Scope> scope;  // a copy of `open` for calls to share, if it is current
    std::size_t started_since_copy = 0;
  };

  void start(const trace::Marker& marker, std::string_view domain);
  void end(const trace::Marker& marker);
  void close(Instance& instance, trace::Nanoseconds time);
  void disown(Instance& instance);
  void drop_outermost(Thread& thread);
  Thread* advance(std::uint32_t id, trace::Nanoseconds time);

  void enter(const trace::ApiCall& call);
  void enter_tied(const trace::ApiCall& call, Thread& thread);
  static std::size_t refresh_scope(Thread& thread);
  RecentCalls& table_for(trace::ApiFunction function);
  void meet_early_work(trace::CorrelationId correlation, Call& call);
  void join(trace::CorrelationId correlation, const Sample& work);
  void meet(Call& call, const Sample& work);
  void credit(const Call& call, const Sample& sample);

  std::shared_ptr<Ranges> ranges_;
  std::unordered_map<std::uint32_t, Thread> threads_;
  std::size_t open_ = 0;  // over all threads
  std::unordered_map<std::uint32_t, std::shared_ptr<Instance>> unended_;
  std::map<std::uint32_t, trace::Nanoseconds> early_ends_;

  // The latest calls, which share a start. A range includes a call made at its very start, and a
  // replay sends that call first.
  std::array<trace::ApiCall, 8> tied_{};
  std::size_t tied_count_ = 0;

  // Apart, so that polling cannot push out the launches that it waits for.
  RecentCalls launches_{std::size_t{20} << 20};
  RecentCalls other_calls_{std::size_t{2} << 20};
  std::unordered_map<Operation, bool, Operation::Hash> is_launch_;
  EarlyWork early_work_;

  bool has_marks_ = false;
  std::uint64_t credits_ = 0;
  std::uint64_t unpaired_ = 0;
  std::uint64_t over_limit_ = 0;
  std::uint64_t lost_ = 0;
};

}  // namespace gprof_lite::analysis::nvtx
