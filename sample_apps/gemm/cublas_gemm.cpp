#include "gemm/cublas_gemm.h"

#include <cstdio>
#include <stdexcept>

#include "common/text.h"

namespace samples {
namespace {

void check_cublas(cublasStatus_t status, const char* what) {
  if (status != CUBLAS_STATUS_SUCCESS) {
    throw std::runtime_error(concat(what, " failed: ", cublasGetStatusString(status), " (",
                                    cublasGetStatusName(status), ")"));
  }
}

}  // namespace

Cublas::Cublas() { check_cublas(cublasCreate(&handle_), "cublasCreate"); }

Cublas::~Cublas() {
  if (const cublasStatus_t status = cublasDestroy(handle_); status != CUBLAS_STATUS_SUCCESS) {
    std::fprintf(stderr, "cublasDestroy failed: %s\n", cublasGetStatusString(status));
  }
}

void Cublas::gemm(const Operands<float>& operands) const {
  const auto& [n, alpha, a, b, beta, c] = operands;
  check_cublas(
      cublasSgemm(handle_, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &alpha, a, n, b, n, &beta, c, n),
      "cublasSgemm");
}

void Cublas::gemm(const Operands<double>& operands) const {
  const auto& [n, alpha, a, b, beta, c] = operands;
  check_cublas(
      cublasDgemm(handle_, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &alpha, a, n, b, n, &beta, c, n),
      "cublasDgemm");
}

}  // namespace samples
