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

CounterCell CounterCell::with_suffix(const SectionCell& value, std::size_t width, bool csv) {
  if (!value.known()) return {};
  const std::string_view ending = suffix(value.number(), value.unit);
  CounterCell cell = bare(value.number(), value.number(), value.unit, width - ending.size(), csv);
  cell.text_ += ending;
  return cell;
}

CounterCell CounterCell::bare(double value, double largest, Unit unit, std::size_t width,
                              bool csv) {
  constexpr std::size_t kMaxDigits = 48;
  constexpr double kFirstOfElevenDigits = 1e10;
  const auto room = static_cast<int>(std::min(width, kMaxDigits));
  CounterCell cell;
  std::string& text = cell.text_;
  switch (unit) {
    case Unit::ratio:
      text = csv ? fmt::format("{:.6f}", value) : ratio_text(value, room);
      break;
    case Unit::percent:
      text = fmt::format("{:.{}f}", value, csv ? 6 : 2);
      break;
    case Unit::bytes_per_second:
      if (csv) {
        append_csv_digits(text, whole(value), rate_unit(largest));
      } else {
        append_digits(text, whole(value), rate_unit(largest), room);
      }
      break;
    case Unit::level:
      text = level_text(whole(value));
      cell.is_words_ = true;
      break;
    default:
      text = csv || value < kFirstOfElevenDigits
                 ? fmt::format("{}", whole(value))
                 : exponent_form(static_cast<double>(whole(value)), room);
      break;
  }
  return cell;
}

std::string_view CounterCell::suffix(double largest, Unit unit) {
  if (unit == Unit::bytes_per_second) return rate_unit(largest).suffix;
  return unit == Unit::percent ? "%" : "";
}

}  // namespace gprof_lite::reporters::text
