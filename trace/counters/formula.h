// Computes an nvprof counter from CUPTI's. A formula is arithmetic with + - * / and brackets over
// numbers, CUPTI's names and the names that formula_named() knows, and these, lowest precedence
// first:
//
//   a ? b    b if a divides by zero
//   a | b    b on a chip that lacks a
//   a & b    a, unless b is zero: for CUPTI's own ratios, which give 0 for 0 / 0
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "trace/events.h"

namespace gprof_lite::trace::counters {

struct Outcome {
  // If neither operand is a number, the result has whichever state is listed later.
  enum class State : std::uint8_t { number, no_ratio, not_measured, not_on_chip };

  State state = State::number;
  double number = 0;
};

// The value of one of CUPTI's counters. None if the chip lacks it; NaN if it was not measured.
using Lookup = std::function<std::optional<double>(std::string_view name)>;

// It looks up every name that it could need on that chip. Throws std::logic_error for a formula
// that cannot be parsed.
Outcome evaluate(std::string_view formula, const Lookup& lookup);

// Rounds as nvprof did: counts and bytes to integers, and a level from a percentage to 0 to 10.
double in_unit(double number, CounterUnit unit);

}  // namespace gprof_lite::trace::counters
