#include "common/options.h"

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <system_error>
#include <utility>

#include "common/errors.h"
#include "common/text.h"

namespace samples {
namespace {

template <typename Number>
Number parse_number(std::string_view name, std::string_view text, const char* kind, Number min,
                    Number max) {
  Number value{};
  const auto result = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool in_range = value >= min && value <= max;  // False for NaN too.
  if (result.ec != std::errc() || result.ptr != text.data() + text.size() || !in_range) {
    throw UsageError(
        concat(name, " needs ", kind, " from ", min, " to ", max, ", not '", text, "'."));
  }
  return value;
}

template <typename Number>
std::string with_range(const std::string& help, Number min, Number max, Number initial) {
  return concat(help, " (", min, " to ", max, "; default ", initial, ")");
}

}  // namespace

OptionParser::OptionParser(std::string program, std::string description)
    : program_(std::move(program)), description_(std::move(description)) {}

void OptionParser::add_flag(const std::string& name, bool& target, const std::string& help) {
  options_.push_back({name, "", help, [&target](std::string_view) { target = true; }});
}

void OptionParser::add_integer(const std::string& name, int& target, int min, int max,
                               const std::string& help) {
  const auto store = [&target, name, min, max](std::string_view text) {
    target = parse_number(name, text, "a whole number", min, max);
  };
  options_.push_back({name, "N", with_range(help, min, max, target), store});
}

void OptionParser::add_real(const std::string& name, double& target, double min, double max,
                            const std::string& help) {
  const auto store = [&target, name, min, max](std::string_view text) {
    target = parse_number(name, text, "a number", min, max);
  };
  options_.push_back({name, "X", with_range(help, min, max, target), store});
}

void OptionParser::add_choice(const std::string& name, std::string& target,
                              const std::vector<std::string>& choices, const std::string& help) {
  std::string listed;
  for (const std::string& choice : choices) {
    listed += listed.empty() ? "" : ", ";
    listed += choice;
  }
  const auto store = [&target, name, choices, listed](std::string_view text) {
    if (std::ranges::find(choices, text) == choices.end()) {
      throw UsageError(concat(name, " needs one of ", listed, ", not '", text, "'."));
    }
    target = text;
  };
  options_.push_back({name, "WORD", concat(help, " (", listed, "; default ", target, ")"), store});
}

bool OptionParser::parse(int argc, char** argv) const {
  for (int i = 1; i < argc; ++i) {
    const std::string_view argument = argv[i];
    if (argument == "-h" || argument == "--help") {
      print_help();
      return false;
    }
    const std::size_t equals = argument.find('=');
    const bool has_value = equals != std::string_view::npos;
    const Option& option = find(argument.substr(0, equals));
    if (option.placeholder.empty()) {
      if (has_value) {
        throw UsageError(option.name + " takes no value.");
      }
      option.store({});
    } else if (has_value) {
      option.store(argument.substr(equals + 1));
    } else if (++i < argc) {
      option.store(argv[i]);
    } else {
      throw UsageError(option.name + " needs a value.");
    }
  }
  return true;
}

const OptionParser::Option& OptionParser::find(std::string_view name) const {
  for (const Option& option : options_) {
    if (option.name == name) {
      return option;
    }
  }
  throw UsageError(concat("unknown option '", name, "'."));
}

void OptionParser::print_help() const {
  const auto print_row = [](const std::string& usage, const std::string& help) {
    std::printf("  %-20s %s\n", usage.c_str(), help.c_str());
  };
  std::printf("Usage: %s [options]\n\n%s\n\nOptions:\n", program_.c_str(), description_.c_str());
  for (const Option& option : options_) {
    print_row(concat(option.name, ' ', option.placeholder), option.help);
  }
  print_row("-h, --help", "Print this help and exit");
}

}  // namespace samples
