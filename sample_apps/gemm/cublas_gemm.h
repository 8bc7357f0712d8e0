#pragma once

#include <cublas_v2.h>

#include "gemm/operands.h"

namespace samples {

// Owns a cuBLAS handle.
class Cublas {
 public:
  Cublas();
  ~Cublas();
  Cublas(const Cublas&) = delete;
  Cublas& operator=(const Cublas&) = delete;

  // Starts the product of column-major matrices in device memory.
  void gemm(const Operands<float>& operands) const;
  void gemm(const Operands<double>& operands) const;

 private:
  cublasHandle_t handle_ = nullptr;
};

}  // namespace samples
