#include "launcher/cli/options.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <stdexcept>

#include "analysis/critical_path/critical_path.h"
#include "analysis/kernel_lines/kernel_lines.h"
#include "analysis/memory/tables.h"
#include "analysis/topology/topology.h"
#include "analysis/utilization/usage.h"
#include "base/text.h"
#include "base/words.h"

namespace gprof_lite::launcher {
namespace {

using enum OptionGroup;
using CpuOptions = analysis::stacks::CpuProfileOptions;
using reporters::TimeUnit;
using reporters::Views;
using trace::CounterKind;
using trace::Settings;
using Value = const std::string&;

template <bool Options::* Flag>
void set_flag(Options& options, Value /*value*/) {
  options.*Flag = true;
}

template <std::optional<std::string> Options::* Text>
void set_text(Options& options, Value value) {
  options.*Text = value;
}

template <bool Views::*... View>
void show(Options& options, Value /*value*/) {
  ((options.views.*View = true), ...);
}

// The old spellings, such as --profile-from-start-off, have no value and mean off.
template <bool Settings::* Setting>
void set_switch(Options& options, Value value) {
  options.tracing.*Setting = !value.empty() && value != "off";
}

void set_demangling(Options& options, Value value) { options.style.demangle = value == "on"; }

std::uint32_t whole_number(Value text, std::uint32_t max) {
  const std::uint32_t number = parse_number<std::uint32_t>(text).value_or(0);
  if (number >= 1 && number <= max) return number;
  throw std::invalid_argument("a whole number from 1 to " + std::to_string(max));
}

// With any fraction, such as 0.25.
std::chrono::nanoseconds seconds(Value text, bool may_be_zero) {
  const double number = parse_number<double>(text, std::chars_format::fixed).value_or(-1);
  const bool in_range = (number > 0 || (number == 0 && may_be_zero)) && number <= 2'000'000;
  if (!in_range) {
    throw std::invalid_argument(std::string("a number of seconds such as 30 or 0.5, ") +
                                (may_be_zero ? "from 0" : "above 0 and up") + " to 2000000");
  }
  return std::chrono::ceil<std::chrono::nanoseconds>(std::chrono::duration<double>(number));
}

double percentage(Value text, double max) {
  const std::string digits = text.substr(0, text.size() - (text.ends_with('%') ? 1 : 0));
  const double percent = parse_number<double>(digits, std::chars_format::fixed).value_or(-1);
  const bool in_range = percent >= 0 && percent <= max;
  if (!in_range) throw std::invalid_argument("a percentage such as 5 or 2.5");
  return percent;
}

void set_stacks_weight(Options& options, Value value) {
  options.stacks_weight = static_cast<std::size_t>(
      std::ranges::find(analysis::stacks::kWeights, value, &analysis::stacks::Weight::key) -
      std::begin(analysis::stacks::kWeights));
}

void explain(Options& options, Value /*none*/) {
  options.counters.add_explaining();
  options.explain = options.views.advice = true;
}

void add_change(Options& options, Value value) {
  using analysis::critical_path::Change;
  if (options.changes.size() == Change::kMaxChanges)
    throw std::invalid_argument(fmt::format("at most {} patterns", Change::kMaxChanges));
  options.changes.emplace_back(value);
  options.tracing.dependencies = true;
}

int signal_named(Value value) {
  // INT and TERM are left out, so that they still stop the program.
  constexpr std::pair<std::string_view, int> kSignals[] = {{"urg", SIGURG},   {"usr1", SIGUSR1},
                                                           {"usr2", SIGUSR2}, {"hup", SIGHUP},
                                                           {"quit", SIGQUIT}, {"alrm", SIGALRM}};
  const std::string given = lower_case(value);
  for (const auto& [name, number] : kSignals) {
    if (name == given.substr(given.starts_with("sig") ? 3 : 0)) return number;
  }
  throw std::invalid_argument("one of URG, USR1, USR2, HUP, QUIT, ALRM");
}

template <std::uint32_t Settings::* Size>
void set_megabytes(Options& options, Value value) {
  options.tracing.*Size = whole_number(value, 4095);
}

void set_time_unit(Options& options, Value value) {
  constexpr std::pair<std::string_view, TimeUnit> kScales[] = {
      {"s", TimeUnit::s},   {"ms", TimeUnit::ms},          {"us", TimeUnit::us},
      {"ns", TimeUnit::ns}, {"col", TimeUnit::per_column}, {"auto", TimeUnit::automatic}};
  for (const auto& [word, unit] : kScales) {
    if (word == value) options.style.time_unit = unit;
  }
}

void set_api_layers(Options& options, Value value) {
  options.tracing.runtime_calls = value == "runtime" || value == "all";
  options.tracing.driver_calls = value == "driver" || value == "all";
  options.tracing.mute_getters = value != "all";
}

void set_traced(Options& options, Value value) {
  options.tracing.gpu_work = options.trace_api = false;
  for (const std::string& word : split(lower_case(value), ",")) {
    if (word != "gpu" && word != "api") throw std::invalid_argument("gpu, api or gpu,api");
    (word == "gpu" ? options.tracing.gpu_work : options.trace_api) = true;
  }
}

// For an nvprof option of which only the default value is supported.
void accept_only(std::string_view supported, Value value, std::string_view option,
                 std::string_view why, Options& options) {
  if (lower_case(value) == supported) return;
  options.notices.push_back(
      {"option_ignored", fmt::format("{} {} is not supported. {}", option, value, why), false});
}

void sample_lines(Options& options, Value /*none*/) {
  options.tracing.source_lines = true;
  options.views.sections.insert(analysis::kernel_lines::kLines);
}

void choose_source_analyses(Options& options, Value value) {
  for (const std::string& word : split(lower_case(value), ",")) {
    accept_only("pc_sampling", word, "--source-level-analysis",
                "Use --explain, or Nsight Compute (ncu).", options);
    if (word == "pc_sampling") sample_lines(options, "");
  }
}

void set_pc_period(Options& options, Value value) {
  const std::uint32_t exponent = parse_number<std::uint32_t>(value).value_or(0);
  if (exponent < 5 || exponent > 31) throw std::invalid_argument("a whole number from 5 to 31");
  options.tracing.pc_period = exponent;
}

template <std::uint32_t Settings::* Microseconds>
void set_milliseconds(Options& options, Value value) {
  const double ms = parse_number<double>(value, std::chars_format::fixed).value_or(0);
  const bool in_range = ms >= 0.01 && ms <= 1000;
  if (!in_range) throw std::invalid_argument("a number of milliseconds from 0.01 to 1000");
  options.tracing.*Microseconds = static_cast<std::uint32_t>(std::lround(ms * 1000));
}

void set_budget(Options& options, Value value) {
  options.continuous.budget = percentage(value, HUGE_VAL);
  if (options.continuous.budget < 0.01 || options.continuous.budget > 100)
    throw std::invalid_argument("a percentage from 0.01 to 100");
}

void set_trace_length(Options& options, Value value) {
  const auto length = std::chrono::ceil<std::chrono::milliseconds>(seconds(value, false));
  options.tracing.full_trace_ms = static_cast<std::uint32_t>(length.count());
}

constexpr std::string_view kTotalsOnly =
    "Counters are for the whole GPU; for the range across its units, use Nsight Compute's names "
    "with .min and .max.";
constexpr std::string_view kReplayOnly =
    "Each kernel is replayed, with its memory saved and restored.";
constexpr std::string_view kKernelsOnly =
    "Counters are for kernels; for the main ones over time, use --utilization.";
constexpr std::string_view kFeedback = "To see where the CPU's time goes, use --cpu-profiling on.";

template <const std::string_view& Key>
void show_topology(Options& options, Value /*value*/) {
  options.tracing.topology = true;
  options.views.sections.insert(Key);
}

// clang-format off
constexpr OptionSpec kOptions[] = {
    {reports, "-s,--print-summary", "", "The GPU and API summary. The default without -o.",
     show<&Views::gpu_summary, &Views::api_summary, &Views::directives>},
    {reports, "--print-gpu-summary", "", "The GPU half of the summary.", show<&Views::gpu_summary>},
    {reports, "--print-api-summary", "", "The API half of the summary.", show<&Views::api_summary>},
    {reports, "--print-summary-per-gpu", "", "A GPU summary for each device.",
     show<&Views::summary_per_gpu>},
    {reports, "--print-gpu-trace", "", "A row for each kernel, copy and memset.",
     show<&Views::gpu_trace>},
    {reports, "--print-api-trace", "", "A row for each API call and NVTX event.",
     show<&Views::api_trace>},
    {reports, "--print-openacc-summary", "", "The host's time in OpenACC, by event and line.",
     show<&Views::openacc_summary>},
    {reports, "--print-openacc-trace", "", "A row for each OpenACC event.", show<&Views::openacc_trace>},
    {reports, "--print-openacc-constructs", "", "Add the construct to each OpenACC event's name.",
     [](Options& options, Value) { options.style.openacc.constructs = true; }},
    {reports, "--openacc-summary-mode", "exclusive|inclusive", "Whether OpenACC times include nested events. By default exclusive.",
     [](Options& options, Value value) { options.style.openacc.inclusive = value == "inclusive"; }},
    {reports, "--print-openmp-summary", "", "The host's time in OpenMP regions, tasks and waits.",
     show<&Views::openmp_summary>},
    {reports, "--print-nvlink-topology", "", "The NVLinks of each GPU.",
     show_topology<analysis::topology::kNvLinks>},
    {reports, "--print-pci-topology", "", "The PCIe bridges between each GPU and the host.",
     show_topology<analysis::topology::kPci>},
    {reports, "--merge", "", "One summary of all processes, and who waits for whom.",
     set_flag<&Options::merge>},
    {reports, "--advise", "", "Say where the time went, and what to change.", show<&Views::advice>},
    {reports, "--brief", "", "One screen: the step, its kernels and lines, and what to change.",
     show<&Views::brief, &Views::advice>},
    {reports, "--steady", "", "Limit the report to the steps of the main loop, without start-up.",
     set_flag<&Options::steady>},
    {reports, "--stacks", "", "GPU time, copies, waits and idle time by line of your code.",
     [](Options& options, Value) {
       options.views.sections.insert({analysis::stacks::kCallSites, analysis::stacks::kOtherSites, analysis::stacks::kOperators});
     }},
    {reports, "--memory", "", "What filled the GPU, by line: the peak, leaks, and why memory ran out.",
     [](Options& options, Value) {
       options.memory = true;
       options.views.sections.insert(std::begin(analysis::memory::kTables), std::end(analysis::memory::kTables));
     }},
    {reports, "--source-lines", "", "The hot lines of each kernel and what they wait for, from samples.",
     sample_lines},
    {reports, "--utilization", "", "Each kernel's use of the memory and the cores, from samples.",
     [](Options& options, Value) {
       options.tracing.utilization = true;
       options.views.sections.insert({analysis::utilization::kKernels, analysis::utilization::kWhole});
     }},
    {reports, "-a,--source-level-analysis", "LIST", "With pc_sampling, the same as --source-lines.",
     choose_source_analyses},
    {reports, "--dependency-analysis", "", "The critical path: each kernel's and call's time that holds the run up.",
     [](Options& options, Value) {
       options.tracing.dependencies = true;
       options.views.sections.insert(analysis::critical_path::kSection);
     }},
    {reports, "--print-dependency-analysis-trace", "", "The same, with a row for each operation.",
     [](Options& options, Value) { options.tracing.dependencies = options.views.dependency_trace = true; }},
    {reports, "--what-if", "REGEX=FACTOR", "Predict the run with these kernels, copies, calls, ranges or lines taking FACTOR times as long. Repeatable.",
     add_change},
    {reports, "--compare", "BASE", "Print what changed since BASE, a profile or a JSON report. Repeatable.",
     [](Options& options, Value value) { options.baselines.push_back(value); }},
    {reports, "--repeat", "N", "Run the program N times, to measure how a step varies between runs.",
     [](Options& options, Value value) { options.repeat = whole_number(value, 1000); }},
    {reports, "--fail-above", "PERCENT", "With --compare, exit with 31 on a regression of more than PERCENT.",
     [](Options& options, Value value) { options.fail_above = percentage(value, 1e6); }},
    {reports, "--markdown", "", "With --compare, print the comparison as Markdown.",
     [](Options& options, Value) { options.style.markdown = true; }},
    {reports, "--top", "N", "Show only the first N rows of each summary table.",
     [](Options& options, Value value) { options.style.trim.top = whole_number(value, 1'000'000); }},
    {reports, "--sort", "time|calls|avg|min|max|name", "The column to sort a summary by. The default is time.",
     [](Options& options, Value value) { options.style.trim.sort_by(value); }},
    {reports, "--filter", "REGEX", "Show only the rows whose names match.",
     [](Options& options, Value value) { options.style.trim.keep_matching(value); }},
    {reports, "--stats", "", "Add the median, the 99th percentile and the standard deviation to a summary.",
     [](Options& options, Value) { options.style.trim.stats = true; }},
    {reports, "--json", "", "JSON on stdout; the program's stdout goes to stderr.",
     set_flag<&Options::json>},
    {reports, "--csv", "", "Tables as CSV.",
     [](Options& options, Value) { options.style.csv = true; }},
    {reports, "-u,--normalized-time-unit", "s|ms|us|ns|col|auto",
     "One time unit for all, for each column, or (the default) for each value.", set_time_unit},
    {reports, "--demangling", "on|off", "Readable C++ names. On by default.", set_demangling},
    {reports, "--quiet", "", "Print no text but errors.", set_flag<&Options::quiet>},
    {reports, "--strict", "", "Exit with 30 if the report is incomplete.", set_flag<&Options::strict>},

    {files, "--log-file", "FILE", "Write the report to FILE; %1 is stdout and %2 stderr.",
     set_text<&Options::log_file>},
    {files, "-o,--export-profile", "FILE", "Save each process's profile, in nvprof's format.",
     set_text<&Options::export_profile>},
    {files, "--html", "FILE", "Write an HTML page with the advice, the tables and a timeline.",
     set_text<&Options::html_file>},
    {files, "--html-events", "N", "Merge nearby events in the HTML timeline when there are more than N. By default 2000000.",
     [](Options& options, Value value) { options.html_events = whole_number(value, 20'000'000); }},
    {files, "--export-trace", "FILE", "Write a timeline for Perfetto, as FILE.json or FILE.json.gz.",
     set_text<&Options::trace_file>},
    {files, "--export-stacks", "FILE", "Write the call stacks as folded text, or for pprof as FILE.pb.gz.",
     set_text<&Options::stacks_file>},
    {files, "--stacks-weight", "gpu|wait|idle|cpu", "The time that --export-stacks gives each stack. By default gpu.",
     set_stacks_weight},
    {files, "-f,--force-overwrite", "", "Let -o, --html and the exports replace any file.",
     set_flag<&Options::overwrite>},
    {files, "-i,--import-profile", "FILE", "Report on saved profiles, instead of running a program.",
     [](Options& options, Value value) { options.imports.push_back(value); }},

    {collection, "--profile-from-start", "on|off",
     "With off, trace only from cudaProfilerStart to Stop.",
     set_switch<&Settings::from_start>},
    {collection, "--delay", "SECONDS", "Start tracing this long after the program starts.",
     [](Options& options, Value value) { options.delay = seconds(value, true); }},
    {collection, "--duration", "SECONDS", "Trace for this long, then report and leave the program running.",
     [](Options& options, Value value) { options.duration = seconds(value, false); }},
    {collection, "--live", "", "Show the top kernels at the bottom of the terminal while the program runs.",
     set_flag<&Options::live>},
    {collection, "--summary-signal", "NAME", "The signal that prints the summary so far. URG by default.",
     [](Options& options, Value value) { options.summary_signal = signal_named(value); }},
    {collection, "--graph-trace", "graph|node",
     "Time each launch of a CUDA graph as a whole, or (the default) each node.",
     [](Options& options, Value value) { options.tracing.graph_nodes = value == "node"; }},
    {collection, "--profile-api-trace", "none|runtime|driver|all",
     "Which API calls to trace. By default both layers, with very frequent getters muted.", set_api_layers},
    {collection, "--trace", "LIST", "Trace only gpu, only api, or gpu,api.", set_traced},
    {collection, "--nvtx", "on|off", "With off, leave out NVTX ranges, marks and names.",
     [](Options& options, Value value) { options.nvtx = value == "on"; }},
    {collection, "--openacc-profiling", "on|off", "Record OpenACC events. Off unless an OpenACC option is given.",
     [](Options& options, Value value) { options.openacc_profiling = value == "on"; }},
    {collection, "--openmp-profiling", "on|off", "Record OpenMP events. Off without --print-openmp-summary.",
     [](Options& options, Value value) { options.openmp_profiling = value == "on"; }},
    {collection, "--annotate-mpi", "off|openmpi|mpich", "Put an NVTX range around each MPI call that communicates. By default off.",
     [](Options& options, Value value) { options.annotates_mpi = value != "off"; }},
    {collection, "--no-stacks", "", "Take no call stacks for --advise and --html.",
     set_flag<&Options::refuses_stacks>},
    {collection, "--async-allocator", "", "With --memory, switch JAX and TensorFlow to cudaMallocAsync, which shows each buffer.",
     set_flag<&Options::async_allocator>},
    {collection, "--preload", "on|off", "With off, leave LD_PRELOAD alone; _exit, exec and signals then truncate a profile.",
     [](Options& options, Value value) { options.preload = value == "on"; }},
    {collection, "--concurrent-kernels", "on|off", "With off, a device runs one kernel at a time.",
     set_switch<&Settings::concurrent_kernels>},
    {collection, "--unified-memory-profiling", "per-process-device|off",
     "Whether to trace page faults and migrations.", set_switch<&Settings::unified_memory>},
    {collection, "-t,--timeout", "SECONDS", "Stop the program this long after CUDA starts.",
     [](Options& options, Value value) {
       options.timeout = std::chrono::seconds(whole_number(value, 2'000'000));
     }},
    {collection, "--profile-child-processes", "", "Follow child processes, which is always done.",
     [](Options&, Value) {}},
    {collection, "--profile-all-processes", "", "Run no program: print variables, and profile the jobs that have them until Ctrl-C.",
     set_flag<&Options::all_processes>},
    {collection, "--track-memory-allocations", "on|off",
     "Save CUPTI's records of allocations, for -o and JSON traces. See also --memory.", set_switch<&Settings::allocations>},
    {collection, "--kernel-latency-timestamps", "on|off",
     "Record when kernels were queued and submitted, for -o and JSON traces.",
     set_switch<&Settings::latency_timestamps>},
    {collection, "--pc-sampling-period", "N", "For --source-lines, take a sample in 2^N cycles. By default 16.",
     set_pc_period},
    {collection, "--continuous-sampling-interval", "MS", "For --utilization, the time between samples. By default 0.2.",
     set_milliseconds<&Settings::utilization_interval_us>},
    {collection, "--system-profiling", "on|off", "Sample the GPU's clocks, power and temperature, and add up its energy.",
     set_switch<&Settings::sensors>},
    {collection, "--process-name", "NAME", "The name to show for each process.",
     set_text<&Options::process_name>},
    {collection, "--context-name", "NAME", "The name to show for each context; %i is its id.",
     set_text<&Options::context_name>},
    {collection, "--stream-name", "NAME", "The name to show for each stream; %i is its id.",
     set_text<&Options::stream_name>},
    {collection, "--device-buffer-size", "MB", "The size of each trace buffer on the GPU.",
     set_megabytes<&Settings::device_buffer_mb>},
    {collection, "--device-cdp-buffer-size", "MB", "The same for kernels launched by kernels.",
     set_megabytes<&Settings::cdp_buffer_mb>},
    {collection, "--queue-size", "MB", "Memory for the records of each process that wait to be read. By default 1024.",
     [](Options& options, Value value) { options.tracing.queue_mb = whole_number(value, 1 << 20); }},

    {continuous, "--continuous", "", "Estimate the run from short random bursts. The options below imply it.",
     [](Options&, Value) {}},
    {continuous, "--overhead-budget", "PERCENT", "The most that bursts should cost, beyond what CUPTI costs between them. By default 0.5.",
     set_budget},
    {continuous, "--burst-length", "MS", "How long each burst lasts. By default 20.",
     set_milliseconds<&Settings::burst_us>},
    {continuous, "--prometheus", "TARGET", "Keep metrics in a FILE, or serve /metrics on [HOST]:PORT; by default on loopback.",
     [](Options& options, Value value) { options.continuous.export_metrics(value); }},
    {continuous, "--rolling", "FOLDER", "Save a profile of each period's bursts there, and remove the oldest.",
     [](Options& options, Value value) { options.continuous.rolling_folder = value; }},
    {continuous, "--rolling-period", "SECONDS", "The time that each of those covers. By default 600.",
     [](Options& options, Value value) { options.continuous.rolling_period = seconds(value, false); }},
    {continuous, "--rolling-count", "N", "The most files to keep. By default 1000.",
     [](Options& options, Value value) { options.continuous.rolling_count = whole_number(value, 100'000); }},
    {continuous, "--rolling-size", "MB", "The most megabytes to keep. By default 1024.",
     [](Options& options, Value value) { options.continuous.rolling_mb = whole_number(value, 1 << 24); }},
    {continuous, "--trace-signal", "NAME", "The signal that saves a full trace of the GPU's work in that folder.",
     [](Options& options, Value value) { options.continuous.trace_signal = signal_named(value); }},
    {continuous, "--trace-length", "SECONDS", "How long that trace lasts. By default 3.", set_trace_length},

    {counters, "-m,--metrics", "LIST", "Metrics to collect, by nvprof's or Nsight Compute's names, or all.",
     [](Options& options, Value value) { options.counters.add(CounterKind::metric, value); }},
    {counters, "-e,--events", "LIST", "Events to collect, or all.",
     [](Options& options, Value value) { options.counters.add(CounterKind::event, value); }},
    {counters, "--explain", "", "Say why each kernel is slow, from a few counters of its first two launches.",
     explain},
    {counters, "--analysis-metrics", "", "The same as --explain.", explain},
    {counters, "--roofline", "", "Each kernel's FLOP/s and bytes/s, against the GPU's peaks.",
     [](Options& options, Value) {
       options.counters.add_roofline();
       options.views.sections.insert("roofline");
     }},
    {counters, "--kernels", "FILTER", "NAME or CONTEXT:STREAM:NAME:INVOCATION, for the counters after it.",
     [](Options& options, Value value) { options.counters.choose_kernels(value); }},
    {counters, "--devices", "LIST", "The GPUs, or all, for the counters and queries after it.",
     [](Options& options, Value value) { options.counters.choose_devices(value); }},
    {counters, "--query-metrics", "", "List the metrics.",
     [](Options& options, Value) { options.counters.add_query(CounterKind::metric); }},
    {counters, "--query-events", "", "List the events.",
     [](Options& options, Value) { options.counters.add_query(CounterKind::event); }},
    {counters, "--aggregate-mode", "MODE", "Only on, the default.",
     [](Options& options, Value value) { accept_only("on", value, "--aggregate-mode", kTotalsOnly, options); }},
    {counters, "--replay-mode", "MODE", "Only kernel, the default.",
     [](Options& options, Value value) { accept_only("kernel", value, "--replay-mode", kReplayOnly, options); }},
    {counters, "--event-collection-mode", "MODE", "Only kernel, the default.",
     [](Options& options, Value value) {
       accept_only("kernel", value, "--event-collection-mode", kKernelsOnly, options);
     }},

    {cpu, "--cpu-profiling", "on|off", "Sample the call stacks of all threads, and print them as a tree.",
     [](Options& options, Value value) { options.cpu_profiling = value == "on"; }},
    {cpu, "--cpu-profiling-frequency", "HZ", "Samples a second, also for --stacks. By default 100, and at most 500.",
     [](Options& options, Value value) { options.tracing.sample_frequency = whole_number(value, 500); }},
    {cpu, "--cpu-profiling-mode", "flat|top-down|bottom-up", "The tree's shape. By default bottom-up.",
     [](Options& options, Value value) {
       using enum CpuOptions::Mode;
       options.views.cpu_profile.mode = value == "flat" ? flat : value == "top-down" ? top_down : bottom_up;
     }},
    {cpu, "--cpu-profiling-max-depth", "N", "The most levels to show. By default 0, for all.",
     [](Options& options, Value value) {
       options.views.cpu_profile.max_depth = value == "0" ? 0 : whole_number(value, 1'000'000);
     }},
    {cpu, "--cpu-profiling-percentage-threshold", "PERCENT", "Leave out rows with less of the time than this.",
     [](Options& options, Value value) { options.views.cpu_profile.threshold = percentage(value, 100); }},
    {cpu, "--cpu-profiling-scope", "function|instruction", "A row for each function (the default), or each line and address.",
     [](Options& options, Value value) { options.views.cpu_profile.by_instruction = value == "instruction"; }},
    {cpu, "--cpu-profiling-show-library", "on|off", "Add each function's library. Off by default.",
     [](Options& options, Value value) { options.views.cpu_profile.shows_library = value == "on"; }},
    {cpu, "--cpu-profiling-thread-mode", "separated|aggregated", "A tree for each thread, or (the default) one for all.",
     [](Options& options, Value value) { options.views.cpu_profile.by_thread = value == "separated"; }},
    {cpu, "--cpu-profiling-unwind-stack", "on|off", "With off, show no callers.",
     [](Options& options, Value value) { options.views.cpu_profile.unwinds = value == "on"; }},

    {general, "--doctor", "", "Check that CUDA works and can be traced, and say how to fix it.",
     set_flag<&Options::doctor>},
    {general, "-h,--help", "", "Print examples and the common options.", set_flag<&Options::help>},
    {general, "--help-all", "", "Print every option.",
     [](Options& options, Value) { options.help = options.help_is_full = true; }},
    {general, "-V,--version", "", "Print the version.", set_flag<&Options::version>},

    {old_spelling, "--output-profile", "FILE", "-o", set_text<&Options::export_profile>},
    {old_spelling, "--pc-sampling-frequency", "N", "--pc-sampling-period", set_pc_period},
    {old_spelling, "--no-demangling", "", "--demangling off", set_demangling},
    {old_spelling, "--concurrent-kernel-off", "", "--concurrent-kernels off",
     set_switch<&Settings::concurrent_kernels>},
    {old_spelling, "--profile-from-start-off", "", "--profile-from-start off",
     set_switch<&Settings::from_start>},

    {unsupported, "--aggregate-mode-off", "", kTotalsOnly},
    {unsupported, "--skip-kernel-replay-save-restore", "VALUE", kReplayOnly},
    {unsupported, "--profiling-semaphore-pool-size", "N",
     "CUPTI has had no such pool since 12.3; use --device-buffer-size."},
    {unsupported, "--cpu-thread-tracing", "VALUE", "To see where threads wait, use --stacks or Nsight Systems."},
    {unsupported, "--cpu-profiling-show-ccff", "VALUE", kFeedback},
    {unsupported, "--cpu-profiling-explain-ccff", "FILE", kFeedback},
};
// clang-format on

}  // namespace

std::span<const OptionSpec> option_table() { return kOptions; }

}  // namespace gprof_lite::launcher
