// The lines around the tables.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/text.h"
#include "reporters/print.h"

namespace gprof_lite::reporters::text {

// The pid of the process that a line is about, if any.
using Subject = std::optional<std::uint32_t>;

// "==PID== text" or "======== text", made printable, with a newline.
inline std::string message_line(Subject subject, std::string_view text) {
  return (subject ? "==" + std::to_string(*subject) + "== " : "======== ") + printable(text) + '\n';
}

inline std::string error_line(std::string_view text) {
  return message_line(std::nullopt, "Error: " + std::string(text));
}

inline std::string label_of(const Warning& warning) {
  return warning.is_note() ? "Note: " : "Warning: ";
}

inline std::string warning_lines(Subject subject, std::span<const Warning> warnings) {
  std::string lines;
  for (const Warning& each : warnings)
    lines += message_line(subject, label_of(each) + each.message);
  return lines;
}

inline std::string device_line(std::string_view device) {
  return "Device \"" + printable(device) + "\"\n";
}

}  // namespace gprof_lite::reporters::text
