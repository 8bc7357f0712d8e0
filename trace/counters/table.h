// The counters that are supported under nvprof's names.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "trace/events.h"

namespace gprof_lite::trace::counters {

struct Spec {
  CounterKind kind;  // a metric or an event
  std::string name;
  CounterUnit unit;
  std::string_view label;   // for the table; events have none
  std::string description;  // with no colon, since parsers of the list split its lines there
  std::string formula;      // in formula.h's syntax; for a level it gives a percentage
  bool in_all = true;
};

std::span<const Spec> supported();
// Null if there is none. The roofline's counters are metrics.
const Spec* find_supported(CounterKind kind, std::string_view name);

// The formula of a metric, or of a term that formulas share. Empty if there is none.
std::string_view formula_named(std::string_view name);

// Whether it is written as CUPTI's own names are, such as dram__bytes_read.sum.
inline bool is_modern(std::string_view name) { return name.find("__") != std::string_view::npos; }

// The metrics of a roofline: for each unit of the GPU, the work that it did and the share of its
// peak that this is.
struct RooflinePart {
  std::string_view amount;
  std::string_view efficiency;
  bool has_noise = false;  // small amounts do not indicate real work
  bool optional = false;   // some chips lack it
};
inline constexpr RooflinePart kRooflineArithmetic[] = {
    {"flop_count_sp", "flop_sp_efficiency"},
    {"flop_count_dp", "flop_dp_efficiency"},
    // The compiler also loads constants with half-precision FMAs, which in a short kernel would
    // outnumber its real arithmetic.
    {"flop_count_hp", "flop_hp_efficiency", true},
    {"flop_count_tensor", "tensor_efficiency", false, true},
};
inline constexpr RooflinePart kRooflineMemory{"dram_bytes", "dram_efficiency"};

// The reason why a counter has no value. Saved profiles hold these words.
inline constexpr std::string_view kNotOnChip = "this GPU lacks the counter";
inline constexpr std::string_view kNoRatio = "it is a ratio whose denominator is 0 for this kernel";
inline constexpr std::string_view kNotPatched =
    "CUPTI did not add its counting code to the kernel, as happens when it is newer than the "
    "driver. "
    "Set GPROF_LITE_CUPTI to one of the driver's version";

}  // namespace gprof_lite::trace::counters
