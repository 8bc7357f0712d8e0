#include "launcher/collect/run_analyses.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/advice/advice.h"
#include "analysis/advice/counter_rules.h"
#include "analysis/bursts/tables.h"
#include "analysis/counters/counter_section.h"
#include "analysis/counters/roofline.h"
#include "analysis/counters/warnings.h"
#include "analysis/memory/memory.h"
#include "analysis/sensors/energy.h"
#include "analysis/steps/steady.h"
#include "analysis/summary/process_statistics.h"
#include "analysis/utilization/utilization.h"
#include "analysis/warnings.h"
#include "launcher/collect/dependency_graph.h"
#include "trace/collectives.h"
#include "trace/counters/table.h"

namespace gprof_lite::launcher {
namespace {

bool asks_for_roofline(const Options& options) {
  return options.views.sections.contains(analysis::counters::kRoofline);
}

bool shows_host_times(const Options& options) {
  const reporters::Views& views = options.views;
  return options.json || options.needs_advice() || options.trace_file || views.api_trace ||
         (views.gpu_trace && asks_for_roofline(options)) ||
         (views.api_summary && !views.by_default);
}

bool has_roofline(const analysis::ProcessReport& process) {
  const analysis::Section* section = find_section(process.sections, analysis::counters::kRoofline);
  return section != nullptr && !section->visible_rows().empty();
}

bool has_counters(const analysis::ProcessReport& process) {
  return find_section(process.sections, analysis::counters::kMetrics) != nullptr ||
         find_section(process.sections, analysis::counters::kEventCounts) != nullptr;
}

bool has_true_times(const analysis::ProcessReport& process) {
  return !process.replayed && !has_counters(process);
}

// Returns the notes on the sites that are left for the advice to give.
std::vector<analysis::Warning> analyse_stacks(const Options& options,
                                              analysis::ProcessReport& process) {
  namespace stacks = analysis::stacks;
  const bool has_all_threads =
      process.stack_settings && process.stack_settings->samples_all_threads != 0;
  if (!process.traced || !process.events) return {};
  if (options.asks_for_sites() && !process.stack_settings)
    process.warnings.push_back(stacks::no_stacks("--stacks"));
  if (options.cpu_profiling && !has_all_threads)
    process.warnings.push_back(stacks::no_stacks("--cpu-profiling on"));
  const bool shows_sites =
      options.asks_for_sites() || options.needs_advice() || options.json || options.compares();
  if (!process.stack_settings || !(shows_sites || has_all_threads)) return {};
  const auto profile = stacks::profile_stacks(process, options.style.demangle);
  if (has_all_threads) process.sections.push_back(cpu_profile(*profile, options.views.cpu_profile));
  if (!shows_sites) return {};
  std::ranges::copy(site_sections(*profile), std::back_inserter(process.sections));
  if (options.html_file || options.stacks_file) process.stacks = profile;
  if (options.needs_advice() && !options.asks_for_sites()) return site_notes(*profile);
  std::ranges::copy(site_notes(*profile), std::back_inserter(process.warnings));
  return {};
}

void analyse_memory(const Options& options, analysis::ProcessReport& process) {
  analysis::memory::analyse(process);
  if (process.memory && process.loop() != nullptr && options.keeps_only_steps()) {
    process.warnings.push_back(
        {"memory_note", "The memory figures cover the whole run, not only the steps.", false});
  }
  if (!options.memory || options.views.any() || options.json || options.needs_whole_run()) return;
  // One is about rows that are not shown, and the other only suggests --memory.
  std::erase_if(process.warnings, [&process](const analysis::Warning& each) {
    return each.code == "muted" ||
           (process.follows_memory() && each.failure && each.failure->bytes != 0);
  });
}

void analyse_samples(const Options& options, analysis::ProcessReport& process) {
  if (!process.traced) return;
  if (options.tracing.source_lines && !process.samples_lines && !options.imports.empty())
    process.warnings.push_back(analysis::warnings::no_samples("--source-lines"));
  if (options.tracing.utilization && !process.samples_utilization && !options.imports.empty())
    process.warnings.push_back(analysis::warnings::no_samples("--utilization"));
  if (process.samples_lines && process.is_steady) {
    process.warnings.push_back(
        {"lines_note", "The samples of kernels' lines cover the whole run, not only the steps.",
         false});
  }
  if (process.samples_utilization && process.events) analysis::utilization::analyse(process);
}

void check_directives(const Options& options, analysis::ProcessReport& process) {
  if (!process.traced || process.replayed) return;
  const reporters::Views& views = options.views;
  if (process.openacc.empty() &&
      (options.tracing.openacc || views.openacc_summary || views.openacc_trace))
    process.warnings.push_back(analysis::warnings::no_openacc());
  if (process.openmp.empty() && (options.tracing.openmp || views.openmp_summary))
    process.warnings.push_back(analysis::warnings::no_openmp());
}

void check_mpi_calls(const Options& options, analysis::ProcessReport& process) {
  if (!options.annotates_mpi || !options.imports.empty() || !options.shows_ranges() ||
      !process.traced || process.replayed)
    return;
  const auto is_mpi = [](const auto& domain) { return domain.second == trace::kMpiDomain; };
  if (process.nvtx && std::ranges::any_of(process.nvtx->domains, is_mpi)) return;
  process.warnings.push_back({"no_mpi_calls",
                              "--annotate-mpi saw no MPI call in this process. It cannot see those "
                              "of an MPI that is linked statically.",
                              false});
}

void check_sampled(const Options& options, analysis::ProcessReport& process) {
  if (options.asks_for_sites() && !options.imports.empty() &&
      find_section(process.sections, analysis::bursts::kSampledSites) == nullptr)
    process.warnings.push_back(analysis::stacks::no_stacks("--stacks"));
  // A live run has refused these options before it started.
  if (options.needs_full_trace.empty()) return;
  process.warnings.push_back(
      {"needs_full_trace",
       fmt::format("{} needs a full trace, and this profile has only the bursts of --continuous.",
                   options.needs_full_trace)});
}

// The warnings stay those of the whole run.
void keep_only_steps(const Options& options, analysis::ProcessReport& process) {
  const auto events = analysis::steps::only_steady(process.events, *process.steps);
  analysis::Request request = options.request();
  request.compares_ranks = false;
  analysis::ProcessStatistics statistics(request);
  events->replay(statistics);
  analysis::ProcessReport steady = statistics.report();
  steady.warnings = std::move(process.warnings);
  steady.run = process.run;
  steady.is_steady = true;
  steady.steps = process.steps;
  steady.memory = process.memory;
  steady.ranks = std::move(process.ranks);
  std::ranges::copy_if(process.sections, std::back_inserter(steady.sections), [](const auto& each) {
    return each->info().placement == analysis::SectionInfo::Placement::memory;
  });
  steady.events = events;
  process = std::move(steady);
}

}  // namespace

void analyse_whole_run(const Options& options, analysis::ProcessReport& process) {
  if (process.is_sampled) return;
  const bool shows_memory =
      options.memory ||
      (process.follows_memory() && (options.html_file || options.trace_file || options.compares()));
  const bool has_energy = find_section(process.sections, analysis::sensors::kEnergy) != nullptr;
  if (!(options.needs_steps() || shows_memory || has_energy) || !process.traced || !process.events)
    return;
  const bool has_times = has_true_times(process);
  if (has_times)
    process.steps =
        std::make_shared<analysis::steps::Steps>(analysis::steps::find_steps(*process.events));
  if (shows_memory) analyse_memory(options, process);
  if (process.loop() != nullptr) {
    if (options.keeps_only_steps()) keep_only_steps(options, process);
    analysis::sensors::add_step_energy(process);
  } else if (options.steady) {
    process.warnings.push_back(
        {"no_steps",
         fmt::format("The report covers the whole run, in spite of --steady: {}.",
                     has_times ? "the GPU's work has no loop that repeats three times or more"
                               : "a run that reads counters has no true times to find steps by"),
         false});
  }
  process.reports_steps = options.reports_steps();
}

void run_analyses(const Options& options, analysis::ProcessReport& process) {
  if (process.is_sampled) return check_sampled(options, process);
  check_directives(options, process);
  const DependencyGraph graph(options, process, has_true_times(process));
  check_mpi_calls(options, process);
  analyse_whole_run(options, process);
  analyse_samples(options, process);
  const std::vector<analysis::Warning> site_notes = analyse_stacks(options, process);
  if (options.needs_advice() && process.traced && process.events) {
    const bool is_nvprofs_replay = !process.run && has_counters(process);
    if (is_nvprofs_replay) process.warnings.push_back(analysis::counters::replayed_by_nvprof());
    process.advice = process.replayed || is_nvprofs_replay
                         ? analysis::advice::advise_from_counters(process)
                         : analysis::advice::advise(process, site_notes, graph.get());
  }
  graph.report(process);
  if (process.replayed && shows_host_times(options)) {
    process.warnings.push_back(analysis::counters::host_times_left_out());
  }
  // The user named none of them, and a kernel without shared memory has no efficiency of it.
  if (options.explain) {
    std::erase_if(process.warnings, [](const analysis::Warning& each) {
      return each.code == "counter_without_value" &&
             each.message.find(trace::counters::kNoRatio) != std::string::npos;
    });
  }
  if (asks_for_roofline(options) && !options.imports.empty() && !has_roofline(process)) {
    process.warnings.push_back(analysis::counters::no_roofline());
  }
}

}  // namespace gprof_lite::launcher
