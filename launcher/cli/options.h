// The one table of options, from which the parser, the help and the pages in packaging/ are made.
#pragma once

#include <chrono>
#include <csignal>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/critical_path/change.h"
#include "analysis/stacks/sites.h"
#include "launcher/cli/continuous_options.h"
#include "launcher/cli/counter_options.h"
#include "reporters/print.h"
#include "trace/settings.h"

namespace gprof_lite::launcher {

struct Options {
  std::vector<std::string> command;  // the program and its arguments
  std::vector<std::string> imports;

  trace::Settings tracing;
  CounterOptions counters;
  ContinuousOptions continuous;
  std::string_view needs_full_trace;  // an option that a sampled run cannot serve, if there is one
  bool trace_api = true;              // --trace, which limits whatever --profile-api-trace chose
  bool nvtx = true;
  bool preload = true;
  bool annotates_mpi = false;
  bool all_processes = false;
  std::optional<bool> openacc_profiling;
  std::optional<bool> openmp_profiling;
  bool refuses_stacks = false;
  bool cpu_profiling = false;
  bool explain = false;
  bool memory = false;
  bool async_allocator = false;
  std::vector<analysis::critical_path::Change> changes;  // of --what-if
  std::optional<std::chrono::seconds> timeout;
  std::optional<std::chrono::nanoseconds> delay;
  std::optional<std::chrono::nanoseconds> duration;
  int summary_signal = SIGURG;  // which programs ignore by default
  bool live = false;
  std::optional<std::string> process_name;
  std::optional<std::string> context_name;
  std::optional<std::string> stream_name;

  reporters::Views views;
  reporters::Style style;
  bool json = false;
  bool quiet = false;
  bool merge = false;
  bool steady = false;
  bool strict = false;
  std::optional<std::string> log_file;
  std::optional<std::string> export_profile;
  bool overwrite = false;
  std::optional<std::string> html_file;
  std::uint32_t html_events = 2'000'000;  // above which the HTML timeline merges events
  std::optional<std::string> trace_file;
  std::optional<std::string> stacks_file;
  std::size_t stacks_weight = 0;  // an index of stacks::kWeights
  std::vector<std::string> baselines;
  std::optional<std::uint32_t> repeat;
  std::optional<double> fail_above;  // percent

  bool doctor = false;
  bool help = false;
  bool help_is_full = false;
  bool version = false;
  std::vector<analysis::Warning> notices;  // one for each option that will have no effect

  [[nodiscard]] bool compares() const { return !baselines.empty(); }
  [[nodiscard]] bool shows_ranges() const {
    return json || views.any_summary() || html_file || compares();
  }
  [[nodiscard]] analysis::Request request() const {
    return {shows_ranges(), views.sections, style.openacc, merge};
  }
  [[nodiscard]] bool needs_advice() const { return views.advice || html_file; }
  [[nodiscard]] bool reports_steps() const {
    return views.advice || steady || compares() || repeat;
  }
  [[nodiscard]] bool asks_for_dependencies() const { return tracing.dependencies; }
  [[nodiscard]] bool changes_lines() const {
    return std::ranges::any_of(changes, &analysis::critical_path::Change::names_lines);
  }
  [[nodiscard]] bool needs_steps() const {
    return reports_steps() || !changes.empty() || html_file || memory || tracing.utilization ||
           tracing.sensors;
  }
  [[nodiscard]] bool keeps_only_steps() const { return steady || views.brief; }
  [[nodiscard]] bool asks_for_sites() const {
    return views.sections.contains(analysis::stacks::kCallSites) || stacks_file;
  }
  [[nodiscard]] bool needs_events() const {
    return views.any_trace() || needs_steps() || trace_file || asks_for_sites() || cpu_profiling ||
           asks_for_dependencies();
  }
  // Whether something is made from the reports of all processes together.
  [[nodiscard]] bool needs_whole_run() const {
    return html_file || trace_file || stacks_file || compares();
  }
};

enum class OptionGroup : std::uint8_t {
  reports,
  files,
  collection,
  continuous,
  counters,
  cpu,
  general,
  old_spelling,
  unsupported
};

struct OptionSpec {
  OptionGroup group;
  std::string_view names;  // with their dashes, separated by a comma; the long one last
  // Empty for a flag; choices in lower case separated by "|"; or a placeholder in capitals.
  std::string_view value;
  std::string_view help;  // of an unsupported option, what to use instead
  // A choice arrives checked, and in lower case. For another bad value this throws
  // std::invalid_argument with a description of the valid values.
  void (*apply)(Options& options, const std::string& value);

  [[nodiscard]] std::string_view long_name() const { return names.substr(names.find("--")); }
};

std::span<const OptionSpec> option_table();

}  // namespace gprof_lite::launcher
