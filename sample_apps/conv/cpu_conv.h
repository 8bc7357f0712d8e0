#pragma once

#include "conv/shape.h"

namespace samples {

// Fills `maps` using every core, and returns the sum of its values.
double convolve_and_sum_on_cpu(const Shape& shape, const float* pixels, const float* weights,
                               float* maps);

}  // namespace samples
