#include "analysis/counters/report.h"

#include <algorithm>

namespace gprof_lite::analysis::counters {

void Values::add(double value, trace::Nanoseconds duration) {
  const auto nanoseconds = static_cast<double>(duration);
  merge({1, value, value, value, nanoseconds, value * nanoseconds});
}

void Values::merge(const Values& other) {
  if (!other.reason.empty()) reason = other.reason;
  if (other.launches == 0) return;
  min = launches > 0 ? std::min(min, other.min) : other.min;
  max = std::max(max, other.max);
  launches += other.launches;
  sum += other.sum;
  time += other.time;
  integral += other.integral;
}

double Values::average(trace::CounterUnit unit) const {
  const bool by_time = unit == trace::CounterUnit::bytes_per_second && time > 0;
  return std::clamp(by_time ? integral / time : sum / static_cast<double>(launches), min, max);
}

bool has_kind(const Infos& infos, trace::CounterKind kind) {
  return std::ranges::any_of(infos,
                             [kind](const auto& entry) { return entry.second.kind == kind; });
}

}  // namespace gprof_lite::analysis::counters
