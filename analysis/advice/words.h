// Quantities and names as they stand in a sentence.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "trace/events.h"

namespace gprof_lite::analysis::advice {

// Each to three digits.
std::string time_words(trace::Nanoseconds time);
std::string size_words(std::uint64_t bytes);
std::string rate_words(double bytes_a_nanosecond);

// Short enough to leave room for the rest of a line.
std::string brief(std::string_view name);
std::string kernel_words(std::string_view symbol);

}  // namespace gprof_lite::analysis::advice
