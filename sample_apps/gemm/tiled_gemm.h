#pragma once

#include "gemm/operands.h"

namespace samples {

// Starts our own kernel on column-major matrices in device memory. T is float or double.
template <typename T>
void launch_tiled_gemm(const Operands<T>& operands);

}  // namespace samples
