#include "trace/counters/launch_filter.h"

#include <array>
#include <stdexcept>

namespace gprof_lite::trace::counters {
namespace {

// Masks the colons of character classes such as "[:digit:]".
std::string without_classes(std::string_view text) {
  std::string marks(text);
  for (std::size_t at = 1; at + 1 < marks.size(); ++at) {
    if (text[at] == ':' && (text[at - 1] == '[' || text[at + 1] == ']')) marks[at] = '_';
  }
  return marks;
}

// Its only colons are those of C++ namespaces.
bool is_plain_name(std::string_view text) {
  for (std::size_t at = 0; (at = text.find(':', at)) != std::string_view::npos; at += 2) {
    if (at == 0 || text.find_first_not_of(':', at) != at + 2) return false;
  }
  return true;
}

}  // namespace

LaunchFilter::LaunchFilter(std::string_view text) {
  if (text.find('\n') != std::string_view::npos) throw std::invalid_argument("one line");
  const std::string marks = without_classes(text);
  if (is_plain_name(marks)) {
    kernel_ = Field(text, true);
    return;
  }
  const std::size_t first = marks.find(':');
  const std::size_t second = marks.find(':', first + 1);
  const std::size_t last = marks.rfind(':');
  if (second == std::string_view::npos || second == last) {
    throw std::invalid_argument("NAME or CONTEXT:STREAM:NAME:INVOCATION, such as ::gemm:2");
  }
  context_ = Field(text.substr(0, first));
  stream_ = Field(text.substr(first + 1, second - first - 1));
  kernel_ = Field(text.substr(second + 1, last - second - 1), true);
  invocation_ = Field(text.substr(last + 1));
}

bool LaunchFilter::wants_kernel(const std::string& symbol, const std::string& readable) const {
  return kernel_.matches_part(readable) || kernel_.matches_part(symbol);
}

bool LaunchFilter::wants_queue(const Place& context, const Place& stream) const {
  return context_.matches_place(context) && stream_.matches_place(stream);
}

bool LaunchFilter::wants_invocation(std::uint64_t number) const {
  return invocation_.matches_number(number);
}

LaunchFilter::Field::Field(std::string_view text, bool is_name) : text_(text) {
  if (text.empty()) return;
  auto expression = std::make_unique<regex_t>();
  if (const int error = regcomp(expression.get(), text_.c_str(), REG_EXTENDED)) {
    if (is_name) return;
    std::array<char, 128> cause{};
    regerror(error, expression.get(), cause.data(), cause.size());
    throw std::invalid_argument(std::string("regular expressions (") + cause.data() + ")");
  }
  expression_.reset(expression.release(), [](regex_t* compiled) {
    regfree(compiled);
    delete compiled;
  });
}

// A name that was copied from a table has literal brackets and stars.
bool LaunchFilter::Field::matches_part(const std::string& text) const {
  return text.find(text_) != std::string::npos ||
         (expression_ && regexec(expression_.get(), text.c_str(), 0, nullptr, 0) == 0);
}

bool LaunchFilter::Field::matches_number(std::uint64_t number) const {
  if (!expression_) return true;
  const std::string digits = std::to_string(number);
  regmatch_t match{};
  return regexec(expression_.get(), digits.c_str(), 1, &match, 0) == 0 && match.rm_so == 0 &&
         static_cast<std::size_t>(match.rm_eo) == digits.size();
}

bool LaunchFilter::Field::matches_place(const Place& place) const {
  const bool is_number = text_.find_first_not_of("0123456789") == std::string::npos;
  return matches_number(place.id) ||
         (!is_number && !place.name.empty() && matches_part(place.name));
}

}  // namespace gprof_lite::trace::counters
