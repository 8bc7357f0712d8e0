// Tells a change in time from noise, given one run on each side.
//
// The scatter of a row's calls says how far its statistics move by chance. What shifts all the
// calls of a run together cannot be seen within that run, so a fixed allowance is added for it.
// docs/compare.md states the method.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/summary/tally.h"

namespace gprof_lite::analysis::compare {

using Deciles = std::array<trace::Nanoseconds, 9>;

// None for fewer than ten calls.
std::optional<Deciles> deciles_of(const Durations& durations);

// A row as the JSON report has it. Nothing else is used, so a profile and its report are the same
// baseline.
struct Measured {
  std::uint64_t calls = 0;
  std::uint64_t untimed = 0;
  std::uint64_t bytes = 0;
  trace::Nanoseconds total = 0;
  trace::Nanoseconds min = 0;
  trace::Nanoseconds max = 0;
  trace::Nanoseconds deviation = 0;
  std::optional<Deciles> deciles;
  trace::Nanoseconds p99 = 0;
};

// What a row's time depends on.
enum class Pace : std::uint8_t { device, link, host };

// Of one row in any number of threads and processes, or of a sum of rows.
struct Figures {
  Figures() = default;
  // `all_page_faults` is the time that the process's kernels waited for managed memory.
  Figures(const Measured& row, Pace pace, trace::Nanoseconds all_page_faults);

  // More of the same row.
  void pool(const Figures& other);
  // Another row. A sum is judged by its total alone.
  void add(const Figures& other);
  // The total's noise is known from a comparison.
  void fix_noise(double nanoseconds);
  // As if that many times as many processes had run.
  void scale(double factor);

  [[nodiscard]] std::uint64_t operations() const { return saturating_add(calls, untimed); }

  std::uint64_t calls = 0;
  std::uint64_t untimed = 0;
  std::uint64_t bytes = 0;
  trace::Nanoseconds total = 0;
  trace::Nanoseconds min = 0;
  trace::Nanoseconds max = 0;
  trace::Nanoseconds p99 = 0;  // the least among the parts with many calls, or 0
  bool is_sum = false;

  double steady_total = 0;  // with the slowest call counted as an average one
  double variance = 0;      // of that total
  double drift = 0;         // what is allowed to the total besides
  double page_faults = 0;   // the part of the total that may have been spent on them
  Pace pace = Pace::device;

  struct Part {
    std::uint64_t calls;
    Deciles deciles;
  };
  std::vector<Part> parts;  // those with deciles
};

struct TimeChange {
  enum class Finding : std::uint8_t { none, slower, faster, too_noisy };

  Finding finding = Finding::too_noisy;
  std::optional<double> noise;  // as a fraction of the baseline; none if a side has no time
};

// `threshold` is a fraction.
TimeChange judge_time(const Figures& base, const Figures& now, double threshold);

}  // namespace gprof_lite::analysis::compare
