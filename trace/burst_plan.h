// How often --continuous traces. Time is cut into cycles and a cycle into slots. One slot of each
// cycle, chosen at random, is traced, so every moment has the same chance whatever the program
// does.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace gprof_lite::trace {

// The slots in a cycle that keep the overhead within a budget. Tracing has slowed a replay of empty
// kernels by 34%, and switching it has cost a graph under a millisecond; both are rounded up.
inline std::uint32_t slots_for(double budget_percent, std::uint32_t burst_us) {
  constexpr double kSlowdownPercent = 45;
  constexpr double kSwitchMicroseconds = 1000;
  const double cost_percent = kSlowdownPercent + (100 * kSwitchMicroseconds / burst_us);
  return static_cast<std::uint32_t>(std::max(std::ceil(cost_percent / budget_percent), 2.0));
}

}  // namespace gprof_lite::trace
