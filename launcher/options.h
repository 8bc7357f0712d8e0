// The one table of options, from which the parser and --help are made.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "trace/settings.h"

namespace gprof_lite::launcher {

struct Options {
  std::vector<std::string> command;  // the program and its arguments
  trace::Settings tracing;
  std::optional<std::string> log_file;
  bool json = false;
  bool help = false;
  bool version = false;
};

struct OptionSpec {
  std::string_view names;  // with their dashes, separated by commas
  // Empty for a flag; choices in lower case separated by "|"; or a placeholder in capitals.
  std::string_view value;
  std::string_view help;
  // A choice arrives checked, and in lower case.
  void (*apply)(Options& options, const std::string& value);
};

std::span<const OptionSpec> option_table();

std::string help_text();

}  // namespace gprof_lite::launcher
