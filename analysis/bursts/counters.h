// The totals that --prometheus exports. They only grow, and the number of their labels is capped.
#pragma once

#include <map>
#include <string>

#include "analysis/bursts/ratio.h"
#include "analysis/bursts/sample.h"
#include "analysis/name_table.h"

namespace gprof_lite::analysis::bursts {

inline constexpr std::string_view kOther = "other";

struct WorkCounter {
  Sums time;
  double calls = 0;
  double bytes = 0;

  void add(const Work& work) {
    time.add(work.time);
    calls += work.calls;
    bytes += work.bytes;
  }
};

// Counts the kernels that have lately taken the most time by name, and the rest as kOther. A kernel
// that loses its place takes its count with it, and one that gains a place starts from 0.
class KernelCounters {
 public:
  static constexpr std::size_t kMaxNames = 100;

  // One sample's kernels.
  void add(const std::map<std::string, Work>& kernels);
  [[nodiscard]] const std::map<std::string, WorkCounter>& all() const { return counters_; }

 private:
  void rank(const std::string& name, double time);

  std::map<std::string, WorkCounter> counters_;
  // The recent time of the kernels that have a place, and of those that have none.
  std::map<std::string, double> named_;
  std::map<std::string, double> unnamed_;
  unsigned samples_ = 0;
};

struct GpuLabels {
  std::string rank;  // empty without one
  std::string gpu;
  std::string uuid;

  auto operator<=>(const GpuLabels&) const = default;
};

struct GpuCounters {
  double samples = 0;
  double bursts = 0;
  double traced = 0;
  double covered = 0;
  Sums busy;
  KernelCounters kernels;
  std::map<std::string, WorkCounter> copies;
};

// Processes with the same labels are added up, so workers that come and go add no series.
struct Counters {
  static constexpr std::size_t kMaxGpus = 64;

  void add(GpuLabels labels, const trace::Bursts& bursts, const GpuSample& sample,
           const NameTable& names);
  void add_problem(const std::string& rank);

  std::map<GpuLabels, GpuCounters> gpus;
  std::map<std::string, double> problems;  // by rank
};

}  // namespace gprof_lite::analysis::bursts
