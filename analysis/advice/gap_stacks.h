#pragma once

#include <map>

#include "analysis/advice/time_by_stack.h"
#include "analysis/attribution/origins.h"

namespace gprof_lite::analysis::advice {

// What the host's stacks were during the current gap in the GPU's work.
class GapStacks {
 public:
  // Idle time inside a call with this stack, or with kNoStack between such calls.
  void add_idle(trace::StackId call, trace::Nanoseconds length) { in_calls_[call] += length; }
  // For one that was taken between calls.
  void add_sample(std::uint32_t thread, trace::StackId stack, trace::Nanoseconds weight) {
    samples_[thread][stack] += weight;
  }
  [[nodiscard]] const StackTimes& samples_of(std::uint32_t thread) { return samples_[thread]; }

  // `next` is the stack of the work that ends the gap, and `thread` is the one that queued it.
  void close(trace::StackId next, std::uint32_t thread, bool was_queued_before) {
    for (const auto& [call, length] : in_calls_) {
      if (was_queued_before) {
        idle_.add(next, length);  // the GPU was not waiting for the host
      } else if (call != trace::kNoStack) {
        idle_.add(call, length);
      } else {
        idle_.add_between_calls(next, length, samples_[thread]);
      }
    }
    in_calls_.clear();
    samples_.clear();
  }

  [[nodiscard]] StackTimes idle() const { return idle_.totals(); }

 private:
  StackTimes in_calls_;
  std::map<std::uint32_t, StackTimes> samples_;
  TimeByStack idle_;
};

}  // namespace gprof_lite::analysis::advice
