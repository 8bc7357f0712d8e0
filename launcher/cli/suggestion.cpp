#include "launcher/cli/suggestion.h"

#include <algorithm>

#include "base/spelling.h"
#include "launcher/cli/options.h"

namespace gprof_lite::launcher {
namespace {

// Hyphen-minus; hyphen, non-breaking hyphen, figure, en and em dash, bar; minus; small, wide forms.
constexpr std::string_view kDashes[] = {"-",      "\u2010", "\u2011", "\u2012", "\u2013",
                                        "\u2014", "\u2015", "\u2212", "\uFE63", "\uFF0D"};

std::size_t dash_length(std::string_view text) {
  for (const std::string_view dash : kDashes) {
    if (text.starts_with(dash)) return dash.size();
  }
  return 0;
}

// Without its leading dashes and its value, and with plain dashes between its words.
std::string bare_name(std::string_view word) {
  std::string name;
  for (word = word.substr(0, word.find('=')); !word.empty();) {
    const std::size_t dash = word.front() == '_' ? 1 : dash_length(word);
    if (dash == 0 || !name.empty()) name += dash == 0 ? word.front() : '-';
    word.remove_prefix(std::max<std::size_t>(dash, 1));
  }
  return name;
}

bool is_short_option(char letter) {
  return std::ranges::any_of(option_table(), [letter](const OptionSpec& option) {
    return letter != '-' && option.names[1] == letter;
  });
}

}  // namespace

bool looks_like_option(std::string_view word) { return dash_length(word) > 0; }

std::optional<std::string> suggest_option(std::string_view word) {
  const std::string name = bare_name(word.substr(0, 200));
  if (name.size() <= 2) {
    if (name.empty() || !std::ranges::all_of(name, is_short_option)) return std::nullopt;
    return '-' + name;
  }
  NearestName nearest(name);
  for (const OptionSpec& option : option_table()) nearest.consider(option.long_name().substr(2));
  if (nearest.best().empty()) return std::nullopt;
  return "--" + std::string(nearest.best());
}

}  // namespace gprof_lite::launcher
