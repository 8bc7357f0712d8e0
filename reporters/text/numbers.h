// nvprof's way of writing a quantity in a cell of fixed width.
#pragma once

#include <cstdint>
#include <string>

namespace gprof_lite::reporters::text {

enum class Quantity : std::uint8_t { time, size };

// Nanoseconds or bytes in the first unit that brings them below 1000, in at most `width` characters
// with the unit: "362.58ms", "0.9766KB", "1.2e+03s".
std::string quantity(std::uint64_t value, Quantity kind, int width);

}  // namespace gprof_lite::reporters::text
