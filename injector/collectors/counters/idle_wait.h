#pragma once

#include <cuda.h>

#include <chrono>
#include <functional>
#include <map>

#include "injector/driver.h"

namespace gprof_lite::injector::counters {

// A replay begins by waiting for all the context's work, with no timeout. That work may itself be
// waiting for this launch or a later one, so we wait first, and can give up. For one thread at a
// time, with the context current and no stream being captured.
class IdleWait {
 public:
  static constexpr std::chrono::seconds kTimeout{5};

  // What happened while other threads were allowed to launch.
  enum class Pause : std::uint8_t { nothing, more_work, give_up };

  // True once the context is idle. After the first 100 ms it calls `pause` between queries.
  bool wait(CUcontext context, const std::function<Pause()>& pause);
  void forget(CUcontext context) { fences_.erase(context); }

 private:
  struct Fence {
    CUevent event = nullptr;
    bool timed_out = false;  // and the work before the event may still be running
  };

  decltype(&cuEventCreate) create_ = driver_function("cuEventCreate");
  decltype(&cuEventQuery) query_ = driver_function("cuEventQuery");
  CUresult (*record_)(CUcontext, CUevent) = driver_function("cuCtxRecordEvent");  // from CUDA 12.5
  decltype(&cuCtxSynchronize) synchronize_ = driver_function("cuCtxSynchronize");
  std::map<CUcontext, Fence> fences_;
};

}  // namespace gprof_lite::injector::counters
