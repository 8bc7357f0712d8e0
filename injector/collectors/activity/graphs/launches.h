#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <unordered_map>

#include "trace/events.h"

namespace gprof_lite::injector::graphs {

// The latest graph launches that were made in a window. For one thread.
//
// CUPTI 13.0 and older give the work inside a conditional node no correlation id. The launches of
// one graph run one after another, so the times of its other kernels often show which it belongs
// to.
class Launches {
 public:
  struct Launch {
    trace::Nanoseconds called;
    trace::CorrelationId correlation;
    std::uint32_t graph;      // 0 if there is no need to know
    bool starts_with_kernel;  // nothing in it can run before one of its own kernels has started
  };

  void add(const Launch& launch);
  [[nodiscard]] bool contains(trace::CorrelationId launch) const { return by_id_.contains(launch); }

  // For a kernel that has its launch's id.
  void on_kernel(trace::CorrelationId launch, trace::Nanoseconds start);
  // The launch that was running at that time, or 0 unless that is certain.
  [[nodiscard]] trace::CorrelationId running(std::uint32_t graph, trace::Nanoseconds time) const;

 private:
  struct Entry : Launch {
    trace::Nanoseconds begun = 0;  // by its first kernel
  };
  using Times = std::map<std::pair<std::uint32_t, trace::Nanoseconds>, const Entry*>;

  std::deque<Entry> entries_;
  std::unordered_map<trace::CorrelationId, Entry*> by_id_;
  Times called_;  // these two by graph and time
  Times begun_;
};

}  // namespace gprof_lite::injector::graphs
