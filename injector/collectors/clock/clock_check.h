#pragma once

#include <optional>

#include "injector/collectors/collector.h"

namespace gprof_lite::injector {

// Reports each step of the wall clock, which CUPTI's times follow. They cannot be repaired, since
// CUPTI interpolates the GPU's times across the step, and giving it another clock can zero them.
class ClockCheck final : public Collector {
 public:
  void poll(EventQueue& events) override;

 private:
  // The wall clock less the time since boot. None if this thread was preempted meanwhile.
  static std::optional<std::chrono::nanoseconds> measure();

  std::optional<std::chrono::nanoseconds> offset_ = measure();
};

}  // namespace gprof_lite::injector
