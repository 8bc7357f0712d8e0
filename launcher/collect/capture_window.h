#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "launcher/cli/options.h"
#include "launcher/process/clock.h"

namespace gprof_lite::launcher {

// When tracing starts and stops in every process, under --delay and --duration.
class CaptureWindow {
 public:
  // `start` is when the program started.
  CaptureWindow(const Options& options, Clock::time_point start) : duration_(options.duration) {
    if (!options.delay) return;
    opens_ = start + *options.delay;
    if (duration_) closes_ = *opens_ + *duration_;
  }

  // For Settings::opens_at.
  [[nodiscard]] std::uint64_t opens_at() const {
    const std::chrono::nanoseconds time = opens_.value_or(Clock::time_point()).time_since_epoch();
    return static_cast<std::uint64_t>(time.count());
  }

  // A process has begun to trace. Without a delay, the first to do so starts the duration.
  void on_tracing_started() {
    if (duration_ && closes_ == kNever) closes_ = Clock::now() + *duration_;
  }

  // kNever until it is known.
  [[nodiscard]] Clock::time_point closes() const { return closes_; }

 private:
  std::optional<std::chrono::nanoseconds> duration_;
  std::optional<Clock::time_point> opens_;
  Clock::time_point closes_ = kNever;
};

}  // namespace gprof_lite::launcher
