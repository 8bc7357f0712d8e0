// Walks a table's pages in the file itself, as "B-tree Pages" and "Record Format" in SQLite's file
// format describe them. A SELECT spends several times as long on each cell, which would be most of
// the time of an import, and it does not notice a page that is in the wrong place or in two.
//
// No byte is trusted: what breaks the format is a ProfileError, and a walk ends at the first row or
// overflow page that repeats. So its time depends on the file's data, not on the size that it
// claims.
#pragma once

#include <endian.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

namespace gprof_lite::trace::profile {

struct Pages {
  int fd;
  std::uint32_t page_bytes;
  std::uint32_t usable_bytes;  // of each page
  std::uint64_t count;
};

class TableCursor {
 public:
  // Only the first `fields` of each row are decoded. `table` is for messages.
  TableCursor(Pages pages, std::string table, std::uint64_t root_page, std::size_t fields);

  // Moves to the next row by row id, if there is one.
  bool next();

  [[nodiscard]] std::int64_t row_id() const { return row_id_; }
  // A row lacks the fields of columns that were added after it.
  [[nodiscard]] bool has(std::size_t field) const { return field < present_; }

  // These take a field that the row has, and fail for a value of another type.
  bool read_integer(std::size_t field, std::int64_t& value) const {
    const auto [type, offset] = fields_[field];
    if (type >= kTypeBytes.size() || ((kIntegerTypes >> type) & 1U) == 0) return false;
    std::uint64_t word = 0;
    std::memcpy(&word, record_ + offset, sizeof word);
    const unsigned bytes = kTypeBytes[type];
    value = bytes == 0 ? type - kZeroType
                       : static_cast<std::int64_t>(be64toh(word)) >> (64 - 8 * bytes);
    return true;
  }
  [[nodiscard]] std::optional<double> real(std::size_t field) const;
  [[nodiscard]] std::optional<std::string_view> blob(std::size_t field) const;

 private:
  // By serial type: NULL, six sizes of integer, a real, 0, 1 and two reserved. The rest are blobs
  // if even and texts if odd.
  static constexpr std::array<std::uint8_t, 12> kTypeBytes = {0, 1, 2, 3, 4, 6, 8, 8, 0, 0, 0, 0};
  static constexpr std::uint32_t kIntegerTypes = 0b11'0111'1110;
  static constexpr std::uint32_t kRealType = 7;
  static constexpr std::uint32_t kZeroType = 8;

  // Buffers end in spare bytes, so that a few numbers can be read before their bounds are checked.
  using Buffer = std::vector<std::uint8_t>;

  struct Level {
    Buffer page;
    bool is_leaf;
    std::size_t cells;
    std::size_t next_cell;
  };
  struct Field {
    std::uint32_t type;
    std::uint32_t offset;
  };

  void read_page(std::uint64_t number, Buffer& page);
  void descend(std::uint64_t number);
  [[nodiscard]] const std::uint8_t* cell_at(const Level& level, std::size_t index) const;
  void read_cell(const Level& leaf, const std::uint8_t* cell);
  void gather_overflow(const std::uint8_t* start, std::size_t room, std::size_t bytes);
  void find_fields(std::size_t record_bytes);
  void require(bool condition) const {
    if (!condition) [[unlikely]]
      fail();
  }
  [[noreturn]] void fail() const;

  Pages pages_;
  std::string table_;
  std::unordered_set<std::size_t> overflow_pages_;  // those read so far
  std::vector<Level> levels_;  // the first `depth_` lead from the root to the current page
  std::size_t depth_ = 0;
  bool started_ = false;
  std::int64_t row_id_ = 0;
  const std::uint8_t* record_ = nullptr;
  Buffer long_record_;
  std::vector<Field> fields_;
  std::size_t present_ = 0;
};

}  // namespace gprof_lite::trace::profile
