#include "launcher/cli/option_checks.h"

#include <algorithm>

#include "analysis/critical_path/critical_path.h"
#include "analysis/sensors/energy.h"
#include "launcher/cli/name_pattern.h"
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
  return option.group == OptionGroup::collection || option.group == OptionGroup::continuous ||
         option.long_name() == "--repeat" || option.long_name() == "--cpu-profiling-frequency" ||
         (option.group == OptionGroup::counters && option.long_name() != "--roofline" &&
          option.long_name() != "--explain" && option.long_name() != "--analysis-metrics");
}

void add_trim_notices(Options& options) {
  const reporters::Views& views = options.views;
  const bool only_traces = views.any_trace() && !views.any_summary() && !views.summary_per_gpu &&
                           !options.merge && !options.json && !options.compares();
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
    } else if (option->long_name() == "--stacks-weight" && !options.stacks_file) {
      add_notice(options, option->long_name(), "has no effect without --export-stacks.");
    } else if (option->group == OptionGroup::cpu && !options.cpu_profiling &&
               options.imports.empty() && option->long_name() != "--cpu-profiling" &&
               option->long_name() != "--cpu-profiling-frequency") {
      add_notice(options, option->long_name(), "has no effect without --cpu-profiling on.");
    } else if (is_for_live_runs(*option) && !options.imports.empty()) {
      add_notice(options, option->long_name(),
                 "has no effect on a saved profile. Give it when running the program.");
    } else if (option->long_name().find("dependency") != std::string_view::npos &&
               options.views.brief && !options.json) {
      add_notice(options, option->long_name(), "prints no table under --brief.");
    } else if (option->long_name().starts_with("--pc-sampling") && !options.tracing.source_lines) {
      add_notice(options, option->long_name(), "has no effect without --source-lines.");
    } else if (option->long_name() == "--continuous-sampling-interval" &&
               !options.tracing.utilization) {
      add_notice(options, option->long_name(), "has no effect without --utilization.");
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
  if (options.repeat > 1U && options.export_profile &&
      !NamePattern(*options.export_profile, "-o").has_pid()) {
    add_notice(
        options, "--repeat",
        "leaves only the last run in the profile. Put %p in its name to save each, or use --json.");
  }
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

// Stacks hang on the calls, and counters leave the host's times meaningless.
void choose_stacks(Options& options) {
  trace::Settings& tracing = options.tracing;
  const bool has_calls = tracing.runtime_calls && tracing.driver_calls;
  const bool are_asked_for = options.asks_for_sites() || options.cpu_profiling;
  refuse_if(are_asked_for && options.refuses_stacks,
            "--no-stacks cannot be combined with --stacks, --export-stacks or --cpu-profiling on.");
  refuse_if(are_asked_for && tracing.counters,
            "--stacks, --export-stacks and --cpu-profiling on cannot be combined with counters, "
            "whose replays stop the host. Run them apart.");
  refuse_if(
      options.asks_for_sites() && !has_calls && !tracing.in_bursts(),
      "--stacks and --export-stacks need both runtime and driver calls. Leave out --trace gpu "
      "and --profile-api-trace.");
  refuse_if(options.memory && (options.refuses_stacks || tracing.counters),
            "--memory cannot be combined with --no-stacks, or with counters, whose replays take "
            "memory of their own.");
  tracing.memory = options.memory;
  tracing.stacks = are_asked_for || options.memory ||
                   ((options.needs_advice() || options.changes_lines()) && has_calls &&
                    !tracing.counters && !options.refuses_stacks);
  tracing.samples_all_threads = options.cpu_profiling;
}

// Any option about a runtime's events asks for them.
void choose_directives(Options& options, std::span<const OptionSpec* const> given) {
  const auto is_named = [given](std::string_view runtime) {
    return std::ranges::any_of(given, [runtime](const OptionSpec* option) {
      return option->names.find(runtime) != std::string_view::npos;
    });
  };
  trace::Settings& tracing = options.tracing;
  tracing.openacc = options.openacc_profiling.value_or(is_named("openacc"));
  tracing.openmp = options.openmp_profiling.value_or(is_named("openmp"));
  if (!tracing.counters || !(tracing.openacc || tracing.openmp)) return;
  add_notice(options, tracing.openacc ? "--openacc-profiling" : "--openmp-profiling",
             "has no effect with counters, whose replays stop the host. Run them apart.");
  tracing.openacc = tracing.openmp = false;
}

// CUPTI gives a GPU's counters to one user at a time.
void check_sampling(Options& options, std::span<const OptionSpec* const> given) {
  trace::Settings& tracing = options.tracing;
  const bool lacks_kernels = !tracing.gpu_work || !tracing.graph_nodes;
  // Scripts written for nvprof combine its flag with these, and must keep running.
  if (tracing.source_lines && (tracing.counters || lacks_kernels) &&
      std::ranges::count(given, "--source-lines", &OptionSpec::long_name) == 0) {
    add_notice(options, "--source-level-analysis",
               "has no effect with counters, --trace api or --graph-trace graph. Run it apart.");
    tracing.source_lines = false;
  }
  refuse_if(tracing.source_lines && tracing.utilization,
            "--source-lines and --utilization cannot be combined: CUPTI takes one kind of sample "
            "at a time. Run them apart.");
  if (!tracing.source_lines && !tracing.utilization) return;
  refuse_if(tracing.counters,
            "--source-lines and --utilization cannot be combined with counters, such as --metrics, "
            "--roofline or --explain: CUPTI serves one at a time. Run them apart.");
  refuse_if(lacks_kernels,
            "--source-lines and --utilization need a record of every kernel. Leave out --trace api "
            "and --graph-trace graph.");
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
  refuse_if(!options.compares() && (options.fail_above || options.style.markdown),
            "--fail-above and --markdown need --compare, with the run to compare with.");
  refuse_if(options.style.markdown && (options.json || options.style.csv),
            "--markdown cannot be combined with --json or --csv. Choose one.");
  refuse_if(options.views.brief && (options.views.any() || options.style.csv || options.memory),
            "--brief replaces the tables, so it cannot be combined with --csv, --memory or the "
            "--print options.");
  refuse_if(options.async_allocator && !options.memory, "--async-allocator needs --memory.");
  refuse_if(options.repeat && options.imports.empty() &&
                (options.duration || !options.counters.request().empty()),
            "--repeat times the steps of whole runs, so it cannot be combined with --duration or "
            "counters.");
  refuse_if(options.all_processes && (!options.command.empty() || options.repeat),
            "--profile-all-processes starts nothing, so it takes no program or --repeat. A "
            "program's children are profiled without it.");
  finalize_continuous(options, given);
  add_notices(options, given);
  if (options.command.empty() && options.imports.empty() && !options.all_processes) {
    const bool unsupported =
        std::ranges::count(given, OptionGroup::unsupported, &OptionSpec::group) > 0;
    if (unsupported) throw Failure(Status::bad_option, options.notices[0].message);
    throw Failure(Status::no_application,
                  "no application specified. Try gprof-lite ./app.out, or gprof-lite --help.");
  }

  reporters::Views& views = options.views;
  // As in nvprof, the trace takes the table's place.
  if (views.dependency_trace) views.sections.erase(analysis::critical_path::kSection);
  // A saved profile can be asked again, so a prediction from one is printed alone.
  const bool only_predicts =
      !options.changes.empty() && !options.imports.empty() && views.sections.empty();
  const bool needs_summary = options.merge
                                 ? !views.any_summary()
                                 : !views.any() && !options.export_profile && !options.compares() &&
                                       !options.memory && !only_predicts;
  if (views.gpu_summary && views.sections.contains(analysis::stacks::kCallSites))
    views.sections.insert(analysis::stacks::kLaunchedBy);
  // nvprof prints the samples of any profile that has them.
  if (!options.export_profile || views.any())
    views.sections.insert({analysis::stacks::kCpuProfile, analysis::sensors::kEnergy});
  if (needs_summary)
    views.gpu_summary = views.api_summary = views.directives = views.by_default = true;
  views.shows_sections = views.any() || !views.sections.empty() || !options.export_profile;
  trace::Settings& tracing = options.tracing;
  tracing.from_start = tracing.from_start && !options.delay;
  tracing.runtime_calls = tracing.runtime_calls && options.trace_api;
  tracing.driver_calls = tracing.driver_calls && options.trace_api;
  tracing.unified_memory = tracing.unified_memory && tracing.gpu_work;
  tracing.counters = !options.counters.request().empty();
  if (options.imports.empty()) {
    refuse_if(options.annotates_mpi && !options.nvtx,
              "--annotate-mpi cannot be combined with --nvtx off: its ranges are NVTX's.");
    refuse_if(options.annotates_mpi && !options.preload,
              "--annotate-mpi cannot be combined with --preload off: it needs LD_PRELOAD.");
    check_sampling(options, given);
    choose_stacks(options);
    choose_directives(options, given);
  }
  tracing.details = options.export_profile || options.needs_events();
}

}  // namespace gprof_lite::launcher
