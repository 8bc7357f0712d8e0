#include "reporters/text/messages.h"

#include <fmt/format.h>

#include <bit>

#include "base/text.h"

namespace gprof_lite::reporters::text {
std::string message_line(Subject subject, std::string_view text) {
  return subject ? fmt::format("=={}== {}\n", *subject, printable(text))
                 : fmt::format("======== {}\n", printable(text));
}

std::string error_line(std::string_view text) {
  return message_line(std::nullopt, fmt::format("Error: {}", text));
}

std::string warning_lines(Subject subject, std::span<const Warning> warnings) {
  std::string lines;
  for (const Warning& warning : warnings) {
    lines += message_line(subject, "Warning: " + warning.message);
  }
  return lines;
}

}  // namespace gprof_lite::reporters::text
