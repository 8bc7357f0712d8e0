#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <vector>

namespace gprof_lite::reporters::html {

// Marks the `count` largest of the sizes. Of equal ones, it prefers the earlier.
inline std::vector<bool> choose_largest(const std::vector<double>& sizes, std::size_t count) {
  std::vector<bool> is_chosen(sizes.size(), true);
  if (sizes.size() <= count) return is_chosen;
  std::vector<std::size_t> order(sizes.size());
  std::iota(order.begin(), order.end(), 0);
  const auto rest = order.begin() + static_cast<std::ptrdiff_t>(count);
  std::ranges::nth_element(order, rest, {},
                           [&](std::size_t index) { return std::pair(-sizes[index], index); });
  std::for_each(rest, order.end(), [&](std::size_t index) { is_chosen[index] = false; });
  return is_chosen;
}

}  // namespace gprof_lite::reporters::html
