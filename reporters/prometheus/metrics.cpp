#include "reporters/prometheus/metrics.h"

#include <fmt/format.h>

namespace gprof_lite::reporters::prometheus {
namespace {

using analysis::bursts::GpuCounters;
using analysis::bursts::GpuLabels;
using analysis::bursts::WorkCounter;

constexpr double kSecond = 1e9;

template <class Source>
struct Metric {
  std::string_view name;
  std::string_view help;
  double (*value)(const Source&);
};

constexpr Metric<GpuCounters> kGpuMetrics[] = {
    {"bursts", "Bursts of tracing.", [](const GpuCounters& gpu) { return gpu.bursts; }},
    {"samples", "Samples, each of one burst or of several whose work overlapped.",
     [](const GpuCounters& gpu) { return gpu.samples; }},
    {"traced_seconds", "Time in bursts.",
     [](const GpuCounters& gpu) { return gpu.traced / kSecond; }},
    {"covered_seconds", "Time that the bursts stand for.",
     [](const GpuCounters& gpu) { return gpu.covered / kSecond; }},
    {"estimated_busy_seconds", "Time in which work ran on the GPU, scaled up from samples.",
     [](const GpuCounters& gpu) { return gpu.busy.sum / kSecond; }},
    {"estimated_busy_squares", "Sum of the squares of each sample's busy seconds, for intervals.",
     [](const GpuCounters& gpu) { return gpu.busy.squares / kSecond / kSecond; }},
};

constexpr double seconds_of(const WorkCounter& work) { return work.time.sum / kSecond; }
constexpr double calls_of(const WorkCounter& work) { return work.calls; }

constexpr Metric<WorkCounter> kKernelMetrics[] = {
    {"estimated_kernel_seconds", "GPU time of a kernel, scaled up from samples.", seconds_of},
    {"estimated_kernel_calls", "Launches of a kernel, scaled up from samples.", calls_of},
    {"estimated_kernel_squares",
     "Sum of the squares of each sample's kernel seconds, for intervals.",
     [](const WorkCounter& work) { return work.time.squares / kSecond / kSecond; }},
};

constexpr Metric<WorkCounter> kCopyMetrics[] = {
    {"estimated_copy_seconds", "GPU time of copies or memsets, scaled up from samples.",
     seconds_of},
    {"estimated_copy_calls", "Copies or memsets, scaled up from samples.", calls_of},
    {"estimated_copy_bytes", "Bytes copied or set, scaled up from samples.",
     [](const WorkCounter& work) { return work.bytes; }},
};

// The value has no control characters.
std::string label_pair(std::string_view name, std::string_view value) {
  std::string text = fmt::format("{}=\"", name);
  for (const char letter : value) {
    if (letter == '\\' || letter == '"') text += '\\';
    text += letter;
  }
  return text + '"';
}

class Exposition {
 public:
  void begin(std::string_view name, std::string_view help) {
    name_ = fmt::format("gprof_lite_{}_total", name);
    text += fmt::format("# HELP {0} {1}\n# TYPE {0} counter\n", name_, help);
  }
  void add(std::string_view labels, double value) {
    text += fmt::format("{}{{{}}} {}\n", name_, labels, value);
  }

  std::string text;

 private:
  std::string name_;
};

std::string label_list(const GpuLabels& labels) {
  return fmt::format("{},{},{}", label_pair("rank", labels.rank), label_pair("gpu", labels.gpu),
                     label_pair("uuid", labels.uuid));
}

}  // namespace

std::string metrics_text(const analysis::bursts::Counters& counters) {
  Exposition out;
  for (const auto& metric : kGpuMetrics) {
    out.begin(metric.name, metric.help);
    for (const auto& [labels, gpu] : counters.gpus) out.add(label_list(labels), metric.value(gpu));
  }
  const auto add_work = [&](const Metric<WorkCounter>& metric, bool of_kernels) {
    out.begin(metric.name, metric.help);
    for (const auto& [labels, gpu] : counters.gpus) {
      for (const auto& [name, work] : of_kernels ? gpu.kernels.all() : gpu.copies) {
        out.add(label_list(labels) + ',' + label_pair(of_kernels ? "kernel" : "kind", name),
                metric.value(work));
      }
    }
  };
  for (const auto& metric : kKernelMetrics) add_work(metric, true);
  for (const auto& metric : kCopyMetrics) add_work(metric, false);
  out.begin("problems",
            "Events that make the estimates doubtful, such as lost records or a kernel fault. "
            "The report names them.");
  for (const auto& [rank, count] : counters.problems) out.add(label_pair("rank", rank), count);
  return std::move(out.text);
}

}  // namespace gprof_lite::reporters::prometheus
