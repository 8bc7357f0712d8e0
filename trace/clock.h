#pragma once

#include <chrono>

#include "trace/events.h"

namespace gprof_lite::trace {

inline Nanoseconds wall_clock() {
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  return static_cast<Nanoseconds>(now.count());
}

}  // namespace gprof_lite::trace
