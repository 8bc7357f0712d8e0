#include "trace/profile/inserter.h"

#include <endian.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <stdexcept>

#include "trace/profile/schema.h"

namespace gprof_lite::trace::profile {
namespace {

// So that the size of a record's header and each type in it take one byte, and a record one page.
constexpr std::size_t kMaxColumns = 64;
static_assert(12 + (2 * kLongestBlob) < 128);
static_assert(2 + (kMaxColumns * (1 + kLongestBlob)) + 8 <= TableBuilder::kLongestRecord);

constexpr std::array<std::uint8_t, kLongestBlob> kZeros{};

struct IntegerForm {
  std::uint8_t type;
  std::uint8_t bytes;
};
// By the bytes that a number needs beyond its first.
constexpr IntegerForm kIntegerForms[] = {{1, 1}, {2, 2}, {3, 3}, {4, 4},
                                         {5, 6}, {5, 6}, {6, 8}, {6, 8}};
constexpr IntegerForm kRealForm{7, 8};
constexpr std::uint8_t kZeroType = 8;  // and 1 has the next

}  // namespace

AnyInserter::AnyInserter(Database& database, const std::string& table,
                         const std::vector<ColumnUse>& given)
    : builder_(database, table) {
  const std::vector<Column>& columns = table_named(table).columns;
  bool fits = columns.size() <= kMaxColumns;
  for (const Column& column : columns) {
    const auto bytes = static_cast<std::size_t>(column.filler);
    fits = fits && (!column.is_blob || bytes <= kLongestBlob);
    values_.push_back(column.is_blob ? Value{0, kZeros.data(), bytes} : Value{column.filler});
  }
  for (const ColumnUse& use : given) {
    const auto column = std::ranges::find(columns, use.name, &Column::name);
    fits = fits && column != columns.end();
    places_.push_back(static_cast<std::size_t>(column - columns.begin()));
  }
  if (!fits) throw std::logic_error("the rows do not fit the table " + table);
}

void AnyInserter::insert_values() {
  std::array<std::uint8_t, TableBuilder::kLongestRecord> record;
  const std::size_t header_bytes = 2 + values_.size();
  record[0] = static_cast<std::uint8_t>(header_bytes);
  record[1] = 0;  // the key is the row id, and NULL here
  std::uint8_t* type = &record[2];
  std::uint8_t* out = &record[header_bytes];
  for (const Value& value : values_) {
    const auto bits = static_cast<std::uint64_t>(value.number);
    if (value.blob != nullptr) {
      *type++ = static_cast<std::uint8_t>(12 + (2 * value.blob_bytes));
      std::memcpy(out, value.blob, value.blob_bytes);
      out += value.blob_bytes;
    } else if (bits <= 1 && !value.is_real) {
      *type++ = static_cast<std::uint8_t>(kZeroType + bits);
    } else {
      const IntegerForm form =
          value.is_real ? kRealForm
                        : kIntegerForms[std::bit_width(value.number < 0 ? ~bits : bits) / 8];
      *type++ = form.type;
      // The next value overwrites what is too much.
      const std::uint64_t word = htobe64(bits << (64 - (8 * form.bytes)));
      std::memcpy(out, &word, sizeof word);
      out += form.bytes;
    }
  }
  builder_.add({record.data(), out});
}

}  // namespace gprof_lite::trace::profile
