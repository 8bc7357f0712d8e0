// nvprof's way of writing a counter's value.
#pragma once

#include <cstddef>
#include <string>

#include "reporters/text/table.h"

namespace gprof_lite::reporters::text {

class ValueCell {
 public:
  // In a summary each cell bears its own unit.
  static ValueCell with_suffix(double value, trace::CounterUnit unit, std::size_t width, bool csv);
  // In a trace the column has one, which `largest` chooses for a throughput.
  static ValueCell bare(double value, double largest, trace::CounterUnit unit, std::size_t width,
                        bool csv);
  static std::string_view suffix(double largest, trace::CounterUnit unit);

  // It lasts as long as this.
  [[nodiscard]] Cell cell() const { return is_words_ ? Cell(text_) : Cell(Figure{text_}); }

 private:
  std::string text_;
  bool is_words_ = false;
};

}  // namespace gprof_lite::reporters::text
