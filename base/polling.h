#pragma once

#include <chrono>
#include <thread>

namespace gprof_lite {

// Returns whether `done` became true in time. It takes no lock, so a signal handler may call it.
template <class Done>
bool poll_until(const Done& done, std::chrono::milliseconds timeout,
                std::chrono::microseconds interval) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point deadline = Clock::now() + timeout;
  while (!done()) {
    if (Clock::now() >= deadline) return false;
    std::this_thread::sleep_for(interval);
  }
  return true;
}

}  // namespace gprof_lite
