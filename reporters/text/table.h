// Lays out rows as nvprof does, in text or CSV.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "reporters/print.h"
#include "reporters/text/numbers.h"

namespace gprof_lite::reporters::text {

// A label is cut to its column's width in text. Any other cell that is too long pushes the rest of
// its row to the right.
enum class Content : std::uint8_t { words, label, count, percent, time, size, rate };

struct Column {
  std::string_view title;
  Content content;
  std::size_t width;
  bool shown = true;
  std::uint64_t largest = 0;  // chooses the unit, where a column has only one
};

// A number that is formatted already, which CSV does not quote.
struct Formatted {
  std::string_view text;
};

// Nothing; a count, time, size or rate; a percentage; or untrusted text, in a column of any
// content.
using Cell = std::variant<std::monostate, std::uint64_t, double, std::string_view, Formatted>;

class Table {
 public:
  Table(std::span<const Column> columns, const Style& style);

  // The titles, and the row of units where cells have none.
  void append_header(std::string& out) const;
  void append_titles(std::string& out) const;
  // Takes a cell for each column, shown or not.
  void append_row(std::string& out, std::span<const Cell> cells) const;

  // What the terminal leaves for the last column; none where names stay whole.
  [[nodiscard]] std::optional<std::size_t> name_width() const;

 private:
  struct Shown {
    Column column;
    std::size_t index;
    const Scale* unit;  // null if each cell takes its own, or the content has none
  };

  void append_csv_row(std::string& out, std::span<const Cell> cells) const;
  void append_cell(std::string& out, const Shown& shown, const Cell& cell) const;
  void append_number(std::string& out, const Shown& shown, std::uint64_t value) const;

  std::vector<Shown> columns_;
  Style style_;
  bool has_unit_row_;
};

}  // namespace gprof_lite::reporters::text
