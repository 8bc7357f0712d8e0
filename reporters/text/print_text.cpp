// Puts the blocks of a text report in order.

#include <fmt/format.h>

#include <utility>

#include "analysis/advice/format.h"
#include "analysis/counters/counter_section.h"
#include "analysis/steps/steps.h"
#include "analysis/warnings.h"
#include "reporters/text/blocks.h"
#include "reporters/text/critical_path.h"
#include "reporters/trimmed_rows.h"

namespace gprof_lite::reporters {
namespace {

using text::message_line;
using text::Subject;

void print_ranges(const ProcessReport& process, const NvtxReport& block, Subject subject,
                  const Views& views, const Style& style, BufferedOutput& out) {
  if (block.has_marks || !block.ranges.empty()) out += '\n' + message_line(subject, "NVTX result:");
  if (block.unpaired > 0) {
    out += message_line(subject,
                        fmt::format("Warning: Found {} invalid range marker(s)", block.unpaired));
  }
  const nvtx::Range* previous = nullptr;
  const std::vector<const nvtx::Range*> shown = shown_ranges(process, style);
  for (const nvtx::Range* range : shown) {
    const bool new_thread = previous == nullptr || previous->thread != range->thread;
    if (new_thread) {
      out += message_line(
          subject, fmt::format("  Thread \"{}\" (id = {})",
                               or_unnamed(process.objects.thread(range->thread)), range->thread));
    }
    if (new_thread || previous->domain != range->domain) {
      out += message_line(
          subject, fmt::format("    Domain \"{}\"", or_unnamed(block.domains.at(range->domain))));
    }
    previous = range;
    const Row row = row_of(*range);
    out += message_line(subject, fmt::format("      Range \"{}\"", row.name));
    out += text::summary_table(process.tables(range->work), views, subject,
                               style_within(row.name, style), &row);
    if (views.gpu_summary)
      out += text::inferred_line(row.name, process.tables(range->inferred), subject, style);
    out += "\n";
  }
  if (const std::size_t rest = block.ranges.size() - shown.size(); rest > 0) {
    out += message_line(subject, style.trim.left_out(counted(rest, "range")));
  }
}

void print_devices(const ProcessReport& process, Subject subject, const Style& style,
                   BufferedOutput& out) {
  for (const auto& [id, device] : process.per_device) {
    out += '\n' + message_line(subject, fmt::format("Device \"{}\"", process.objects.device(id)));
    Tables tables = process.tables(device.work);
    // nvprof repeats the whole process's rows under each device.
    tables.openacc = process.openacc;
    tables.openmp = process.openmp;
    out += text::summary_table(tables, {.gpu_summary = true, .directives = true}, subject, style);
    out += text::sensor_block(process.sections, process.objects, subject, style, id);
    out += text::unified_memory_block(device.unified_memory, process.objects, subject, style);
  }
}

void print_timings(const ProcessReport& process, Subject subject, const Views& views,
                   const Style& style, BufferedOutput& out) {
  if (views.any_trace() && process.events)
    text::print_trace(*process.events, subject, views, style, out);
  // As in nvprof, the tables of the devices take the place of a summary that has a GPU half.
  if (views.gpu_summary ? !views.summary_per_gpu : views.any_summary()) {
    if (views.any_trace()) out += "\n";
    out += text::summary_table(process, views, subject, style);
    if (views.gpu_summary)
      out += text::sensor_block(process.sections, process.objects, subject, style);
    if (views.gpu_summary && process.unified_memory) {
      out += text::unified_memory_block(*process.unified_memory, process.objects, subject, style);
    }
    if (process.nvtx) print_ranges(process, *process.nvtx, subject, views, style, out);
  }
  if (views.summary_per_gpu) print_devices(process, subject, style, out);
}

}  // namespace

void print_text(const ProcessReport& process, std::optional<std::uint32_t> subject,
                const Views& views, const Style& style, const Write& write) {
  BufferedOutput out(write);
  for (const Warning& warning : process.warnings) {
    // That warning is printed in the NVTX block, where nvprof puts it.
    if (warning.code != warnings::kUnpairedRanges)
      out += text::warning_lines(subject, {&warning, 1});
  }
  out.flush();
  print_results(process, subject, views, style, write);
}

bool has_results(const ProcessReport& process, const Views& views) {
  return process.traced && (views.any() || views.dependency_trace ||
                            (views.shows_sections && text::has_sections(process.sections, views)));
}

void print_results(const ProcessReport& process, std::optional<std::uint32_t> subject,
                   const Views& views, const Style& style, const Write& write,
                   std::string_view title) {
  if (!has_results(process, views)) return;
  BufferedOutput out(write);
  if (process.is_steady)
    out += message_line(subject, fmt::format("Only {} of the main loop, with a median of {}:",
                                             counted(process.steps->count, "step"),
                                             advice::format_time(process.steps->median)));
  out += message_line(subject, title);
  text::SectionPrinter sections{process.kernels, false, process.objects, nullptr, subject,
                                views,           style};
  if (process.stack_settings) sections.sample_frequency = process.stack_settings->frequency;
  Views timings = views;
  if (text::has_sections(process.sections, views, true)) {
    // nvprof's trace of counters takes the place of the GPU trace.
    if (find_section(process.sections, counters::kMetrics) != nullptr ||
        find_section(process.sections, counters::kEventCounts) != nullptr) {
      if (std::exchange(timings.gpu_trace, false)) sections.events = process.events.get();
    }
    // By default, nvprof adds the timings only if it traced calls too.
    if (sections.print(process.sections, true, out) && views.by_default &&
        process.api_calls.empty())
      timings = {};
    if (timings.any()) out += message_line(subject, "Trace result:");
  }
  print_timings(process, subject, timings, style, out);
  sections.print(process.sections, false, out);
  if (views.dependency_trace && process.critical_path)
    text::print_dependency_trace(*process.critical_path, subject, style, out);
  out.flush();
}

}  // namespace gprof_lite::reporters
