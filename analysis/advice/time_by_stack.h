#pragma once

#include <cstdint>
#include <map>

#include "trace/events.h"

namespace gprof_lite::analysis::advice {

// Time for each stack, or the weight of each stack's samples.
using StackTimes = std::map<trace::StackId, trace::Nanoseconds>;

// Adds up time by the stack that it was spent in.
//
// Between CUDA calls that stack is known only from samples, and most gaps are too short to get one.
// So the gaps before the work of one stack are pooled, and share their samples. A pool without any
// is charged to that stack, which the host was preparing.
class TimeByStack {
 public:
  void add(trace::StackId stack, trace::Nanoseconds time) {
    if (time != 0) known_[stack] += time;
  }
  void add_between_calls(trace::StackId next, trace::Nanoseconds time, const StackTimes& samples) {
    if (time == 0) return;
    Pool& pool = pools_[next];
    pool.time += time;
    for (const auto& [stack, weight] : samples) pool.samples[stack] += weight;
  }

  // They add up to exactly what was added.
  [[nodiscard]] StackTimes totals() const {
    StackTimes times = known_;
    for (const auto& [next, pool] : pools_) {
      long double weights = 0;
      for (const auto& [stack, weight] : pool.samples) weights += weight;
      trace::Nanoseconds left = pool.time;
      for (const auto& [stack, weight] : pool.samples) {
        if (weight == 0) continue;
        const auto share = static_cast<trace::Nanoseconds>(left * (weight / weights));
        times[stack] += share;
        left -= share;
        weights -= weight;
      }
      if (left != 0) times[next] += left;
    }
    return times;
  }

 private:
  struct Pool {
    trace::Nanoseconds time = 0;
    StackTimes samples;
  };

  StackTimes known_;
  std::map<trace::StackId, Pool> pools_;
};

}  // namespace gprof_lite::analysis::advice
