#include "launcher/cli/help.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/words.h"

namespace gprof_lite::launcher {
namespace {

// After the first come the five questions that the manual is arranged by.
constexpr Example kExamples[] = {
    {"./app.out", "Kernels, copies, API calls"},
    {"--brief ./app.out", "Where did the time go?"},
    {"--stacks ./app.out", "Which line of my code?"},
    {"--source-lines ./app.out", "Why is this kernel slow?"},
    {"--memory ./app.out", "What filled the memory?"},
    {"--compare run.nvvp ./app.out", "Did it get slower?"},
    {"-o run.nvvp ./app.out", "Save a profile, as for --compare"},
    {"-i run.nvvp", "Report on it, with no GPU"},
    {"--html run.html python train.py", "A page with advice and a timeline"},
    {"--doctor", "Is my CUDA working?"},
};

constexpr Heading kHeadings[] = {
    {OptionGroup::reports, "Reports", "Meaning"},
    {OptionGroup::files, "Files", "Meaning"},
    {OptionGroup::collection, "Collection", "Meaning"},
    {OptionGroup::continuous, "Continuous profiling", "Meaning"},
    {OptionGroup::counters, "Hardware counters", "Meaning"},
    {OptionGroup::cpu, "CPU profiling", "Meaning"},
    {OptionGroup::general, "General", "Meaning"},
    {OptionGroup::old_spelling, "Old spellings", "Same as"},
    {OptionGroup::unsupported, "Recognised, and ignored with a warning", "Instead"},
};

constexpr std::string_view kCommonOptions[] = {
    "--print-gpu-trace",    "--csv",     "--json", "--log-file", "--merge",
    "--profile-from-start", "--help-all"};

constexpr std::string_view kUsage = R"(
Usage: gprof-lite [options] program [arguments]
       gprof-lite [options] -i profile...
)";

constexpr std::string_view kHelpEpilogue = R"(
In a FILE to write or a NAME, %p is the process id, %h the host, %q{VAR} an
environment variable and %% a percent sign. Every other flag of nvprof is
accepted, and says what to use instead. See also: man gprof-lite
)";

std::string examples_and_usage() {
  std::string text = "Examples:\n";
  for (const Example& example : kExamples) {
    text += fmt::format("  gprof-lite {:34}{}\n", example.arguments, example.result);
  }
  return text.append(kUsage);
}

std::string lines_of(const OptionSpec& option) {
  constexpr std::size_t kColumn = 26;
  std::string text;
  std::string left = "  " + usage_of(option);
  if (left.size() + 2 > kColumn) text = std::exchange(left, "") + '\n';
  for (std::string_view rest = option.help; !rest.empty(); left.clear()) {
    text += fmt::format("{:{}}{}\n", left, kColumn, take_wrapped_line(rest, 80 - kColumn));
  }
  return text;
}

}  // namespace

std::span<const Example> examples() { return kExamples; }

std::span<const Heading> headings() { return kHeadings; }

std::string usage_of(const OptionSpec& option) {
  std::string usage(option.names);
  if (const std::size_t comma = usage.find(','); comma != std::string::npos) {
    usage.insert(comma + 1, " ");
  }
  return option.value.empty() ? usage : fmt::format("{} {}", usage, option.value);
}

std::string help_text() {
  std::string text = examples_and_usage() + '\n';
  for (const std::string_view name : kCommonOptions) {
    text += lines_of(*std::ranges::find(option_table(), name, &OptionSpec::long_name));
  }
  return text;
}

std::string full_help_text() {
  std::string text = examples_and_usage();
  for (const Heading& heading : kHeadings) {
    if (heading.group > OptionGroup::general) break;
    text += fmt::format("\n{}:\n", heading.title);
    for (const OptionSpec& option : option_table()) {
      if (option.group == heading.group) text += lines_of(option);
    }
  }
  return text.append(kHelpEpilogue);
}

// Three lines, of which scripts written for nvprof read the last.
std::string version_text() {
  return "gprof-lite: a light CUDA profiler with nvprof's flags and reports\n"
         "Copyright (c) The gprof-lite authors. MIT licence.\n"
         "Release version " GPROF_LITE_VERSION "\n";
}

}  // namespace gprof_lite::launcher
