// The units in which times, sizes and rates are printed. They are nvprof's.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace gprof_lite {

// Counted in nanoseconds, bytes, and bytes per second.
enum class Quantity : std::uint8_t { time, size, rate };

struct Scale {
  std::string_view suffix;
  double factor;  // nvprof multiplies; dividing would change the last digit of some halfway cases
  bool whole = false;
  double exponent_from = 1000;
};

// In the order of Quantity.
inline constexpr std::array<Scale, 4> kScales[] = {
    {{{"ns", 1, true}, {"us", 1e-3}, {"ms", 1e-6}, {"s", 1e-9}}},
    {{{"B", 1, true}, {"KB", 0x1p-10}, {"MB", 0x1p-20}, {"GB", 0x1p-30}}},
    {{{"B/s", 1, false, 1e4},
      {"KB/s", 0x1p-10, false, 1e4},
      {"MB/s", 0x1p-20, false, 1e4},
      {"GB/s", 0x1p-30, false, 1e4}}},
};

// The first unit that brings the value below 1000, or else the largest.
inline const Scale& scale_for(std::uint64_t value, Quantity kind) {
  const std::array<Scale, 4>& units = kScales[static_cast<std::size_t>(kind)];
  std::size_t index = 0;
  while (index + 1 < units.size() && static_cast<double>(value) * units[index].factor >= 1000)
    ++index;
  return units[index];
}

}  // namespace gprof_lite
