// --repeat: which run is the last, and what the earlier ones measured.
#pragma once

#include <optional>
#include <vector>

#include "analysis/report.h"
#include "launcher/collect/ended_processes.h"
#include "launcher/output/printer.h"

namespace gprof_lite::launcher {

class Repeats {
 public:
  explicit Repeats(std::uint32_t wanted) : wanted_(wanted) {}

  // Whether another run follows the one that has ended, which then gets no report. One that failed,
  // lost records or has no steps is the last.
  bool goes_on(const EndedProcesses& processes, bool succeeded, Printer& printer);

  [[nodiscard]] const std::vector<trace::Nanoseconds>& earlier_times() const { return times_; }
  // Once the last run is known, if that came too soon.
  [[nodiscard]] const std::optional<analysis::Warning>& warning() const { return warning_; }

 private:
  std::uint32_t wanted_;
  std::vector<trace::Nanoseconds> times_;
  std::optional<analysis::Warning> warning_;
};

}  // namespace gprof_lite::launcher
