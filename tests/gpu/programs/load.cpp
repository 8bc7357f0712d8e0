// Launches kernels inside NVTX ranges as fast as it can: load graphs|launches SECONDS
//
// Each step is a range, with ranges of one launch each within it. It prints the number of kernels,
// and when it began and ended in nanoseconds on the steady clock.

#include <nvtx3/nvToolsExt.h>

#include <array>
#include <chrono>
#include <functional>
#include <iostream>
#include <stdexcept>
#include <string>

#include "kernels.h"

namespace {

using Clock = std::chrono::steady_clock;

// Kernels in one stream follow each other too slowly, even in a graph.
constexpr std::size_t kStreams = 8;
constexpr std::size_t kKernelsInGraph = 400;
constexpr std::size_t kKernelsInStep = 4000;

using Streams = std::array<cudaStream_t, kStreams>;

void check(cudaError_t result) {
  if (result != cudaSuccess) throw std::runtime_error(cudaGetErrorName(result));
}

cudaGraphExec_t parallel_graph(const Streams& streams) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event));
  const auto join = [event](cudaStream_t from, cudaStream_t to) {
    check(cudaEventRecord(event, from));
    check(cudaStreamWaitEvent(to, event));
  };
  check(cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal));
  for (std::size_t branch = 1; branch < kStreams; ++branch) join(streams[0], streams[branch]);
  for (std::size_t node = 0; node < kKernelsInGraph; ++node) launch_tick(streams[node % kStreams]);
  for (std::size_t branch = 1; branch < kStreams; ++branch) join(streams[branch], streams[0]);
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  check(cudaStreamEndCapture(streams[0], &graph));
  check(cudaGraphInstantiate(&executable, graph, 0));
  return executable;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("usage: load graphs|launches SECONDS");
  Streams streams{};
  for (cudaStream_t& stream : streams) check(cudaStreamCreate(&stream));
  cudaGraphExec_t graph = argv[1] == std::string("graphs") ? parallel_graph(streams) : nullptr;

  std::uint64_t kernels = 0;
  const Clock::time_point began = Clock::now();
  while (Clock::now() < began + std::chrono::seconds(std::stoi(argv[2]))) {
    nvtxRangePushA(("step " + std::to_string(kernels / kKernelsInStep)).c_str());
    do {
      nvtxRangePushA("launch");
      graph != nullptr ? check(cudaGraphLaunch(graph, streams[0]))
                       : launch_tick(streams[kernels % kStreams]);
      nvtxRangePop();
      kernels += graph != nullptr ? kKernelsInGraph : 1;
    } while (kernels % kKernelsInStep != 0);
    nvtxRangePop();
  }
  check(cudaDeviceSynchronize());
  std::cout << std::to_string(kernels) + ' ' + std::to_string(began.time_since_epoch().count()) +
                   ' ' + std::to_string(Clock::now().time_since_epoch().count()) + '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
