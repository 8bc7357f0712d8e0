// The GPU's half of the sample. Every pointer is to device memory.
#pragma once

#include <cstddef>

#include "conv/shape.h"

namespace samples {

// The kernels index with int, so no array may hold more values than this.
inline constexpr std::size_t kMaxValues = std::size_t{1} << 30;
inline constexpr int kPartialSums = 1024;

void launch_convolve(const Shape& shape, const float* pixels, const float* weights, float* maps);

// Starts adding up `values` into `*total`. `partial_sums` is room for kPartialSums values.
void launch_sum(const float* values, std::size_t count, double* partial_sums, double* total);

}  // namespace samples
