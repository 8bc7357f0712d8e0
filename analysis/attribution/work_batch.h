// Finds the work inside each range without visiting every range for every operation. Sorted by
// thread and call time, the work inside a range is one slice of the batch.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "analysis/attribution/pending.h"

namespace gprof_lite::analysis::attribution {

class WorkBatch {
 public:
  struct Slice {
    RangeId range;
    const RangeInstance* instance;  // lasts until clear()
    std::size_t begin;
    std::size_t end;
  };

  // For a call that has a scope.
  void add(const Call& call, const Sample& sample) {
    entries_.push_back({{call.thread, call.time.start}, entries_.size(), call.scope, sample});
  }
  // Sorts the batch. Returns a slice for each instance that contains some of it.
  std::vector<Slice> slices();
  void clear() { entries_.clear(); }

  [[nodiscard]] const Sample& operator[](std::size_t index) const { return entries_[index].sample; }

 private:
  struct Entry {
    std::pair<std::uint32_t, trace::Nanoseconds> position;  // the call's thread and start
    std::size_t arrival;                                    // breaks ties
    std::shared_ptr<const Scope> scope;
    Sample sample;
  };

  std::vector<Entry> entries_;
};

}  // namespace gprof_lite::analysis::attribution
