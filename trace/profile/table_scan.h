// Reads a table from first row to last, and checks every cell.
#pragma once

#include <array>
#include <concepts>
#include <limits>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "trace/profile/database_schema.h"
#include "trace/profile/findings.h"
#include "trace/profile/rows.h"

namespace gprof_lite::trace::profile {

// It uses no index, so its time is linear in the table's size whatever the file holds.
class TableScan {
 public:
  TableScan(const DatabaseSchema& schema, std::string table, const std::vector<ColumnUse>& uses,
            Findings& findings);

  // Advances one row without reading it.
  bool step();

  // Fills in the next row that is valid, and counts those that are not.
  template <class Row>
  bool next(Row& row) {
    while (step()) {
      row = {};
      row.fields(*this);
      if (valid_) return true;
    }
    return false;
  }

  // Adds the counts to the findings, and returns whether the table was read with no row left out.
  bool finish();

  template <std::integral Number>
  void operator()(std::string_view /*name*/, Number& field, Constraint constraint) {
    const std::int64_t value = next_integer();
    const bool is_amount = constraint.meaning == Constraint::Meaning::amount ||
                           constraint.meaning == Constraint::Meaning::time;
    if (fits<Number>(value) && (!is_amount || value >= 0) &&
        (constraint.max == 0 || std::cmp_less_equal(value, constraint.max))) {
      field = static_cast<Number>(value);
    } else {
      note(kOutOfRange);
    }
  }

  template <class Kind>
    requires std::is_enum_v<Kind>
  void operator()(std::string_view /*name*/, Kind& field, Constraint /*constraint*/) {
    const std::int64_t value = next_integer();
    if (value >= 0 && value <= static_cast<std::int64_t>(last_of(field))) {
      field = static_cast<Kind>(value);
    } else {
      note(requires { Kind::unknown; } ? kUnknownKind : kOutOfRange);
    }
  }

  void operator()(std::string_view name, double& field, Constraint constraint);

  template <class Word, std::size_t Count>
  void operator()(std::string_view /*name*/, std::array<Word, Count>& field,
                  Constraint constraint) {
    read_blob(field.data(), sizeof field, constraint.meaning == Constraint::Meaning::list);
  }

 private:
  // The first two drop the row.
  enum Fault : std::uint8_t { kWrongType, kOutOfRange, kUnknownKind, kShortBlob, kFaults };

  struct Cell {
    std::string_view name;
    std::size_t field;  // in the row, or one of the next two
    std::optional<std::int64_t> default_value;
    std::array<std::uint64_t, kFaults> faults;
  };
  static constexpr std::size_t kAbsent = SIZE_MAX;
  static constexpr std::size_t kRowId = SIZE_MAX - 1;

  // nvprof stores an unsigned number as the signed one with its bits, so both readings fit.
  template <class Number>
  static bool fits(std::int64_t value) {
    if constexpr (sizeof(Number) == sizeof value) {
      return true;
    } else {
      return value >= std::numeric_limits<std::make_signed_t<Number>>::min() &&
             value <= std::numeric_limits<std::make_unsigned_t<Number>>::max();
    }
  }

  // These return 0 for a cell that is absent or invalid.
  [[gnu::always_inline]] std::int64_t next_integer() {
    const std::size_t field = (next_cell_++)->field;
    std::int64_t value = 0;
    if (field == kAbsent) return 0;
    if (cursor_ && cursor_->has(field) && cursor_->read_integer(field, value)) [[likely]]
      return value;
    return unusual_integer();
  }
  std::int64_t unusual_integer();
  void read_blob(void* field, std::size_t bytes, bool may_be_short);
  void note(Fault fault);

  std::string table_;
  Findings& findings_;
  std::vector<Cell> cells_;
  std::optional<TableCursor> cursor_;  // none if the table is missing or lacks a required column
  Cell* next_cell_ = nullptr;
  bool valid_ = true;
  bool lost_rows_ = false;
};

// Calls use(row) for each valid row. Returns whether the table is there and none was left out.
template <class Row>
bool scan_table(const DatabaseSchema& schema, const std::string& table, Findings& findings,
                auto use) {
  TableScan rows(schema, table, columns_of<Row>(), findings);
  for (Row row{}; rows.next(row);) use(row);
  return rows.finish();
}

}  // namespace gprof_lite::trace::profile
