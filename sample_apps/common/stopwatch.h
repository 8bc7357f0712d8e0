#pragma once

#include <chrono>

namespace samples {

// Wall-clock time since construction. A launch returns before its kernel ends, so synchronise with
// the GPU before reading it.
class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(Clock::now() - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace samples
