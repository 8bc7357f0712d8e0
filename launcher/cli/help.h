// What the help says. The man page and the manual's list of flags are made of the same parts.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "launcher/cli/options.h"

namespace gprof_lite::launcher {

struct Example {
  std::string_view arguments;
  std::string_view result;
};

struct Heading {
  OptionGroup group;
  std::string_view title;
  std::string_view column;  // the heading over its options' help, in the manual's table
};

std::span<const Example> examples();
std::span<const Heading> headings();

// "-o, --export-profile FILE"
std::string usage_of(const OptionSpec& option);

// The common cases, in 24 lines of 80 columns.
std::string help_text();
std::string full_help_text();
std::string version_text();

}  // namespace gprof_lite::launcher
