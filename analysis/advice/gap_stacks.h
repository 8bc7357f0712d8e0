#pragma once

#include <map>
#include <set>

#include "analysis/advice/time_by_stack.h"
#include "analysis/attribution/origins.h"

namespace gprof_lite::analysis::advice {

// What the host's stacks were during the current gap in the GPU's work.
class GapStacks {
 public:
  // Idle time inside a call with this stack, or with kNoStack between such calls.
  void add_idle(trace::StackId call, trace::Nanoseconds length) { in_calls_[call] += length; }
  // For one that was taken between calls.
  void add_sample(std::uint32_t thread, trace::StackId stack, trace::Nanoseconds weight,
                  bool has_site) {
    samples_[thread][stack] += weight;
    if (!has_site) return;
    with_site_[stack] += weight;
    threads_with_site_.insert(thread);
  }
  // A framework's own thread, such as XLA's, waits for those that run the user's code.
  [[nodiscard]] const StackTimes& samples_of(std::uint32_t thread) {
    return with_site_.empty() || threads_with_site_.contains(thread) ? samples_[thread]
                                                                     : with_site_;
  }

  // `next` is the stack of the work that ends the gap, and `thread` is the one that queued it.
  void close(trace::StackId next, std::uint32_t thread, bool was_queued_before) {
    for (const auto& [call, length] : in_calls_) {
      if (was_queued_before) {
        idle_.add(next, length);  // the GPU was not waiting for the host
      } else if (call != trace::kNoStack) {
        idle_.add(call, length);
      } else {
        idle_.add_between_calls(next, length, samples_of(thread));
      }
    }
    in_calls_.clear();
    samples_.clear();
    with_site_.clear();
    threads_with_site_.clear();
  }

  [[nodiscard]] StackTimes idle() const { return idle_.totals(); }

 private:
  StackTimes in_calls_;
  std::map<std::uint32_t, StackTimes> samples_;
  StackTimes with_site_;
  std::set<std::uint32_t> threads_with_site_;
  TimeByStack idle_;
};

}  // namespace gprof_lite::analysis::advice
