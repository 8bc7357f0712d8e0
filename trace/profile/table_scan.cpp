#include "trace/profile/table_scan.h"

#include <algorithm>
#include <bit>

#include "trace/profile/schema.h"

namespace gprof_lite::trace::profile {

static_assert(std::endian::native == std::endian::little, "blobs are copied as they are");

TableScan::TableScan(const DatabaseSchema& schema, std::string table,
                     const std::vector<ColumnUse>& uses, Findings& findings)
    : table_(std::move(table)), findings_(findings) {
  if (!schema.has(table_)) return;
  const DatabaseSchema::Shape shape = schema.shape(table_);
  if (!shape.has_row_ids) {
    findings.damaged("the table " + table_ + " was made WITHOUT ROWID, so it was left out");
    return;
  }
  std::size_t fields = 0;
  for (const ColumnUse& use : uses) {
    const std::string_view name = use.name;
    if (use.presence == Constraint::Column::none) {
      cells_.push_back({name, kAbsent});
      continue;
    }
    if (const DatabaseSchema::StoredColumn* column = shape.find(name)) {
      cells_.push_back({name, column->is_row_id ? kRowId : column->field, column->default_value});
      fields = std::max(fields, column->field + 1);
      continue;
    }
    cells_.push_back({name, kAbsent});
    if (use.presence == Constraint::Column::extension ||
        use.presence == Constraint::Column::variant)
      continue;
    const std::string lack = "the table " + table_ + " lacks the column " + std::string(name);
    if (use.presence == Constraint::Column::required) {
      // An old version's table may have another layout, which is harmless if it is empty.
      if (schema.own_format() > 0 ||
          TableCursor(schema.pages(), table_, shape.root_page, 0).next()) {
        findings.damaged(lack + ", so it was left out");
      }
      return;
    }
    // We always write all of nvprof's columns, but our own tables may gain some.
    if (schema.own_format() > 0 && !table_.starts_with(kOwnPrefix))
      findings.damaged(lack + ", which was read as 0");
  }
  cursor_.emplace(schema.pages(), table_, shape.root_page, fields);
}

bool TableScan::step() {
  next_cell_ = cells_.data();
  valid_ = true;
  return cursor_ && cursor_->next();
}

bool TableScan::finish() {
  constexpr const char* kClauses[kFaults] = {
      " is NULL or of the wrong type in rows that were left out",
      " is out of range in rows that were left out",
      " is out of range in rows where it was read as unknown",
      " is too short in rows where the rest of it was read as 0",
  };
  for (const Cell& cell : cells_) {
    for (std::size_t fault = 0; fault < kFaults; ++fault) {
      if (cell.faults[fault] == 0) continue;
      findings_.damaged(table_ + "." + std::string(cell.name) + kClauses[fault],
                        cell.faults[fault]);
    }
  }
  return cursor_ && !lost_rows_;
}

std::int64_t TableScan::unusual_integer() {
  const Cell& cell = next_cell_[-1];
  if (cursor_ && cell.field == kRowId) return cursor_->row_id();
  if (cursor_ && !cursor_->has(cell.field) && cell.default_value) return *cell.default_value;
  note(kWrongType);
  return 0;
}

void TableScan::operator()(std::string_view /*name*/, double& field, Constraint /*constraint*/) {
  const std::size_t index = (next_cell_++)->field;
  const std::optional<double> value =
      cursor_ && cursor_->has(index) ? cursor_->real(index) : std::nullopt;
  if (!value) return note(kWrongType);
  if (!is_valid_value(*value)) return note(kOutOfRange);
  field = *value;
}

void TableScan::read_blob(void* field, std::size_t bytes, bool may_be_short) {
  const std::size_t index = (next_cell_++)->field;
  if (index == kAbsent) return;
  const std::optional<std::string_view> blob =
      cursor_ && cursor_->has(index) ? cursor_->blob(index) : std::nullopt;
  if (!blob) return note(kWrongType);
  if (blob->size() < bytes && !may_be_short) note(kShortBlob);
  blob->copy(static_cast<char*>(field), bytes);
}

void TableScan::note(Fault fault) {
  if (!valid_) return;  // a row that is left out counts once
  ++next_cell_[-1].faults[fault];
  if (fault == kWrongType || fault == kOutOfRange) {
    valid_ = false;
    lost_rows_ = true;
  }
}

}  // namespace gprof_lite::trace::profile
