// A stable sort of any number of rows in bounded memory: sorted runs in a Scratch, merged as they
// are read. SQLite's ORDER BY would decode and sort the table again for every replay.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include "trace/profile/scratch.h"

namespace gprof_lite::trace::profile {

// The part that does not depend on the type of the rows, which are `row_bytes` each.
class SortedRuns {
 public:
  SortedRuns(Scratch& scratch, std::size_t row_bytes)
      : scratch_(&scratch), entry_bytes_(sizeof(std::uint64_t) + row_bytes) {}

  void add(std::uint64_t key, const void* row);
  // Call it after the last add.
  void seal();

  [[nodiscard]] bool empty() const { return runs_.empty(); }

  // Returns the rows by key; those with equal keys in the order in which they were added.
  class Cursor {
   public:
    explicit Cursor(const SortedRuns& rows);

    [[nodiscard]] bool done() const { return heads_.empty(); }
    [[nodiscard]] std::uint64_t key() const { return heads_.front().first; }
    void take(void* row);

   private:
    struct Reader {
      std::uint64_t offset;  // of what is not in the buffer yet
      std::uint64_t end;
      std::vector<std::byte> buffer;
      std::size_t next;
    };

    std::uint64_t next_key(Reader& reader) const;

    const SortedRuns* rows_;
    std::size_t buffer_bytes_;
    std::vector<Reader> readers_;
    std::vector<std::pair<std::uint64_t, std::size_t>> heads_;  // a heap of key and run
  };

 private:
  struct Run {
    std::uint64_t offset;
    std::uint64_t end;
  };

  void write_run();

  Scratch* scratch_;
  std::size_t entry_bytes_;  // a key, then a row
  std::vector<std::byte> pending_;
  std::vector<std::pair<std::uint64_t, std::size_t>> order_;  // each one's key and offset
  std::vector<std::byte> sorted_;
  std::vector<Run> runs_;
};

template <class Row>
class SortedRows {
  static_assert(std::is_trivially_copyable_v<Row>);

 public:
  explicit SortedRows(Scratch& scratch) : runs_(scratch, sizeof(Row)) {}

  void add(std::uint64_t key, const Row& row) { runs_.add(key, &row); }
  void seal() { runs_.seal(); }
  [[nodiscard]] bool empty() const { return runs_.empty(); }

  class Cursor : public SortedRuns::Cursor {
   public:
    explicit Cursor(const SortedRows& rows) : SortedRuns::Cursor(rows.runs_) {}

    Row next() {
      Row row;
      take(&row);
      return row;
    }
  };

  void for_each(const auto& use) const {
    for (Cursor cursor(*this); !cursor.done();) use(cursor.next());
  }

 private:
  SortedRuns runs_;
};

}  // namespace gprof_lite::trace::profile
