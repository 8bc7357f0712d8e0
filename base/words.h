// Splitting text into words and lines, and parsing numbers.
#pragma once

#include <algorithm>
#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gprof_lite {

// Splits at each of the `separators`. Empty pieces are kept, so there is always at least one.
inline std::vector<std::string> split(std::string_view text, std::string_view separators) {
  std::vector<std::string> pieces;
  for (std::size_t start = 0; start <= text.size(); start += pieces.back().size() + 1) {
    pieces.emplace_back(text.substr(start, text.find_first_of(separators, start) - start));
  }
  return pieces;
}

// Splits at runs of white space.
inline std::vector<std::string> split_words(std::string_view text) {
  std::vector<std::string> words = split(text, " \t\n\v\f\r");
  std::erase(words, "");
  return words;
}

// Removes the first line of a paragraph that is wrapped at `width`, and returns it. Lines break
// only at spaces, so that a long path can be copied in one piece.
inline std::string_view take_wrapped_line(std::string_view& text, std::size_t width) {
  std::size_t end = text.size() <= width ? text.size() : text.rfind(' ', width);
  if (end == std::string_view::npos) end = text.find(' ');
  const std::string_view line = text.substr(0, end);
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

// Empty unless all of the text is one number. `format` is as for std::from_chars.
template <class Number>
std::optional<Number> parse_number(std::string_view text, auto... format) {
  Number number{};
  const auto [stop, error] =
      std::from_chars(text.data(), text.data() + text.size(), number, format...);
  if (error != std::errc() || stop != text.data() + text.size()) return std::nullopt;
  return number;
}

}  // namespace gprof_lite
