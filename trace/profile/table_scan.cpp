#include "trace/profile/table_scan.h"

#include <bit>

namespace gprof_lite::trace::profile {

static_assert(std::endian::native == std::endian::little, "blobs are copied as they are");

TableScan::TableScan(const Catalog& catalog, std::string table, const std::vector<ColumnUse>& uses,
                     Findings& findings)
    : catalog_(catalog), table_(std::move(table)), findings_(findings) {
  if (!catalog.has(table_)) return;
  const Catalog::Shape shape = catalog.shape(table_);
  keyed_ = shape.keyed();
  std::string sql = keyed_ ? "SELECT _id_" : "SELECT 0";
  int places = 1;
  for (const auto& [name, rule] : uses) {
    const bool present = shape.has(name);
    cells_.push_back({name, present ? places++ : kAbsent, {}});
    if (present) {
      sql.append(", [").append(name).append("]");
      continue;
    }
    const std::string lack = "the table " + table_ + " lacks the column " + std::string(name);
    if (rule != Rule::optional) {
      findings.damaged(lack + ", so it was left out");
      return;
    }
    if (catalog.written_by_us()) findings.damaged(lack + ", which was read as 0");
  }
  statement_.emplace(catalog.database(), sql + " FROM main." + table_ + " NOT INDEXED");
}

bool TableScan::step() {
  if (!statement_ || !statement_->step()) return false;
  catalog_.check_row_count(++rows_);
  if (keyed_) {
    // SQLite does not notice a page that is in the wrong place, or in two.
    const std::int64_t key = statement_->integer(0).value_or(0);
    if (rows_ > 1 && key <= last_key_) fail_as_corrupt("rows of " + table_ + " are out of order");
    last_key_ = key;
  }
  next_cell_ = 0;
  sound_ = true;
  return true;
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
  return readable() && !lost_rows_;
}

void TableScan::read_blob(void* field, std::size_t bytes) {
  const int place = cells_[next_cell_++].place;
  if (place == kAbsent || !statement_) return;
  const std::optional<std::string_view> blob = statement_->blob(place);
  if (!blob) return note(kWrongType);
  if (blob->size() < bytes) note(kShortBlob);
  blob->copy(static_cast<char*>(field), bytes);
}

void TableScan::note(Fault fault) {
  if (!sound_) return;  // a row that is left out counts once
  ++cells_[next_cell_ - 1].faults[fault];
  if (fault == kWrongType || fault == kOutOfRange) {
    sound_ = false;
    lost_rows_ = true;
  }
}

}  // namespace gprof_lite::trace::profile
