#include "launcher/output/regression_check.h"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "analysis/compare/read_report.h"
#include "analysis/summary/process_statistics.h"
#include "launcher/failure.h"
#include "reporters/comparison.h"
#include "trace/profile/reader.h"

namespace gprof_lite::launcher {
namespace {

using analysis::compare::Side;

Side read_saved_profile(const std::string& path) {
  const std::unique_ptr<trace::EventSource> source = trace::open_profile(path);
  analysis::ProcessStatistics statistics;
  source->replay(statistics);
  const analysis::ProcessReport report = statistics.report();
  Side side;
  if (report.run) side.exit_status = report.run->exit_status();
  side.add(report);
  return side;
}

// A report may come through a pipe. Whatever is not JSON goes to the reader of profiles, which
// knows many wrong files by sight.
Side read_either(const std::string& path) {
  std::error_code unknown;
  if (std::filesystem::is_regular_file(path, unknown) || std::filesystem::is_fifo(path, unknown)) {
    std::ifstream file(path, std::ios::binary);
    if (file.peek() == '\177') throw std::invalid_argument("it is a program.");
    if (std::optional<Side> side = analysis::compare::read_report(file)) return std::move(*side);
  }
  return read_saved_profile(path);
}

Failure unreadable_baseline(const std::string& path, std::string_view why) {
  return {
      Status::unreadable_profile,
      fmt::format("cannot read the baseline {}: {} --compare takes a profile from -o or a report "
                  "from --json.",
                  path, why)};
}

}  // namespace

RegressionCheck::RegressionCheck(const Options& options) : options_(options) {
  if (!options.baseline) return;
  try {
    baseline_ = std::make_shared<const Side>(read_either(*options.baseline));
  } catch (const std::invalid_argument& error) {
    throw unreadable_baseline(*options.baseline, error.what());
  } catch (const trace::ProfileError& error) {
    throw unreadable_baseline(*options.baseline, error.what());
  }
  if (options.fail_above &&
      std::ranges::none_of(baseline_->processes, &analysis::compare::Process::used_a_gpu)) {
    throw Failure(Status::unreadable_profile,
                  fmt::format("the baseline {} has no GPU work for --fail-above to compare with. "
                              "Save it again, from a run that uses the GPU.",
                              *options.baseline));
  }
}

void RegressionCheck::compare(analysis::RunReport& run, Printer& printer) {
  namespace compare = analysis::compare;
  if (!options_.baseline) return;
  run.comparison = std::make_shared<const compare::Comparison>(compare::compare(
      *options_.baseline, *baseline_, compare::side_of(run), options_.fail_above, options_.style));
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
