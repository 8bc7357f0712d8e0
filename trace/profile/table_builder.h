// Fills an empty table by writing its pages, as "B-tree Pages" in SQLite's file format describes
// them. An INSERT spends several times as long on each cell, which would be most of the launcher's
// time under -o.
//
//   records ─▶ leaves, appended to the file in batches ─▶ interior pages ─▶ the table's root page
//
// SQLite goes on writing other tables of the same file, and we take turns with it as a second
// connection would: it commits, we add pages and count them in the header, and it begins again.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "trace/profile/sqlite.h"

namespace gprof_lite::trace::profile {

// The database has pages of kPageBytes and no auto-vacuum, is within a transaction, and has no
// active statement. The table has no index. Every failure is a ProfileError.
class TableBuilder {
 public:
  static constexpr std::size_t kPageBytes = 4096;
  // Longer ones would need overflow pages.
  static constexpr std::size_t kMaxRecordBytes = kPageBytes - 35;

  TableBuilder(Database& database, std::string table)
      : database_(database), table_(std::move(table)) {}

  // A row in SQLite's record format, of two bytes or more. Row ids count from 1.
  void add(std::span<const std::uint8_t> record);

  // Until this, the table is empty to SQLite.
  void finish();

 private:
  struct Child {
    std::uint32_t page;
    std::uint64_t last_row;
  };

  void start_leaf();
  void write_leaves();
  void add_child(std::size_t level, Child child);
  void write_interior(std::size_t level, std::size_t children);
  void write_root(std::span<const std::uint8_t> page);
  static std::vector<std::uint8_t> interior_page(std::span<const Child> children);

  Database& database_;
  std::string table_;
  std::uint64_t rows_ = 0;
  std::vector<std::uint8_t> leaves_;      // those not yet written; the last is being filled
  std::vector<std::uint64_t> last_rows_;  // of each of them
  // Of the last leaf, whose cells grow down from its end.
  std::size_t cells_ = 0;
  std::size_t first_cell_ = 0;
  // The written pages that have no parent yet, from the leaves up.
  std::vector<std::vector<Child>> orphans_;
};

}  // namespace gprof_lite::trace::profile
