// nvprof's way of writing a quantity in a cell.
#pragma once

#include <charconv>
#include <cstdint>
#include <string>

#include "base/units.h"
#include "reporters/print.h"

namespace gprof_lite::reporters::text {

// Null unless the option names a unit.
const Scale* fixed_unit(TimeUnit option);

// Each appends the number alone: in `room` characters, or as in CSV.
void append_digits(std::string& out, std::uint64_t value, const Scale& unit, int room);
void append_csv_digits(std::string& out, std::uint64_t value, const Scale& unit);

// 0 if the whole is.
inline double percent_of(std::uint64_t part, std::uint64_t whole) {
  return whole != 0 ? 100 * static_cast<double>(part) / static_cast<double>(whole) : 0;
}

// With its unit, as in a cell of the default style.
std::string time_text(trace::Nanoseconds time);

// For a long trace's rows. These fill a buffer with kLongestNumber bytes to spare, and
// return the end of the number.
inline constexpr std::size_t kLongestNumber = 64;
char* write_csv_digits(char* out, std::uint64_t value, const Scale& unit);
inline char* write_whole(char* out, std::uint64_t value) {
  return std::to_chars(out, out + kLongestNumber, value).ptr;
}

void append_whole(std::string& out, std::uint64_t value);
// As printf would, for a value that is not negative.
void append_fixed(std::string& out, double value, int decimals);
void append_exponent_form(std::string& out, double value, int decimals);

}  // namespace gprof_lite::reporters::text
