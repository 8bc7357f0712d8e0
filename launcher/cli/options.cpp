#include "launcher/cli/options.h"

#include <fmt/format.h>

#include <cctype>
#include <charconv>
#include <sstream>
#include <stdexcept>

#include "base/text.h"

namespace gprof_lite::launcher {
namespace {

using enum OptionGroup;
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

// A flag has no value, and switches it off.
template <bool Settings::* Setting>
void set_switch(Options& options, Value value) {
  options.tracing.*Setting = !value.empty() && value != "off";
}

void set_demangling(Options& options, Value value) { options.style.demangle = value == "on"; }

std::uint32_t whole_number(Value text, std::uint32_t most) {
  std::uint32_t number = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc() || stop != end || number < 1 || number > most) {
    throw std::invalid_argument("a whole number from 1 to " + std::to_string(most));
  }
  return number;
}

// With any fraction, such as 0.25.
std::chrono::nanoseconds seconds(Value text, bool may_be_zero) {
  constexpr double kMost = 2'000'000;
  double number = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number, std::chars_format::fixed);
  const bool in_range = (number > 0 || (number == 0 && may_be_zero)) && number <= kMost;
  if (error != std::errc() || stop != end || !in_range) {
    throw std::invalid_argument(std::string("a number of seconds such as 30 or 0.5, ") +
                                (may_be_zero ? "from 0" : "above 0 and up") + " to 2000000");
  }
  return std::chrono::ceil<std::chrono::nanoseconds>(std::chrono::duration<double>(number));
}

void set_threshold(Options& options, Value text) {
  double percent = 0;
  const char* end = text.data() + text.size() - (text.ends_with('%') ? 1 : 0);
  const auto [stop, error] = std::from_chars(text.data(), end, percent, std::chars_format::fixed);
  const bool in_range = percent >= 0 && percent <= 1e6;
  if (error != std::errc() || stop != end || !in_range) {
    throw std::invalid_argument("a percentage such as 5 or 2.5");
  }
  options.fail_above = percent;
}

void set_summary_signal(Options& options, Value value) {
  // INT and TERM stay the way to stop the program.
  constexpr std::pair<std::string_view, int> kSignals[] = {{"urg", SIGURG},   {"usr1", SIGUSR1},
                                                           {"usr2", SIGUSR2}, {"hup", SIGHUP},
                                                           {"quit", SIGQUIT}, {"alrm", SIGALRM}};
  const std::string given = lower_case(value);
  for (const auto& [name, number] : kSignals) {
    if (name != given.substr(given.starts_with("sig") ? 3 : 0)) continue;
    options.summary_signal = number;
    return;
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
  std::istringstream words(lower_case(value) + ',');
  for (std::string word; std::getline(words, word, ',');) {
    if (word != "gpu" && word != "api") throw std::invalid_argument("gpu, api or gpu,api");
    (word == "gpu" ? options.tracing.gpu_work : options.trace_api) = true;
  }
}

// For a mode of nvprof's of which only the default is served.
void accept_only(std::string_view served, Value value, std::string_view option,
                 std::string_view why, Options& options) {
  if (lower_case(value) == served) return;
  options.notices.push_back(
      {"option_ignored", fmt::format("{} {} is not supported. {}", option, value, why), false});
}

constexpr std::string_view kTotalsOnly =
    "Counters are for the whole GPU; for their spread, ask for modern names with .min and .max.";
constexpr std::string_view kReplayOnly =
    "Each kernel is replayed, with its memory saved and restored.";
constexpr std::string_view kKernelsOnly =
    "Counters are for kernels; to sample them over time, use Nsight Systems.";
constexpr std::string_view kSourceLines =
    "For counters by line of source, use Nsight Compute (ncu).";
constexpr std::string_view kHost = "For the host's code, use perf, py-spy or Nsight Systems.";
constexpr std::string_view kDirectives =
    "Offloaded kernels and copies are reported as usual; for constructs, use Nsight Systems.";
constexpr std::string_view kDependencies =
    "To see what waits for what, use --print-gpu-trace --print-api-trace.";
constexpr std::string_view kTopology = "Use nvidia-smi topo -m.";

// clang-format off
constexpr OptionSpec kOptions[] = {
    {reports, "-s,--print-summary", "", "The GPU and API summary. The default without -o.",
     show<&Views::gpu_summary, &Views::api_summary>},
    {reports, "--print-gpu-summary", "", "The GPU half of the summary.", show<&Views::gpu_summary>},
    {reports, "--print-api-summary", "", "The API half of the summary.", show<&Views::api_summary>},
    {reports, "--print-summary-per-gpu", "", "A GPU summary for each device.",
     show<&Views::summary_per_gpu>},
    {reports, "--print-gpu-trace", "", "A row for each kernel, copy and memset.",
     show<&Views::gpu_trace>},
    {reports, "--print-api-trace", "", "A row for each API call and NVTX event.",
     show<&Views::api_trace>},
    {reports, "--merge", "", "One summary of all processes, with each row's spread.",
     set_flag<&Options::merge>},
    {reports, "--advise", "", "Say where the time went, and what to change.", show<&Views::advice>},
    {reports, "--compare", "BASE", "Print what changed since BASE, a saved profile or a JSON report.",
     set_text<&Options::baseline>},
    {reports, "--fail-above", "PERCENT", "With --compare, exit with 31 if something got this much worse.",
     set_threshold},
    {reports, "--markdown", "", "With --compare, print the comparison as Markdown.",
     [](Options& options, Value) { options.style.markdown = true; }},
    {reports, "--top", "N", "Show only the first N rows of each summary table.",
     [](Options& options, Value value) { options.style.trim.top = whole_number(value, 1'000'000); }},
    {reports, "--sort", "time|calls|avg|min|max|name", "What orders a summary's rows. By default their time.",
     [](Options& options, Value value) { options.style.trim.sort_by(value); }},
    {reports, "--filter", "REGEX", "Show only the rows whose names match.",
     [](Options& options, Value value) { options.style.trim.keep_matching(value); }},
    {reports, "--stats", "", "Add the median, the 99th percentile and the deviation to a summary.",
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
    {files, "--html", "FILE", "Write one page with the advice, the tables and a timeline.",
     set_text<&Options::html_file>},
    {files, "--html-events", "N", "Coarsen the page's timeline past N events. By default 2000000.",
     [](Options& options, Value value) { options.html_events = whole_number(value, 20'000'000); }},
    {files, "--export-trace", "FILE", "Write a timeline for Perfetto, as FILE.json or FILE.json.gz.",
     set_text<&Options::trace_file>},
    {files, "-f,--force-overwrite", "", "Let -o, --html and --export-trace replace any file.",
     set_flag<&Options::overwrite>},
    {files, "-i,--import-profile", "FILE", "Report on saved profiles, in place of running a program.",
     [](Options& options, Value value) { options.imports.push_back(value); }},

    {collection, "--profile-from-start", "on|off",
     "With off, trace only from cudaProfilerStart to Stop.",
     set_switch<&Settings::from_start>},
    {collection, "--delay", "SECONDS", "Begin to trace this long after the program starts.",
     [](Options& options, Value value) { options.delay = seconds(value, true); }},
    {collection, "--duration", "SECONDS", "Trace for this long, then report and leave the program running.",
     [](Options& options, Value value) { options.duration = seconds(value, false); }},
    {collection, "--live", "", "Show the top kernels at the foot of the terminal while the program runs.",
     set_flag<&Options::live>},
    {collection, "--summary-signal", "NAME", "The signal that prints the summary so far. URG by default.",
     set_summary_signal},
    {collection, "--graph-trace", "graph|node",
     "Time each launch of a CUDA graph as a whole, or (the default) each node.",
     [](Options& options, Value value) { options.tracing.graph_nodes = value == "node"; }},
    {collection, "--profile-api-trace", "none|runtime|driver|all",
     "Which API calls to trace. By default both layers, with hot getters muted.", set_api_layers},
    {collection, "--trace", "LIST", "Trace only gpu, only api, or gpu,api.", set_traced},
    {collection, "--nvtx", "on|off", "With off, leave out NVTX ranges, marks and names.",
     [](Options& options, Value value) { options.nvtx = value == "on"; }},
    {collection, "--preload", "on|off", "With off, leave LD_PRELOAD alone; _exit, exec and signals then cut a profile off.",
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
    {collection, "--track-memory-allocations", "on|off",
     "Record allocations and frees, for -o and JSON traces.", set_switch<&Settings::allocations>},
    {collection, "--kernel-latency-timestamps", "on|off",
     "Record when kernels were queued and submitted, for -o and JSON traces.",
     set_switch<&Settings::latency_timestamps>},
    {collection, "--process-name", "NAME", "What to call each process.",
     set_text<&Options::process_name>},
    {collection, "--context-name", "NAME", "What to call each context; %i is its id.",
     set_text<&Options::context_name>},
    {collection, "--stream-name", "NAME", "What to call each stream; %i is its id.",
     set_text<&Options::stream_name>},
    {collection, "--device-buffer-size", "MB", "The size of each trace buffer on the GPU.",
     set_megabytes<&Settings::device_buffer_mb>},
    {collection, "--device-cdp-buffer-size", "MB", "The same for kernels launched by kernels.",
     set_megabytes<&Settings::cdp_buffer_mb>},

    {counters, "-m,--metrics", "LIST", "Metrics to collect, by nvprof's names or modern ones, or all.",
     [](Options& options, Value value) { options.counters.add(CounterKind::metric, value); }},
    {counters, "-e,--events", "LIST", "Events to collect, or all.",
     [](Options& options, Value value) { options.counters.add(CounterKind::event, value); }},
    {counters, "--roofline", "", "Each kernel's FLOP/s and bytes a second, against the card's peaks.",
     [](Options& options, Value) {
       options.counters.add_roofline();
       options.views.roofline = true;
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

    {general, "--doctor", "", "Check that CUDA works and can be traced, and say how to mend it.",
     set_flag<&Options::doctor>},
    {general, "-h,--help", "", "Print examples and the common options.", set_flag<&Options::help>},
    {general, "--help-all", "", "Print every option.",
     [](Options& options, Value) { options.help = options.help_is_full = true; }},
    {general, "-V,--version", "", "Print the version.", set_flag<&Options::version>},

    {old_spelling, "--output-profile", "FILE", "-o", set_text<&Options::export_profile>},
    {old_spelling, "--no-demangling", "", "--demangling off", set_demangling},
    {old_spelling, "--concurrent-kernel-off", "", "--concurrent-kernels off",
     set_switch<&Settings::concurrent_kernels>},
    {old_spelling, "--profile-from-start-off", "", "--profile-from-start off",
     set_switch<&Settings::from_start>},

    {unserved, "--aggregate-mode-off", "", kTotalsOnly},
    {unserved, "--skip-kernel-replay-save-restore", "VALUE", kReplayOnly},
    {unserved, "--continuous-sampling-interval", "MS", kKernelsOnly},
    {unserved, "--analysis-metrics", "", "Use --metrics all, or --roofline."},
    {unserved, "-a,--source-level-analysis", "LIST", kSourceLines},
    {unserved, "--pc-sampling-period", "N", kSourceLines},
    {unserved, "--pc-sampling-frequency", "N", kSourceLines},
    {unserved, "--profile-all-processes", "",
     "Start the job under gprof-lite, which follows all of its children."},
    {unserved, "--profiling-semaphore-pool-size", "N",
     "CUPTI has had no such pool since 12.3; use --device-buffer-size."},
    {unserved, "--system-profiling", "VALUE",
     "For clocks, power and temperature, use nvidia-smi dmon."},
    {unserved, "--annotate-mpi", "VALUE", "Put NVTX ranges around the calls, or use Nsight Systems."},
    {unserved, "--dependency-analysis", "", kDependencies},
    {unserved, "--print-dependency-analysis-trace", "", kDependencies},
    {unserved, "--print-nvlink-topology", "", kTopology},
    {unserved, "--print-pci-topology", "", kTopology},
    {unserved, "--openacc-profiling", "VALUE", kDirectives},
    {unserved, "--openacc-summary-mode", "VALUE", kDirectives},
    {unserved, "--print-openacc-summary", "", kDirectives},
    {unserved, "--print-openacc-trace", "", kDirectives},
    {unserved, "--print-openacc-constructs", "", kDirectives},
    {unserved, "--openmp-profiling", "VALUE", kDirectives},
    {unserved, "--print-openmp-summary", "", kDirectives},
    {unserved, "--cpu-thread-tracing", "VALUE", kHost},
    {unserved, "--cpu-profiling", "VALUE", kHost},
    {unserved, "--cpu-profiling-frequency", "HZ", kHost},
    {unserved, "--cpu-profiling-max-depth", "N", kHost},
    {unserved, "--cpu-profiling-mode", "VALUE", kHost},
    {unserved, "--cpu-profiling-percentage-threshold", "N", kHost},
    {unserved, "--cpu-profiling-scope", "VALUE", kHost},
    {unserved, "--cpu-profiling-show-library", "VALUE", kHost},
    {unserved, "--cpu-profiling-thread-mode", "VALUE", kHost},
    {unserved, "--cpu-profiling-unwind-stack", "VALUE", kHost},
    {unserved, "--cpu-profiling-show-ccff", "VALUE", kHost},
    {unserved, "--cpu-profiling-explain-ccff", "FILE", kHost},
};
// clang-format on

}  // namespace

std::span<const OptionSpec> option_table() { return kOptions; }

}  // namespace gprof_lite::launcher
