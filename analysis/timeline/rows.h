#pragma once

#include <cstdint>
#include <functional>
#include <queue>
#include <utility>
#include <vector>

#include "trace/events.h"

namespace gprof_lite::analysis::timeline {

// Allocates the rows of one lane, so that slices in a row never overlap. `now` must not decrease.
class Rows {
 public:
  [[nodiscard]] bool empty() const { return count_ == 0; }
  // Whether acquire() would reuse a row.
  bool has_free(trace::Nanoseconds now) {
    for (; !busy_.empty() && busy_.top().first <= now; busy_.pop()) free_.push(busy_.top().second);
    return !free_.empty();
  }
  // Returns the lowest free row, which stays in use until it is released.
  std::uint32_t acquire(trace::Nanoseconds now) {
    if (!has_free(now)) return count_++;
    const std::uint32_t row = free_.top();
    free_.pop();
    return row;
  }
  void release(std::uint32_t row, trace::Nanoseconds from) { busy_.emplace(from, row); }

 private:
  template <class Value>
  using MinHeap = std::priority_queue<Value, std::vector<Value>, std::greater<>>;

  MinHeap<std::pair<trace::Nanoseconds, std::uint32_t>> busy_;
  MinHeap<std::uint32_t> free_;
  std::uint32_t count_ = 0;
};

}  // namespace gprof_lite::analysis::timeline
