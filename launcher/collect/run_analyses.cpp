#include "launcher/collect/run_analyses.h"

#include <algorithm>

#include "analysis/advice/advice.h"
#include "analysis/counters/roofline.h"
#include "analysis/counters/warnings.h"

namespace gprof_lite::launcher {
namespace {

bool shows_host_times(const Options& options) {
  const reporters::Views& views = options.views;
  return options.json || options.needs_advice() || options.trace_file || views.api_trace ||
         (views.gpu_trace && views.roofline) || (views.api_summary && !views.by_default);
}

bool has_roofline(const analysis::ProcessReport& process) {
  return std::ranges::any_of(process.kernels, [](const analysis::Row& row) {
    return row.counters && analysis::counters::roofline_of(*row.counters);
  });
}

}  // namespace

void run_analyses(const Options& options, analysis::ProcessReport& process) {
  if (options.needs_advice() && process.traced && process.events && !process.replayed) {
    process.advice = analysis::advice::advise(process);
  }
  if (process.replayed && shows_host_times(options)) {
    process.warnings.push_back(analysis::counters::host_times_left_out());
  }
  if (options.views.roofline && !options.imports.empty() && !has_roofline(process)) {
    process.warnings.push_back(analysis::counters::no_roofline());
  }
}

}  // namespace gprof_lite::launcher
