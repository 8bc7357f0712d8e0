// Steps of two kernels and a graph, which count their runs: steady_mix shallow|deep|threads SECONDS
//
// `shallow` waits for each step, and `deep` for every 50th. `threads` does the latter on four
// threads, with kernels that end at once, copies, memsets and modules that come and go. It prints
// the launches as JSON, or fails if the GPU has counted otherwise.

#include <cuda.h>
#include <cuda_runtime.h>
#include <dlfcn.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

#include "spin_for.h"

using Count = unsigned long long;

__device__ Count runs[3];

__device__ void count_run(int kernel, unsigned nanoseconds) {
  spin_for(nanoseconds);
  atomicAdd(&runs[kernel], 1);
}

__global__ void long_kernel(unsigned unit) { count_run(0, 40 * unit); }
__global__ void short_kernel(unsigned unit) { count_run(1, 5 * unit); }
__global__ void graph_kernel(unsigned unit) { count_run(2, 3 * unit); }

namespace {

using Clock = std::chrono::steady_clock;

constexpr std::array<Count, 3> kInStep{1, 4, 10};

void check(cudaError_t result) {
  if (result == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorName(result));
  std::_Exit(1);
}

cudaGraphExec_t capture(cudaStream_t stream, unsigned unit) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
  for (Count node = 0; node < kInStep[2]; ++node) graph_kernel<<<1, 1, 0, stream>>>(unit);
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiate(&executable, graph, 0));
  check(cudaGraphDestroy(graph));
  return executable;
}

void move_bytes(char* device, cudaStream_t stream) {
  constexpr std::size_t kBytes = 256;
  static const std::array<char, kBytes> host{};
  check(cudaMemsetAsync(device, 0, kBytes, stream));
  check(cudaMemcpyAsync(device, host.data(), kBytes, cudaMemcpyHostToDevice, stream));
  check(cudaMemcpyAsync(device + kBytes, device, kBytes, cudaMemcpyDeviceToDevice, stream));
}

void load_and_unload_module() {
  constexpr const char* kPtx = R"(.version 7.0
    .target sm_75
    .address_size 64
    .visible .entry unused() { ret; })";
  static void* const driver = dlopen("libcuda.so.1", RTLD_LAZY);
  const auto load =
      reinterpret_cast<decltype(&cuModuleLoadData)>(dlsym(driver, "cuModuleLoadData"));
  const auto unload = reinterpret_cast<decltype(&cuModuleUnload)>(dlsym(driver, "cuModuleUnload"));
  CUmodule module = nullptr;
  check(static_cast<cudaError_t>(load(&module, kPtx)));
  check(static_cast<cudaError_t>(unload(module)));
}

// Returns the steps. The graph is made anew now and then, so that this too happens during bursts.
Count run_until(Clock::time_point end, unsigned unit, Count depth) {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  cudaGraphExec_t graph = capture(stream, unit);
  char* memory = nullptr;
  check(cudaMalloc(&memory, 1024));
  Count steps = 0;
  while (Clock::now() < end) {
    long_kernel<<<1, 1, 0, stream>>>(unit);
    for (Count each = 0; each < kInStep[1]; ++each) short_kernel<<<1, 1, 0, stream>>>(unit);
    check(cudaGraphLaunch(graph, stream));
    if (unit == 0) move_bytes(memory, stream);
    if (++steps % depth == 0) check(cudaStreamSynchronize(stream));
    if (steps % 1000 != 0) continue;
    check(cudaGraphExecDestroy(graph));
    graph = capture(stream, unit);
    if (unit == 0) load_and_unload_module();
  }
  check(cudaStreamSynchronize(stream));
  return steps;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const std::string mode = argv[1];
  check(cudaFree(nullptr));
  std::fputs("running\n", stderr);
  const Clock::time_point end = Clock::now() + std::chrono::seconds(std::stoi(argv[2]));
  std::atomic<Count> steps{0};
  std::vector<std::thread> threads(mode == "threads" ? 4 : 1);
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      steps += run_until(end, mode == "threads" ? 0 : 10'000, mode == "shallow" ? 1 : 50);
    });
  }
  for (std::thread& thread : threads) thread.join();
  std::array<Count, 3> counted{};
  check(cudaMemcpyFromSymbol(counted.data(), runs, sizeof counted));
  std::printf("{\"long_kernel\": %llu, \"short_kernel\": %llu, \"graph_kernel\": %llu}\n",
              counted[0], counted[1], counted[2]);
  return counted == std::array{steps * kInStep[0], steps * kInStep[1], steps * kInStep[2]} ? 0 : 1;
}
