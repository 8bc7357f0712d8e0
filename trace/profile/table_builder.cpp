#include "trace/profile/table_builder.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "trace/profile/error.h"
#include "trace/profile/file_format.h"

namespace gprof_lite::trace::profile {
namespace {

constexpr std::size_t kPageBytes = TableBuilder::kPageBytes;
constexpr std::size_t kLeavesInBatch = 128;
// An interior page has room for one more, however long their row ids.
constexpr std::size_t kMaxChildren = 256;
// SQLite keeps the page at 1 GiB for its locks.
constexpr std::uint32_t kLockPage = ((std::uint32_t{1} << 30) / kPageBytes) + 1;
constexpr std::uint32_t kMaxPages = (std::uint32_t{1} << 30) - 1;

// Offsets in the file's header.
constexpr std::size_t kChangeCounter = 24;
constexpr std::size_t kPageCount = 28;
constexpr std::size_t kCounterOfPageCount = 92;

template <std::size_t Bytes>
void put(std::uint8_t* out, std::size_t value) {
  for (std::size_t at = Bytes; at-- > 0; value >>= 8) out[at] = static_cast<std::uint8_t>(value);
}

// Both take a value below 2^56.
std::size_t varint_bytes(std::uint64_t value) {
  return (static_cast<std::size_t>(std::bit_width(value | 1)) + 6) / 7;
}

std::uint8_t* put_varint(std::uint8_t* out, std::uint64_t value) {
  for (std::size_t left = varint_bytes(value); left-- > 0;) {
    *out++ = static_cast<std::uint8_t>(((value >> (7 * left)) & 0x7F) | (left > 0 ? 0x80 : 0));
  }
  return out;
}

void put_page_header(std::uint8_t* page, std::uint8_t kind, std::size_t cells,
                     std::size_t first_cell) {
  page[0] = kind;
  put<2>(page + kCellCountOffset, cells);
  put<2>(page + 5, first_cell);
}

std::uint64_t offset_of(std::uint32_t page) { return std::uint64_t{page - 1} * kPageBytes; }

// Returns the new pages' numbers.
std::vector<std::uint32_t> append_pages(Database& database, std::span<const std::uint8_t> pages) {
  database.run("COMMIT");
  std::array<std::uint8_t, 100> header{};
  database.read_bytes(0, header);
  std::uint32_t last = read_big_endian<4>(&header[kPageCount]);
  std::vector<std::uint32_t> numbers;
  while (!pages.empty()) {
    if (last + 1 == kLockPage) ++last;
    std::size_t count = pages.size() / kPageBytes;
    if (last < kLockPage) count = std::min<std::size_t>(count, kLockPage - 1 - last);
    if (last + count > kMaxPages) throw ProfileError("it would pass SQLite's limit of 4 TiB.");
    database.write_bytes(offset_of(last + 1), pages.first(count * kPageBytes));
    pages = pages.subspan(count * kPageBytes);
    for (; count > 0; --count) numbers.push_back(++last);
  }
  // The counter tells SQLite to forget what it has cached, the number of pages included.
  const std::uint32_t changes = read_big_endian<4>(&header[kChangeCounter]) + 1;
  put<4>(&header[kChangeCounter], changes);
  put<4>(&header[kCounterOfPageCount], changes);
  put<4>(&header[kPageCount], last);
  database.write_bytes(0, header);
  database.run("BEGIN");
  return numbers;
}

}  // namespace

void TableBuilder::add(std::span<const std::uint8_t> record) {
  const std::size_t bytes = varint_bytes(record.size()) + varint_bytes(rows_ + 1) + record.size();
  if (kLeafHeaderBytes + (2 * (cells_ + 1)) + bytes > first_cell_) start_leaf();
  std::uint8_t* page = &leaves_[leaves_.size() - kPageBytes];
  first_cell_ -= bytes;
  std::uint8_t* out = put_varint(put_varint(page + first_cell_, record.size()), ++rows_);
  std::memcpy(out, record.data(), record.size());
  put<2>(page + kLeafHeaderBytes + (2 * cells_), first_cell_);
  put_page_header(page, kLeafPage, ++cells_, first_cell_);
  last_rows_.back() = rows_;
}

void TableBuilder::start_leaf() {
  if (last_rows_.size() == kLeavesInBatch) write_leaves();
  leaves_.resize(leaves_.size() + kPageBytes);
  last_rows_.emplace_back();
  cells_ = 0;
  first_cell_ = kPageBytes;
}

void TableBuilder::write_leaves() {
  const std::vector<std::uint32_t> pages = append_pages(database_, leaves_);
  for (std::size_t leaf = 0; leaf < pages.size(); ++leaf) {
    add_child(0, {pages[leaf], last_rows_[leaf]});
  }
  leaves_.clear();
  last_rows_.clear();
}

void TableBuilder::add_child(std::size_t level, Child child) {
  if (level == orphans_.size()) orphans_.emplace_back();
  orphans_[level].push_back(child);
  // Two are left for the next page, since one with a single child is corrupt.
  if (orphans_[level].size() == kMaxChildren + 2) write_interior(level, kMaxChildren);
}

void TableBuilder::write_interior(std::size_t level, std::size_t children) {
  std::vector<Child>& orphans = orphans_[level];
  const Child parent{append_pages(database_, interior_page(std::span(orphans).first(children)))[0],
                     orphans[children - 1].last_row};
  orphans.erase(orphans.begin(), orphans.begin() + static_cast<std::ptrdiff_t>(children));
  add_child(level + 1, parent);
}

std::vector<std::uint8_t> TableBuilder::interior_page(std::span<const Child> children) {
  std::vector<std::uint8_t> page(kPageBytes);
  const std::size_t cells = children.size() - 1;
  std::size_t first_cell = kPageBytes;
  for (std::size_t cell = 0; cell < cells; ++cell) {
    first_cell -= 4 + varint_bytes(children[cell].last_row);
    put<4>(&page[first_cell], children[cell].page);
    put_varint(&page[first_cell + 4], children[cell].last_row);
    put<2>(&page[kInteriorHeaderBytes + (2 * cell)], first_cell);
  }
  put_page_header(page.data(), kInteriorPage, cells, first_cell);
  put<4>(&page[kLeafHeaderBytes], children.back().page);
  return page;
}

void TableBuilder::finish() {
  if (rows_ == 0) return;
  if (orphans_.empty() && last_rows_.size() == 1) {
    write_root(leaves_);
    return;
  }
  write_leaves();
  for (std::size_t level = 0; level + 1 < orphans_.size(); ++level) {
    write_interior(level, orphans_[level].size());
  }
  write_root(interior_page(orphans_.back()));
}

void TableBuilder::write_root(std::span<const std::uint8_t> page) {
  Statement query(database_, "SELECT rootpage FROM sqlite_master WHERE name = ?");
  query.bind_text(0, table_);
  const std::int64_t root = query.step() ? query.integer(0).value_or(0) : 0;
  query.reset();
  if (root <= 1) throw std::logic_error("the database has no table " + table_);
  // Otherwise SQLite could still write its empty page there.
  database_.run("COMMIT");
  database_.write_bytes(offset_of(static_cast<std::uint32_t>(root)), page);
  database_.run("BEGIN");
}

}  // namespace gprof_lite::trace::profile
