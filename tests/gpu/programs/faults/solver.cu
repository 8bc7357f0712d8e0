// Jacobi's method, with a check for convergence now and then.

#include "stopwatch.h"

constexpr int kSide = 4096;
constexpr std::size_t kBytes = sizeof(float) * kSide * kSide;

__global__ void relax(const float* grid, float* next) {
  const unsigned at = (blockIdx.x * blockDim.x) + threadIdx.x;
  const bool is_inner = at > kSide && at < (kSide - 1) * kSide;
  next[at] = is_inner ? (grid[at - 1] + grid[at + 1] + grid[at - kSide] + grid[at + kSide]) / 4 : 1;
}

__global__ void blend(float* grid, const float* next) {
  const unsigned at = (blockIdx.x * blockDim.x) + threadIdx.x;
  grid[at] += 0.8F * (next[at] - grid[at]);
}

__global__ void compare(const float* grid, const float* next, int* moving) {
  const unsigned at = (blockIdx.x * blockDim.x) + threadIdx.x;
  if (fabsf(next[at] - grid[at]) > 0.01F) *moving = 1;
}

int main(int argc, char** argv) {
  constexpr int kBlocks = kSide * kSide / 256;
  float* grid = nullptr;
  float* kept = nullptr;
  int* moving = nullptr;
  cudaMalloc(&grid, kBytes);
  cudaMalloc(&kept, kBytes);
  cudaMalloc(&moving, sizeof *moving);
  cudaMemset(grid, 0, kBytes);
  return time_versions(argc, argv, 1000, [&](int step, bool fixed) {
    float* next = kept;
    if (!fixed) cudaMalloc(&next, kBytes);  // FAULT
    relax<<<kBlocks, 256>>>(grid, next);
    blend<<<kBlocks, 256>>>(grid, next);
    if (int result = 0; step % 50 == 0) {
      cudaMemset(moving, 0, sizeof *moving);
      compare<<<kBlocks, 256>>>(grid, next, moving);
      cudaMemcpy(&result, moving, sizeof result, cudaMemcpyDeviceToHost);
    }
    if (!fixed) cudaFree(next);  // FAULT
  });
}
