#pragma once

#include <algorithm>
#include <cstddef>
#include <random>
#include <vector>

namespace samples {

// Values spread evenly from `low` to `high`. A fixed seed makes every run repeatable.
template <typename T>
std::vector<T> random_values(std::size_t count, T low, T high, unsigned seed) {
  std::mt19937_64 generator(seed);
  std::uniform_real_distribution<T> distribution(low, high);
  std::vector<T> values(count);
  std::generate(values.begin(), values.end(), [&] { return distribution(generator); });
  return values;
}

}  // namespace samples
