// Quantities and names formatted for use in a sentence.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "trace/events.h"

namespace gprof_lite::analysis::advice {

// Each to three digits.
std::string format_time(trace::Nanoseconds time);
std::string format_size(std::uint64_t bytes);
std::string format_rate(double bytes_per_nanosecond);

// Short enough to leave room for the rest of a line.
std::string short_name(std::string_view name);
// Without scopes, template arguments, parameters or ABI tags.
std::string short_kernel_name(std::string_view symbol);

}  // namespace gprof_lite::analysis::advice
