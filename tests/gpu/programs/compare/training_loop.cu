// The shape of a training loop, with kernels from 1 us to 1 ms. The argument names a change:
// none, slower_small, slower_large, slower_mixed, slower_sometimes or extra_launch.

#include <nvtx3/nvToolsExt.h>

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <vector>

constexpr int kSteps = 200;
constexpr unsigned kThreads = 256;
constexpr unsigned kBlocks = 128;
constexpr std::size_t kActivations = std::size_t{kThreads} * kBlocks;
constexpr std::size_t kWeights = std::size_t{16} << 20;
constexpr std::size_t kBatch = std::size_t{256} << 10;
constexpr std::size_t kLabels = 1024;

inline __device__ std::size_t own_index() {
  return (std::size_t{blockIdx.x} * blockDim.x) + threadIdx.x;
}

// Real arithmetic, so that its time follows the GPU's clock as a user's kernel does.
inline __device__ void compute(float* values, int rounds) {
  float value = values[own_index()];
  for (int round = 0; round < rounds; ++round) value = (value * 0.999F) + 0.001F;
  values[own_index()] = value;
}

__global__ void initialise(float* weights) { weights[own_index()] = 1; }
__global__ void count_step(float* values) { values[own_index()] += 1; }
__global__ void activate(float* values, int rounds) { compute(values, rounds); }
__global__ void normalise(float* values, int rounds) { compute(values, rounds); }
__global__ void multiply(float* values, int rounds) { compute(values, rounds); }
__global__ void gradients(float* values, int rounds) { compute(values, rounds); }
__global__ void update(float* weights) { weights[own_index()] *= 0.999F; }
__global__ void evaluate(float* values, int rounds) { compute(values, rounds); }

namespace {

void check(cudaError_t result) {
  if (result == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(result));
  std::exit(1);
}

float* on_device(std::size_t count) {
  float* values = nullptr;
  check(cudaMalloc(&values, count * sizeof(float)));
  check(cudaMemset(values, 0, count * sizeof(float)));
  return values;
}

}  // namespace

int main(int count, char** words) {
  const std::string_view change = count > 1 ? words[1] : "none";
  float* weights = on_device(kWeights);
  float* batch = on_device(kBatch);
  float* values = on_device(kActivations);
  float* pinned = nullptr;
  check(cudaMallocHost(&pinned, kBatch * sizeof(float)));
  std::vector<float> pageable(kLabels);

  initialise<<<kWeights / kThreads, kThreads>>>(weights);
  for (int step = 0; step < kSteps; ++step) {
    nvtxRangePushA("step");
    nvtxRangePushA("load");
    check(cudaMemcpyAsync(batch, pinned, kBatch * sizeof(float), cudaMemcpyHostToDevice));
    check(cudaMemcpy(batch, pageable.data(), kLabels * sizeof(float), cudaMemcpyHostToDevice));
    nvtxRangePop();

    nvtxRangePushA("forward");
    int rounds = change == "slower_small" ? 5'550 : 5'000;
    if (change == "slower_sometimes" && step % 5 == 0) rounds = 7'750;
    const int smallest = change == "slower_mixed" ? 16'500 : 15'000;
    for (int layer = 1; layer <= 3; ++layer) {
      // One name for layers of several sizes, as in a library.
      multiply<<<kBlocks, kThreads>>>(values, smallest * layer * layer);
      normalise<<<kBlocks, kThreads>>>(values, rounds);
      activate<<<kBlocks, kThreads>>>(values, 1'000);
    }
    if (change == "extra_launch") activate<<<kBlocks, kThreads>>>(values, 1'000);
    nvtxRangePop();

    nvtxRangePushA("backward");
    gradients<<<kBlocks, kThreads>>>(values, change == "slower_large" ? 440'000 : 400'000);
    update<<<kWeights / kThreads, kThreads>>>(weights);
    count_step<<<1, 1>>>(values);
    nvtxRangePop();

    check(cudaMemcpy(pageable.data(), values, sizeof(float), cudaMemcpyDeviceToHost));
    nvtxRangePop();
  }
  evaluate<<<kBlocks, kThreads>>>(values, 100'000);
  check(cudaDeviceSynchronize());
}
