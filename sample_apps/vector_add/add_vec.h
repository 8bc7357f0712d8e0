#pragma once

#include <cstddef>

namespace samples {

inline constexpr unsigned kAddVecBlockSize = 256;

// Starts sum[i] = a[i] + b[i] on the GPU. `size` must be a multiple of kAddVecBlockSize.
void launch_add_vec(float* a, float* b, float* sum, std::size_t size);

}  // namespace samples
