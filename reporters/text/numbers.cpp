#include "reporters/text/numbers.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

namespace gprof_lite::reporters::text {
namespace {

struct Unit {
  std::string_view suffix;
  double factor;  // nvprof multiplies; dividing would change the last digit of some halfway cases
};
using Units = std::array<Unit, 4>;

constexpr Units kTimeUnits = {{{"ns", 1}, {"us", 1e-3}, {"ms", 1e-6}, {"s", 1e-9}}};
constexpr Units kSizeUnits = {{{"B", 1}, {"KB", 0x1p-10}, {"MB", 0x1p-20}, {"GB", 0x1p-30}}};

// Halves go up, where printf would go by the binary value.
double rounded(double value, int decimals) {
  const double scale = std::pow(10.0, decimals);
  return std::floor((value * scale) + 0.5) / scale;
}

std::string exponent_form(double value, int decimals) {
  int exponent = 0;
  for (; value >= 10; ++exponent) value /= 10;
  return fmt::format("{:.{}e}", rounded(value, decimals) * std::pow(10.0, exponent), decimals);
}

std::string digits(double value, bool whole, int room, int width) {
  // The wide cells of unified memory totals get no decimals, though they have the room.
  if (value >= 1000) return exponent_form(value, width > 8 ? 0 : std::max(room - 6, 0));
  std::string integer = std::to_string(static_cast<int>(value));
  if (whole) return integer;
  const int decimals = std::min(6, room - 1 - static_cast<int>(integer.size()));
  return fmt::format("{:.{}f}", rounded(value, decimals), decimals)
      .substr(0, static_cast<std::size_t>(room));
}

}  // namespace

std::string quantity(std::uint64_t value, Quantity kind, int width) {
  const Units& units = kind == Quantity::time ? kTimeUnits : kSizeUnits;
  const auto number = static_cast<double>(value);
  std::size_t index = 0;
  while (index + 1 < units.size() && number * units[index].factor >= 1000) ++index;
  const Unit& unit = units[index];
  const int room = width - static_cast<int>(unit.suffix.size());
  return digits(number * unit.factor, index == 0, room, width).append(unit.suffix);
}

}  // namespace gprof_lite::reporters::text
