#include "reporters/text/table.h"

#include <algorithm>

#include "reporters/names.h"
#include "reporters/text/messages.h"

namespace gprof_lite::reporters::text {
namespace {

constexpr std::string_view kGap = "  ";

std::optional<Quantity> quantity_of(Content content) {
  if (content == Content::time) return Quantity::time;
  if (content == Content::size) return Quantity::size;
  if (content == Content::rate) return Quantity::rate;
  return std::nullopt;
}

void append_quoted(std::string& out, std::string_view text) {
  out += '"';
  // A spreadsheet would run these as formulas, and a tab or a return too if they were not replaced.
  if (!text.empty() && std::string_view("=+-@").find(text[0]) != std::string_view::npos)
    out += '\'';
  for (std::size_t quote = 0; (quote = text.find('"')) != std::string_view::npos;) {
    append_printable(out, text.substr(0, quote));
    out += "\"\"";
    text.remove_prefix(quote + 1);
  }
  append_printable(out, text);
  out += '"';
}

}  // namespace

Table::Table(std::span<const Column> columns, const Style& style)
    : style_(style), has_unit_row_(style.csv || style.time_unit != TimeUnit::automatic) {
  for (std::size_t index = 0; index < columns.size(); ++index) {
    const Column& column = columns[index];
    if (!column.shown) continue;
    const Unit* unit = column.content == Content::time ? fixed_unit(style.time_unit) : nullptr;
    const std::optional<Quantity> kind = quantity_of(column.content);
    if (unit == nullptr && kind && has_unit_row_) unit = &unit_for(column.largest, *kind);
    columns_.push_back({column, index, unit});
  }
}

void Table::append_titles(std::string& out) const {
  std::vector<Cell> cells(columns_.back().index + 1);
  for (const Shown& shown : columns_) cells[shown.index] = shown.column.title;
  append_row(out, cells);
}

void Table::append_header(std::string& out) const {
  append_titles(out);
  if (!has_unit_row_) return;
  std::vector<Cell> cells(columns_.back().index + 1, Figure{""});
  for (const Shown& shown : columns_) {
    if (shown.unit != nullptr) cells[shown.index] = Figure{shown.unit->suffix};
    if (shown.column.content == Content::percent) cells[shown.index] = Figure{"%"};
  }
  append_row(out, cells);
  out.resize(out.find_last_not_of(" \n") + 1);
  out += '\n';
}

void Table::append_row(std::string& out, std::span<const Cell> cells) const {
  for (const Shown& shown : columns_) {
    if (style_.csv) {
      if (&shown != columns_.data()) out += ',';
      append_cell(out, shown, cells[shown.index]);
      continue;
    }
    if (&shown != columns_.data()) out += kGap;
    const std::size_t start = out.size();
    append_cell(out, shown, cells[shown.index]);
    const std::size_t size = out.size() - start;
    if (size < shown.column.width) out.insert(start, shown.column.width - size, ' ');
  }
  out += '\n';
}

void Table::append_cell(std::string& out, const Shown& shown, const Cell& cell) const {
  if (const auto* number = std::get_if<std::uint64_t>(&cell)) {
    append_number(out, shown, *number);
  } else if (const auto* words = std::get_if<std::string_view>(&cell)) {
    if (style_.csv) {
      append_quoted(out, *words);
    } else {
      append_printable(out, shown.column.content == Content::label
                                ? first_bytes(*words, shown.column.width)
                                : *words);
    }
  } else if (const auto* percent = std::get_if<double>(&cell)) {
    append_fixed(out, *percent, style_.csv ? 6 : 2);
    if (!has_unit_row_) out += '%';
  } else if (const auto* figure = std::get_if<Figure>(&cell)) {
    out += figure->text;
  } else if (!style_.csv) {
    out += '-';
  }
}

void Table::append_number(std::string& out, const Shown& shown, std::uint64_t value) const {
  const std::optional<Quantity> kind = quantity_of(shown.column.content);
  const auto width = static_cast<int>(shown.column.width);
  if (!kind) {
    append_whole(out, value);
  } else if (shown.unit == nullptr) {
    const Unit& unit = unit_for(value, *kind);
    append_digits(out, value, unit, width - static_cast<int>(unit.suffix.size()));
    out += unit.suffix;
  } else if (style_.csv) {
    append_csv_digits(out, value, *shown.unit);
  } else {
    append_digits(out, value, *shown.unit, width);
  }
}

std::optional<std::size_t> Table::name_width() const {
  if (style_.csv || !style_.terminal_width) return std::nullopt;
  std::size_t offset = 0;
  for (const Shown& shown : std::span(columns_).first(columns_.size() - 1)) {
    offset += shown.column.width + kGap.size();
  }
  return *style_.terminal_width - std::min(*style_.terminal_width, offset);
}

}  // namespace gprof_lite::reporters::text
