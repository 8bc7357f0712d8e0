// The lines around the tables.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "reporters/print.h"

namespace gprof_lite::reporters::text {

// Whom a line is about: a process, or none.
using Subject = std::optional<std::uint32_t>;

// "==PID== text" or "======== text", made printable, with a newline.
std::string message_line(Subject subject, std::string_view text);
std::string error_line(std::string_view text);
std::string warning_lines(Subject subject, std::span<const Warning> warnings);

}  // namespace gprof_lite::reporters::text
