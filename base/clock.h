#pragma once

#include <chrono>
#include <cstdint>

namespace gprof_lite {

inline std::uint64_t wall_clock() {
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  return static_cast<std::uint64_t>(now.count());
}

}  // namespace gprof_lite
