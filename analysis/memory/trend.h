#pragma once

#include <cstdint>

namespace gprof_lite::analysis::memory {

// How one site's memory changed from the end of each step to the end of the next.
class Trend {
 public:
  void add(std::uint64_t step, std::uint64_t before, std::uint64_t now) {
    if (now <= before) {
      fallen_ += before - now;
      return;
    }
    risen_ += now - before;
    if (rises_++ == 0) first_rise_ = step;
    last_rise_ = step;
  }

  [[nodiscard]] std::uint64_t rises() const { return rises_; }
  // In all, or 0 unless it grows. Varying shapes fall as much as they rise, and a cache stops
  // rising.
  [[nodiscard]] std::uint64_t growth(std::uint64_t last_step) const {
    constexpr std::uint64_t kMinRises = 3;
    if (rises_ < kMinRises || fallen_ > risen_ / 4) return 0;
    const std::uint64_t usual_pause = (last_rise_ - first_rise_) / (rises_ - 1);
    return last_step - last_rise_ <= 2 * usual_pause ? risen_ - fallen_ : 0;
  }

 private:
  std::uint64_t risen_ = 0;
  std::uint64_t fallen_ = 0;
  std::uint64_t rises_ = 0;
  std::uint64_t first_rise_ = 0;
  std::uint64_t last_rise_ = 0;
};

}  // namespace gprof_lite::analysis::memory
