#include "launcher/command_line.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <span>

#include "launcher/failure.h"

namespace gprof_lite::launcher {
namespace {

Failure missing_value(std::string_view option) {
  return {Status::missing_value, fmt::format("{} needs a value.", option)};
}

std::string checked_value(const OptionSpec& option, const std::string& name,
                          const std::string& value) {
  // CLI11 would take the next option as the value.
  if (value.empty() || value.starts_with("--")) throw missing_value(name);
  const std::vector<std::string> choices = CLI::detail::split(std::string(option.value), '|');
  if (choices.size() == 1) return value;
  std::string choice = CLI::detail::to_lower(value);
  if (std::ranges::find(choices, choice) == choices.end()) {
    throw Failure(Status::bad_option, fmt::format("{} takes one of {}, not \"{}\".", name,
                                                  fmt::join(choices, ", "), value));
  }
  return choice;
}

void declare(CLI::App& app, const OptionSpec& option, Options& options) {
  const std::string names(option.names);
  if (option.value.empty()) {
    app.add_flag_callback(names, [&] { option.apply(options, ""); })->disable_flag_override();
    return;
  }
  const std::string long_name = names.substr(names.find("--"));
  app.add_option_function<std::string>(names,
                                       [&, long_name](const std::string& value) {
                                         option.apply(options,
                                                      checked_value(option, long_name, value));
                                       })
      ->trigger_on_parse();
}

// CLI11 takes the word after "--option=" as its value. Here that word is the user's program, which
// --log-file would overwrite.
void check_values_present(std::span<const std::string> own_words) {
  for (const std::string& word : own_words) {
    if (word.starts_with("--") && word.find('=') == word.size() - 1) {
      throw missing_value(word.substr(0, word.size() - 1));
    }
  }
}

}  // namespace

Options parse_command_line(const std::vector<std::string>& words) {
  Options options;
  CLI::App app;
  app.set_help_flag();
  app.prefix_command();
  for (const OptionSpec& option : option_table()) declare(app, option, options);
  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::ArgumentMismatch& error) {
    if (std::string_view(error.what()).find("override") != std::string_view::npos) {
      throw Failure(Status::bad_option, fmt::format("{}: it takes no value.", error.what()));
    }
    throw missing_value(words.back());
  } catch (const CLI::ParseError& error) {
    throw Failure(Status::bad_option, fmt::format("{}.", error.what()));
  }

  // CLI11 leaves unknown options, and the "--" that ends ours, among the program's words.
  options.command = app.remaining();
  check_values_present(std::span(words).first(words.size() - options.command.size()));
  if (!options.command.empty() && options.command.front() == "--") {
    options.command.erase(options.command.begin());
  } else if (!options.command.empty() && options.command.front().starts_with('-')) {
    throw Failure(Status::bad_option, fmt::format("unknown option {}. See gprof-lite --help.",
                                                  options.command.front()));
  }
  if (options.command.empty() && !options.help && !options.version) {
    throw Failure(Status::no_application,
                  "no application specified. Try gprof-lite ./app.out, or gprof-lite --help.");
  }
  return options;
}

}  // namespace gprof_lite::launcher
