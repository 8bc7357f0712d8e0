// What a GPU can hold and move.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "trace/events.h"

namespace gprof_lite::analysis::advice {

struct Occupancy {
  int blocks;         // that one multiprocessor holds at once
  double share;       // of its warps
  std::string limit;  // such as "168 registers a thread"
};

class DeviceLimits {
 public:
  // None if the properties are not those of any GPU.
  static std::optional<DeviceLimits> of(const trace::Device& device);

  [[nodiscard]] int multiprocessors() const { return multiprocessors_; }
  [[nodiscard]] int generation() const { return major_; }

  // Whether the calculator knows it: it may be newer than the toolkit.
  [[nodiscard]] bool has_occupancy() const;
  // None for a launch that the card could not run.
  [[nodiscard]] std::optional<Occupancy> occupancy(const trace::Kernel& kernel) const;

 private:
  int multiprocessors_ = 0;
  int warps_ = 0;  // this and the next two of one multiprocessor
  int shared_bytes_ = 0;
  int registers_ = 0;
  int registers_per_block_ = 0;
  int shared_bytes_per_block_ = 0;
  int major_ = 0;
  int minor_ = 0;
};

// The bytes a nanosecond that pinned memory reaches over the PCIe link of the card's generation.
// A profile does not tell which link the card really has. `card` may be null.
double pinned_rate(const DeviceLimits* card);

}  // namespace gprof_lite::analysis::advice
