#include "reporters/text/counter_cell.h"

#include <fmt/format.h>

#include <algorithm>

namespace gprof_lite::reporters::text {
namespace {

const Scale& rate_unit(double value) { return scale_for(whole(value), Quantity::rate); }

std::string exponent_form(double value, int room) {
  constexpr int kExactDecimals = 9;
  const int decimals = room - static_cast<int>(std::string_view("1.e+00").size());
  if (decimals > kExactDecimals) return fmt::format("{:.{}e}", value, decimals);
  std::string text;
  append_exponent_form(text, value, decimals);
  return text;
}

}  // namespace

std::string counter_text(const SectionCell& value, std::size_t width, bool csv) {
  if (!value.known()) return "";
  const std::string_view suffix = counter_suffix(value.number(), value.unit);
  return counter_digits(value.number(), value.number(), value.unit, width - suffix.size(), csv)
      .append(suffix);
}

std::string counter_digits(double value, double largest, Unit unit, std::size_t width, bool csv) {
  constexpr std::size_t kMaxDigits = 48;
  const auto room = static_cast<int>(std::min(width, kMaxDigits));
  const std::uint64_t count = whole(value);
  if (unit == Unit::percent) return fmt::format("{:.{}f}", value, csv ? 6 : 2);
  if (unit == Unit::ratio) {
    if (!csv && value >= 1000) return exponent_form(value, room);
    return fmt::format("{:.6f}", value).substr(0, csv ? SIZE_MAX : static_cast<std::size_t>(room));
  }
  if (unit == Unit::level) {
    constexpr std::string_view kWords[] = {"Idle", "Low",  "Low",  "Low",  "Mid", "Mid",
                                           "Mid",  "High", "High", "High", "Max"};
    return fmt::format("{} ({})", count < std::size(kWords) ? kWords[count] : "Unknown", count);
  }
  if (unit == Unit::bytes_per_second) {
    std::string text;
    csv ? append_csv_digits(text, count, rate_unit(largest))
        : append_digits(text, count, rate_unit(largest), room);
    return text;
  }
  constexpr double kFirstOfElevenDigits = 1e10;
  return csv || value < kFirstOfElevenDigits ? std::to_string(count)
                                             : exponent_form(static_cast<double>(count), room);
}

std::string_view counter_suffix(double largest, Unit unit) {
  if (unit == Unit::bytes_per_second) return rate_unit(largest).suffix;
  return unit == Unit::percent ? "%" : "";
}

}  // namespace gprof_lite::reporters::text
