#include "launcher/output/regression_check.h"

#include <algorithm>
#include <filesystem>

#include "analysis/compare/read_report.h"
#include "analysis/summary/process_statistics.h"
#include "launcher/failure.h"
#include "reporters/comparison.h"
#include "trace/profile/reader.h"

namespace gprof_lite::launcher {
namespace {

using analysis::compare::ComparedRun;

ComparedRun read_saved_profile(const std::string& path) {
  const std::shared_ptr<trace::EventSource> source = trace::open_profile(path);
  analysis::ProcessStatistics statistics;
  source->replay(statistics);
  analysis::RunReport run;
  analysis::ProcessReport& report = run.processes.emplace_back(statistics.report());
  report.events = source;
  if (report.stack_settings) {
    std::ranges::copy(site_sections(*analysis::stacks::profile_stacks(report, true)),
                      std::back_inserter(report.sections));
  }
  if (report.run) run.exit_status = report.run->exit_status();
  return analysis::compare::to_compared_run(run);
}

// A report may come through a pipe. Anything that is not JSON goes to the profile reader, which
// recognises many kinds of wrong file and explains why a file cannot be opened.
ComparedRun read_baseline(const std::string& path) {
  std::error_code unknown;
  if (std::filesystem::is_regular_file(path, unknown) || std::filesystem::is_fifo(path, unknown)) {
    const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "re"), std::fclose);
    auto run = file ? analysis::compare::read_report(file.get()) : std::nullopt;
    if (run) return std::move(*run);
  }
  return read_saved_profile(path);
}

}  // namespace

RegressionCheck::RegressionCheck(const Options& options) : options_(options) {
  if (!options.baseline) return;
  try {
    baseline_ = read_baseline(*options.baseline);
  } catch (const trace::ProfileError& error) {
    throw Failure(
        Status::unreadable_profile,
        fmt::format("cannot read the baseline {}: {} --compare takes a profile from -o or a report "
                    "from --json.",
                    *options.baseline, error.what()));
  }
  if (options.fail_above &&
      std::ranges::none_of(baseline_.processes, &analysis::compare::Process::used_a_gpu)) {
    throw Failure(Status::unreadable_profile,
                  fmt::format("the baseline {} has no GPU work for --fail-above to compare with. "
                              "Save it again, from a run that uses the GPU.",
                              *options.baseline));
  }
}

void RegressionCheck::compare(analysis::RunReport& run, Printer& printer) {
  namespace compare = analysis::compare;
  if (!options_.baseline) return;
  run.comparison = std::make_shared<const compare::Comparison>(
      compare::compare(*options_.baseline, baseline_, compare::to_compared_run(run),
                       options_.fail_above, options_.style));
  const compare::Comparison& comparison = *run.comparison;
  passed_ = comparison.passed();
  printer.warn(std::nullopt, comparison.warnings);
  if (!options_.style.markdown) {
    printer.print_whole([&](const reporters::Style& style, const Write& out) {
      reporters::print_comparison(comparison, style, out);
    });
  }
  if (exit_status() != 0) printer.error(compare::conclusion(comparison));
}

int RegressionCheck::exit_status() const {
  return options_.fail_above && !passed_ ? static_cast<int>(Status::regression) : 0;
}

}  // namespace gprof_lite::launcher
