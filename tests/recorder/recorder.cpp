// An injection library that records every callback and activity of CUPTI's for the stand-in to
// replay. tests/recordings/README.md has the format and the commands.

#include <dlfcn.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cstdlib>
#include <fstream>
#include <mutex>
#include <span>
#include <string>
#include <utility>

#include "injector/cupti.h"
#include "injector/session/cupti_search.h"

namespace {

using gprof_lite::injector::Cupti;

constexpr std::size_t kBufferBytes = std::size_t{1} << 20;

struct Recorder {
  void* library = gprof_lite::injector::open_cupti();
  Cupti cupti{library};
  std::mutex mutex;
  std::string text;

  void append(const std::string& lines) {
    const std::scoped_lock lock(mutex);
    text += lines;
  }
};
Recorder* recorder = nullptr;

// A thread's lines are kept together until its outermost call returns, so one thread can replay
// all.
std::string& thread_lines() {
  thread_local auto* const lines = new std::string;
  return *lines;
}

void on_api_call(CUpti_CallbackDomain domain, CUpti_CallbackId id, const CUpti_CallbackData& data) {
  thread_local int depth = 0;
  std::string* const lines = &thread_lines();
  const std::string call =
      fmt::format("{} {} {} {}", domain == CUPTI_CB_DOMAIN_RUNTIME_API ? "runtime" : "driver", id,
                  data.correlationId, recorder->cupti.now());
  if (data.callbackSite == CUPTI_API_ENTER) {
    *lines += fmt::format("enter {} {}\n", call, data.functionName);
    ++depth;
    return;
  }
  *lines += fmt::format("exit {} {}\n", call, gprof_lite::injector::result_of(data));
  if (--depth == 0) recorder->append(std::exchange(*lines, {}));
}

void on_callback(void* /*user*/, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                 const void* data) {
  if (domain != CUPTI_CB_DOMAIN_RESOURCE) {
    on_api_call(domain, id, *static_cast<const CUpti_CallbackData*>(data));
  } else if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED) {
    thread_lines() += "node\n";
  } else if (id == CUPTI_CBID_RESOURCE_CU_INIT_FINISHED) {
    std::array<CUpti_ActivityUnifiedMemoryCounterConfig, 4> counters{};
    for (unsigned index = 0; index < counters.size(); ++index) {
      counters[index] = {CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES,
                         static_cast<CUpti_ActivityUnifiedMemoryCounterKind>(index + 1), 0, 1};
    }
    recorder->cupti.configure_unified_memory(counters.data(), counters.size());
    recorder->cupti.enable_activity(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
  }
}

void write_record(CUpti_Activity* record, const std::uint8_t* end) {
  std::string name;
  if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
    name = std::string(" ") + reinterpret_cast<CUpti_ActivityKernel9*>(record)->name;
  } else if (record->kind == CUPTI_ACTIVITY_KIND_DEVICE) {
    auto* device = reinterpret_cast<CUpti_ActivityDevice4*>(record);
    name = std::string(" ") + device->name;
    device->uuid = {};  // it would identify the GPU
  }
  const std::span bytes(reinterpret_cast<const std::uint8_t*>(record), end);
  recorder->append(fmt::format("record {:02x}{}\n", fmt::join(bytes, ""), name));
}

void request_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* max_records) {
  *buffer = new std::uint8_t[kBufferBytes];
  *size = kBufferBytes;
  *max_records = 0;
}

void complete_buffer(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer,
                     std::size_t /*size*/, std::size_t valid) {
  // A record ends where the next begins.
  CUpti_Activity* previous = nullptr;
  CUpti_Activity* record = nullptr;
  while (recorder->cupti.next_record(buffer, valid, &record) == CUPTI_SUCCESS) {
    if (previous != nullptr) write_record(previous, reinterpret_cast<std::uint8_t*>(record));
    previous = record;
  }
  if (previous != nullptr) write_record(previous, buffer + valid);
  delete[] buffer;
}

void save() {
  recorder->cupti.flush_all(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  const char* path = std::getenv("RECORDING");
  const std::scoped_lock lock(recorder->mutex);
  std::ofstream(path != nullptr ? path : "cupti.rec") << recorder->text;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): the driver looks for this name
extern "C" int InitializeInjection() {
  recorder = new Recorder;
  const Cupti& cupti = recorder->cupti;
  CUpti_SubscriberHandle subscriber = nullptr;
  cupti.check(cupti.subscribe(&subscriber, on_callback, nullptr), "subscribing");
  const auto enable_domain =
      reinterpret_cast<decltype(&cuptiEnableDomain)>(dlsym(recorder->library, "cuptiEnableDomain"));
  for (const CUpti_CallbackDomain domain :
       {CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_CB_DOMAIN_RESOURCE}) {
    cupti.check(enable_domain(1, subscriber, domain), "enabling callbacks");
  }
  cupti.check(cupti.register_buffer_callbacks(request_buffer, complete_buffer),
              "registering buffers");
  for (const CUpti_ActivityKind kind :
       {CUPTI_ACTIVITY_KIND_DEVICE, CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMSET,
        CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL}) {
    cupti.check(cupti.enable_activity(kind), "enabling activities");
  }
  std::atexit(save);
  return 1;
}
