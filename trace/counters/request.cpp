// Each scope is a line of words: "d0" for a device, and "m", "e" or "r" before a counter's name.
// The kernels come last, after a "k", and may hold spaces.

#include "trace/counters/request.h"

#include "base/words.h"

namespace gprof_lite::trace::counters {
namespace {

constexpr std::string_view kKindLetters = "mer";  // in the order of CounterKind

}  // namespace

std::string to_text(const Request& request) {
  std::string text;
  for (const Scope& scope : request) {
    for (const std::uint32_t device : scope.devices) text += 'd' + std::to_string(device) + ' ';
    for (const Wanted& counter : scope.counters) {
      text += kKindLetters[static_cast<std::size_t>(counter.kind)] + counter.name + ' ';
    }
    text += 'k' + scope.kernels + '\n';
  }
  return text;
}

Request request_from_text(std::string_view text) {
  Request request;
  for (const std::string& line : split(text, "\n")) {
    const std::size_t kernels = (' ' + line).find(" k");
    if (kernels == std::string::npos) continue;
    Scope& scope = request.emplace_back(Scope{.kernels = line.substr(kernels + 1)});
    for (const std::string& word : split_words(line.substr(0, kernels))) {
      if (const std::size_t kind = kKindLetters.find(word[0]); kind != std::string_view::npos) {
        scope.counters.push_back({static_cast<CounterKind>(kind), word.substr(1)});
      } else {
        scope.devices.push_back(parse_number<std::uint32_t>(word.substr(1)).value_or(0));
      }
    }
  }
  return request;
}

}  // namespace gprof_lite::trace::counters
