// nvprof's way of writing a counter's value.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>

#include "reporters/text/table.h"

namespace gprof_lite::reporters::text {

inline std::uint64_t whole(double value) {
  return static_cast<std::uint64_t>(std::min(value, 0x1p63));
}

class CounterCell {
 public:
  // In a summary each cell bears its own unit.
  static CounterCell with_suffix(const SectionCell& value, std::size_t width, bool csv);
  // In a trace the column has one, which `largest` chooses for a throughput.
  static CounterCell bare(double value, double largest, Unit unit, std::size_t width, bool csv);
  static std::string_view suffix(double largest, Unit unit);

  [[nodiscard]] const std::string& text() const { return text_; }
  // It lasts as long as this.
  [[nodiscard]] Cell cell() const {
    if (text_.empty()) return {};
    return is_words_ ? Cell(text_) : Cell(Figure{text_});
  }

 private:
  std::string text_;
  bool is_words_ = false;
};

}  // namespace gprof_lite::reporters::text
