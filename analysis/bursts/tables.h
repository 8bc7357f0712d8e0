// The sections of a sampled run.
#pragma once

#include "analysis/bursts/ratio.h"
#include "analysis/bursts/sample.h"
#include "analysis/sections/section_of.h"

namespace gprof_lite::analysis::bursts {

inline constexpr std::string_view kSampledGpus = "sampled_gpus";
inline constexpr std::string_view kSampledWork = "sampled_activities";
inline constexpr std::string_view kSampledSites = "sampled_call_sites";

// A total for the whole run. Processes are sampled independently, so margins add in quadrature.
struct Estimate {
  double value = 0;
  std::optional<double> margin;

  Estimate() = default;
  Estimate(const Numerator& amount, const Sums& covered)
      : value(amount.sum), margin(margin_of(amount, covered)) {}
  void merge(const Estimate& other);
};

// One GPU of one process.
struct GpuRow {
  std::uint64_t pid;
  std::string host;
  std::optional<std::uint32_t> rank;
  std::uint64_t bursts;
  std::uint64_t traced;
  std::uint64_t covered;
  Estimate busy;

  // The rolling reports of one process have the same key.
  void merge(const GpuRow& other) { busy.merge(other.busy); }
};

// A kernel, a kind of copy, or a call site.
struct WorkRow {
  std::string name;
  std::string symbol;  // a kernel's, or a site's function
  std::string file;
  std::uint64_t line = 0;
  std::string source;
  Estimate time;
  Estimate calls;
  Estimate bytes;
  Numerator share;      // of `all`
  Durations durations;  // as traced
  Sums all;             // the time of all rows

  void merge(const WorkRow& other);
};

// What a row keeps of all its samples.
struct WorkTotals {
  Numerator time;
  Numerator calls;
  Numerator bytes;
  Numerator share;

  // `all` is the sample's whole GPU time, scaled up as the work is.
  void add(const Work& work, double covered, double all);
  // It has the estimates alone.
  [[nodiscard]] WorkRow row(const Sums& covered) const;
};

std::shared_ptr<SectionOf<GpuRow>> gpu_table();
// `all` is that of every row.
std::shared_ptr<Section> work_table(const std::vector<WorkRow>& rows, const Sums& all);
std::shared_ptr<Section> site_table(const std::vector<WorkRow>& rows, const Sums& all);

}  // namespace gprof_lite::analysis::bursts
