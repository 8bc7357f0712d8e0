// The steps that tests/gpu/programs/cuda_steps.cpp has too, behaving as was observed on a GPU.

#include <nvtx3/nvToolsExt.h>

#include <thread>
#include <utility>

#include "stand_in_steps.h"

namespace stand_in {
namespace {

constexpr std::uint32_t kLoopTurns = 10;
const pid_t first_process = getpid();

// The one graph. Its handles are the addresses of these.
std::string the_graph;         // its kind
bool is_traced_whole = false;  // it can be only if that was on when it was instantiated
CUgraphExec the_executable = reinterpret_cast<CUgraphExec>(&the_executable);

void call_named(const std::string& names, const FakeCuda::Details& details = {}) {
  cuda.call(nested(names), {}, details);
}

// Those of conditional nodes, which come after the rest.
// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
auto& late_records = *new std::vector<CUpti_ActivityKernel9>;

void synchronise() {
  if (!late_records.empty()) {
    for (const auto& record : std::exchange(late_records, {})) cuda.record(record);
  }
  call_named("cudaDeviceSynchronize/cuCtxSynchronize", {.result = cuda.fault()});
}

void ticks(Words& words) {
  for (std::uint64_t left = next(words); left > 0; --left) launch("tick", 1000);
  synchronise();
}

// ranged-ticks COUNT: each inside the range "inner", and that inside "outer"
void ranged_ticks(Words& words) {
  for (std::uint64_t left = next(words); left > 0; --left) {
    cuda.tick();
    nvtxRangePushA("outer");
    nvtxRangePushA("inner");
    launch("tick", 1000);
    cuda.tick();
    nvtxRangePop();
    nvtxRangePop();
  }
  synchronise();
}

// in-range NAME STEP
void in_range(Words& words) {
  cuda.tick();
  nvtxRangePushA(next<std::string>(words).c_str());
  run_step(rest(words));
  cuda.tick();
  nvtxRangePop();
}

// For a minute at most.
void storm(Words& /*words*/) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (std::chrono::steady_clock::now() < end) {
    // As CUPTI's lock is in a real launch, the stand-in's is held for much of the time.
    cuda.call(nested("cudaStreamQuery"), [](std::uint32_t) { cuda.hold_lock_briefly(); });
    launch("tick", 1000);
  }
}

void failed_launch(const char* name, std::uint32_t result) {
  call_named("cudaLaunchKernel/cuLaunchKernel", {.symbol = name, .result = result});
}

// build-graph plain|empty|loop|headed-loop|device
void build_graph(Words& words) {
  the_graph = rest(words);
  const std::array<void*, 2> into_graph{nullptr, &the_graph};
  is_traced_whole = cuda.records(CUPTI_ACTIVITY_KIND_GRAPH_TRACE);
  if (the_graph.ends_with("loop")) {
    call_named("cuGraphConditionalHandleCreate",
               {.parameters = static_cast<const void*>(&into_graph)});
  } else if (the_graph != "empty") {
    call_named("cudaStreamBeginCapture/cuStreamBeginCapture");
    const auto add_node = [](std::uint32_t) {
      cuda.graph_callback(CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, &the_graph);
    };
    cuda.call(nested("cudaLaunchKernel/cuLaunchKernel"), add_node, {.symbol = "tick"});
  }
  const cuGraphInstantiateWithFlags_params parameters{
      &the_executable, reinterpret_cast<CUgraph>(&the_graph),
      the_graph == "device" ? unsigned{CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH} : 0U};
  call_named("cudaGraphInstantiate/cuGraphInstantiateWithFlags", {.parameters = &parameters});
  cuda.graph_callback(CUPTI_CBID_RESOURCE_GRAPH_DESTROY_STARTING, &the_graph);
}

CUpti_ActivityKernel9 graph_kernel(const char* name, std::uint32_t launch, std::uint64_t start) {
  CUpti_ActivityKernel9 kernel{.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL};
  kernel.start = start;
  kernel.end = start + 1000;
  kernel.correlationId = launch;
  kernel.name = name;
  kernel.graphId = kGraphId;
  return kernel;
}

// Its kernels run some time after the call, and only the one before the loop has the call's id.
void run_loop(std::uint32_t launch) {
  static std::uint64_t busy_until = 0;
  busy_until = std::max(busy_until, cuda.advance(0) + 100'000);
  const auto record = [](const char* name, std::uint32_t id) {
    busy_until += 2000;
    return graph_kernel(name, id, busy_until);
  };
  if (!cuda.records(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)) return;
  if (the_graph == "headed-loop") cuda.record(record("tick", launch));
  for (std::uint32_t left = kLoopTurns; left > 0; --left) late_records.push_back(record("turn", 0));
}

void queue_graph(Words& /*words*/) {
  const auto run = [](std::uint32_t id) {
    if (cuda.records(CUPTI_ACTIVITY_KIND_GRAPH_TRACE)) {
      if (!is_traced_whole) return;
      const std::uint64_t start = cuda.advance(5000);
      cuda.record(CUpti_ActivityGraphTrace{.kind = CUPTI_ACTIVITY_KIND_GRAPH_TRACE,
                                           .correlationId = id,
                                           .start = start,
                                           .end = start + 5000,
                                           .graphId = kGraphId});
    } else if (the_graph.ends_with("loop")) {
      run_loop(id);
    } else if (the_graph != "empty") {
      cuda.run_graph_nodes(id);
      cuda.record(
          graph_kernel(the_graph == "device" ? "launch_graph" : "tick", id, cuda.advance(0)));
    }
  };
  cuda.call(nested("cudaGraphLaunch/cuGraphLaunch"), run,
            {.parameters = static_cast<const void*>(&the_executable)});
}

void run_graph(Words& words) {
  queue_graph(words);
  synchronise();
}

// blocked-copy MILLISECONDS: a copy that waits that long for a kernel
void blocked_copy(Words& words) {
  const std::chrono::milliseconds time(next(words));
  launch("spin", 1000, time);
  cuda.call(nested("cudaMemcpy/cuMemcpy"), [&](std::uint32_t) {
    const bool was_traced = cuda.records(CUPTI_ACTIVITY_KIND_MEMCPY);
    std::this_thread::sleep_for(time);
    if (cuda.records(CUPTI_ACTIVITY_KIND_MEMCPY) != was_traced)
      run_step("print tracing was switched during a copy");
  });
}

void trap(Words& /*words*/) {
  launch("trap_now", 1000);
  cuda.set_fault(CUDA_ERROR_LAUNCH_FAILED);
}

}  // namespace

Steps situation_steps() {
  return {
      {"ticks", ticks},
      {"ranged-ticks", ranged_ticks},
      {"sync", [](Words&) { synchronise(); }},
      {"spin",
       [](Words& words) {
         const std::uint64_t time = next(words);
         launch("spin", time * 1'000'000, std::chrono::milliseconds(time));
       }},
      {"storm", storm},
      {"reset", [](Words&) { call_named("cudaDeviceReset/cuDevicePrimaryCtxReset"); }},
      {"open-window", [](Words&) { call_named("cudaProfilerStart/cuProfilerStart"); }},
      {"too-many-threads", [](Words&) { failed_launch("tick", cudaErrorInvalidValue); }},
      {"too-much-memory",
       [](Words&) {
         call_named("cudaMalloc/cuMemAlloc",
                    {.result = getpid() == first_process ? cudaErrorMemoryAllocation
                                                         : cudaErrorInitializationError});
       }},
      {"poll", [](Words&) { call_named("cudaStreamQuery", {.result = cudaErrorNotReady}); }},
      {"trap", trap},
      {"blocked-copy", blocked_copy},
      // wait-inside MILLISECONDS: for a kernel of that length
      {"wait-inside",
       [](Words& words) {
         const std::chrono::milliseconds time(next(words));
         launch("spin", 1000, time);
         cuda.call(nested("cudaFree"), [&](std::uint32_t) { std::this_thread::sleep_for(time); });
       }},
      {"build-graph", build_graph},
      {"queue-graph", queue_graph},
      {"run-graph", run_graph},
      {"in-range", in_range},
      {"close-window", [](Words&) { call_named("cudaProfilerStop/cuProfilerStop"); }},
      // failing-launch NAME RESULT, for the stand-in alone
      {"failing-launch",
       [](Words& words) {
         const char* name = lasting(next<std::string>(words));
         failed_launch(name, next<std::uint32_t>(words));
       }},
  };
}

}  // namespace stand_in
