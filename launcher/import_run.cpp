#include "launcher/import_run.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <functional>
#include <utility>

#include "analysis/merge/merger.h"
#include "analysis/summary/process_statistics.h"
#include "launcher/collect/run_analyses.h"
#include "launcher/failure.h"
#include "launcher/output/printer.h"
#include "launcher/output/regression_check.h"
#include "launcher/output/text_spool.h"
#include "launcher/output/timeline_files.h"
#include "trace/profile/reader.h"

namespace gprof_lite::launcher {
namespace {

analysis::ProcessReport read_profile(const std::string& path, const Options& options) {
  std::shared_ptr<trace::EventSource> source = trace::open_profile(path);
  analysis::ProcessStatistics statistics(options.request());
  source->replay(statistics);
  analysis::ProcessReport report = statistics.report();
  if (options.needs_events()) report.events = std::move(source);
  run_analyses(options, report);
  return report;
}

std::vector<std::string> inputs_of(const Options& options) {
  std::vector<std::string> inputs = options.imports;
  if (options.baseline) inputs.push_back(*options.baseline);
  return inputs;
}

// Holds its file only during a replay. If it can no longer be read, the replay ends early.
class ClosedProfile final : public trace::EventSource {
 public:
  using OnError = std::function<void(const trace::ProfileError&)>;

  ClosedProfile(std::string path, OnError on_error)
      : path_(std::move(path)), on_error_(std::move(on_error)) {}

  void replay(trace::EventSink& sink) override {
    try {
      trace::open_profile(path_)->replay(sink);
    } catch (const trace::ProfileError& error) {
      on_error_(error);
    }
  }

 private:
  std::string path_;
  OnError on_error_;
};

// One profile is in memory at a time, unless the whole run is needed. A JSON document opens with
// the verdict on all of them and counts time from the earliest, so its summaries wait in a file and
// its events are read again.
class ImportRun {
 public:
  explicit ImportRun(const Options& options)
      : options_(options),
        printer_(options, inputs_of(options)),
        regression_check_(options),
        timelines_(options, inputs_of(options)) {
    if (options.merge) merger_.emplace();
    if (options.json && options.imports.size() > 1 && !options.needs_whole_run())
      summaries_.emplace();
  }

  void read() {
    printer_.begin(static_cast<std::uint32_t>(getpid()));
    for (const std::string& path : options_.imports) {
      try {
        analysis::ProcessReport process = read_profile(path, options_);
        report(process, path);
        keep(std::move(process), path);
      } catch (const trace::ProfileError& error) {
        run_.warnings.push_back({"unreadable_profile", cannot_read(path, error)});
      }
    }
  }

  int finish() {
    if (merger_) {
      run_.merged = std::move(*merger_).finish();
      printer_.merged(run_);
      printer_.endings(run_.merged->members);
    }
    bool written = true;
    if (!run_.processes.empty()) {
      regression_check_.compare(run_, printer_);
      written = timelines_.write(run_, printer_);
    }
    reporters::PrintedSummaries summaries;
    if (summaries_) summaries = std::bind_front(&TextSpool::print, &*summaries_);
    if (!run_.processes.empty()) printer_.document(run_, summaries);
    if (unreadable_) return static_cast<int>(Status::unreadable_profile);
    if (printer_.failed() || !written) return static_cast<int>(Status::internal_error);
    if (options_.strict && !run_.complete()) return static_cast<int>(Status::incomplete);
    return regression_check_.exit_status();
  }

 private:
  void report(const analysis::ProcessReport& process, const std::string& path) {
    if (merger_) {
      printer_.member(process, std::nullopt, options_.views, path);
      merger_->add(process, path);
    } else {
      printer_.process(process, std::nullopt, options_.views, options_.imports.size() > 1);
      if (process.run) printer_.ending(*process.run);
    }
  }

  // Profiles of several runs have the earliest origin, and the first status that is a failure.
  void keep(analysis::ProcessReport process, const std::string& path) {
    const trace::Nanoseconds origin = process.run ? process.run->origin : process.start;
    run_.origin = run_.processes.empty() ? origin : std::min(run_.origin, origin);
    if (process.run && process.run->exit_status() && run_.exit_status.value_or(0) == 0) {
      run_.exit_status = process.run->exit_status();
    }
    if (options_.imports.size() == 1) {
      run_.processes.push_back(std::move(process));
      return;
    }
    if (summaries_) {
      summaries_->begin_text();
      reporters::print_json_summary(process, options_.style,
                                    std::bind_front(&TextSpool::append, &*summaries_));
    }
    run_.processes.push_back(
        options_.needs_whole_run()
            ? std::move(process)
            : analysis::ProcessReport{.warnings = process.warnings, .advice = process.advice});
    run_.processes.back().events = std::make_shared<ClosedProfile>(
        path, [this, path](const trace::ProfileError& error) { cannot_read(path, error); });
  }

  std::string cannot_read(const std::string& path, const trace::ProfileError& error) {
    unreadable_ = true;
    std::string message = fmt::format("cannot read {}: {}", path, error.what());
    printer_.error(message);
    return message;
  }

  const Options& options_;
  Printer printer_;
  RegressionCheck regression_check_;
  TimelineFiles timelines_;
  std::optional<analysis::merge::Merger> merger_;
  std::optional<TextSpool> summaries_;
  analysis::RunReport run_;  // of several processes, only the warnings and the way to the events
  bool unreadable_ = false;
};

}  // namespace

int import_profiles(const Options& options) {
  ImportRun run(options);
  std::signal(SIGXFSZ, SIG_IGN);
  run.read();
  return run.finish();
}

}  // namespace gprof_lite::launcher
