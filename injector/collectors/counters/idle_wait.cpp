#include "injector/collectors/counters/idle_wait.h"

#include <thread>

#include "injector/thread.h"

namespace gprof_lite::injector::counters {

bool IdleWait::wait(CUcontext context, const std::function<Pause()>& pause) {
  using namespace std::chrono_literals;
  if (create_ == nullptr || query_ == nullptr || record_ == nullptr || synchronize_ == nullptr) {
    return true;
  }
  Fence& fence = fences_[context];
  if (fence.event == nullptr && create_(&fence.event, CU_EVENT_DISABLE_TIMING) != CUDA_SUCCESS) {
    return true;
  }
  CUevent event = fence.event;
  if (fence.timed_out && query_(event) == CUDA_ERROR_NOT_READY) return false;
  fence.timed_out = false;

  const Clock::time_point start = Clock::now();
  record_(context, event);
  while (query_(event) == CUDA_ERROR_NOT_READY) {
    const auto waited = Clock::now() - start;
    if (waited > kTimeout) {
      fences_[context].timed_out = true;
      return false;
    }
    if (waited < 100ms) {
      std::this_thread::sleep_for(50us);
    } else if (const Pause meanwhile = pause(); meanwhile == Pause::more_work) {
      record_(context, event);
    } else if (meanwhile == Pause::give_up) {
      return false;
    }
  }
  // This flushes earlier kernels' printf output, which must not be mistaken for the replay's.
  synchronize_();
  return true;
}

}  // namespace gprof_lite::injector::counters
