#include "analysis/names.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <string_view>

#include "base/text.h"

namespace gprof_lite::analysis {
namespace {

constexpr std::size_t kMinWidth = 32;
constexpr std::string_view kDots = "...";

// Namespaces are most of the length of PyTorch's and CUB's kernel names.
std::string without_scopes(std::string_view name) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)";
  constexpr std::string_view kWord =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
  if (name.starts_with("void ")) name.remove_prefix(5);
  std::string result;
  for (std::size_t at = 0; (at = name.find("::")) != std::string_view::npos;) {
    const std::string_view before = name.substr(0, at);
    const std::size_t keep =
        before.ends_with(kAnonymous) ? at - kAnonymous.size() : before.find_last_not_of(kWord) + 1;
    // After a template or a function, as in "f()::{lambda()#1}", there is no word to drop.
    result += name.substr(0, keep == at ? at + 2 : keep);
    name.remove_prefix(at + 2);
  }
  return result.append(name);
}

std::string cut(std::string_view text, std::size_t width) {
  if (text.size() <= width) return std::string(text);
  return std::string(first_bytes(text, width - kDots.size())).append(kDots);
}

std::size_t common_prefix(std::string_view left, std::string_view right) {
  return static_cast<std::size_t>(std::ranges::mismatch(left, right).in1 - left.begin());
}

// The start of the text and, if that is not enough to tell it from a name with which it shares
// `shared` bytes, the word at which they differ.
std::string excerpt(std::string_view text, std::size_t shared, std::size_t width) {
  if (text.size() <= width || shared + 8 < width) return cut(text, width);
  const std::string head = cut(text, width / 2);
  const std::size_t word = text.substr(0, shared).find_last_of(" <(,:") + 1;
  const std::size_t from = std::max(word, shared - (width / 4));
  return head + cut(text.substr(first_bytes(text, from).size()), width - head.size());
}

}  // namespace

std::vector<std::string> shorten(const std::vector<std::string>& names, std::size_t width) {
  width = std::max(width, kMinWidth);
  std::set<std::string> taken;
  std::map<std::string_view, std::string> short_forms;
  std::multimap<std::string, std::string_view> long_names;  // by their text without scopes
  for (const std::string& name : names) {
    if (!short_forms.emplace(name, name).second) continue;
    if (name.size() <= width) {
      taken.insert(name);
    } else {
      long_names.emplace(without_scopes(name), name);
    }
  }
  // In sorted order, the most similar name is a neighbour.
  int number = 1;
  for (auto entry = long_names.begin(); entry != long_names.end(); ++entry) {
    const std::string& text = entry->first;
    std::size_t shared = 0;
    if (entry != long_names.begin()) shared = common_prefix(text, std::prev(entry)->first);
    if (const auto next = std::next(entry); next != long_names.end()) {
      shared = std::max(shared, common_prefix(text, next->first));
    }
    std::string form = excerpt(text, shared, width);
    while (!taken.insert(form).second) {
      const std::string suffix = fmt::format(" #{}", ++number);
      form = excerpt(text, shared, width - suffix.size()) + suffix;
    }
    short_forms[entry->second] = form;
  }
  std::vector<std::string> result;
  result.reserve(names.size());
  for (const std::string& name : names) result.push_back(short_forms[name]);
  return result;
}

}  // namespace gprof_lite::analysis
