#pragma once

#include <cstdint>
#include <functional>
#include <queue>
#include <utility>
#include <vector>

#include "trace/events.h"

namespace gprof_lite::analysis::timeline {

// Shares out the rows of one lane, so that nothing in a row overlaps. Time never goes back.
class Rows {
 public:
  [[nodiscard]] bool empty() const { return count_ == 0; }
  // Whether take() would make no new row.
  bool has_free(trace::Nanoseconds now);
  // The lowest that is free, which is then taken until it is given back.
  std::uint32_t take(trace::Nanoseconds now);
  void give_back(std::uint32_t row, trace::Nanoseconds from) { busy_.emplace(from, row); }

 private:
  template <class Value>
  using LeastFirst = std::priority_queue<Value, std::vector<Value>, std::greater<>>;

  LeastFirst<std::pair<trace::Nanoseconds, std::uint32_t>> busy_;
  LeastFirst<std::uint32_t> free_;
  std::uint32_t count_ = 0;
};

}  // namespace gprof_lite::analysis::timeline
