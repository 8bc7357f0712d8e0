// Puts the blocks of a report with counters in nvprof's order.

#include "reporters/text/counters/text.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "reporters/trimmed_rows.h"

namespace gprof_lite::reporters::text {
namespace {

// Under --top or --sort, the kernels are those of the summary, in its order.
Report trimmed(Report report, const ProcessReport& process, const Style& style,
               std::size_t& left_out) {
  std::vector<Row> rows;
  std::ranges::copy_if(process.kernels, std::back_inserter(rows), [](const Row& row) {
    return row.counters && !row.counters->values.empty();
  });
  std::map<std::string_view, std::size_t> places;
  for (const Row* row : shown_rows(rows, style)) places.emplace(row->mangled_name, places.size());
  const bool is_ranked = style.trim.top || !style.trim.sort_key().empty();
  for (auto& [device, kernels] : report.devices) {
    left_out += std::erase_if(kernels, [&](const KernelCounters& kernel) {
      return is_ranked ? !places.contains(kernel.mangled_name)
                       : !style.trim.matches(kernel.shown_name(style.demangle));
    });
    if (is_ranked) {
      std::ranges::sort(kernels, {}, [&](const KernelCounters& kernel) {
        return places.at(kernel.mangled_name);
      });
    }
  }
  return report;
}

}  // namespace

void print_results(const ProcessReport& process, Subject subject, const Views& views,
                   const Style& style, const Write& write, std::string_view title) {
  if (!process.counters || !process.counted())
    return print_tables(process, subject, views, style, write, title);
  if (!process.traced || !(views.any() || views.counters)) return;
  std::size_t left_out = 0;
  const Report report = trimmed(*process.counters, process, style, left_out);
  BufferedOutput out(write);
  out += message_line(subject, title);
  bool is_first = true;
  const auto block = [&](std::string_view heading, const std::string& table) {
    if (table.empty()) return;
    if (!std::exchange(is_first, false)) out += "\n";
    out += message_line(subject, heading) + table;
  };
  const bool has_named = has_kind(*report.infos, trace::CounterKind::metric) ||
                         has_kind(*report.infos, trace::CounterKind::event);
  if (views.gpu_trace && process.events && has_named) {
    print_launches(*process.counters, *process.events, process.objects, style, out);
    is_first = false;
  } else {
    block("Event result:",
          summary_table(report, trace::CounterKind::event, process.objects, style));
    block("Metric result:",
          summary_table(report, trace::CounterKind::metric, process.objects, style));
  }
  if (views.roofline || has_kind(*report.infos, trace::CounterKind::roofline)) {
    block("Roofline result:", roofline_table(report, process.objects, style));
  }
  if (left_out > 0) {
    out += message_line(subject,
                        style.trim.left_out("the counters of " + counted(left_out, "kernel")));
  }
  out.flush();

  // Unasked, nvprof adds the timings only if it traced calls too.
  Views timings = views;
  timings.gpu_trace = views.gpu_trace && !has_named;
  if (views.by_default && process.api_calls.empty() && !is_first) return;
  print_tables(process, subject, timings, style, write, "Trace result:");
}

}  // namespace gprof_lite::reporters::text
