#include "analysis/bursts/sample.h"

#include <algorithm>
#include <utility>

namespace gprof_lite::analysis::bursts {
namespace {

double time_in_any(std::vector<trace::Span>& spans) {
  std::ranges::sort(spans, {}, &trace::Span::start);
  trace::Nanoseconds time = 0;
  trace::Nanoseconds reached = 0;
  for (const trace::Span& span : spans) {
    time += saturating_sub(span.end, std::max(span.start, reached));
    reached = std::max(reached, span.end);
  }
  return static_cast<double>(time);
}

}  // namespace

double weight_of(const trace::Bursts& bursts) {
  return static_cast<double>(bursts.covered) /
         static_cast<double>(std::max<trace::Nanoseconds>(bursts.traced, 1));
}

void SampleBuilder::add(std::uint32_t device, const Sample& operation, trace::Span time) {
  if (!operation.timed) return;
  gpus_[device].work[operation.operation].add(
      {static_cast<double>(operation.duration), 1, static_cast<double>(operation.bytes)});
  spans_[device].push_back(time);
}

GpuSamples SampleBuilder::close(const trace::Bursts& bursts) {
  const double weight = weight_of(bursts);
  for (auto& [device, gpu] : gpus_) {
    gpu.busy = weight * time_in_any(spans_[device]);
    for (auto& [operation, work] : gpu.work) {
      work = {weight * work.time, weight * work.calls, weight * work.bytes};
      gpu.time += work.time;
    }
  }
  spans_.clear();
  return std::exchange(gpus_, {});
}

}  // namespace gprof_lite::analysis::bursts
