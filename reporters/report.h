// What a run comes to, ready for any format to print.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reporters/durations.h"
#include "reporters/unified_memory_statistics.h"
#include "trace/stream.h"

namespace gprof_lite::reporters {

// All the operations of one name.
struct Row {
  std::string name;
  Durations durations;
  std::uint64_t untimed = 0;
  std::string mangled_name;  // kernels
  std::uint64_t bytes = 0;   // copies and memsets, timed or not
  bool muted = false;        // API calls
};

struct Warning {
  std::string_view code;
  std::string message;
  bool makes_incomplete = true;
};

struct ProcessReport {
  trace::Nanoseconds start = 0;
  std::uint32_t pid = 0;
  std::optional<std::uint32_t> rank;
  std::string host;
  std::string command;
  // False when tracing never began. Then there are no tables, and a warning says why.
  bool traced = false;
  std::map<std::uint32_t, std::string> devices;
  // Each from the largest total down.
  std::vector<Row> kernels;
  std::vector<Row> copies;
  std::vector<Row> api_calls;
  std::optional<UnifiedMemoryStatistics> unified_memory;  // none if it could not be traced
  std::vector<Warning> warnings;
  std::optional<trace::RunEnd> run;
  std::shared_ptr<trace::EventSource> events;  // for traces

  [[nodiscard]] bool complete() const;
};

struct RunReport {
  trace::Nanoseconds origin = 0;
  std::optional<int> exit_status;  // nvprof's profiles lack it
  std::vector<ProcessReport> processes;
  std::vector<Warning> warnings;  // those that concern no one process

  [[nodiscard]] bool complete() const;
};

// The order of every table: the largest total first, and equal totals by name.
bool comes_before(const Row& left, const Row& right);

}  // namespace gprof_lite::reporters
