// Tells a change in time from noise, given one run on each side.
//
// The spread of a row's calls gives the standard error of its statistics. A shift of all the calls
// of a run together cannot be seen within that run, so a fixed allowance is added for it.
// docs/compare.md states the method.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/summary/tally.h"

namespace gprof_lite::analysis::compare {

using Deciles = std::array<trace::Nanoseconds, 9>;

inline double to_double(std::uint64_t value) { return static_cast<double>(value); }

// None for fewer than ten calls.
std::optional<Deciles> deciles_of(const Durations& durations);

struct RowTotals {
  std::uint64_t calls = 0;
  std::uint64_t untimed = 0;
  std::uint64_t bytes = 0;
  trace::Nanoseconds total = 0;
  trace::Nanoseconds min = 0;
  trace::Nanoseconds max = 0;
  bool lacks_bytes = false;  // the report did not give them
};

// A row as the JSON report has it. Nothing else is used, so a profile and its report are the same
// baseline.
struct ReportedRow : RowTotals {
  trace::Nanoseconds deviation = 0;
  std::optional<Deciles> deciles;
  trace::Nanoseconds p99 = 0;
};

// What sets a row's time: the GPU, in a kernel or in a copy or memset; the PCIe or peer link; or
// the host.
enum class Bottleneck : std::uint8_t { device, device_copy, link, host };

// The statistics of one row over any number of threads and processes, or of a sum of rows.
struct RowStatistics : RowTotals {
  RowStatistics() = default;
  // `all_page_faults` is the time that the process's kernels waited for managed memory.
  RowStatistics(const ReportedRow& row, Bottleneck row_bottleneck,
                trace::Nanoseconds all_page_faults);

  // Adds more calls of the same row.
  void merge(const RowStatistics& other);
  // Adds a different row. A sum of rows is compared by its total alone.
  void add(const RowStatistics& other);
  // Replaces the total's noise with one that a comparison has found.
  void set_noise(double nanoseconds);
  // As if `factor` times as many processes had run.
  void scale(double factor);

  [[nodiscard]] std::uint64_t operations() const { return saturating_add(calls, untimed); }

  trace::Nanoseconds p99 = 0;  // the lowest among the merged rows that have many calls, or 0
  bool is_sum = false;
  double robust_total = 0;  // with the slowest call counted as an average one
  double variance = 0;      // of that total
  double allowance = 0;     // for noise in the total that the variance does not show
  double page_faults = 0;   // the part of the total that may have been spent on them
  Bottleneck bottleneck = Bottleneck::device;

  struct Part {
    std::uint64_t calls;
    Deciles deciles;
  };
  std::vector<Part> parts;  // the merged rows that have deciles
};

struct TimeChange {
  enum class Result : std::uint8_t { none, slower, faster, too_noisy };

  Result result = Result::too_noisy;
  std::optional<double> noise;  // as a fraction of the baseline; none if a side has no time
};

// `threshold` is a fraction.
TimeChange compare_times(const RowStatistics& base, const RowStatistics& now, double threshold);

}  // namespace gprof_lite::analysis::compare
