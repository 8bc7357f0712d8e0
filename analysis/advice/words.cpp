#include "analysis/advice/words.h"

#include <fmt/format.h>

#include "analysis/names.h"
#include "analysis/shorten.h"
#include "base/units.h"

namespace gprof_lite::analysis::advice {
namespace {

constexpr std::size_t kLongestNameInWords = 64;

std::string three_digits(std::uint64_t value, Quantity kind) {
  const Scale& unit = scale_for(value, kind);
  const double number = static_cast<double>(value) * unit.factor;
  int decimals = 0;
  if (!unit.whole && number < 99.95) decimals = number < 9.995 ? 2 : 1;
  return fmt::format("{:.{}f}{}", number, decimals, unit.suffix);
}

}  // namespace

std::string time_words(trace::Nanoseconds time) { return three_digits(time, Quantity::time); }
std::string size_words(std::uint64_t bytes) { return three_digits(bytes, Quantity::size); }

std::string rate_words(double bytes_a_nanosecond) {
  return fmt::format("{:.1f}GB/s", bytes_a_nanosecond * 1e9 * 0x1p-30);
}

std::string brief(std::string_view name) {
  return shorten({std::string(name)}, kLongestNameInWords).front();
}

std::string kernel_words(std::string_view symbol) {
  return brief(kernel_name(std::string(symbol), true));
}

}  // namespace gprof_lite::analysis::advice
