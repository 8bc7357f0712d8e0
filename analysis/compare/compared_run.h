// One of the two runs of a comparison, reduced to what is compared.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/compare/noise.h"
#include "analysis/report.h"
#include "analysis/stacks/tree.h"

namespace gprof_lite::analysis::compare {

// `range` is the host's time in an NVTX range, and `range_work` the GPU work launched in it.
// `range_inferred` is the work of its backward() calls.
enum class Kind : std::uint8_t { kernel, copy, range, step, range_work, range_inferred, memory };

// Kernels are matched by demangled name: a symbol in an unnamed namespace changes with each build.
struct Key {
  Kind kind;
  std::string name;
  std::string domain;

  auto operator<=>(const Key&) const = default;
};

using Rows = std::map<Key, RowStatistics>;

struct Site {
  stacks::Place place;
  trace::Nanoseconds gpu_time = 0;
  trace::Nanoseconds idle_time = 0;
  std::uint64_t bytes = 0;  // held at a peak of memory
};

// The most memory that a process had in use on one GPU.
struct Peak {
  std::uint64_t bytes = 0;
  std::vector<Site> sites;  // none if they were trimmed
};

// A reason why a run's peaks may differ from what its program needs.
enum class MemoryDoubt : std::uint8_t { driver_only, hidden_pool, ran_out, inexact };

struct StepTimes {
  std::uint64_t count = 0;
  trace::Nanoseconds time = 0;  // the trimmed mean
  trace::Nanoseconds p10 = 0;
  trace::Nanoseconds p90 = 0;
  trace::Nanoseconds idle = 0;   // in the mean step
  std::uint64_t operations = 0;  // in a usual one
};

struct Process {
  std::optional<std::uint32_t> rank;
  trace::Nanoseconds page_faults = 0;  // to be set before any row is added
  Rows rows;
  std::map<std::string, std::string> symbols;  // of the kernels, by name
  std::set<Kind> trimmed;                      // kinds that lost rows to --top or --filter
  std::vector<Site> sites;                     // none without call stacks, or if they were trimmed
  std::optional<StepTimes> steps;
  std::optional<std::map<std::uint32_t, Peak>> peaks;  // by device; none without memory figures

  // Each adds to `range_work` if that is not null, and else to the row of that name.
  void add_kernel(const std::string& symbol, const ReportedRow& row, RowStatistics* range_work);
  void add_copy(const std::string& name, const ReportedRow& row, RowStatistics* range_work);
  // Returns the range's work.
  RowStatistics& add_range(const std::string& name, const std::string& domain,
                           const ReportedRow& row);

  [[nodiscard]] bool used_a_gpu() const;
};

struct ComparedRun {
  bool complete = true;
  bool replayed = false;  // its kernels were, to read counters
  bool is_sampled = false;
  std::optional<int> exit_status;
  std::set<std::string> gpu_models;
  std::vector<Process> processes;
  std::set<std::string> missing_keys;  // of those in a report that a verdict rests on
  std::string name;                    // of a baseline's file
  bool has_looked_for_steps = false;
  bool is_steady = false;  // its rows cover only its steps
  std::vector<trace::Nanoseconds> earlier_step_times;
  std::set<MemoryDoubt> memory_doubts;

  // Profiles and reports both tell their doubts in warnings. Other codes are ignored.
  void add_memory_warning(std::string_view code);
  // Empty for a complete, successful run.
  [[nodiscard]] std::string incomplete_reason() const;
};

ComparedRun to_compared_run(const RunReport& run);

}  // namespace gprof_lite::analysis::compare
