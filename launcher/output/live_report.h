#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/report.h"
#include "launcher/cli/options.h"
#include "launcher/collect/receiver.h"
#include "launcher/output/printer.h"
#include "launcher/output/profile_files.h"
#include "launcher/output/regression_check.h"
#include "launcher/output/timeline_files.h"

namespace gprof_lite::launcher {

// The results of a live run: its saved profiles, and its final report.
class LiveReport {
 public:
  // No file that it writes may be one of `protected_paths`. Throws Failure.
  LiveReport(const Options& options, ProfileFiles& files, Printer& printer,
             std::span<const std::string> protected_paths)
      : options_(options),
        files_(files),
        printer_(printer),
        regression_check_(options),
        timelines_(options, protected_paths) {}

  // For a warning about the run as a whole.
  void warn(analysis::Warning warning) { run_.warnings.push_back(std::move(warning)); }

  // Ends the streams and saves their profiles.
  void finish(const Receiver::Streams& streams, const trace::RunEnd& ending);

  void print();

  // Our exit status, used if the program's is 0.
  [[nodiscard]] int exit_status() const;

 private:
  // Where a process's profile was saved, or why it could not be.
  struct Outcome {
    std::optional<std::string> saved_as;
    std::optional<std::string> error;
  };

  void add_process(ProcessStream& stream);
  void print_process(const analysis::ProcessReport& process, const Outcome& outcome);
  void print_merged();

  const Options& options_;
  ProfileFiles& files_;
  Printer& printer_;
  RegressionCheck regression_check_;
  TimelineFiles timelines_;
  trace::RunEnd ending_{};
  analysis::RunReport run_;
  std::vector<Outcome> outcomes_;  // one for each of the run's processes
  bool failed_ = false;
};

}  // namespace gprof_lite::launcher
