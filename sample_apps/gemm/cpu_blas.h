#pragma once

#include <optional>

#include "gemm/operands.h"

namespace samples {

// A CPU BLAS that is found at run time, so that the program also starts on a machine without one.
class CpuBlas {
 public:
  static std::optional<CpuBlas> find();

  [[nodiscard]] const char* library() const { return library_; }

  // Multiplies column-major matrices in host memory.
  void gemm(const Operands<float>& operands) const;
  void gemm(const Operands<double>& operands) const;

 private:
  // cblas_sgemm and cblas_dgemm, declared here because cblas.h may not be installed.
  template <typename T>
  using Gemm = void (*)(int order, int transpose_a, int transpose_b, int m, int n, int k, T alpha,
                        const T* a, int lda, const T* b, int ldb, T beta, T* c, int ldc);

  CpuBlas(const char* library, Gemm<float> sgemm, Gemm<double> dgemm)
      : library_(library), sgemm_(sgemm), dgemm_(dgemm) {}

  const char* library_;
  Gemm<float> sgemm_;
  Gemm<double> dgemm_;
};

}  // namespace samples
