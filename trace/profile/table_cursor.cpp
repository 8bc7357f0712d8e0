#include "trace/profile/table_cursor.h"

#include <algorithm>
#include <bit>
#include <cerrno>
#include <span>
#include <utility>

#include "base/io.h"
#include "trace/profile/error.h"
#include "trace/profile/file_format.h"
#include "trace/profile/sqlite.h"

namespace gprof_lite::trace::profile {
namespace {

constexpr std::size_t kSpareBytes = 32;
constexpr std::size_t kMaxDepth = 20;  // as in SQLite

std::size_t header_bytes(bool is_leaf) { return is_leaf ? kLeafHeaderBytes : kInteriorHeaderBytes; }

// One to nine bytes.
std::uint64_t take_varint(const std::uint8_t*& at) {
  std::uint64_t value = 0;
  for (int i = 0; i < 8; ++i) {
    const std::uint8_t byte = *at++;
    value = value << 7 | (byte & 0x7fU);
    if (byte < 0x80) return value;
  }
  return value << 8 | *at++;
}

}  // namespace

TableCursor::TableCursor(Pages pages, std::string table, std::uint64_t root_page,
                         std::size_t fields)
    : pages_(pages), table_(std::move(table)), levels_(kMaxDepth), fields_(fields) {
  descend(root_page);
}

bool TableCursor::next() {
  while (depth_ > 0) {
    Level& level = levels_[depth_ - 1];
    const std::size_t index = level.next_cell++;
    if (level.is_leaf && index < level.cells) {
      read_cell(level, cell_at(level, index));
      return true;
    }
    if (level.is_leaf || index > level.cells) {
      --depth_;
    } else {
      descend(read_big_endian<4>(index < level.cells ? cell_at(level, index)
                                                     : &level.page[kLeafHeaderBytes]));
    }
  }
  return false;
}

// SQLite stores a real that has no fraction as an integer.
std::optional<double> TableCursor::real(std::size_t field) const {
  if (std::int64_t whole = 0; read_integer(field, whole)) return static_cast<double>(whole);
  if (fields_[field].type != kRealType) return std::nullopt;
  std::uint64_t word = 0;
  std::memcpy(&word, record_ + fields_[field].offset, sizeof word);
  return std::bit_cast<double>(be64toh(word));
}

std::optional<std::string_view> TableCursor::blob(std::size_t field) const {
  const auto [type, offset] = fields_[field];
  if (type < kTypeBytes.size() || type % 2 != 0) return std::nullopt;
  return std::string_view(reinterpret_cast<const char*>(record_ + offset),
                          (type - kTypeBytes.size()) / 2);
}

void TableCursor::read_page(std::uint64_t number, Buffer& page) {
  require(number > 1 && number <= pages_.count);
  page.resize(pages_.page_bytes + kSpareBytes);
  const std::span bytes = std::as_writable_bytes(std::span(page)).first(pages_.page_bytes);
  if (!read_all_at(pages_.fd, bytes, (number - 1) * pages_.page_bytes)) {
    throw ProfileError(error_text(errno) + ".");
  }
}

void TableCursor::descend(std::uint64_t number) {
  require(depth_ < kMaxDepth);
  Level& level = levels_[depth_++];
  read_page(number, level.page);
  level.is_leaf = level.page[0] == kLeafPage;
  level.cells = read_big_endian<2>(&level.page[kCellCountOffset]);
  level.next_cell = 0;
  require(level.is_leaf || level.page[0] == kInteriorPage);
  require(header_bytes(level.is_leaf) + 2 * level.cells <= pages_.usable_bytes);
  require(level.cells > 0 || depth_ == 1);  // only a root is ever empty
}

const std::uint8_t* TableCursor::cell_at(const Level& level, std::size_t index) const {
  const std::size_t pointers = header_bytes(level.is_leaf);
  const std::size_t offset = read_big_endian<2>(&level.page[pointers + 2 * index]);
  require(offset >= pointers + 2 * level.cells && offset + kPageNumberBytes <= pages_.usable_bytes);
  return &level.page[offset];
}

void TableCursor::read_cell(const Level& leaf, const std::uint8_t* cell) {
  const std::uint64_t bytes = take_varint(cell);
  const auto row_id = static_cast<std::int64_t>(take_varint(cell));
  require(!started_ || row_id > row_id_);
  started_ = true;
  row_id_ = row_id;

  const std::uint8_t* end = &leaf.page[pages_.usable_bytes];
  require(cell <= end && bytes <= 2 * kMaxStringBytes);
  const auto room = static_cast<std::size_t>(end - cell);
  if (bytes <= pages_.usable_bytes - 35) {
    require(bytes <= room);
    record_ = cell;
  } else {
    gather_overflow(cell, room, bytes);
  }
  find_fields(bytes);
}

// The formula for how much of a long record stays on its page is from SQLite's file format.
void TableCursor::gather_overflow(const std::uint8_t* start, std::size_t room, std::size_t bytes) {
  const std::size_t usable = pages_.usable_bytes;
  const std::size_t per_page = usable - kPageNumberBytes;
  const std::size_t min_local = (usable - 12) * 32 / 255 - 23;
  std::size_t local = min_local + (bytes - min_local) % per_page;
  if (local > usable - 35) local = min_local;
  require(local + kPageNumberBytes <= room);

  long_record_.assign(start, start + local);
  Buffer page;
  for (std::size_t next = read_big_endian<4>(start + local); long_record_.size() < bytes;) {
    require(overflow_pages_.insert(next).second);
    read_page(next, page);
    next = read_big_endian<4>(page.data());
    const std::uint8_t* content = &page[kPageNumberBytes];
    long_record_.insert(long_record_.end(), content,
                        content + std::min(per_page, bytes - long_record_.size()));
  }
  long_record_.resize(bytes + kSpareBytes);
  record_ = long_record_.data();
}

void TableCursor::find_fields(std::size_t record_bytes) {
  const std::uint8_t* at = record_;
  std::uint64_t offset = take_varint(at);
  require(offset <= record_bytes);
  const std::uint8_t* const header_end = record_ + offset;
  Field* field = fields_.data();
  for (const Field* const last = field + fields_.size(); at < header_end && field != last;
       ++field) {
    std::uint64_t type = *at;
    const auto field_offset = static_cast<std::uint32_t>(offset);
    if (type < kTypeBytes.size()) [[likely]] {
      ++at;
      offset += kTypeBytes[type];
    } else {
      type = take_varint(at);
      require(type >= kTypeBytes.size() && type / 4 <= record_bytes + kTypeBytes.size());
      offset += (type - kTypeBytes.size()) / 2;
    }
    *field = {static_cast<std::uint32_t>(type), field_offset};
  }
  present_ = static_cast<std::size_t>(field - fields_.data());
  require(at == header_end ? offset == record_bytes : at < header_end && offset <= record_bytes);
}

void TableCursor::fail() const { fail_as_corrupt("a page of " + table_ + " is malformed"); }

}  // namespace gprof_lite::trace::profile
