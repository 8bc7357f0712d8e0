#include "launcher/suggestion.h"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

#include "launcher/options.h"

namespace gprof_lite::launcher {
namespace {

// Hyphen-minus; hyphen, non-breaking hyphen, figure, en and em dash, bar; minus; small and wide
// forms.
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

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t at = 1; at < row.size(); ++at) {
      const bool same = std::tolower(static_cast<unsigned char>(letter)) == to[at - 1];
      const std::size_t best = std::min({diagonal + (same ? 0 : 1), row[at] + 1, row[at - 1] + 1});
      diagonal = row[at];
      row[at] = best;
    }
  }
  return row.back();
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
  std::optional<std::string> best;
  std::size_t least = 3 + (name.size() / 8);
  for (const OptionSpec& option : option_table()) {
    const std::string_view known = option.long_name().substr(2);
    std::size_t distance = edit_distance(name, known);
    // An abbreviation, or a name with its first words left out.
    if (known.starts_with(name) || known.ends_with(name)) {
      distance = std::min<std::size_t>(distance, 2);
    }
    if (distance < least) {
      least = distance;
      best = option.long_name();
    }
  }
  return best;
}

}  // namespace gprof_lite::launcher
