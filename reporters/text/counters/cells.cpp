#include "reporters/text/counters/cells.h"

#include <fmt/format.h>

#include <algorithm>

namespace gprof_lite::reporters::text {
namespace {

using trace::CounterUnit;

std::uint64_t whole(double value) { return static_cast<std::uint64_t>(std::min(value, 0x1p63)); }

const Scale& rate_unit(double value) { return scale_for(whole(value), Quantity::rate); }

std::string exponent_form(double value, int room) {
  constexpr int kExactDecimals = 9;
  const int decimals = room - static_cast<int>(std::string_view("1.e+00").size());
  if (decimals > kExactDecimals) return fmt::format("{:.{}e}", value, decimals);
  std::string text;
  append_exponent_form(text, value, decimals);
  return text;
}

std::string ratio_text(double value, int room) {
  if (value >= 1000) return exponent_form(value, room);
  return fmt::format("{:.6f}", value).substr(0, static_cast<std::size_t>(room));
}

std::string level_text(std::uint64_t level) {
  constexpr std::string_view kWords[] = {"Idle", "Low",  "Low",  "Low",  "Mid", "Mid",
                                         "Mid",  "High", "High", "High", "Max"};
  return fmt::format("{} ({})", level < std::size(kWords) ? kWords[level] : "Unknown", level);
}

}  // namespace

ValueCell ValueCell::with_suffix(double value, CounterUnit unit, std::size_t width, bool csv) {
  const std::string_view ending = suffix(value, unit);
  ValueCell cell = bare(value, value, unit, width - ending.size(), csv);
  cell.text_ += ending;
  return cell;
}

ValueCell ValueCell::bare(double value, double largest, CounterUnit unit, std::size_t width,
                          bool csv) {
  constexpr std::size_t kMaxDigits = 48;
  constexpr double kFirstOfElevenDigits = 1e10;
  const auto room = static_cast<int>(std::min(width, kMaxDigits));
  ValueCell cell;
  std::string& text = cell.text_;
  switch (unit) {
    case CounterUnit::count:
    case CounterUnit::bytes:
      text = csv || value < kFirstOfElevenDigits
                 ? fmt::format("{}", whole(value))
                 : exponent_form(static_cast<double>(whole(value)), room);
      break;
    case CounterUnit::ratio:
      text = csv ? fmt::format("{:.6f}", value) : ratio_text(value, room);
      break;
    case CounterUnit::percent:
      text = fmt::format("{:.{}f}", value, csv ? 6 : 2);
      break;
    case CounterUnit::bytes_per_second:
      if (csv) {
        append_csv_digits(text, whole(value), rate_unit(largest));
      } else {
        append_digits(text, whole(value), rate_unit(largest), room);
      }
      break;
    case CounterUnit::level:
      text = level_text(whole(value));
      cell.is_words_ = true;
      break;
  }
  return cell;
}

std::string_view ValueCell::suffix(double largest, CounterUnit unit) {
  if (unit == CounterUnit::bytes_per_second) return rate_unit(largest).suffix;
  return unit == CounterUnit::percent ? "%" : "";
}

}  // namespace gprof_lite::reporters::text
