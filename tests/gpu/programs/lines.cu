// Each line that ends in a capitalised word is found by the test of that name.

#include <chrono>
#include <thread>
#include <vector>

#include "spin_for.h"

__global__ void spin(std::uint64_t nanoseconds) { spin_for(nanoseconds); }

namespace {

constexpr int kSteps = 20;

__attribute__((always_inline)) inline void inlined(cudaStream_t stream) {
  spin<<<1, 1, 0, stream>>>(1'000'000);  // INLINED
}

void compute_for(std::chrono::milliseconds time) {
  const auto end = std::chrono::steady_clock::now() + time;
  while (std::chrono::steady_clock::now() < end) continue;  // BUSY
}

[[gnu::noinline]] cudaGraphExec_t capture(cudaStream_t stream) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  spin<<<1, 1, 0, stream>>>(200'000);  // FIRST_NODE
  spin<<<1, 1, 0, stream>>>(400'000);  // SECOND_NODE
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&executable, graph, 0);
  cudaGraphDestroy(graph);
  return executable;
}

}  // namespace

int main() {
  std::vector<char> host(std::size_t{16} << 20);
  void* device = nullptr;
  cudaStream_t stream = nullptr;
  cudaMalloc(&device, host.size());
  cudaStreamCreate(&stream);
  cudaGraphExec_t graph = capture(stream);  // CAPTURE
  for (int step = 0; step < kSteps; ++step) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));  // SLEEP
    compute_for(std::chrono::milliseconds(10));
    cudaMemcpy(device, host.data(), host.size(), cudaMemcpyHostToDevice);  // COPY
    spin<<<1, 1, 0, stream>>>(3'000'000);                                  // LAUNCH
    inlined(stream);                                                       // CALLER
    cudaGraphLaunch(graph, stream);                                        // REPLAY
    cudaStreamSynchronize(stream);                                         // WAIT
  }
  return cudaGetLastError() == cudaSuccess ? 0 : 1;
}
