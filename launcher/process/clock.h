#pragma once

#include <chrono>

namespace gprof_lite::launcher {

using Clock = std::chrono::steady_clock;
inline constexpr Clock::time_point kNever = Clock::time_point::max();

}  // namespace gprof_lite::launcher
