#pragma once

#include <chrono>
#include <cstdint>
#include <ctime>

namespace gprof_lite {

inline std::uint64_t wall_clock() {
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  return static_cast<std::uint64_t>(now.count());
}

inline std::uint64_t nanoseconds_of(const timespec& time) {
  return (static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000) +
         static_cast<std::uint64_t>(time.tv_nsec);
}

}  // namespace gprof_lite
