// The aggregated results of a run, ready for any format to print.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/name_table.h"
#include "analysis/nvtx/ranges.h"
#include "analysis/sections/section.h"
#include "analysis/summary/tally.h"
#include "analysis/summary/unified_memory_statistics.h"
#include "trace/stream.h"

namespace gprof_lite::analysis {

// All the operations of one name.
struct Row : Tally {
  std::string name;
  std::string mangled_name;  // kernels
  bool muted = false;        // API calls

  [[nodiscard]] const std::string& shown_name(bool demangled) const {
    return demangled || mangled_name.empty() ? name : mangled_name;
  }
};

// Each from the largest total down.
struct Tables {
  std::vector<Row> kernels;
  std::vector<Row> copies;
  std::vector<Row> api_calls;
};

struct DeviceReport {
  std::map<Operation, Tally> work;
  UnifiedMemoryStatistics unified_memory;  // the events of which it is the owning_device()
};

struct NvtxReport {
  // Those that ended, by thread, domain and name, with the unnamed last.
  std::vector<const nvtx::Range*> ranges;
  std::shared_ptr<const nvtx::Ranges> owner;
  std::map<trace::NameId, std::string> domains;
  std::uint64_t unpaired = 0;
  bool has_marks = false;
};

// What a warning about a CUDA error names.
struct CallFailure {
  std::string call;
  std::string error;
  std::vector<std::string> kernels;  // the one that was to run, or after a fault the last launched
  std::uint64_t count = 0;
};

struct Warning {
  std::string_view code;
  std::string message;
  bool makes_incomplete = true;
  std::optional<CallFailure> failure;
};

namespace advice {
struct Advice;
}

struct ProcessReport {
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
  // Each from the largest total down.
  std::vector<Row> kernels;
  std::vector<Row> copies;
  std::vector<Row> api_calls;
  std::optional<UnifiedMemoryStatistics> unified_memory;  // none if it could not be traced
  std::map<std::uint32_t, DeviceReport> per_device;
  std::optional<NvtxReport> nvtx;       // none without markers
  std::map<Operation, Row> empty_rows;  // the names of every operation
  Sections sections;
  bool replayed = false;  // and so it has no API calls or NVTX ranges
  std::vector<Warning> warnings;
  std::optional<trace::RunEnd> run;
  std::shared_ptr<trace::EventSource> events;  // for traces, timelines and advice
  std::shared_ptr<const advice::Advice> advice;

  // Names the work of a device or a range. Many ranges can share a long name, so their rows are
  // made only as they are printed.
  [[nodiscard]] Tables tables(const std::map<Operation, Tally>& work) const;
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
  std::vector<Warning> warnings;                      // those that concern no one process
  std::shared_ptr<const merge::MergedReport> merged;  // under --merge
  std::shared_ptr<const compare::Comparison> comparison;

  [[nodiscard]] bool complete() const;
};

Row row_of(const nvtx::Range& range);

// The order of every table: the largest total first, and equal totals by name.
bool comes_before(const Row& left, const Row& right);

}  // namespace gprof_lite::analysis
