#include "common/errors.h"
#include "encounters/evolve_binaries.h"

// One thread a binary. Wide binaries have far more encounters than close ones, so the threads of a
// warp spend much of their time waiting for the one with the widest.
__global__ void evolve_binaries(samples::Binary* binaries, int count,
                                samples::Perturbers perturbers, int steps) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < count) {
    samples::Binary binary = binaries[i];  // A local copy can live in registers.
    samples::evolve(binary, perturbers, steps);
    binaries[i] = binary;
  }
}

namespace samples {

void launch_evolve_binaries(Binary* binaries, int count, const Perturbers& perturbers, int steps) {
  constexpr int kBlockSize = 128;
  const auto blocks = static_cast<unsigned>((count + kBlockSize - 1) / kBlockSize);
  evolve_binaries<<<blocks, kBlockSize>>>(binaries, count, perturbers, steps);
  check_cuda(cudaGetLastError(), "launching evolve_binaries");
}

}  // namespace samples
