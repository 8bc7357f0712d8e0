#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "analysis/counters/report.h"

namespace gprof_lite::analysis::counters {

// Of all a kernel's counted launches together. The peaks are at the clocks at which it ran.
struct Roofline {
  std::uint64_t launches = 0;
  double flops_per_second = 0;
  double bytes_per_second = 0;  // to and from the card's memory
  std::optional<double> flops_per_byte;
  // Each is known only if the kernel used that part at all. The first is for its mix of
  // arithmetic.
  std::optional<double> peak_flops_per_second;
  std::optional<double> peak_bytes_per_second;
  std::string_view bound;  // "compute", "memory" or "neither"
  double percent_of_roof = 0;
};

// None if a counter that it needs has no value.
std::optional<Roofline> roofline_of(const KernelCounters& kernel);

}  // namespace gprof_lite::analysis::counters
