// Finds a program's main loop in its GPU work. docs/advice.md states the method.
#pragma once

#include <algorithm>
#include <vector>

#include "analysis/steps/sequence.h"

namespace gprof_lite::analysis::steps {

// Ascending indexes. Those at equal distances take no memory each.
class Cuts {
 public:
  void push_back(std::size_t index) {
    if (size_ > 0 && runs_.back().first == size_ - 1)
      runs_.back().stride = index - runs_.back().index;
    if (size_ == 0 || (*this)[size_] != index) runs_.push_back({size_, index, 0});
    ++size_;
  }

  std::size_t operator[](std::size_t number) const {
    const Run& run = *std::prev(std::ranges::upper_bound(runs_, number, {}, &Run::first));
    return run.index + ((number - run.first) * run.stride);
  }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }

 private:
  struct Run {
    std::size_t first;  // the number of its first cut
    std::size_t index;
    std::size_t stride;
  };

  std::vector<Run> runs_;
  std::size_t size_ = 0;
};

struct Loop {
  std::size_t length = 0;  // the operations in a usual iteration
  // Iteration i has the items from cuts[i] to cuts[i + 1]. Those at either end may be of other
  // work.
  Cuts cuts;
};

// Without cuts if there is no loop.
Loop find_loop(const Sequence& sequence);

}  // namespace gprof_lite::analysis::steps
