#pragma once

#include <algorithm>
#include <optional>

#include "analysis/memory/memory.h"

namespace gprof_lite::analysis::memory {

// How one site's memory changed from the end of each step to the end of the next. It rises when it
// passes its highest level so far.
class Trend {
 public:
  static constexpr std::uint64_t kMinRises = 3;

  void add(std::uint64_t step, std::uint64_t before, std::uint64_t now) {
    const std::uint64_t rise = saturating_sub(now, before + below_highest_);
    below_highest_ = saturating_sub(before + below_highest_, now);
    deepest_fall_ = std::max(deepest_fall_, below_highest_);
    if (rise == 0) return;
    risen_ += rise;
    largest_rise_ = std::max(largest_rise_, rise);
    if (rises_++ == 0) first_rise_ = step;
    last_rise_ = step;
  }

  // Varying shapes fall as far as they rise, a cache stops rising, and one jump is not a trend.
  [[nodiscard]] std::optional<Growth> growth(const Place* place, std::uint64_t last_step) const {
    if (rises_ < kMinRises) return std::nullopt;
    const std::uint64_t others = risen_ - largest_rise_;
    const std::uint64_t usual_rise = others / (rises_ - 1);
    const std::uint64_t bytes = largest_rise_ / 10 > usual_rise ? others + usual_rise : risen_;
    const double pause =
        static_cast<double>(last_rise_ - first_rise_) / static_cast<double>(rises_ - 1);
    if (deepest_fall_ > bytes / 4 || static_cast<double>(last_step - last_rise_) > 3 * pause)
      return std::nullopt;
    return Growth{place, bytes, rises_, pause};
  }

 private:
  std::uint64_t risen_ = 0;
  std::uint64_t largest_rise_ = 0;
  std::uint64_t below_highest_ = 0;
  std::uint64_t deepest_fall_ = 0;
  std::uint64_t rises_ = 0;
  std::uint64_t first_rise_ = 0;
  std::uint64_t last_rise_ = 0;
};

}  // namespace gprof_lite::analysis::memory
