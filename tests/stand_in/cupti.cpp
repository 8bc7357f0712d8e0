// A stand-in libcupti. The environment makes it fail on demand:
//
//   STAND_IN_FAIL=cuptiSubscribe   that function returns CUPTI_ERROR_NOT_SUPPORTED
//   STAND_IN_RIVAL=1               another profiler has subscribed
//   STAND_IN_CUPTI_VERSION=28      what cuptiGetVersion answers, unless a file LIBRARY.version says
//   STAND_IN_LEAK=1                it leaks a few bytes, as CUPTI 13.0 does
//   STAND_IN_HANG=1                cuptiActivityFlushAll never returns
//   STAND_IN_DROP=7                it claims to have dropped that many records

#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>
#include <string_view>

#include "activities.h"
#include "hooks.h"
#include "trace/api_names.h"

namespace {

namespace trace = gprof_lite::trace;

struct State {
  std::atomic<CUpti_CallbackFunc> callback{nullptr};
  std::atomic<CUpti_TimestampCallbackFunc> clock{nullptr};
  void* user_data = nullptr;
  std::array<std::array<std::atomic<bool>, 2048>, 8> watched{};
  bool driver_ready = false;
  bool unified_memory_was_disabled = false;
  stand_in::Activities activities;
  stand_in::Gpu gpu;
};

// Never destroyed, as clients call in from their exit hooks.
State& state() {
  static auto* const instance = new State;
  return *instance;
}

thread_local std::uint64_t thread_time = stand_in::first_time();

bool told_to_fail(std::string_view function) {
  const char* name = std::getenv("STAND_IN_FAIL");
  return name != nullptr && name == function;
}

void leak() {
  static void* volatile block = nullptr;
  // Several, so that some are certainly unreachable from the stack and the registers.
  for (int count = 0; count < 8; ++count) block = std::malloc(72);
  if (block == nullptr) std::abort();
}

bool is_watched(CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  return state().callback != nullptr && state().watched.at(domain).at(id);
}

void call_back(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_CU_INIT_FINISHED) {
    state().driver_ready = true;
  }
  const CUpti_CallbackFunc callback = state().callback;
  if (callback != nullptr && is_watched(domain, id)) callback(state().user_data, domain, id, data);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" {

extern constexpr stand_in::Hooks stand_in_hooks = {
    [](std::uint64_t time) { thread_time = time; },
    is_watched,
    call_back,
    [](std::span<const std::byte> record, std::chrono::milliseconds running) {
      state().activities.record(record, running);
    },
    [](std::uint32_t launch, std::uint64_t end) { state().activities.overwrite_ends(launch, end); },
    []() -> stand_in::Activities& { return state().activities; },
    []() -> stand_in::Gpu& { return state().gpu; }};

CUptiResult cuptiGetResultString(CUptiResult result, const char** text) {
  *text = result == CUPTI_ERROR_NOT_SUPPORTED   ? "CUPTI_ERROR_NOT_SUPPORTED"
          : result == CUPTI_ERROR_HARDWARE_BUSY ? "CUPTI_ERROR_HARDWARE_BUSY"
                                                : nullptr;
  return *text != nullptr ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiGetVersion(std::uint32_t* version) {
  const char* text = std::getenv("STAND_IN_CUPTI_VERSION");
  *version = text != nullptr ? static_cast<std::uint32_t>(std::stoul(text)) : 130001;
  if (Dl_info self{}; dladdr(reinterpret_cast<void*>(&leak), &self) != 0)
    std::ifstream(std::string(self.dli_fname) + ".version") >> *version;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc clock) {
  state().clock = clock;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiFinalize() {
  state().activities.flush(true);
  state().activities.set_enabled(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, false);
  state().callback = nullptr;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(std::uint64_t* time) {
  const CUpti_TimestampCallbackFunc clock = state().clock;
  static const bool is_real = std::getenv("REAL_TIMESTAMPS") != nullptr;
  *time = clock != nullptr ? clock() : is_real ? stand_in::real_time() : thread_time;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, std::uint32_t id, const char** name) {
  const bool runtime = domain == CUPTI_CB_DOMAIN_RUNTIME_API;
  const std::string_view text =
      runtime && id == stand_in::kFutureId
          ? stand_in::kFutureName
          : trace::callback_name({static_cast<std::uint16_t>(id),
                                  runtime ? trace::ApiLayer::runtime : trace::ApiLayer::driver});
  *name = text.empty() ? nullptr : text.data();
  return text.empty() ? CUPTI_ERROR_INVALID_PARAMETER : CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* subscriber, CUpti_CallbackFunc callback,
                           void* user_data) {
  if (told_to_fail(__func__)) return CUPTI_ERROR_NOT_SUPPORTED;
  if (state().callback != nullptr || std::getenv("STAND_IN_RIVAL") != nullptr)
    return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  if (std::getenv("STAND_IN_LEAK") != nullptr) leak();
  state().user_data = user_data;
  state().callback = callback;
  *subscriber = reinterpret_cast<CUpti_SubscriberHandle>(&state());
  return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle /*subscriber*/) {
  state().callback = nullptr;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(std::uint32_t enable, CUpti_SubscriberHandle /*subscriber*/,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  static const bool fails = told_to_fail(__func__);
  if (fails) return CUPTI_ERROR_NOT_SUPPORTED;
  state().watched.at(domain).at(id) = enable != 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute attribute, std::size_t* /*size*/,
                                      void* value) {
  if (attribute == CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER &&
      *static_cast<std::uint8_t*>(value) != 0) {
    state().activities.expect_zeroed_buffers();
  } else if (attribute <= CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_SIZE_CDP) {
    // So that a test can see it.
    std::fprintf(stderr, "attribute %d is %zu\n", attribute, *static_cast<std::size_t*>(value));
  }
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnableLatencyTimestamps(std::uint8_t /*enable*/) {
  return told_to_fail(__func__) ? CUPTI_ERROR_NOT_SUPPORTED : CUPTI_SUCCESS;
}

CUptiResult cuptiGetContextId(CUcontext context, std::uint32_t* id) {
  *id = static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(context));
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetGraphExecId(CUgraphExec /*executable*/, std::uint32_t* id) {
  *id = stand_in::kGraphId;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetGraphNodeId(CUgraphNode node, std::uint64_t* id) {
  *id = reinterpret_cast<std::uintptr_t>(node);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetDeviceId(CUcontext /*context*/, std::uint32_t* id) {
  *id = 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetStreamIdEx(CUcontext /*context*/, CUstream stream, std::uint8_t /*per_thread*/,
                               std::uint32_t* id) {
  *id = static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(stream));
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  if (told_to_fail(__func__)) return CUPTI_ERROR_NOT_SUPPORTED;
  state().activities.register_callbacks(request, complete);
  if (const char* count = std::getenv("STAND_IN_DROP")) state().activities.drop(std::stoul(count));
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityConfigureUnifiedMemoryCounter(
    CUpti_ActivityUnifiedMemoryCounterConfig* /*counters*/, std::uint32_t /*count*/) {
  if (told_to_fail(__func__)) return CUPTI_ERROR_NOT_SUPPORTED;
  return state().driver_ready ? CUPTI_SUCCESS : CUPTI_ERROR_NOT_READY;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  if (told_to_fail(__func__)) return CUPTI_ERROR_NOT_SUPPORTED;
  if (state().gpu.samples_pcs) return CUPTI_ERROR_NOT_COMPATIBLE;
  if (kind == CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER) {
    if (!state().driver_ready) return CUPTI_ERROR_NOT_READY;
    if (state().unified_memory_was_disabled) return CUPTI_SUCCESS;  // and yet nothing arrives
  }
  state().activities.set_enabled(kind, true);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  if (kind == CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER) {
    state().unified_memory_was_disabled = true;
  }
  state().activities.set_enabled(kind, false);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(std::uint32_t flags) {
  static const bool hangs = std::getenv("STAND_IN_HANG") != nullptr;
  if (hangs) {
    for (;;) pause();
  }
  state().activities.flush((flags & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) != 0);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(std::uint8_t* buffer, std::size_t valid,
                                       CUpti_Activity** record) {
  return state().activities.next_record(buffer, valid, record);
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext /*context*/, std::uint32_t /*stream*/,
                                              std::size_t* dropped) {
  *dropped = state().activities.take_dropped();
  return CUPTI_SUCCESS;
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
