// CUDA for machines with no GPU: stand_in_app init 'launch addVec 1500 3' 'call cudaGetDevice 20'

#include <cstdlib>
#include <fstream>
#include <iostream>
#include <iterator>

#include "replay.h"
#include "stand_in_steps.h"

namespace stand_in {
namespace {

using std::chrono::milliseconds;

// As in CUPTI 13.0, kernels that reuse an unloaded one's address get its name in their records.
const char* stale_name = nullptr;

template <class Record>
Record gpu_work(CUpti_ActivityKind kind, std::uint32_t correlation, std::uint64_t duration) {
  Record record{};
  record.kind = kind;
  record.start = cuda.advance(0);
  record.end = record.start + duration;
  record.contextId = 1;
  record.streamId = 7;
  record.correlationId = correlation;
  return record;
}

}  // namespace

std::vector<Function> nested(const std::string& names) {
  std::vector<Function> functions;
  Words parts(names);
  for (std::string name; std::getline(parts, name, '/');) functions.push_back(function_named(name));
  return functions;
}

void kernel(const char* name, std::uint32_t correlation, std::uint64_t duration,
            milliseconds running) {
  auto record =
      gpu_work<CUpti_ActivityKernel9>(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, correlation, duration);
  record.name = name;
  record.gridX = record.gridY = record.gridZ = record.blockX = record.blockY = record.blockZ = 1;
  cuda.record(record, running);
}

void launch(const char* name, std::uint64_t duration, milliseconds running) {
  static const auto& functions = *new std::vector(nested("cudaLaunchKernel/cuLaunchKernel"));
  static const auto& get_name = *new std::vector(nested("cuKernelGetName"));
  if (cuda.is_watched(functions[0])) cuda.call(get_name);
  const char* recorded = stale_name != nullptr ? stale_name : name;
  cuda.call(functions, [&](std::uint32_t id) { kernel(recorded, id, duration, running); },
            {.symbol = name});
}

namespace {

void init(Words& /*words*/) {
  cuda.load();
  if (const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
      visible != nullptr && *visible == '\0')
    return;
  CUpti_ActivityDevice4 device{};
  device.kind = CUPTI_ACTIVITY_KIND_DEVICE;
  device.name = "Stand-in GPU";
  device.isCudaVisible = 1;
  device.globalMemoryBandwidth = static_cast<std::uint64_t>(kPeakBytesPerSecond / 1000);
  cuda.record(device);
  cuda.finish_start_up();
}

// launch NAME NANOSECONDS COUNT
void launch_step(Words& words) {
  const char* name = lasting(next<std::string>(words));
  const std::uint64_t duration = next(words);
  for (std::uint64_t left = next(words); left > 0; --left) launch(name, duration);
}

// finish NAME NANOSECONDS: launches a kernel, and goes on once it has ended
void finish(Words& words) {
  const char* name = lasting(next<std::string>(words));
  const std::uint64_t duration = next(words);
  launch(name, duration);
  cuda.advance(duration);
}

// unload NAME
void unload(Words& words) {
  cuda.call(nested("cuModuleUnload"));
  stale_name = lasting(rest(words));
}

// load-module PATH, and unload-module PATH
template <CUpti_CallbackId Change>
void change_module(Words& words) {
  std::ifstream file(rest(words), std::ios::binary);
  const std::vector<char> image(std::istreambuf_iterator<char>(file), {});
  CUpti_ModuleResourceData module{1, image.size(), image.data()};
  const CUpti_ResourceData resource{.resourceDescriptor = &module};
  cuda.other_callback(CUPTI_CB_DOMAIN_RESOURCE, Change, &resource);
}

// graph NAME NANOSECONDS NODES
void graph(Words& words) {
  const char* name = lasting(next<std::string>(words));
  const std::uint64_t duration = next(words);
  const std::uint64_t nodes = next(words);
  cuda.call(nested("cudaGraphLaunch/cuGraphLaunch"), [&](std::uint32_t id) {
    for (std::uint64_t node = 0; node < nodes; ++node) kernel(name, id, duration);
  });
}

// running NAME MILLISECONDS: a kernel that really takes that long
void running(Words& words) {
  const char* name = lasting(next<std::string>(words));
  const std::uint64_t time = next(words);
  launch(name, time * 1'000'000, milliseconds(time));
}

template <class Record>
void copy_record(CUpti_ActivityKind kind, std::uint32_t id, std::uint64_t way,
                 std::uint64_t bytes) {
  auto record = gpu_work<Record>(kind, id, 500);
  record.copyKind = static_cast<std::uint8_t>(way);
  record.bytes = bytes;
  cuda.record(record);
}

// copy KIND BYTES, with CUPTI's number for the kind
void copy(Words& words) {
  const std::uint64_t way = next(words);
  const std::uint64_t bytes = next(words);
  cuda.call(nested("cudaMemcpy/cuMemcpy"), [&](std::uint32_t id) {
    if (way == CUPTI_ACTIVITY_MEMCPY_KIND_PTOP) {
      copy_record<CUpti_ActivityMemcpyPtoP4>(CUPTI_ACTIVITY_KIND_MEMCPY2, id, way, bytes);
    } else {
      copy_record<CUpti_ActivityMemcpy5>(CUPTI_ACTIVITY_KIND_MEMCPY, id, way, bytes);
    }
  });
}

// migrate KIND VALUE, with CUPTI's number for the unified memory counter
void migrate(Words& words) {
  CUpti_ActivityUnifiedMemoryCounter2 record{};
  record.kind = CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER;
  record.counterKind = static_cast<CUpti_ActivityUnifiedMemoryCounterKind>(next(words));
  record.value = next(words);
  record.start = cuda.advance(200) + 1;
  record.end = record.start + 100;
  cuda.record(record);
}

// allocate BYTES: and frees them
void allocate(Words& words) {
  CUpti_ActivityMemory3 record{};
  record.kind = CUPTI_ACTIVITY_KIND_MEMORY2;
  record.memoryKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE;
  record.address = 0x7f0000000000;
  record.bytes = next(words);
  for (const auto operation : {CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION,
                               CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE}) {
    record.memoryOperationType = operation;
    record.timestamp = cuda.advance(100);
    cuda.record(record);
  }
}

// call OUTER/INNER COUNT
void call(Words& words) {
  const std::vector<Function> functions = nested(next<std::string>(words));
  for (std::uint64_t left = next(words); left > 0; --left) cuda.call(functions);
}

// count-gpus COUNT
void count_gpus(Words& words) {
  int count = next<int>(words);
  const cuDeviceGetCount_params parameters{&count};
  cuda.call(nested("cuDeviceGetCount"), {}, {.parameters = &parameters});
}

// watched NAME: prints whether CUPTI would call the subscriber for it
void watched(Words& words) {
  std::cout << (cuda.is_watched(function_named(rest(words))) ? "yes\n" : "no\n") << std::flush;
}

void fatal_error(Words& /*words*/) {
  const struct {
    CUptiResult result = CUPTI_ERROR_NOT_SUPPORTED;
    const char* message = "";
  } state;
  cuda.other_callback(static_cast<CUpti_CallbackDomain>(6), 1, &state);
}

}  // namespace
}  // namespace stand_in

steps::Steps steps::cuda_steps() {
  using namespace stand_in;
  Steps steps = {
      {"init", init},
      {"init-without-gpu", [](Words&) { cuda.load(); }},
      {"replay", [](Words& words) { replay(rest(words), cuda); }},
      {"launch", launch_step},
      {"finish", finish},
      {"think", [](Words& words) { cuda.advance(next(words)); }},
      {"skip-ids", [](Words& words) { cuda.skip_ids(next<std::uint32_t>(words)); }},
      {"launch-named", [](Words& words) { launch(lasting(rest(words)), 1000); }},
      {"load-module", change_module<CUPTI_CBID_RESOURCE_MODULE_LOADED>},
      {"unload-module", change_module<CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING>},
      {"unload", unload},
      {"graph", graph},
      {"running", running},
      {"copy", copy},
      {"migrate", migrate},
      {"allocate", allocate},
      {"call", call},
      {"count-gpus", count_gpus},
      {"watched", watched},
      {"fatal-error", fatal_error},
  };
  steps.merge(counter_steps());
  steps.merge(dependency_steps());
  steps.merge(memory_steps());
  steps.merge(nvtx_steps());
  steps.merge(payload_steps());
  steps.merge(sampling_steps());
  steps.merge(situation_steps());
  return steps;
}
