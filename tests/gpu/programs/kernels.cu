#include "kernels.h"

namespace {

__device__ std::uint64_t gpu_clock() {
  std::uint64_t time = 0;  // NOLINT(misc-const-correctness): the assembly writes it
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

}  // namespace

__global__ void tick() {}
__global__ void inside() {}
__global__ void outside() {}

__global__ void spin(std::uint64_t nanoseconds, int* values, std::size_t count) {
  // The second bound ends it within a minute or so even if the clock were to stand still.
  const std::uint64_t start = gpu_clock();
  for (unsigned turn = 0; turn < (1U << 31) && gpu_clock() - start < nanoseconds; ++turn) {
  }
  for (std::size_t index = threadIdx.x; index < count; index += blockDim.x) ++values[index];
}

void launch_tick(cudaStream_t stream) { tick<<<1, 1, 0, stream>>>(); }
void launch_inside(cudaStream_t stream) { inside<<<1, 1, 0, stream>>>(); }
void launch_outside(cudaStream_t stream) { outside<<<1, 1, 0, stream>>>(); }

void launch_spin(std::uint64_t nanoseconds, int* values, std::size_t count, cudaStream_t stream) {
  const unsigned threads = count > 0 ? 256 : 1;
  spin<<<1, threads, 0, stream>>>(nanoseconds, values, count);
}
