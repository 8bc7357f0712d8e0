#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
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

  // An update is begin_update(), add() for each process that is running, and end_update().
  void begin_update();
  void add(const ProcessStatistics& process) { add_to(totals_, process); }
  void end_update(Seconds now);
  // Between updates, for a process that has ended: all later ones include it.
  void add_for_good(const ProcessStatistics& process);
  [[nodiscard]] bool has_processes() const { return totals_.processes > 0; }

  // After an update: at most that many, from the largest total down.
  [[nodiscard]] std::vector<Kernel> top(std::size_t count) const;

 private:
  struct Totals {
    std::vector<Kernel> kernels;
    trace::Nanoseconds gpu_time = 0;  // with copies and memsets, as in the summary
    std::size_t processes = 0;
  };
  struct Moment {
    Seconds time;
    std::vector<std::uint64_t> calls;  // of each kernel that there was
  };

  void add_to(Totals& totals, const ProcessStatistics& process);

  std::unordered_map<std::string, std::size_t> places_;  // in Totals::kernels, by symbol
  // The same by a process's own ids, which spares hashing every long name each time.
  std::unordered_map<const ProcessStatistics*, std::unordered_map<trace::NameId, std::size_t>> ids_;
  std::vector<Kernel> empty_;  // each kernel, with no calls
  Totals ended_;
  Totals totals_;
  std::deque<Moment> moments_;
};

}  // namespace gprof_lite::analysis
