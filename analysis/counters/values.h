#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <string>

#include "trace/events.h"

namespace gprof_lite::analysis::counters {

// One counter over several launches.
struct Values {
  std::uint64_t launches = 0;  // that have a value
  double min = 0;
  double max = 0;
  double sum = 0;
  double time = 0;            // of those launches, in nanoseconds
  double integral = 0;        // of the value over that time
  double whole_integral = 0;  // in millions, each launch's rounded down

  void add(double value, trace::Nanoseconds duration) {
    const auto nanoseconds = static_cast<double>(duration);
    merge({1, value, value, value, nanoseconds, value * nanoseconds,
           std::floor(value * nanoseconds / 1e6)});
  }

  void merge(const Values& other) {
    if (other.launches == 0) return;
    min = launches > 0 ? std::min(min, other.min) : other.min;
    max = std::max(max, other.max);
    launches += other.launches;
    sum += other.sum;
    time += other.time;
    integral += other.integral;
    whole_integral += other.whole_integral;
  }

  // As in nvprof, the average of a throughput is total bytes over total time. nvprof drops what is
  // under a thousandth of a byte from each launch, which can show in the last digits.
  [[nodiscard]] double average(trace::CounterUnit unit, bool as_nvprof = false) const {
    const bool by_time = unit == trace::CounterUnit::bytes_per_second && time > 0;
    if (by_time && as_nvprof) return std::floor(whole_integral * 1e6 / time);
    return std::clamp(by_time ? integral / time : sum / static_cast<double>(launches), min, max);
  }
};

// Why a value is missing. Many rows share one.
using Reason = std::shared_ptr<const std::string>;

}  // namespace gprof_lite::analysis::counters
