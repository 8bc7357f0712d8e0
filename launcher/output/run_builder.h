#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>

#include "analysis/merge/merger.h"
#include "launcher/cli/options.h"
#include "launcher/output/text_spool.h"
#include "reporters/print.h"
#include "trace/profile/error.h"

namespace gprof_lite::launcher {

// Gathers a run's report from those of its processes, once each has been printed, and keeps no more
// of them than the options need. A JSON document opens with the verdict on all of them and counts
// time from the earliest, so its summaries wait in a file and its events are read again.
class RunBuilder {
 public:
  // For a profile that can no longer be read, whose replay then ends early.
  using OnError = std::function<void(const std::string& path, const trace::ProfileError&)>;

  RunBuilder(const Options& options, std::size_t processes, OnError on_error);

  // `profile` holds the process's events, if it has any.
  void add(analysis::ProcessReport process, const std::string& profile);
  // After the last process.
  void merge();

  analysis::RunReport& run() { return run_; }
  [[nodiscard]] reporters::PrintedSummaries summaries() const;

 private:
  const Options& options_;
  bool is_single_;
  OnError on_error_;
  std::optional<analysis::merge::Merger> merger_;
  std::optional<TextSpool> summaries_;
  analysis::RunReport run_;
};

}  // namespace gprof_lite::launcher
