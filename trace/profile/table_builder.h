// Fills an empty table by writing its pages, as "B-tree Pages" in SQLite's file format describes
// them. An INSERT spends several times as long on each cell, which would be most of the launcher's
// time under -o.
//
//   records ─▶ leaves, appended to the file in batches ─▶ interior pages ─▶ the table's root page
//
// A full page is written once. The pages that still grow, which are the last leaf and its
// ancestors, are copied to unused pages for each commit, and the root is overwritten last. A write
// of one page is not interrupted, so the table is whole whenever the process is killed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "trace/profile/page_file.h"

namespace gprof_lite::trace::profile {

// The table has no index. Every failure is a ProfileError.
class TableBuilder {
 public:
  static constexpr std::size_t kPageBytes = PageFile::kPageBytes;
  // Longer ones continue on overflow pages.
  static constexpr std::size_t kMaxInlineBytes = kPageBytes - 35;

  TableBuilder(PageFile& file, std::uint32_t root_page, std::uint64_t first_row_id)
      : file_(file), root_page_(root_page), next_row_(first_row_id) {}

  // A row in SQLite's record format, of two bytes or more.
  void add(std::span<const std::uint8_t> record);

  // The two halves of a commit, between which the file's header must be written. The first writes
  // all but the root, and changes nothing that a reader sees.
  void prepare();
  void commit();

 private:
  struct Child {
    std::uint32_t page;
    std::uint64_t last_row;
  };

  std::uint32_t write_overflow(std::span<const std::uint8_t> rest);
  void start_leaf();
  void write_leaves(std::size_t count);
  void add_child(std::size_t level, Child child);
  static std::vector<std::uint8_t> interior_page(std::span<const Child> children, Child last);

  PageFile& file_;
  std::uint32_t root_page_;
  std::uint64_t next_row_;
  std::uint64_t prepared_until_ = next_row_;
  std::vector<std::uint8_t> leaves_;      // those not yet written; the last is being filled
  std::vector<std::uint64_t> last_rows_;  // of each of them
  // Of the last leaf, whose cells grow down from its end.
  std::size_t cells_ = 0;
  std::size_t first_cell_ = 0;
  // The full pages that have no parent yet, from the leaves up. No level is empty.
  std::vector<std::vector<Child>> orphans_;
  // The copies of the growing pages: those that the file's root leads to, and those that the next
  // root does.
  std::vector<std::uint32_t> committed_copies_;
  std::vector<std::uint32_t> prepared_copies_;
  std::vector<std::uint8_t> prepared_root_;
};

}  // namespace gprof_lite::trace::profile
