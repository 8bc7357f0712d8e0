// The GPU work of one sample: the bursts that a trace::Bursts event closes.
#pragma once

#include <map>
#include <vector>

#include "analysis/summary/tally.h"

namespace gprof_lite::analysis::bursts {

// Scaled up to the time that the sample stands for. Times are in nanoseconds.
struct Work {
  double time = 0;
  double calls = 0;
  double bytes = 0;

  void add(const Work& more) { *this = {time + more.time, calls + more.calls, bytes + more.bytes}; }
};

struct GpuSample {
  std::map<Operation, Work> work;
  double time = 0;  // of all the work
  double busy = 0;  // the same, with overlaps counted once
};

using GpuSamples = std::map<std::uint32_t, GpuSample>;

// The factor by which a sample's work is scaled up.
double weight_of(const trace::Bursts& bursts);

class SampleBuilder {
 public:
  void add(const auto& event) { add(event.queue.device, sample_of(event), event.time); }
  // Starts the next sample.
  GpuSamples close(const trace::Bursts& bursts);

 private:
  void add(std::uint32_t device, const Sample& operation, trace::Span time);

  GpuSamples gpus_;
  std::map<std::uint32_t, std::vector<trace::Span>> spans_;
};

}  // namespace gprof_lite::analysis::bursts
