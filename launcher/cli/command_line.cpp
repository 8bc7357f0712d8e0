#include "launcher/cli/command_line.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <span>

#include "base/text.h"
#include "base/words.h"
#include "launcher/cli/option_checks.h"
#include "launcher/cli/suggestion.h"
#include "launcher/failure.h"
#include "launcher/process/paths.h"

namespace gprof_lite::launcher {
namespace {

using Words = std::vector<std::string>;

struct GivenOption {
  const OptionSpec* option;
  std::string value;
};

Failure missing_value(std::string_view option) {
  return {Status::missing_value, fmt::format("{} needs a value.", option)};
}

Failure unknown_option(const std::string& word) {
  const bool plain = std::ranges::all_of(word, [](char letter) { return isascii(letter) != 0; });
  const std::optional<std::string> suggestion = suggest_option(word);
  return bad_option(
      "unknown option {}.{} {}", word,
      plain ? "" : " Options are written with the plain dash, \"-\".",
      suggestion ? fmt::format("Did you mean {}?", *suggestion) : "See gprof-lite --help-all.");
}

bool is_option(std::string_view word) {
  return word.starts_with("--") || std::ranges::any_of(option_table(), [word](const auto& option) {
           return word.size() == 2 && option.names.starts_with(word);
         });
}

void apply(const GivenOption& given, Options& options) {
  const OptionSpec& option = *given.option;
  // CLI11 takes the next option as the value of one that lacks it.
  if (!option.value.empty() && (given.value.empty() || is_option(given.value))) {
    throw missing_value(option.long_name());
  }
  if (option.apply == nullptr) return;
  try {
    const Words choices = split(option.value, "|");
    const std::string value = choices.size() > 1 ? lower_case(given.value) : given.value;
    if (choices.size() > 1 && std::ranges::count(choices, value) == 0) {
      throw std::invalid_argument(fmt::format("one of {}", fmt::join(choices, ", ")));
    }
    option.apply(options, value);
  } catch (const std::invalid_argument& expected) {
    throw bad_option("{} takes {}, not \"{}\".", option.long_name(), expected.what(), given.value);
  }
}

// Two mistakes that CLI11 would read as something harmful.
void reject_ambiguous(const std::string& word) {
  // It takes the word after "--log-file=" as the value, and that word is the user's program.
  if (word.starts_with("--") && word.find('=') == word.size() - 1) {
    throw missing_value(word.substr(0, word.size() - 1));
  }
  // It takes "-output-profile" as -o with the value "utput-profile".
  for (const OptionSpec& option : option_table()) {
    if (option.long_name().substr(1) == word) throw unknown_option(word);
  }
}

// Adds the options at the start of `words`, and returns the words after them.
Words take_options(const Words& words, std::vector<GivenOption>& given) {
  CLI::App app;
  app.set_help_flag();
  app.prefix_command();
  for (const OptionSpec& option : option_table()) {
    const std::string names(option.names);
    const auto record = [&given, &option](const std::string& value) {
      given.push_back({&option, value});
    };
    if (option.value.empty()) {
      app.add_flag_callback(names, [record] { record(""); })->disable_flag_override();
    } else {
      app.add_option_function<std::string>(names, record)->trigger_on_parse();
    }
  }
  try {
    app.parse(Words(words.rbegin(), words.rend()));
  } catch (const CLI::ArgumentMismatch& error) {
    if (std::string_view(error.what()).find("override") != std::string_view::npos) {
      throw bad_option("{}: it takes no value.", error.what());
    }
    throw missing_value(words.back());
  } catch (const CLI::ParseError& error) {
    throw bad_option("{}.", error.what());
  }

  // CLI11 leaves unknown options, and the "--" that ends ours, among the program's words.
  Words rest = app.remaining();
  if (!rest.empty() && rest.front() != "--" && looks_like_option(rest.front())) {
    // Of "-sx" it leaves only "-x".
    const auto whole = std::ranges::find_if(words, [&rest](const std::string& word) {
      return looks_like_option(word) && word.ends_with(rest.front().substr(1));
    });
    throw unknown_option(whole != words.end() ? *whole : rest.front());
  }
  std::ranges::for_each(std::span(words).first(words.size() - rest.size()), reject_ambiguous);
  return rest;
}

bool is_import(const GivenOption& one) { return one.option->long_name() == "--import-profile"; }

// After -i, the words that are not options are more profiles, as when the shell expands a wildcard.
void take_more_imports(Words rest, std::vector<GivenOption>& given) {
  const OptionSpec* import = std::ranges::find_if(given, is_import)->option;
  for (bool options_ended = false; !rest.empty();) {
    const std::string word = rest.front();
    if (!options_ended && word != "--" && looks_like_option(word)) {
      rest = take_options(rest, given);
      continue;
    }
    rest.erase(rest.begin());
    if (word == "--" && !options_ended) {
      options_ended = true;
    } else if (is_program(word)) {
      throw bad_option("-i cannot be combined with a program, such as {}.", word);
    } else {
      given.push_back({import, word});
    }
  }
}

}  // namespace

Options parse_command_line(const Words& words) {
  Options options;
  std::vector<GivenOption> given;
  Words rest = take_options(words, given);
  if (std::ranges::any_of(given, is_import)) {
    take_more_imports(std::move(rest), given);
  } else {
    options.command.assign(rest.begin() + (!rest.empty() && rest[0] == "--" ? 1 : 0), rest.end());
  }
  std::vector<const OptionSpec*> specs;
  for (const GivenOption& one : given) {
    apply(one, options);
    specs.push_back(one.option);
  }
  if (!options.help && !options.version) finalize_options(options, specs);
  return options;
}

}  // namespace gprof_lite::launcher
