// The least that a CUPTI client can do, as an injection library. FLOOR lists what it switches on:
//
//   activities   kernels, copies and memsets, whose records it discards
//   subscribe    a subscription, with a callback for cuProfilerStart alone
//   launches     empty callbacks for the driver's kernel launches
//   calls        empty callbacks for every runtime and driver call
//   once         switches the activities off again, after the first cuStreamSynchronize
//   cycle        detaches CUPTI and attaches it again, over and over

#include <dlfcn.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <thread>

#include "injector/cupti.h"
#include "injector/session/cupti_search.h"
#include "injector/transport/block_pool.h"

namespace {

using namespace std::chrono_literals;
using gprof_lite::injector::BlockPool;
using gprof_lite::injector::Cupti;

constexpr std::size_t kBufferBytes = std::size_t{1} << 20;
constexpr CUpti_ActivityKind kKinds[] = {CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMSET,
                                         CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL};

struct Floor {
  void* library = gprof_lite::injector::open_cupti();
  Cupti cupti{library};
  BlockPool buffers{kBufferBytes, 1024};
  std::atomic<bool> off_wanted{false};
  std::atomic<bool> detach_wanted{false};
  std::atomic<bool> detached{false};
  std::atomic<bool> exiting{false};
  std::atomic<unsigned> cycles{0};
};
Floor* the_floor = nullptr;

bool wanted(std::string_view word) {
  const char* words = std::getenv("FLOOR");
  return words != nullptr && std::string_view(words).find(word) != std::string_view::npos;
}

template <class Function>
Function* cupti_function(const char* name) {
  return reinterpret_cast<Function*>(dlsym(the_floor->library, name));
}

void on_callback(void* /*user*/, CUpti_CallbackDomain /*domain*/, CUpti_CallbackId id,
                 const void* data) {
  if (id == CUPTI_DRIVER_TRACE_CBID_cuStreamSynchronize &&
      static_cast<const CUpti_CallbackData*>(data)->callbackSite == CUPTI_API_EXIT &&
      the_floor->off_wanted.exchange(false)) {
    for (const CUpti_ActivityKind kind : kKinds) the_floor->cupti.disable_activity(kind);
  }
  if (the_floor->detach_wanted.load(std::memory_order_relaxed) &&
      static_cast<const CUpti_CallbackData*>(data)->callbackSite == CUPTI_API_EXIT &&
      the_floor->detach_wanted.exchange(false)) {
    cupti_function<decltype(cuptiFinalize)>("cuptiFinalize")();
    the_floor->detached = true;
  }
}

void lend_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* max_records) {
  *buffer = reinterpret_cast<std::uint8_t*>(the_floor->buffers.take());
  *size = kBufferBytes;
  *max_records = 0;
}

void take_buffer(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer,
                 std::size_t /*size*/, std::size_t /*valid*/) {
  the_floor->buffers.release(reinterpret_cast<std::byte*>(buffer));
}

void attach() {
  const Cupti& cupti = the_floor->cupti;
  CUpti_SubscriberHandle subscriber = nullptr;
  const auto watch = [&](CUpti_CallbackId id) {
    cupti.check(cupti.enable_callback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id), "watching");
  };
  if (wanted("subscribe") || wanted("once") || wanted("launches") || wanted("calls")) {
    cupti.check(cupti.subscribe(&subscriber, on_callback, nullptr), "subscribing");
    watch(CUPTI_DRIVER_TRACE_CBID_cuProfilerStart);
  }
  the_floor->off_wanted = wanted("once");
  if (wanted("once")) watch(CUPTI_DRIVER_TRACE_CBID_cuStreamSynchronize);
  if (wanted("launches")) watch(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel);
  if (wanted("calls")) {
    for (const auto domain : {CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_CB_DOMAIN_DRIVER_API}) {
      cupti_function<decltype(cuptiEnableDomain)>("cuptiEnableDomain")(1, subscriber, domain);
    }
  }
  if (!wanted("activities")) return;
  std::uint8_t zeroed = 1;
  std::size_t size = sizeof zeroed;
  cupti.set_attribute(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, &size, &zeroed);
  cupti.check(cupti.register_buffer_callbacks(lend_buffer, take_buffer), "registering buffers");
  for (const CUpti_ActivityKind kind : kKinds)
    cupti.check(cupti.enable_activity(kind), "enabling activities");
}

void cycle() {
  std::this_thread::sleep_for(1s);  // for CUDA to start
  while (!the_floor->exiting) {
    the_floor->detach_wanted = true;
    while (!the_floor->detached.exchange(false)) std::this_thread::sleep_for(1ms);
    std::this_thread::sleep_for(20ms);
    attach();
    std::fprintf(stderr, "attached again: %u\n", ++the_floor->cycles);
    std::this_thread::sleep_for(20ms);
  }
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): the driver looks for this name
extern "C" int InitializeInjection() {
  the_floor = new Floor;
  attach();
  if (wanted("cycle")) {
    std::thread(cycle).detach();
    std::atexit([] { the_floor->exiting = true; });
  }
  return 1;
}
