#include "injector/collectors/activity/tracing_switch.h"

#include <thread>

namespace gprof_lite::injector {

TracingSwitch::TracingSwitch(const Cupti& cupti, const trace::Settings& settings) : cupti_(cupti) {
  if (!settings.gpu_work) return;
  // Copies and memsets are on whenever kernels are: without them graphs leak GPU memory
  // before 13.3.
  kinds_ = {CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET,
            settings.concurrent_kernels ? CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL
                                        : CUPTI_ACTIVITY_KIND_KERNEL};
}

bool TracingSwitch::drain(Clock::duration patience) {
  admits_ = false;
  const Clock::time_point deadline = Clock::now() + patience;
  while (inside_ > 0 && !kinds_.empty()) {
    if (Clock::now() >= deadline) return false;
    std::this_thread::sleep_for(std::chrono::microseconds(20));
  }
  return true;
}

CUptiResult TracingSwitch::set(bool on) {
  if (is_on_.exchange(on) == on) return CUPTI_SUCCESS;
  for (const CUpti_ActivityKind kind : kinds_) {
    const CUptiResult result = (on ? cupti_.enable_activity : cupti_.disable_activity)(kind);
    if (on && result != CUPTI_SUCCESS) return result;
  }
  return CUPTI_SUCCESS;
}

void TracingSwitch::pause_kernels(bool paused) const {
  if (is_on() && !kinds_.empty())
    (paused ? cupti_.disable_activity : cupti_.enable_activity)(kinds_.back());
}

}  // namespace gprof_lite::injector
