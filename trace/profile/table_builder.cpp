#include "trace/profile/table_builder.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "trace/profile/file_format.h"

namespace gprof_lite::trace::profile {
namespace {

constexpr std::size_t kLeavesInBatch = 64;
// Beside its last child, an interior page has room for this many, however long their row ids.
constexpr std::size_t kMaxCells = 256;
constexpr std::size_t kOverflowBytes = TableBuilder::kPageBytes - kPageNumberBytes;

// How much of a record its leaf holds.
std::size_t inline_bytes(std::size_t record_bytes) {
  if (record_bytes <= TableBuilder::kMaxInlineBytes) return record_bytes;
  constexpr std::size_t kMin = ((TableBuilder::kPageBytes - 12) * 32 / 255) - 23;
  const std::size_t remainder = kMin + ((record_bytes - kMin) % kOverflowBytes);
  return remainder <= TableBuilder::kMaxInlineBytes ? remainder : kMin;
}

void put_page_header(std::uint8_t* page, std::uint8_t kind, std::size_t cells,
                     std::size_t first_cell) {
  page[0] = kind;
  write_big_endian<2>(page + kCellCountOffset, cells);
  write_big_endian<2>(page + 5, first_cell);
}

}  // namespace

void TableBuilder::add(std::span<const std::uint8_t> record) {
  const std::size_t held = inline_bytes(record.size());
  const bool overflows = held < record.size();
  const std::size_t bytes = varint_bytes(record.size()) + varint_bytes(next_row_) + held +
                            (overflows ? kPageNumberBytes : 0);
  if (kLeafHeaderBytes + (2 * (cells_ + 1)) + bytes > first_cell_) start_leaf();
  std::uint8_t* page = &leaves_[leaves_.size() - kPageBytes];
  first_cell_ -= bytes;
  std::uint8_t* out = write_varint(write_varint(page + first_cell_, record.size()), next_row_);
  std::memcpy(out, record.data(), held);
  if (overflows) write_big_endian<4>(out + held, write_overflow(record.subspan(held)));
  write_big_endian<2>(page + kLeafHeaderBytes + (2 * cells_), first_cell_);
  put_page_header(page, kLeafPage, ++cells_, first_cell_);
  last_rows_.back() = next_row_++;
}

// Returns the first page of the chain.
std::uint32_t TableBuilder::write_overflow(std::span<const std::uint8_t> rest) {
  const std::uint32_t first = file_.allocate();
  for (std::uint32_t number = first; !rest.empty();) {
    std::array<std::uint8_t, kPageBytes> page{};
    const std::size_t size = std::min(rest.size(), kOverflowBytes);
    std::memcpy(&page[kPageNumberBytes], rest.data(), size);
    rest = rest.subspan(size);
    const std::uint32_t next = rest.empty() ? 0 : file_.allocate();
    write_big_endian<4>(page.data(), next);
    file_.write(std::exchange(number, next), page);
  }
  return first;
}

void TableBuilder::start_leaf() {
  if (last_rows_.size() == kLeavesInBatch) write_leaves(kLeavesInBatch);
  leaves_.resize(leaves_.size() + kPageBytes);
  last_rows_.emplace_back();
  cells_ = 0;
  first_cell_ = kPageBytes;
}

void TableBuilder::write_leaves(std::size_t count) {
  const auto pages = file_.append(std::span(leaves_).first(count * kPageBytes));
  for (std::size_t leaf = 0; leaf < count; ++leaf) add_child(0, {pages[leaf], last_rows_[leaf]});
  leaves_.erase(leaves_.begin(), leaves_.begin() + static_cast<std::ptrdiff_t>(count * kPageBytes));
  last_rows_.erase(last_rows_.begin(), last_rows_.begin() + static_cast<std::ptrdiff_t>(count));
}

// One child is always left for the next page, since a page with no cell is corrupt.
void TableBuilder::add_child(std::size_t level, Child child) {
  if (level == orphans_.size()) orphans_.emplace_back();
  if (const std::span<const Child> full = orphans_[level]; full.size() == kMaxCells) {
    const Child parent{file_.append(interior_page(full.first(kMaxCells - 1), full.back()))[0],
                       full.back().last_row};
    orphans_[level].clear();
    add_child(level + 1, parent);
  }
  orphans_[level].push_back(child);
}

std::vector<std::uint8_t> TableBuilder::interior_page(std::span<const Child> children, Child last) {
  std::vector<std::uint8_t> page(kPageBytes);
  std::size_t first_cell = kPageBytes;
  for (std::size_t cell = 0; cell < children.size(); ++cell) {
    first_cell -= kPageNumberBytes + varint_bytes(children[cell].last_row);
    write_big_endian<4>(&page[first_cell], children[cell].page);
    write_varint(&page[first_cell + kPageNumberBytes], children[cell].last_row);
    write_big_endian<2>(&page[kInteriorHeaderBytes + (2 * cell)], first_cell);
  }
  put_page_header(page.data(), kInteriorPage, children.size(), first_cell);
  write_big_endian<4>(&page[kLeafHeaderBytes], last.page);
  return page;
}

void TableBuilder::prepare() {
  if (std::exchange(prepared_until_, next_row_) == next_row_) return;
  write_leaves(last_rows_.size() - 1);
  prepared_root_ = leaves_;
  for (const std::vector<Child>& children : orphans_) {
    prepared_copies_.push_back(file_.put(prepared_root_));
    prepared_root_ = interior_page(children, {prepared_copies_.back(), last_rows_.back()});
  }
}

void TableBuilder::commit() {
  if (prepared_root_.empty()) return;
  file_.write(root_page_, std::exchange(prepared_root_, {}));
  for (const std::uint32_t page : committed_copies_) file_.release(page);
  committed_copies_ = std::exchange(prepared_copies_, {});
}

}  // namespace gprof_lite::trace::profile
