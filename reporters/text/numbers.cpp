#include "reporters/text/numbers.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace gprof_lite::reporters::text {
namespace {

// Halves round up, where printf would go by the binary value.
double rounded(double value, int decimals) {
  double scale = 1;
  for (int place = 0; place < decimals; ++place) scale *= 10;
  return std::floor((value * scale) + 0.5) / scale;
}

// The same digits as printf's, under any locale and several times as fast.
template <class... Arguments>
void append_chars(std::string& out, Arguments... arguments) {
  std::array<char, 64> buffer;
  char* const first = buffer.data();
  const char* const last = std::to_chars(first, first + buffer.size(), arguments...).ptr;
  out.append(first, static_cast<std::size_t>(last - first));
}

inline char* write_fixed(char* out, double value, int decimals) {
  std::uint64_t scale = 1;
  for (int place = 0; place < decimals; ++place) scale *= 10;
  // Integers give the same digits faster, unless the product's error could change the rounding.
  const double scaled = value * static_cast<double>(scale);
  const double rest =
      scaled < 1e14 ? scaled - static_cast<double>(static_cast<std::int64_t>(scaled)) : 0.5;
  if (decimals == 0 || std::abs(rest - 0.5) < 0.02) {
    return std::to_chars(out, out + kLongestNumber, value, std::chars_format::fixed, decimals).ptr;
  }
  const std::uint64_t digits = static_cast<std::uint64_t>(scaled) + (rest > 0.5 ? 1 : 0);
  char* const point = std::to_chars(out, out + (kLongestNumber / 2), digits / scale).ptr;
  // A 1, then the decimals with their zeros.
  char* const end = std::to_chars(point, out + kLongestNumber, scale + (digits % scale)).ptr;
  *point = '.';
  return end;
}

}  // namespace

const Scale* fixed_unit(TimeUnit option) {
  if (option < TimeUnit::ns) return nullptr;
  return &kScales[0][static_cast<std::size_t>(option) - static_cast<std::size_t>(TimeUnit::ns)];
}

void append_digits(std::string& out, std::uint64_t value, const Scale& unit, int room) {
  const double number = static_cast<double>(value) * unit.factor;
  if (number >= unit.exponent_from || (number > 0 && number < 0.01)) {
    append_exponent_form(out, number, std::max(room - 6, 0));
  } else if (unit.whole) {
    append_whole(out, value);
  } else {
    int whole_digits = 1;
    for (auto rest = static_cast<int>(number); rest >= 10; rest /= 10) ++whole_digits;
    const int decimals = std::min(6, room - 1 - whole_digits);
    const std::size_t end = out.size() + static_cast<std::size_t>(room);
    append_fixed(out, rounded(number, decimals), decimals);
    if (out.size() > end) out.resize(end);  // rounding has added a digit
  }
}

char* write_csv_digits(char* out, std::uint64_t value, const Scale& unit) {
  return unit.whole && value < 1000 ? write_whole(out, value)
                                    : write_fixed(out, static_cast<double>(value) * unit.factor, 6);
}

std::string time_text(trace::Nanoseconds time) {
  const Scale& unit = scale_for(time, Quantity::time);
  std::string text;
  append_digits(text, time, unit, 8 - static_cast<int>(unit.suffix.size()));
  return text.append(unit.suffix);
}

void append_csv_digits(std::string& out, std::uint64_t value, const Scale& unit) {
  std::array<char, kLongestNumber> buffer;
  out.append(buffer.data(), write_csv_digits(buffer.data(), value, unit));
}

void append_whole(std::string& out, std::uint64_t value) { append_chars(out, value); }

void append_fixed(std::string& out, double value, int decimals) {
  std::array<char, kLongestNumber> buffer;
  out.append(buffer.data(), write_fixed(buffer.data(), value, decimals));
}

void append_exponent_form(std::string& out, double value, int decimals) {
  int exponent = 0;
  for (; value >= 10; ++exponent) value /= 10;
  for (; value > 0 && value < 1; --exponent) value *= 10;
  append_chars(out, rounded(value, decimals) * std::pow(10.0, exponent),
               std::chars_format::scientific, decimals);
}

}  // namespace gprof_lite::reporters::text
