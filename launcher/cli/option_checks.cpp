#include "launcher/cli/option_checks.h"

#include <algorithm>

#include "launcher/failure.h"
#include "launcher/output/footer.h"

namespace gprof_lite::launcher {
namespace {

void add_notice(Options& options, std::string_view option, std::string_view why) {
  const std::string message = fmt::format("{} {}", option, why);
  if (std::ranges::count(options.notices, message, &analysis::Warning::message) == 0) {
    options.notices.push_back({"option_ignored", message, false});
  }
}

bool is_for_live_runs(const OptionSpec& option) {
  return option.group == OptionGroup::collection ||
         (option.group == OptionGroup::counters && option.long_name() != "--roofline");
}

void add_trim_notices(Options& options) {
  const reporters::Views& views = options.views;
  const bool only_traces = views.any_trace() && !views.gpu_summary && !views.api_summary &&
                           !views.summary_per_gpu && !options.merge && !options.json &&
                           !options.baseline;
  if (only_traces) {
    constexpr std::string_view kForSummaries = "has no effect on a trace. Add -s for a summary.";
    const analysis::Trim& trim = options.style.trim;
    if (trim.top) add_notice(options, "--top", kForSummaries);
    if (!trim.sort_key().empty()) add_notice(options, "--sort", kForSummaries);
    if (trim.stats) add_notice(options, "--stats", kForSummaries);
  }
}

void add_counter_notices(Options& options) {
  std::ranges::copy(options.counters.notices(), std::back_inserter(options.notices));
  if (!options.counters.request().empty() &&
      !(options.tracing.gpu_work && options.tracing.graph_nodes)) {
    add_notice(options, options.tracing.gpu_work ? "--graph-trace graph" : "--trace api",
               "has no effect with counters, which need a record of every kernel.");
    options.tracing.gpu_work = options.tracing.graph_nodes = true;
  }
}

void add_notices(Options& options, std::span<const OptionSpec* const> given) {
  for (const OptionSpec* option : given) {
    if (option->group == OptionGroup::unsupported) {
      add_notice(options, option->long_name(), fmt::format("is not supported. {}", option->help));
    } else if (is_for_live_runs(*option) && !options.imports.empty()) {
      add_notice(options, option->long_name(),
                 "has no effect on a saved profile. Give it when running the program.");
    }
  }
  if (options.live && options.imports.empty() && !Footer::is_possible()) {
    options.live = false;
    add_notice(options, "--live",
               "needs a terminal on stderr, with a TERM other than dumb. For a summary so far, "
               "send gprof-lite the --summary-signal, which is URG by default.");
  }
  add_trim_notices(options);
  if (!options.imports.empty()) return;
  add_counter_notices(options);
  if (options.export_profile) return;
  if (options.json && options.views.gpu_trace) return;
  constexpr std::string_view kNotShown =
      "records data that only -o and --json --print-gpu-trace show. Add one of them.";
  if (options.tracing.allocations) add_notice(options, "--track-memory-allocations", kNotShown);
  if (options.tracing.latency_timestamps) {
    add_notice(options, "--kernel-latency-timestamps", kNotShown);
  }
}

void refuse_if(bool conflict, const char* message) {
  if (conflict) throw Failure(Status::bad_option, message);
}

void check_doctor_options(const Options& options, std::span<const OptionSpec* const> given) {
  constexpr std::string_view kSupported[] = {"--doctor", "--json", "--log-file", "--quiet",
                                             "--timeout"};
  if (!options.command.empty()) {
    throw bad_option("--doctor runs a kernel of its own, and takes no program such as {}.",
                     options.command.front());
  }
  for (const OptionSpec* option : given) {
    if (std::ranges::count(kSupported, option->long_name()) > 0) continue;
    throw bad_option(
        "--doctor cannot be combined with {}. It takes --json, --log-file, --quiet and --timeout.",
        option->long_name());
  }
}

}  // namespace

void finalize_options(Options& options, std::span<const OptionSpec* const> given) {
  if (options.doctor) return check_doctor_options(options, given);
  if (!options.counters.queries().empty()) {
    refuse_if(!options.command.empty() || !options.imports.empty() || options.json,
              "--query-metrics and --query-events only print a list, as text. Give them no "
              "program, -i or --json.");
    return;
  }
  refuse_if(options.json && options.style.csv, "--json and --csv cannot be combined. Choose one.");
  refuse_if(options.export_profile && !options.imports.empty(),
            "-i and -o cannot be combined: -o saves the run of a program.");
  refuse_if(options.delay && !options.tracing.from_start && options.imports.empty(),
            "--delay and --profile-from-start off cannot be combined: each says when tracing "
            "begins. Choose one.");
  refuse_if(!options.baseline && (options.fail_above || options.style.markdown),
            "--fail-above and --markdown need --compare, with the run to compare with.");
  refuse_if(options.style.markdown && (options.json || options.style.csv),
            "--markdown cannot be combined with --json or --csv. Choose one.");
  add_notices(options, given);
  if (options.command.empty() && options.imports.empty()) {
    // Such as --print-nvlink-topology, which needs no program.
    const bool unsupported =
        std::ranges::count(given, OptionGroup::unsupported, &OptionSpec::group) > 0;
    if (unsupported) throw Failure(Status::bad_option, options.notices[0].message);
    throw Failure(Status::no_application,
                  "no application specified. Try gprof-lite ./app.out, or gprof-lite --help.");
  }

  reporters::Views& views = options.views;
  const bool needs_summary = options.merge
                                 ? !views.gpu_summary && !views.api_summary
                                 : !views.any() && !options.export_profile && !options.baseline;
  if (needs_summary) views.gpu_summary = views.api_summary = views.by_default = true;
  views.shows_sections = views.any() || !views.sections.empty() || !options.export_profile;
  trace::Settings& tracing = options.tracing;
  tracing.from_start = tracing.from_start && !options.delay;
  tracing.runtime_calls = tracing.runtime_calls && options.trace_api;
  tracing.driver_calls = tracing.driver_calls && options.trace_api;
  tracing.unified_memory = tracing.unified_memory && tracing.gpu_work;
  tracing.counters = !options.counters.request().empty();
  tracing.details = options.export_profile || options.needs_events();
}

}  // namespace gprof_lite::launcher
