#include "launcher/output/live_report.h"

#include <algorithm>
#include <filesystem>

#include "analysis/merge/merger.h"
#include "analysis/warnings.h"
#include "launcher/collect/run_analyses.h"
#include "launcher/failure.h"
#include "launcher/output/print_lock.h"
#include "trace/profile/reader.h"

namespace gprof_lite::launcher {

void LiveReport::finish(const Receiver::Streams& streams, const trace::RunEnd& ending) {
  ending_ = ending;
  run_.origin = ending.origin;
  run_.exit_status = ending.exit_status();
  const bool any_was_profiled = std::ranges::any_of(
      streams, [](const auto& stream) { return stream->statistics().profiled(); });
  for (const auto& stream : streams) {
    stream->finish(ending, any_was_profiled);
    add_process(*stream);
  }
}

void LiveReport::print() {
  const PrintLock lock(!options_.quiet && !options_.log_file);
  for (std::size_t index = 0; index < outcomes_.size(); ++index) {
    print_process(run_.processes[index], outcomes_[index]);
  }
  if (options_.merge) print_merged();
  printer_.warn(std::nullopt, run_.warnings);
  regression_check_.compare(run_, printer_);
  if (!timelines_.write(run_, printer_)) failed_ = true;
  printer_.ending(ending_);
  printer_.document(run_);
}

int LiveReport::exit_status() const {
  if (failed_ || printer_.failed()) return static_cast<int>(Status::internal_error);
  if (options_.strict && !run_.complete()) return static_cast<int>(Status::incomplete);
  return regression_check_.exit_status();
}

void LiveReport::add_process(ProcessStream& stream) {
  if (!stream.statistics().started()) {
    run_.warnings.push_back(analysis::warnings::bad_data(stream.bad_data().value_or("nothing")));
    return;
  }
  analysis::ProcessReport& process = run_.processes.emplace_back(stream.statistics().report());
  Outcome& outcome = outcomes_.emplace_back();
  if (!process.traced) return;
  outcome.error = stream.profile_error();
  try {
    if (PartialProfile* profile = stream.profile()) {
      if (files_.saves()) {
        files_.save(*profile, process.pid);
        outcome.saved_as = profile->path();
      }
      if (options_.needs_events()) process.events = trace::open_profile(profile->path());
    }
    run_analyses(options_, process);
  } catch (const trace::ProfileError& error) {
    outcome.error = error.what();
  }
  // Unlinks a temporary profile, so that it cannot be left behind. It stays readable while open.
  stream.drop_profile();
  if (outcome.error) {
    failed_ = true;
    process.warnings.push_back(
        {"profile_not_written",
         fmt::format("Only the summary is left: cannot write {}{}: {}{}",
                     files_.saves() ? "" : "the trace to ", files_.wanted_name(process.pid),
                     *outcome.error, options_.shows_ranges() ? "" : " It lacks any NVTX ranges.")});
  }
}

void LiveReport::print_process(const analysis::ProcessReport& process, const Outcome& outcome) {
  const reporters::Views summary{.gpu_summary = true, .api_summary = true};
  const reporters::Views& views = outcome.error ? summary : options_.views;
  if (options_.merge) {
    printer_.member(process, process.pid, views);
  } else {
    printer_.process(process, process.pid, views, true);
  }
  if (outcome.error && options_.quiet) printer_.error(process.warnings.back().message);
  if (!outcome.saved_as) return;
  if (const std::string wanted = files_.wanted_name(process.pid); *outcome.saved_as != wanted) {
    printer_.say(process.pid,
                 fmt::format("Warning: {} is taken, so this profile has the process id in its "
                             "name. Use %p to choose the names.",
                             wanted));
  }
  std::error_code unknown;
  printer_.say(process.pid, "Generated result file: " +
                                std::filesystem::absolute(*outcome.saved_as, unknown).string());
}

void LiveReport::print_merged() {
  analysis::merge::Merger merger;
  for (const analysis::ProcessReport& process : run_.processes) merger.add(process);
  run_.merged = std::move(merger).finish();
  printer_.merged(run_);
}

}  // namespace gprof_lite::launcher
