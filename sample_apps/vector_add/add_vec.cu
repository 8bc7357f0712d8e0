#include "common/errors.h"
#include "vector_add/add_vec.h"

// One thread an element. The arrays fill whole blocks, so no thread needs a bounds check.
__global__ void addVec(float* a, float* b, float* sum) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  sum[i] = a[i] + b[i];
}

namespace samples {

void launch_add_vec(float* a, float* b, float* sum, std::size_t size) {
  const auto blocks = static_cast<unsigned>(size / kAddVecBlockSize);
  addVec<<<blocks, kAddVecBlockSize>>>(a, b, sum);
  check_cuda(cudaGetLastError(), "launching addVec");
}

}  // namespace samples
