#include "injector/collectors/stacks/line_table.h"

#include <algorithm>

namespace gprof_lite::injector::stacks {
namespace {

class TableReader {
 public:
  explicit TableReader(std::string_view table) : table_(table) {}

  [[nodiscard]] bool done() const { return used_ == table_.size(); }
  [[nodiscard]] FoundLine found(std::int64_t line) const {
    return {static_cast<std::uint32_t>(std::clamp<std::int64_t>(line, 0, INT32_MAX)), used_};
  }

  int byte() { return done() ? 0 : static_cast<std::uint8_t>(table_[used_++]); }
  int signed_byte() { return static_cast<std::int8_t>(byte()); }
  // Six bits in each byte, the lowest first. The lowest bit of all is the sign.
  std::int64_t signed_varint() {
    std::int64_t value = 0;
    for (int shift = 0, next = 64; (next & 64) != 0 && shift < 36; shift += 6) {
      next = byte();
      value |= static_cast<std::int64_t>(next & 63) << shift;
    }
    return (value & 1) != 0 ? -(value >> 1) : value >> 1;
  }
  // Only an entry's first byte has its high bit set.
  void skip_entry() {
    while (!done() && static_cast<std::uint8_t>(table_[used_]) < 128) ++used_;
  }

 private:
  std::string_view table_;
  std::size_t used_ = 0;
};

// 3.9: each pair says how far on the next line starts, and how the line changes there.
FoundLine in_lnotab(TableReader table, std::int64_t line, std::int64_t offset) {
  while (!table.done() && (offset -= table.byte()) >= 0) line += table.signed_byte();
  return table.found(line);
}

// 3.10: each pair is the length of a run of instructions, and the change of line before it.
FoundLine in_line_table(TableReader table, std::int64_t line, std::int64_t offset) {
  constexpr int kNoLine = -128;
  while (!table.done()) {
    offset -= table.byte();
    const int change = table.signed_byte();
    if (change != kNoLine) line += change;
    if (offset < 0) return table.found(change != kNoLine ? line : 0);
  }
  return table.found(0);
}

// From 3.11: an entry starts with its form and its number of instructions.
FoundLine in_location_table(TableReader table, std::int64_t line, std::int64_t offset) {
  constexpr int kSameLine = 10;  // the next two forms are one and two lines on
  constexpr int kWithoutColumns = 13;
  constexpr int kLong = 14;
  constexpr int kNone = 15;
  while (!table.done()) {
    const int first = table.byte();
    const int form = (first >> 3) & 15;
    if (form == kWithoutColumns || form == kLong) {
      line += table.signed_varint();
    } else if (form > kSameLine && form != kNone) {
      line += form - kSameLine;
    }
    offset -= std::int64_t{2} * ((first & 7) + 1);
    if (offset < 0) return table.found(form != kNone ? line : 0);
    table.skip_entry();
  }
  return table.found(0);
}

}  // namespace

FoundLine find_line(int minor_version, std::string_view table, int first_line,
                    std::int64_t offset) {
  const TableReader reader(table);
  if (offset < 0) return reader.found(first_line);
  if (minor_version == 9) return in_lnotab(reader, first_line, offset);
  return minor_version == 10 ? in_line_table(reader, first_line, offset)
                             : in_location_table(reader, first_line, offset);
}

}  // namespace gprof_lite::injector::stacks
