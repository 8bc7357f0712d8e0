#include "reporters/text/table.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace gprof_lite::reporters::text {
namespace {

constexpr std::string_view kGap = "  ";

std::optional<Quantity> quantity_of(Content content) {
  if (content == Content::time) return Quantity::time;
  if (content == Content::size) return Quantity::size;
  if (content == Content::rate) return Quantity::rate;
  return std::nullopt;
}

// A spreadsheet runs a cell that starts with these. Tabs and returns are replaced anyway.
bool starts_formula(std::string_view text) {
  return !text.empty() && (text[0] == '=' || text[0] == '+' || text[0] == '-' || text[0] == '@');
}

void append_quoted(std::string& out, std::string_view text) {
  out += '"';
  if (starts_formula(text)) out += '\'';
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
    const Scale* unit = column.content == Content::time ? fixed_unit(style.time_unit) : nullptr;
    const std::optional<Quantity> kind = quantity_of(column.content);
    if (unit == nullptr && kind && has_unit_row_) unit = &scale_for(column.largest, *kind);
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
  std::vector<Cell> cells(columns_.back().index + 1, Formatted{""});
  for (const Shown& shown : columns_) {
    if (shown.unit != nullptr) cells[shown.index] = Formatted{shown.unit->suffix};
    if (shown.column.content == Content::percent) cells[shown.index] = Formatted{"%"};
  }
  append_row(out, cells);
  out.resize(out.find_last_not_of(" \n") + 1);
  out += '\n';
}

void Table::append_row(std::string& out, std::span<const Cell> cells) const {
  if (style_.csv) {
    append_csv_row(out, cells);
    return;
  }
  for (const Shown& shown : columns_) {
    if (&shown != columns_.data()) out += kGap;
    const std::size_t start = out.size();
    append_cell(out, shown, cells[shown.index]);
    const std::size_t size = out.size() - start;
    if (size < shown.column.width) out.insert(start, shown.column.width - size, ' ');
  }
  out += '\n';
}

// Most of a trace's time is spent on short cells, so the usual kinds are buffered on the stack.
void Table::append_csv_row(std::string& out, std::span<const Cell> cells) const {
  constexpr std::size_t kLongestCell = 2 * kLongestNumber;
  std::array<char, 8 * kLongestCell> buffer;
  char* at = buffer.data();
  const auto flush = [&] {
    out.append(buffer.data(), static_cast<std::size_t>(at - buffer.data()));
    at = buffer.data();
  };
  for (const Shown& shown : columns_) {
    if (at + kLongestCell > buffer.data() + buffer.size()) flush();
    const Cell& cell = cells[shown.index];
    const auto* words = std::get_if<std::string_view>(&cell);
    if (const auto* number = std::get_if<std::uint64_t>(&cell)) {
      at = shown.unit != nullptr ? write_csv_digits(at, *number, *shown.unit)
                                 : write_whole(at, *number);
    } else if (words != nullptr && words->size() <= kLongestNumber &&
               is_printable_ascii<'"'>(*words) && !starts_formula(*words)) {
      *at++ = '"';
      at = std::ranges::copy(*words, at).out;
      *at++ = '"';
    } else if (!std::holds_alternative<std::monostate>(cell)) {
      flush();
      append_cell(out, shown, cell);
    }
    *at++ = ',';
  }
  flush();
  out.back() = '\n';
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
  } else if (const auto* formatted = std::get_if<Formatted>(&cell)) {
    out += formatted->text;
  } else {
    out += '-';
  }
}

void Table::append_number(std::string& out, const Shown& shown, std::uint64_t value) const {
  const std::optional<Quantity> kind = quantity_of(shown.column.content);
  const auto width = static_cast<int>(shown.column.width);
  if (!kind) {
    append_whole(out, value);
  } else if (shown.unit == nullptr) {
    const Scale& unit = scale_for(value, *kind);
    append_digits(out, value, unit, width - static_cast<int>(unit.suffix.size()));
    out += unit.suffix;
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
