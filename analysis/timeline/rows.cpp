#include "analysis/timeline/rows.h"

namespace gprof_lite::analysis::timeline {

bool Rows::has_free(trace::Nanoseconds now) {
  for (; !busy_.empty() && busy_.top().first <= now; busy_.pop()) free_.push(busy_.top().second);
  return !free_.empty();
}

std::uint32_t Rows::acquire(trace::Nanoseconds now) {
  if (!has_free(now)) return count_++;
  const std::uint32_t row = free_.top();
  free_.pop();
  return row;
}

}  // namespace gprof_lite::analysis::timeline
