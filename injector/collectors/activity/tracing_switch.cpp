#include "injector/collectors/activity/tracing_switch.h"

#include <thread>

namespace gprof_lite::injector {

TracingSwitch::TracingSwitch(const Cupti& cupti, const trace::Settings& settings) : cupti_(cupti) {
  if (!settings.gpu_work) return;
  // Copies and memsets are on whenever kernels are: without them graphs leak GPU memory
  // before 13.3.
  kinds_ = {CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMSET,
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
  const bool was_on = is_on_.exchange(on);
  const bool peer_copies = on && wants_peer_copies_ && !kinds_.empty();
  CUptiResult result = CUPTI_SUCCESS;
  if (std::exchange(has_peer_copies_, peer_copies) != peer_copies)
    result = set_kind(CUPTI_ACTIVITY_KIND_MEMCPY2, peer_copies);
  for (const CUpti_ActivityKind kind : kinds_) {
    if (was_on != on && result == CUPTI_SUCCESS) result = set_kind(kind, on);
  }
  return result;
}

CUptiResult TracingSwitch::set_kind(CUpti_ActivityKind kind, bool on) const {
  if (on) return cupti_.enable_activity(kind);
  cupti_.disable_activity(kind);
  return CUPTI_SUCCESS;
}

void TracingSwitch::pause_kernels(bool paused) const {
  if (is_on() && !kinds_.empty())
    (paused ? cupti_.disable_activity : cupti_.enable_activity)(kinds_.back());
}

}  // namespace gprof_lite::injector
