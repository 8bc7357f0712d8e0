// Launches as the driver makes them while a range profiler may be started.

#include <cstdio>
#include <thread>
#include <utility>

#include "stand_in_steps.h"

namespace stand_in {
namespace {

constexpr std::uint64_t kKernelNanoseconds = 1000;

// 0 unless the kernel is replayed.
int passes_of(const char* kernel) {
  void* cupti = dlopen("libcupti.so.13", RTLD_LAZY | RTLD_NOLOAD);
  void* symbol = cupti != nullptr ? dlsym(cupti, "stand_in_passes") : nullptr;
  return symbol != nullptr ? reinterpret_cast<int (*)(const char*)>(symbol)(kernel) : 0;
}

// Only the module of the kernels named "say..." has printf.
void next_pass(std::string_view kernel) {
  const bool prints = kernel.starts_with("say");
  const std::string_view code = prints ? "ELF vprintf" : "ELF";
  CUpti_ModuleResourceData module{prints ? 2U : 1U, code.size(), code.data()};
  const CUpti_ResourceData resource{.resourceDescriptor = &module};
  cuda.other_callback(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_PROFILED, &resource);
}

// A replayed kernel has one record, with no times.
void run_kernel(const char* name, std::uint32_t correlation, std::uint32_t stream,
                std::uint32_t graph, const std::function<void()>& body) {
  const int passes = passes_of(name);
  CUpti_ActivityKernel9 record{};
  record.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  record.start = passes == 0 ? cuda.advance(kKernelNanoseconds) : 0;
  record.end = passes == 0 ? record.start + kKernelNanoseconds : 0;
  record.contextId = 1;
  record.gridX = 5;
  record.blockX = 64;
  record.streamId = stream;
  record.correlationId = correlation;
  record.graphId = graph;
  record.name = name;
  cuda.record(record);
  if (passes == 1) {
    record.name = "WaitNs";  // CUPTI's own
    cuda.record(record);
  }
  if (passes == 0) return body();
  next_pass(name);
  for (int pass = 0; pass < passes; ++pass) {
    next_pass(name);
    body();
  }
}

void launch_on(const char* name, std::uint32_t stream, const std::function<void()>& body) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a stream's handle is its id here
  auto* const handle = reinterpret_cast<CUstream>(std::uintptr_t{stream});
  const cuLaunchKernel_params parameters{.gridDimX = 5, .blockDimX = 64, .hStream = handle};
  const auto work = [&](std::uint32_t id) {
    if (stream != kCapturedStream) return run_kernel(name, id, stream, 0, body);
    cuda.graph_callback(CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, &cuda);
  };
  cuda.call(nested("cudaLaunchKernel/cuLaunchKernel"), work, {name, 0, &parameters});
}

// countable NAME STREAM COUNT
void countable(Words& words) {
  const char* name = lasting(next<std::string>(words));
  const auto stream = next<std::uint32_t>(words);
  for (std::uint64_t left = next(words); left > 0; --left) launch_on(name, stream, [] {});
}

// printing NAME TEXT: a "|" ends a line, and a "#" grows with each pass
void printing(Words& words) {
  const char* name = lasting(next<std::string>(words));
  const std::string text = rest(words);
  std::string number;
  launch_on(name, 7, [&] {
    number += '1';
    for (const char letter : text) {
      std::fputs(letter == '#'   ? number.c_str()
                 : letter == '|' ? "\n"
                                 : std::string(1, letter).c_str(),
                 stdout);
    }
  });
}

// slow NAME MILLISECONDS: its first pass takes that long
void slow(Words& words) {
  const char* name = lasting(next<std::string>(words));
  std::chrono::milliseconds time(next(words));
  launch_on(name, 7, [&] { std::this_thread::sleep_for(std::exchange(time, {})); });
}

// small-stack KIB STEP: on a thread with that much stack
void small_stack(Words& words) {
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, next(words) << 10);
  const auto work = [](void* given) -> void* {
    run_step(rest(*static_cast<Words*>(given)));
    return nullptr;
  };
  if (pthread_t thread{}; pthread_create(&thread, &small, work, &words) == 0)
    pthread_join(thread, nullptr);
  pthread_attr_destroy(&small);
}

void destroy_context(Words& /*words*/) {
  const CUpti_ResourceData resource{.context = reinterpret_cast<CUcontext>(&cuda)};
  cuda.other_callback(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
                      &resource);
}

// graph-of NAME
void graph_of(Words& words) {
  const char* name = lasting(rest(words));
  cuda.call(nested("cudaGraphLaunch/cuGraphLaunch"),
            [&](std::uint32_t id) { run_kernel(name, id, 7, 2, [] {}); });
}

}  // namespace

Steps counter_steps() {
  return {{"countable", countable}, {"printing", printing},
          {"slow", slow},           {"small-stack", small_stack},
          {"graph-of", graph_of},   {"destroy-context", destroy_context}};
}

}  // namespace stand_in
