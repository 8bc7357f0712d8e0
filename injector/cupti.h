#pragma once

#include <cupti.h>

#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>

#include "injector/driver.h"
#include "trace/events.h"

namespace gprof_lite::injector {

// An error for the user, with the kind under which the launcher reports it.
template <auto DefaultKind>
class ReportedError : public std::runtime_error {
 public:
  using Kind = decltype(DefaultKind);
  // NOLINTNEXTLINE(modernize-avoid-c-style-cast): it takes the template argument for one
  explicit ReportedError(const std::string& detail, Kind kind = DefaultKind)
      : std::runtime_error(detail), kind_(kind) {}
  [[nodiscard]] Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

// A reason why this process cannot be traced.
using TracingError = ReportedError<trace::ProblemKind::cupti_failed>;

// Every CUPTI function that we call, except the range profiler's. All exist from CUDA 12.0 on.
struct Cupti {
  // Throws TracingError when the library lacks one.
  explicit Cupti(void* loaded) : library(loaded) {}

  // On the clock of CUPTI's own records, plus clock_offset.
  [[nodiscard]] trace::Nanoseconds now() const {
    std::uint64_t time = 0;
    get_timestamp(&time);
    return time + clock_offset;
  }

  // See trace/gpu_support.h.
  [[nodiscard]] std::uint32_t version() const {
    std::uint32_t number = 0;
    get_version(&number);
    return number;
  }

  [[nodiscard]] std::string describe(CUptiResult result) const;

  // Throws TracingError unless the result is a success.
  void check(CUptiResult result, std::string_view action) const;

  void* library;
  decltype(&cuptiGetResultString) get_result_string = find("cuptiGetResultString");
  decltype(&cuptiGetVersion) get_version = find("cuptiGetVersion");
  decltype(&cuptiGetTimestamp) get_timestamp = find("cuptiGetTimestamp");
  decltype(&cuptiGetCallbackName) get_callback_name = find("cuptiGetCallbackName");
  decltype(&cuptiSubscribe) subscribe = find("cuptiSubscribe");
  decltype(&cuptiUnsubscribe) unsubscribe = find("cuptiUnsubscribe");
  decltype(&cuptiEnableCallback) enable_callback = find("cuptiEnableCallback");
  decltype(&cuptiActivitySetAttribute) set_attribute = find("cuptiActivitySetAttribute");
  decltype(&cuptiActivityRegisterCallbacks) register_buffer_callbacks =
      find("cuptiActivityRegisterCallbacks");
  decltype(&cuptiActivityEnable) enable_activity = find("cuptiActivityEnable");
  decltype(&cuptiActivityDisable) disable_activity = find("cuptiActivityDisable");
  decltype(&cuptiActivityConfigureUnifiedMemoryCounter) configure_unified_memory =
      find("cuptiActivityConfigureUnifiedMemoryCounter");
  decltype(&cuptiActivityEnableLatencyTimestamps) enable_latency_timestamps =
      find("cuptiActivityEnableLatencyTimestamps");
  decltype(&cuptiGetContextId) get_context_id = find("cuptiGetContextId");
  decltype(&cuptiGetDeviceId) get_device_id = find("cuptiGetDeviceId");
  decltype(&cuptiGetStreamIdEx) get_stream_id = find("cuptiGetStreamIdEx");
  decltype(&cuptiActivityFlushAll) flush_all = find("cuptiActivityFlushAll");
  decltype(&cuptiActivityGetNextRecord) next_record = find("cuptiActivityGetNextRecord");
  decltype(&cuptiActivityGetNumDroppedRecords) get_dropped_records =
      find("cuptiActivityGetNumDroppedRecords");
  // What turns CUPTI's times into those of the wall clock. 0, except on WSL.
  trace::Nanoseconds clock_offset = measure_clock_offset();

 private:
  [[nodiscard]] trace::Nanoseconds measure_clock_offset() const;
  [[nodiscard]] Symbol find(const char* name) const;
};

// What the function returned, in its exit callback.
inline std::uint32_t result_of(const CUpti_CallbackData& data) {
  std::uint32_t result = 0;
  if (data.functionReturnValue != nullptr) {
    std::memcpy(&result, data.functionReturnValue, sizeof result);
  }
  return result;
}

template <class Parameters>
const Parameters& parameters(const CUpti_CallbackData& data) {
  return *static_cast<const Parameters*>(data.functionParams);
}

// Of one of the driver's kernel launches. It may really be a CUkernel.
inline CUfunction launched_function(const CUpti_CallbackData& data) {
  // In the parameters of every other launch, it comes first.
  return std::string_view(data.functionName).starts_with("cuLaunchKernelEx")
             ? parameters<cuLaunchKernelEx_params>(data).f
             : parameters<CUfunction>(data);
}

}  // namespace gprof_lite::injector
