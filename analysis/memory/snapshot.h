#pragma once

#include <utility>
#include <vector>

#include "analysis/memory/memory.h"

namespace gprof_lite::analysis::memory {

// A copy of a list of amounts. Bringing it up to date costs only as much as has changed, so it can
// follow every new peak.
class Snapshot {
 public:
  void note_change(std::uint32_t index) {
    if (index >= copy_.size()) {
      copy_.resize(index + 1);
      is_changed_.resize(index + 1);
    }
    if (std::exchange(is_changed_[index], 1) == 0) changed_.push_back(index);
  }

  // Calls on_change(index, bytes before, bytes now) for those that may differ.
  void update(const std::vector<Amount>& now, const auto& on_change) {
    for (const std::uint32_t index : changed_) {
      on_change(index, copy_[index].bytes, now[index].bytes);
      copy_[index] = now[index];
      is_changed_[index] = 0;
    }
    changed_.clear();
  }
  void update(const std::vector<Amount>& now) {
    update(now, [](auto... /*ignored*/) {});
  }

  [[nodiscard]] const std::vector<Amount>& amounts() const { return copy_; }

 private:
  std::vector<Amount> copy_;
  std::vector<std::uint8_t> is_changed_;
  std::vector<std::uint32_t> changed_;
};

// The indexes of those with the most bytes, from the largest. None is empty.
inline std::vector<std::uint32_t> largest(const std::vector<Amount>& amounts,
                                          std::size_t count = SIZE_MAX) {
  std::vector<std::uint32_t> indexes;
  for (std::uint32_t index = 0; index < amounts.size(); ++index) {
    if (amounts[index].bytes != 0) indexes.push_back(index);
  }
  count = std::min(count, indexes.size());
  std::ranges::partial_sort(
      indexes, indexes.begin() + static_cast<std::ptrdiff_t>(count), {},
      [&](std::uint32_t index) { return std::pair(~amounts[index].bytes, index); });
  indexes.resize(count);
  return indexes;
}

}  // namespace gprof_lite::analysis::memory
