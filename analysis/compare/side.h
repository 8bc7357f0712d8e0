// One of the two runs of a comparison, cut down to what is compared.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analysis/compare/noise.h"
#include "analysis/report.h"

namespace gprof_lite::analysis::compare {

// A range is the host's time in it, and its work is the GPU's.
enum class Kind : std::uint8_t { kernel, copy, range, range_work };

// A kernel goes by its demangled name, since a symbol in an unnamed namespace changes with the
// build.
struct Key {
  Kind kind;
  std::string name;
  std::string domain;

  auto operator<=>(const Key&) const = default;
};

using Rows = std::map<Key, Figures>;

struct Process {
  std::optional<std::uint32_t> rank;
  trace::Nanoseconds page_faults = 0;  // to be set before any row is added
  Rows rows;
  std::map<std::string, std::string> symbols;  // of the kernels, by name
  std::set<Kind> trimmed;                      // whose rows are not all here

  // Each adds to the GPU's work in that range, if one is given, and else to the row of that name.
  void add_kernel(const std::string& symbol, const Measured& row, Figures* range_work);
  void add_copy(const std::string& name, const Measured& row, Figures* range_work);
  // Returns the range's work.
  Figures& add_range(const std::string& name, const std::string& domain, const Measured& row);

  [[nodiscard]] bool used_a_gpu() const;
};

struct Side {
  bool complete = true;
  bool replayed = false;  // for counters
  std::optional<int> exit_status;
  std::set<std::string> cards;
  std::vector<Process> processes;

  void add(const ProcessReport& report);
};

Side side_of(const RunReport& run);

}  // namespace gprof_lite::analysis::compare
