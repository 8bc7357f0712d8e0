#include "launcher/output/regression_check.h"

#include <algorithm>
#include <filesystem>

#include "analysis/compare/read_report.h"
#include "analysis/summary/process_statistics.h"
#include "launcher/collect/run_analyses.h"
#include "launcher/failure.h"
#include "reporters/comparison.h"
#include "trace/profile/reader.h"

namespace gprof_lite::launcher {
namespace {

using analysis::compare::ComparedRun;

ComparedRun read_saved_profile(const std::string& path, const Options& options) {
  const std::shared_ptr<trace::EventSource> source = trace::open_profile(path);
  analysis::ProcessStatistics statistics;
  source->replay(statistics);
  analysis::RunReport run;
  analysis::ProcessReport& report = run.processes.emplace_back(statistics.report());
  report.events = source;
  analyse_whole_run(options, report);
  if (report.stack_settings) {
    std::ranges::copy(site_sections(*analysis::stacks::profile_stacks(report, true)),
                      std::back_inserter(report.sections));
  }
  if (report.run) run.exit_status = report.run->exit_status();
  return analysis::compare::to_compared_run(run);
}

// A report may come through a pipe. Anything that is not JSON goes to the profile reader, which
// recognises many kinds of wrong file and explains why a file cannot be opened.
ComparedRun read_baseline(const std::string& path, const Options& options) {
  std::error_code unknown;
  if (std::filesystem::is_regular_file(path, unknown) || std::filesystem::is_fifo(path, unknown)) {
    const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "re"), std::fclose);
    auto run = file ? analysis::compare::read_report(file.get()) : std::nullopt;
    if (run) return std::move(*run);
  }
  return read_saved_profile(path, options);
}

void check_baseline(const ComparedRun& base, const Options& options) {
  using analysis::compare::Process;
  const auto refuse = [&base](std::string_view why) {
    throw Failure(Status::unreadable_profile, fmt::format("the baseline {} {}", base.name, why));
  };
  if (options.fail_above && std::ranges::none_of(base.processes, &Process::used_a_gpu)) {
    refuse(
        "has no GPU work for --fail-above to compare with. Save it again, from a run that uses the "
        "GPU.");
  }
  if (base.is_steady && !options.keeps_only_steps()) refuse("covers only its steps. Add --steady.");
  const bool may_have_steps =
      !base.has_looked_for_steps || std::ranges::any_of(base.processes, [](const Process& each) {
        return each.steps.has_value();
      });
  if (options.keeps_only_steps() && !base.is_steady && may_have_steps) {
    refuse(fmt::format("covers its whole run, and {} only the steps. Save it with --steady or -o.",
                       options.steady ? "--steady" : "--brief"));
  }
}

}  // namespace

RegressionCheck::RegressionCheck(const Options& options) : options_(options) {
  for (const std::string& path : options.baselines) {
    try {
      baselines_.emplace_back(read_baseline(path, options)).name = path;
    } catch (const trace::ProfileError& error) {
      throw Failure(
          Status::unreadable_profile,
          fmt::format(
              "cannot read the baseline {}: {} --compare takes a profile from -o or a report "
              "from --json.",
              path, error.what()));
    }
    check_baseline(baselines_.back(), options);
  }
}

void RegressionCheck::compare(analysis::RunReport& run, Printer& printer) {
  namespace compare = analysis::compare;
  if (baselines_.empty()) return;
  run.comparison = std::make_shared<const compare::Comparison>(compare::compare(
      baselines_, compare::to_compared_run(run), options_.fail_above, options_.style));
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
