// Sentences about the steps, for the advice and the brief report.
#include "reporters/text/steps.h"

#include <fmt/format.h>

#include <map>

#include "analysis/advice/format.h"
#include "base/text.h"

namespace gprof_lite::reporters::text {

using advice::format_time;

std::string share_text(trace::Nanoseconds part, trace::Nanoseconds whole) {
  return fmt::format("{:.0f}%",
                     whole != 0 ? 100 * static_cast<double>(part) / static_cast<double>(whole) : 0);
}

std::string steps_sentence(const steps::Steps& found) {
  if (found.count == 0)
    return "No steps: the GPU's work has no loop that repeats three times or more.";
  return fmt::format("A step takes {}: the median of {}{}{}. 80% take {} to {}.",
                     format_time(found.median), found.count,
                     found.cycle > 1 ? fmt::format(" in cycles of {}", found.cycle) : "",
                     found.warm_up > 0 ? fmt::format(", after {} of warm-up", found.warm_up) : "",
                     format_time(found.p10), format_time(found.p90));
}

std::string step_parts(const steps::Steps& found) {
  const auto part = [&found](trace::Nanoseconds time) {
    return fmt::format("{} ({})", format_time(found.per_step(time)), share_text(time, found.total));
  };
  return fmt::format("Mean {}: kernels {}, copies {}, GPU idle {}; {}",
                     format_time(found.per_step(found.total)), part(found.kernels),
                     part(found.copies), part(found.idle()),
                     counted(found.operations, "operation"));
}

std::string kernel_kinds(const steps::Steps& found) {
  std::multimap<trace::Nanoseconds, std::string_view, std::greater<>> by_time;
  trace::Nanoseconds total = 0;
  for (std::size_t kind = 0; kind < found.by_kind.size(); ++kind) {
    if (found.by_kind[kind] != 0) by_time.emplace(found.by_kind[kind], steps::kKernelKinds[kind]);
    total += found.by_kind[kind];
  }
  std::string text;
  for (const auto& [time, kind] : by_time) {
    text += fmt::format("{}{} {} ({})", text.empty() ? "Kernels by kind: " : ", ", kind,
                        format_time(found.per_step(time)), share_text(time, total));
  }
  return text;
}

std::string slow_step(const steps::SlowStep& step) {
  return fmt::format("Step {} took {}{}: {}", step.number, format_time(step.time.duration()),
                     step.is_one_off ? ", and is set aside" : "", step.difference);
}

std::string hot_kernel(const steps::Steps& found, const steps::HotKernel& kernel) {
  trace::Nanoseconds total = 0;
  for (const trace::Nanoseconds time : found.by_kind) total += time;
  return fmt::format("{:>4} {:>8}  {}", share_text(kernel.time, total),
                     format_time(found.per_step(kernel.time)),
                     advice::short_kernel_name(kernel.symbol));
}

std::string saving_text(const advice::Finding& finding, const ProcessReport& process) {
  const bool is_per_step = finding.saving_per_step.has_value();
  const trace::Nanoseconds whole = is_per_step ? process.steps->total : process.advice->wall_time;
  return fmt::format(
      "{}: an estimated {}{} ({:.1f}%) [{}]", finding.title,
      format_time(finding.saving_per_step.value_or(finding.saving)), is_per_step ? " a step" : "",
      whole != 0 ? 100 * static_cast<double>(finding.saving) / static_cast<double>(whole) : 0,
      finding.rule);
}

}  // namespace gprof_lite::reporters::text
