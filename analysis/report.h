// The aggregated results of a run, ready for any format to print.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/name_table.h"
#include "analysis/names.h"
#include "analysis/nvtx/ranges.h"
#include "analysis/ranks/rank_trace.h"
#include "analysis/sections/section.h"
#include "analysis/summary/tally.h"
#include "analysis/summary/unified_memory_statistics.h"
#include "trace/stream.h"

namespace gprof_lite::analysis {

// How a total differs among the processes of a merge. The other fields need at least one process.
struct Spread {
  std::uint32_t processes = 0;
  trace::Nanoseconds sum = 0;
  trace::Nanoseconds min = 0;
  trace::Nanoseconds max = 0;
  std::uint32_t fastest = 0;  // these two are indexes of processes
  std::uint32_t slowest = 0;

  [[nodiscard]] trace::Nanoseconds mean() const { return sum / processes; }
};

// All the operations of one name.
struct Row : Tally {
  std::string name;
  std::string mangled_name;                            // kernels
  bool muted = false;                                  // API calls
  std::optional<Spread> spread;                        // in a merge
  std::optional<trace::Nanoseconds> on_critical_path;  // a process's kernels

  [[nodiscard]] const std::string& shown_name(bool demangled) const {
    return demangled || mangled_name.empty() ? name : mangled_name;
  }
};

// The order of every table: the largest total first, and equal totals by name.
bool comes_before(const Row& left, const Row& right);

// The row of a process's or a merge's NVTX range.
Row row_of(const auto& range) {
  Row row{{range.durations}, std::string(or_unnamed(range.name))};
  if constexpr (requires { range.spread; }) row.spread = range.spread;
  return row;
}

struct Tables {
  std::vector<Row> kernels;
  std::vector<Row> copies;
  std::vector<Row> api_calls;
  std::vector<Row> openacc;  // only a whole process or merge has these two
  std::vector<Row> openmp;
};

// The tables of a whole process or merge.
struct Summary : Tables {
  std::map<Operation, Row> empty_rows;  // the names of every operation

  // Names the tallies of a device or a range. Many ranges can share a long kernel name, so their
  // rows are made only as they are printed.
  [[nodiscard]] Tables tables(const auto& work) const {
    Tables tables;
    // In the order of Operation::Kind.
    const std::array by_kind = {&tables.kernels,   &tables.copies,  &tables.copies,
                                &tables.api_calls, &tables.openacc, &tables.openmp};
    for (const auto& [operation, tally] : work) {
      Row& row = by_kind[static_cast<std::size_t>(operation.kind())]->emplace_back(
          empty_rows.at(operation));
      row.merge(tally);
      if constexpr (requires { tally.spread; }) row.spread = tally.spread;
    }
    for (std::vector<Row>* rows :
         {&tables.kernels, &tables.copies, &tables.api_calls, &tables.openacc, &tables.openmp}) {
      std::ranges::sort(*rows, comes_before);
    }
    return tables;
  }
};

struct DeviceReport {
  std::map<Operation, Tally> work;
  UnifiedMemoryStatistics unified_memory;  // the events of which it is the owning_device()
};

struct NvtxReport {
  // The ranges that ended, by thread, domain and name, with the unnamed last.
  std::vector<const nvtx::Range*> ranges;
  std::shared_ptr<const std::deque<nvtx::Range>> owner;
  std::map<trace::NameId, std::string> domains;
  std::uint64_t unpaired = 0;
  bool has_marks = false;
};

// The details of a warning about a CUDA error.
struct CallFailure {
  std::string call;
  std::string error;
  std::vector<std::string> kernels;  // that of a failed launch; after a fault, the last launched
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;  // the most that a failed allocation asked for, if that is known
};

struct Warning {
  std::string_view code;
  std::string message;
  bool makes_incomplete = true;
  std::optional<CallFailure> failure;

  // A note is usual, and asks nothing of the user.
  [[nodiscard]] bool is_note() const {
    return code == "muted" || code == "no_gpu_work" || code == "no_line_info" ||
           code == "backward_unmatched" || code == "memory_note" || code == "lines_note" ||
           code == "critical_path_note" || code == "sampled";
  }
};

namespace advice {
struct Advice;
}

namespace critical_path {
struct Graph;
struct Report;
}  // namespace critical_path

namespace memory {
struct Report;
}

namespace stacks {
struct Profile;
}

namespace steps {
struct Steps;
}

struct ProcessReport : Summary {
  trace::Nanoseconds start = 0;
  std::uint32_t pid = 0;
  std::optional<std::uint32_t> rank;
  std::uint32_t job_size = 0;  // if it is known
  std::string host;
  std::string command;
  // False when tracing never began. Then there are no tables, and a warning says why.
  bool traced = false;
  std::map<std::uint32_t, std::string> devices;  // their models
  ObjectNames objects;
  std::optional<UnifiedMemoryStatistics> unified_memory;  // none if it could not be traced
  std::map<std::uint32_t, DeviceReport> per_device;
  std::optional<NvtxReport> nvtx;  // none without markers
  Sections sections;
  std::vector<ranks::RankTrace> ranks;  // under --merge, for each GPU that communicates
  bool replayed = false;                // for counters; then it has no API calls or NVTX ranges
  bool is_sampled = false;  // by --continuous; then its rows have only what the bursts traced
  bool samples_lines = false;
  bool samples_utilization = false;
  std::vector<Warning> warnings;
  std::optional<trace::RunEnd> run;
  std::shared_ptr<trace::EventSource> events;  // for traces, timelines and advice
  std::shared_ptr<const advice::Advice> advice;
  std::optional<trace::StackSettings> stack_settings;  // if it took call stacks
  std::shared_ptr<const stacks::Profile> stacks;
  std::shared_ptr<const memory::Report> memory;  // always of the whole run
  std::shared_ptr<const critical_path::Report> critical_path;
  bool reports_steps = false;                 // an option other than --html asked for them
  bool is_steady = false;                     // it covers only the steps
  std::shared_ptr<const steps::Steps> steps;  // null unless they were looked for

  [[nodiscard]] bool follows_memory() const {
    return stack_settings && stack_settings->follows_memory != 0;
  }
  // The steps, or null if there is no loop.
  [[nodiscard]] const steps::Steps* loop() const;
  [[nodiscard]] bool complete() const;
};

namespace merge {
struct MergedReport;
}

namespace compare {
struct Comparison;
}

struct RunReport {
  trace::Nanoseconds origin = 0;
  std::optional<int> exit_status;  // nvprof's profiles lack it, and so may --duration
  std::vector<ProcessReport> processes;
  std::vector<Warning> warnings;                      // those not about a single process
  std::shared_ptr<const merge::MergedReport> merged;  // under --merge
  std::shared_ptr<const compare::Comparison> comparison;
  std::vector<trace::Nanoseconds> earlier_step_times;  // with --repeat

  [[nodiscard]] bool complete() const;
};

}  // namespace gprof_lite::analysis
