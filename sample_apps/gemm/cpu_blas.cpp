#include "gemm/cpu_blas.h"

#include <dlfcn.h>

#include <array>

namespace samples {
namespace {

// Tuned libraries come first: the generic names may lead to the slow reference implementation.
constexpr std::array kLibraries = {
    "libopenblas.so.0", "libmkl_rt.so.2", "libmkl_rt.so", "libblis.so.4",
    "libblis.so",       "libcblas.so.3",  "libblas.so.3",
};

// CblasColMajor and CblasNoTrans.
constexpr int kColumnMajor = 102;
constexpr int kNoTranspose = 111;

}  // namespace

std::optional<CpuBlas> CpuBlas::find() {
  for (const char* library : kLibraries) {
    void* const handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
    if (handle == nullptr) {
      continue;
    }
    const auto sgemm = reinterpret_cast<Gemm<float>>(dlsym(handle, "cblas_sgemm"));
    const auto dgemm = reinterpret_cast<Gemm<double>>(dlsym(handle, "cblas_dgemm"));
    if (sgemm != nullptr && dgemm != nullptr) {
      // It stays loaded until exit, because its worker threads outlive the calls.
      return CpuBlas(library, sgemm, dgemm);
    }
    dlclose(handle);
  }
  return std::nullopt;
}

void CpuBlas::gemm(const Operands<float>& operands) const {
  const auto& [n, alpha, a, b, beta, c] = operands;
  sgemm_(kColumnMajor, kNoTranspose, kNoTranspose, n, n, n, alpha, a, n, b, n, beta, c, n);
}

void CpuBlas::gemm(const Operands<double>& operands) const {
  const auto& [n, alpha, a, b, beta, c] = operands;
  dgemm_(kColumnMajor, kNoTranspose, kNoTranspose, n, n, n, alpha, a, n, b, n, beta, c, n);
}

}  // namespace samples
