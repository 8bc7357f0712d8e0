#include "launcher/options.h"

#include <fmt/format.h>

namespace gprof_lite::launcher {
namespace {

using Value = const std::string&;

constexpr OptionSpec kOptions[] = {
    {"--json", "", "Print one JSON document on stdout, and send the program's stdout to stderr.",
     [](Options& options, Value) { options.json = true; }},
    {"--log-file", "FILE",
     "Write the report to FILE. %p is the process id, %h the host, %q{VAR} a variable.",
     [](Options& options, Value value) { options.log_file = value; }},
    {"--profile-from-start", "on|off",
     "With off, trace only between cudaProfilerStart and cudaProfilerStop.",
     [](Options& options, Value value) { options.tracing.from_start = value == "on"; }},
    {"--profile-api-trace", "none|runtime|driver|all",
     "Which API calls to trace. By default both layers, with hot getters muted.",
     [](Options& options, Value value) {
       options.tracing.runtime_calls = value == "runtime" || value == "all";
       options.tracing.driver_calls = value == "driver" || value == "all";
       options.tracing.mute_getters = value != "all";
     }},
    {"-h,--help", "", "Print this help.", [](Options& options, Value) { options.help = true; }},
    {"-V,--version", "", "Print the version.",
     [](Options& options, Value) { options.version = true; }},
};

constexpr std::string_view kIntroduction = R"(Usage: gprof-lite [options] program [arguments]

Runs a CUDA program, unmodified, and prints where its GPU and API time went.

  gprof-lite ./app.out
  gprof-lite --profile-from-start off python train.py
  gprof-lite --json ./app.out | jq '.processes[0].kernels'

Options:
)";

}  // namespace

std::span<const OptionSpec> option_table() { return kOptions; }

std::string help_text() {
  std::string text(kIntroduction);
  for (const OptionSpec& option : kOptions) {
    std::string names(option.names);
    if (const std::size_t comma = names.find(','); comma != std::string::npos) {
      names.insert(comma + 1, 1, ' ');
    }
    text += fmt::format("  {}{}{}\n      {}\n", names, option.value.empty() ? "" : " ",
                        option.value, option.help);
  }
  return text;
}

}  // namespace gprof_lite::launcher
