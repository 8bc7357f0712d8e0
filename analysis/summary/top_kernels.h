#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "analysis/summary/process_statistics.h"

namespace gprof_lite::analysis {

// The table of --live: the kernels that have had the most GPU time, over all processes.
class TopKernels {
 public:
  using Seconds = std::chrono::duration<double>;
  struct Kernel {
    const std::string* symbol;
    std::uint64_t calls = 0;
    trace::Nanoseconds total = 0;
    double percent = 0;           // of all GPU time
    double calls_per_second = 0;  // lately
  };

  // Each update has the processes of the last, and perhaps more.
  void update(std::span<const ProcessStatistics* const> processes, Seconds now);

  // After an update: at most that many, from the largest total down.
  [[nodiscard]] std::vector<Kernel> top(std::size_t count) const;

 private:
  struct Moment {
    Seconds time;
    std::vector<std::uint64_t> calls;  // of each kernel that there was
  };

  std::unordered_map<std::string, std::size_t> places_;  // in `kernels_`, by symbol
  // The same by a process's own ids, which spares hashing every long name each time.
  std::unordered_map<const ProcessStatistics*, std::unordered_map<trace::NameId, std::size_t>> ids_;
  std::vector<Kernel> kernels_;
  trace::Nanoseconds gpu_time_ = 0;  // with copies and memsets, as in the summary
  std::deque<Moment> moments_;
};

}  // namespace gprof_lite::analysis
