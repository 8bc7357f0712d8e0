#include "trace/profile/table_cursor.h"

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <system_error>
#include <utility>

#include "base/io.h"
#include "trace/profile/error.h"
#include "trace/profile/sqlite.h"

namespace gprof_lite::trace::profile {
namespace {

constexpr std::size_t kSpareBytes = 32;
constexpr std::size_t kDeepest = 20;  // as in SQLite
constexpr std::uint8_t kInteriorPage = 5;
constexpr std::uint8_t kLeafPage = 13;
constexpr std::size_t kPageNumberBytes = 4;

std::size_t header_bytes(bool is_leaf) { return is_leaf ? 8 : 12; }

std::size_t two_bytes(const std::uint8_t* at) { return std::size_t{at[0]} << 8 | at[1]; }
std::size_t four_bytes(const std::uint8_t* at) { return two_bytes(at) << 16 | two_bytes(at + 2); }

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
    : pages_(pages), table_(std::move(table)), levels_(kDeepest), fields_(fields) {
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
      constexpr std::size_t kLastChild = 8;
      descend(four_bytes(index < level.cells ? cell_at(level, index) : &level.page[kLastChild]));
    }
  }
  return false;
}

// SQLite stores a real that is a whole number as an integer.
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
  const auto offset = static_cast<off_t>((number - 1) * pages_.page_bytes);
  ssize_t got = 0;
  do {
    got = pread(pages_.fd, page.data(), pages_.page_bytes, offset);
  } while (got < 0 && errno == EINTR);
  if (got < 0) throw ProfileError(error_text(errno) + ".");
  require(std::cmp_equal(got, pages_.page_bytes));
}

void TableCursor::descend(std::uint64_t number) {
  require(depth_ < kDeepest);
  Level& level = levels_[depth_++];
  read_page(number, level.page);
  level.is_leaf = level.page[0] == kLeafPage;
  level.cells = two_bytes(&level.page[3]);
  level.next_cell = 0;
  require(level.is_leaf || level.page[0] == kInteriorPage);
  require(header_bytes(level.is_leaf) + 2 * level.cells <= pages_.usable_bytes);
  require(level.cells > 0 || depth_ == 1);  // only a root is ever empty
}

const std::uint8_t* TableCursor::cell_at(const Level& level, std::size_t index) const {
  const std::size_t pointers = header_bytes(level.is_leaf);
  const std::size_t offset = two_bytes(&level.page[pointers + 2 * index]);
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
  require(cell <= end && bytes <= 2 * kLongestString);
  const auto room = static_cast<std::size_t>(end - cell);
  if (bytes <= pages_.usable_bytes - 35) {
    require(bytes <= room);
    record_ = cell;
  } else {
    gather_overflow(cell, room, bytes);
  }
  find_fields(bytes);
}

// How much of a long record stays on its page is the format's rule, numbers and all.
void TableCursor::gather_overflow(const std::uint8_t* start, std::size_t room, std::size_t bytes) {
  const std::size_t usable = pages_.usable_bytes;
  const std::size_t per_page = usable - kPageNumberBytes;
  const std::size_t least = (usable - 12) * 32 / 255 - 23;
  std::size_t local = least + (bytes - least) % per_page;
  if (local > usable - 35) local = least;
  require(local + kPageNumberBytes <= room);

  long_record_.assign(start, start + local);
  Buffer page;
  for (std::size_t next = four_bytes(start + local); long_record_.size() < bytes;) {
    require(overflow_pages_.insert(next).second);
    read_page(next, page);
    next = four_bytes(page.data());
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
    const auto place = static_cast<std::uint32_t>(offset);
    if (type < kTypeBytes.size()) [[likely]] {
      ++at;
      offset += kTypeBytes[type];
    } else {
      type = take_varint(at);
      require(type >= kTypeBytes.size() && type / 4 <= record_bytes + kTypeBytes.size());
      offset += (type - kTypeBytes.size()) / 2;
    }
    *field = {static_cast<std::uint32_t>(type), place};
  }
  present_ = static_cast<std::size_t>(field - fields_.data());
  require(at == header_end ? offset == record_bytes : at < header_end && offset <= record_bytes);
}

void TableCursor::fail() const { fail_as_corrupt("a page of " + table_ + " is malformed"); }

}  // namespace gprof_lite::trace::profile
