#include "reporters/text/table.h"

#include <fmt/format.h>

#include "reporters/text/numbers.h"

namespace gprof_lite::reporters::text {
namespace {

constexpr std::string_view kGap = "  ";

std::string cell_text(const Column& column, const Cell& cell) {
  if (std::holds_alternative<std::monostate>(cell)) return "-";
  switch (column.content) {
    case Content::count:
      return std::to_string(std::get<std::uint64_t>(cell));
    case Content::percent:
      return fmt::format("{:.2f}%", std::get<double>(cell));
    case Content::time:
      return quantity(std::get<std::uint64_t>(cell), Quantity::time, column.width);
    case Content::size:
      return quantity(std::get<std::uint64_t>(cell), Quantity::size, column.width);
    case Content::words:
      break;
  }
  return std::string(std::get<std::string_view>(cell));
}

template <class TextAt>
std::string line(std::span<const Column> columns, const TextAt& text_at) {
  std::string result;
  for (std::size_t index = 0; index < columns.size(); ++index) {
    const auto text = text_at(index);
    const auto width = static_cast<std::size_t>(columns[index].width);
    if (index > 0) result += kGap;
    if (text.size() < width) result.append(width - text.size(), ' ');
    result += text;
  }
  return result + '\n';
}

}  // namespace

std::string header_line(std::span<const Column> columns) {
  return line(columns, [&](std::size_t index) { return columns[index].title; });
}

std::string row_line(std::span<const Column> columns, std::span<const Cell> cells) {
  return line(columns, [&](std::size_t index) { return cell_text(columns[index], cells[index]); });
}

std::size_t last_column_offset(std::span<const Column> columns) {
  std::size_t offset = 0;
  for (const Column& column : columns.first(columns.size() - 1)) {
    offset += static_cast<std::size_t>(column.width) + kGap.size();
  }
  return offset;
}

}  // namespace gprof_lite::reporters::text
