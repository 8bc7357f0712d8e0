#include "analysis/advice/format.h"

#include <fmt/format.h>

#include "analysis/names.h"
#include "base/units.h"

namespace gprof_lite::analysis::advice {
namespace {

constexpr std::size_t kMaxShortName = 64;

std::string three_digits(std::uint64_t value, Quantity kind) {
  const Scale& unit = scale_for(value, kind);
  const double number = static_cast<double>(value) * unit.factor;
  int decimals = 0;
  if (!unit.whole && number < 99.95) decimals = number < 9.995 ? 2 : 1;
  return fmt::format("{:.{}f}{}", number, decimals, unit.suffix);
}

}  // namespace

std::string format_time(trace::Nanoseconds time) { return three_digits(time, Quantity::time); }
std::string format_size(std::uint64_t bytes) { return three_digits(bytes, Quantity::size); }

std::string format_rate(double bytes_per_nanosecond) {
  return fmt::format("{:.1f}GB/s", bytes_per_nanosecond * 1e9 * 0x1p-30);
}

std::string short_name(std::string_view name) {
  return shorten({std::string(name)}, kMaxShortName).front();
}

std::string short_kernel_name(std::string_view symbol) {
  return short_name(kernel_name(std::string(symbol), true));
}

}  // namespace gprof_lite::analysis::advice
