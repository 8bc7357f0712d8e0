// The steps of tests/stand_in/situation_steps.cpp, on a GPU.

#include <cuda_profiler_api.h>
#include <nvtx3/nvToolsExt.h>

#include <chrono>

#include "step_kernels.h"
#include "steps.h"

namespace steps {
namespace {

using namespace step_kernels;

constexpr unsigned kLoopTurns = 10;

cudaGraphExec_t the_executable = nullptr;

void check(cudaError_t result) {
  if (result != cudaSuccess) throw std::runtime_error(cudaGetErrorName(result));
}

void ticks(Words& words) {
  for (std::uint64_t left = next(words); left > 0; --left) launch_tick();
  check(cudaDeviceSynchronize());
}

// ranged-ticks COUNT: each inside the range "inner", and that inside "outer"
void ranged_ticks(Words& words) {
  for (std::uint64_t left = next(words); left > 0; --left) {
    nvtxRangePushA("outer");
    nvtxRangePushA("inner");
    launch_tick();
    nvtxRangePop();
    nvtxRangePop();
  }
  check(cudaDeviceSynchronize());
}

// in-range NAME STEP
void in_range(Words& words) {
  nvtxRangePushA(next<std::string>(words).c_str());
  run_step(rest(words));
  nvtxRangePop();
}

// For a minute at most.
void storm(Words& /*words*/) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (std::chrono::steady_clock::now() < end) launch_tick();
}

void add_loop([[maybe_unused]] cudaGraph_t graph, [[maybe_unused]] cudaStream_t stream) {
#if CUDART_VERSION >= 12040
  cudaGraphNode_t head = nullptr;
  std::size_t heads = 1;
  check(cudaGraphGetNodes(graph, &head, &heads));
  cudaGraphNodeParams loop{.type = cudaGraphNodeTypeConditional};
  check(cudaGraphConditionalHandleCreate(&loop.conditional.handle, graph, 1,
                                         cudaGraphCondAssignDefault));
  loop.conditional.type = cudaGraphCondTypeWhile;
  loop.conditional.size = 1;
  cudaGraphNode_t node = nullptr;
#if CUDART_VERSION >= 13000
  check(cudaGraphAddNode(&node, graph, &head, nullptr, heads, &loop));
#else
  check(cudaGraphAddNode(&node, graph, &head, heads, &loop));
#endif
  cudaGraph_t body = loop.conditional.phGraph_out[0];
  check(cudaStreamBeginCaptureToGraph(stream, body, nullptr, nullptr, 0,
                                      cudaStreamCaptureModeGlobal));
  launch_turn(stream, loop.conditional.handle, kLoopTurns);
  check(cudaStreamEndCapture(stream, &body));
#else
  throw std::runtime_error("conditional nodes need CUDA 12.4");
#endif
}

// build-graph plain|empty|loop|headed-loop|device
void build_graph(Words& words) {
  const std::string kind = rest(words);
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  check(cudaStreamCreate(&stream));
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  if (kind != "empty" && kind != "loop") launch_tick(stream);
  check(cudaStreamEndCapture(stream, &graph));
  if (kind.ends_with("loop")) add_loop(graph, stream);
  check(cudaGraphInstantiate(&the_executable, graph,
                             kind == "device" ? cudaGraphInstantiateFlagDeviceLaunch : 0));
  check(cudaGraphDestroy(graph));
  if (kind != "device") return;
  check(cudaGraphUpload(the_executable, stream));
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  launch_launcher(stream, the_executable);
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiate(&the_executable, graph, cudaGraphInstantiateFlagDeviceLaunch));
}

// blocked-copy MILLISECONDS: a copy that waits that long for a kernel
void blocked_copy(Words& words) {
  static void* const memory = [] {
    void* block = nullptr;
    check(cudaMalloc(&block, 1));
    return block;
  }();
  char byte = 0;
  launch_spin(next(words) * 1'000'000);
  check(cudaMemcpy(&byte, memory, 1, cudaMemcpyDeviceToHost));
}

void run_graph(Words& /*words*/) {
  check(cudaGraphLaunch(the_executable, nullptr));
  check(cudaDeviceSynchronize());
}

}  // namespace

Steps cuda_steps() {
  return {
      {"init", [](Words&) { check(cudaFree(nullptr)); }},
      {"ticks", ticks},
      {"ranged-ticks", ranged_ticks},
      {"sync", [](Words&) { cudaDeviceSynchronize(); }},
      {"spin", [](Words& words) { launch_spin(next(words) * 1'000'000); }},
      {"storm", storm},
      {"reset", [](Words&) { check(cudaDeviceReset()); }},
      {"open-window", [](Words&) { check(cudaProfilerStart()); }},
      {"too-many-threads", [](Words&) { launch_tick(nullptr, 2048); }},
      {"too-much-memory",
       [](Words&) {
         void* memory = nullptr;
         cudaMalloc(&memory, std::size_t{1} << 50);
       }},
      {"poll", [](Words&) { cudaStreamQuery(nullptr); }},
      {"wait-inside",
       [](Words& words) {
         void* memory = nullptr;
         check(cudaMalloc(&memory, 1));
         launch_spin(next(words) * 1'000'000);
         check(cudaFree(memory));
       }},
      {"blocked-copy", blocked_copy},
      {"trap", [](Words&) { launch_trap(); }},
      {"build-graph", build_graph},
      {"queue-graph", [](Words&) { check(cudaGraphLaunch(the_executable, nullptr)); }},
      {"run-graph", run_graph},
      {"in-range", in_range},
      {"close-window", [](Words&) { check(cudaProfilerStop()); }},
  };
}

}  // namespace steps
