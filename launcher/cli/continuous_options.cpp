#include "launcher/cli/continuous_options.h"

#include <algorithm>

#include "base/words.h"
#include "launcher/cli/options.h"
#include "launcher/failure.h"
#include "trace/burst_plan.h"

namespace gprof_lite::launcher {
namespace {

// Each needs every operation, or something other than GPU work.
constexpr std::string_view kFullTraceOptions[] = {"--print-api-summary",
                                                  "--print-api-trace",
                                                  "--advise",
                                                  "--brief",
                                                  "--steady",
                                                  "--export-stacks",
                                                  "--memory",
                                                  "--source-lines",
                                                  "--source-level-analysis",
                                                  "--utilization",
                                                  "--dependency-analysis",
                                                  "--print-dependency-analysis-trace",
                                                  "--what-if",
                                                  "--repeat",
                                                  "--live",
                                                  "--print-nvlink-topology",
                                                  "--print-pci-topology",
                                                  "--print-openacc-summary",
                                                  "--print-openacc-trace",
                                                  "--print-openacc-constructs",
                                                  "--openacc-summary-mode",
                                                  "--print-openmp-summary"};

// The first option that makes sense only with a full trace, or nothing.
std::string_view full_trace_option(const Options& options,
                                   std::span<const OptionSpec* const> given) {
  for (const OptionSpec* option : given) {
    const bool is_counter = option->group == OptionGroup::counters && option->value.empty();
    if (is_counter || std::ranges::count(kFullTraceOptions, option->long_name()) > 0)
      return option->long_name();
  }
  const trace::Settings& tracing = options.tracing;
  const std::pair<bool, std::string_view> settings[] = {
      {!options.counters.request().empty(), "--metrics or --events"},
      {options.cpu_profiling, "--cpu-profiling on"},
      {options.annotates_mpi, "--annotate-mpi"},
      {options.openacc_profiling.value_or(false), "--openacc-profiling on"},
      {options.openmp_profiling.value_or(false), "--openmp-profiling on"},
      {tracing.sensors, "--system-profiling on"},
      {tracing.allocations, "--track-memory-allocations on"},
      {!tracing.gpu_work, "--trace api"},
      {!tracing.graph_nodes, "--graph-trace graph"},
      {!tracing.concurrent_kernels, "--concurrent-kernels off"}};
  for (const auto& [is_set, name] : settings) {
    if (is_set) return name;
  }
  return "";
}

void check_companions(const Options& options, std::span<const OptionSpec* const> given) {
  const ContinuousOptions& own = options.continuous;
  for (const OptionSpec* option : given) {
    const std::string_view name = option->long_name();
    if (!own.rolling_folder && (name.starts_with("--rolling-") || name == "--trace-signal"))
      throw bad_option("{} needs --rolling, with the folder for the files.", name);
    if (!own.trace_signal && name == "--trace-length")
      throw bad_option("--trace-length needs --trace-signal.");
  }
  if (own.trace_signal == options.summary_signal)
    throw bad_option("--trace-signal is the signal that prints the summary. Choose another.");
}

}  // namespace

std::string ListenAddress::text() const {
  return host.find(':') != std::string::npos ? fmt::format("[{}]:{}", host, port)
                                             : fmt::format("{}:{}", host, port);
}

void ContinuousOptions::export_metrics(const std::string& where) {
  const std::size_t colon = where.rfind(':');
  const bool is_number = where.find_first_not_of("0123456789") == std::string::npos;
  const bool is_url = where.find("://") != std::string::npos;
  if (!is_number && !is_url &&
      (colon == std::string::npos || where.find('/') != std::string::npos)) {
    metrics_file = where;
    return;
  }
  const std::uint32_t port = parse_number<std::uint32_t>(where.substr(colon + 1)).value_or(0);
  if (is_number || is_url || port < 1 || port > UINT16_MAX) {
    throw std::invalid_argument(
        "a file such as ./gpu.prom, or [HOST]:PORT such as :9464, with a port from 1 to 65535");
  }
  std::string host = where.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  metrics_address = {host.empty() ? "127.0.0.1" : host, static_cast<std::uint16_t>(port)};
}

void finalize_continuous(Options& options, std::span<const OptionSpec* const> given) {
  options.needs_full_trace = full_trace_option(options, given);
  const auto first = std::ranges::find(given, OptionGroup::continuous, &OptionSpec::group);
  if (first == given.end() || !options.imports.empty()) return;
  if (!options.needs_full_trace.empty()) {
    throw bad_option(
        "{} cannot be combined with {}, which traces only GPU work, and only in bursts. Run them "
        "apart.",
        options.needs_full_trace, (*first)->long_name());
  }
  check_companions(options, given);
  trace::Settings& tracing = options.tracing;
  tracing.burst_slots = trace::slots_for(options.continuous.budget, tracing.burst_us);
  options.trace_api = options.nvtx = tracing.unified_memory = false;
}

}  // namespace gprof_lite::launcher
