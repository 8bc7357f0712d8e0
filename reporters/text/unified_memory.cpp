#include "reporters/text/blocks.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "reporters/text/table.h"

namespace gprof_lite::reporters::text {
namespace {

using Statistics = UnifiedMemoryStatistics;

constexpr int kWidth = 8;
constexpr int kTotalWidth = 10;

// nvprof formats this table's numbers differently from the others', which can change their last
// digit. It divides in steps, and rounds up from 0.45 of the last place.
std::string digits(std::uint64_t value, Quantity kind, const Scale& unit, int room,
                   int exponent_decimals) {
  const double step = kind == Quantity::time ? 1000 : 1024;
  auto number = static_cast<double>(value);
  for (auto divisor = std::llround(1 / unit.factor); divisor > 1; divisor /= std::llround(step))
    number /= step;
  if (number >= 1000 || (number > 0 && number < 0.01))
    return fmt::format("{:.{}e}", number, exponent_decimals);
  std::string whole = std::to_string(static_cast<int>(number));
  if (unit.whole) return whole;
  const int decimals = std::min(6, room - 1 - static_cast<int>(whole.size()));
  return fmt::format("{:.{}f}", number + (0.5 * std::pow(10.0, -decimals - 1)), decimals)
      .substr(0, static_cast<std::size_t>(room));
}

// This table has no row of units in any style: each cell has its own unit.
std::string with_unit(std::uint64_t value, Quantity kind, int width, const Style& style) {
  const Scale* fixed = kind == Quantity::time ? fixed_unit(style.time_unit) : nullptr;
  const Scale& unit = fixed != nullptr ? *fixed : scale_for(value, kind);
  std::string text;
  if (style.csv) {
    append_csv_digits(text, value, unit);
  } else if (fixed != nullptr) {
    // The suffix overflows the column.
    text = fmt::format("{:>{}}", digits(value, kind, unit, width, width - 6), width);
  } else {
    text = digits(value, kind, unit, width - static_cast<int>(unit.suffix.size()), 0);
  }
  return text.append(unit.suffix);
}

Table make_table(const Style& style) {
  const Column columns[] = {
      {"Device", Content::words, 0, style.csv},    {"Count", Content::count, kWidth},
      {"Avg Size", Content::words, kWidth},        {"Min Size", Content::words, kWidth},
      {"Max Size", Content::words, kWidth},        {"Total Size", Content::words, kTotalWidth},
      {"Total Time", Content::words, kTotalWidth}, {style.csv ? "" : "Name", Content::words, 4},
  };
  return {columns, style};
}

void append_tally(std::string& out, const Table& table, std::string_view device,
                  const Statistics::RowKind& kind, const Statistics::Tally& tally,
                  const Style& style) {
  const std::string sizes[] = {with_unit(tally.bytes / tally.count, Quantity::size, kWidth, style),
                               with_unit(tally.min_bytes, Quantity::size, kWidth, style),
                               with_unit(tally.max_bytes, Quantity::size, kWidth, style),
                               with_unit(tally.bytes, Quantity::size, kTotalWidth, style)};
  const std::string time = with_unit(tally.time, Quantity::time, kTotalWidth, style);
  std::vector<Cell> cells = {device, tally.count};
  for (const std::string& size : sizes) cells.push_back(kind.has_size ? Formatted{size} : Cell());
  cells.insert(cells.end(), {kind.has_time ? Formatted{time} : Cell(), kind.label});
  table.append_row(out, cells);
}

}  // namespace

std::string unified_memory_block(const Statistics& statistics, const ObjectNames& objects,
                                 Subject subject, const Style& style) {
  if (statistics.empty()) return "";
  std::string out = "\n";
  // nvprof prints no heading for the CPU's other totals alone.
  if (!statistics.devices().empty() || statistics.cpu_faults() > 0) {
    out += message_line(subject, "Unified Memory profiling result:");
  }
  const Table table = make_table(style);
  if (style.csv && !statistics.devices().empty()) table.append_titles(out);
  for (const auto& [id, rows] : statistics.devices()) {
    const std::string device = objects.device(id);
    if (!style.csv) {
      out += device_line(device);
      table.append_titles(out);
    }
    for (std::size_t index = 0; index < rows.size(); ++index) {
      if (rows[index].count > 0)
        append_tally(out, table, device, Statistics::kRows[index], rows[index], style);
    }
  }
  const Statistics::CpuTotals& totals = statistics.cpu_totals();
  for (std::size_t index = 0; index < totals.size(); ++index) {
    if (totals[index] > 0) {
      out += fmt::format("{}: {}\n", Statistics::kCpuTotals[index].label, totals[index]);
    }
  }
  return out;
}

}  // namespace gprof_lite::reporters::text
