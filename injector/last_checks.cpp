#include "injector/last_checks.h"

#include <algorithm>

#include "base/clock.h"
#include "injector/driver.h"

namespace gprof_lite::injector {

LastChecks::LastChecks(const Cupti& cupti, Courier& courier)
    : cupti_(cupti),
      courier_(courier),
      clock_offset_(cupti.now() - wall_clock()),
      get_version_(driver_function<decltype(get_version_)>("cuDriverGetVersion")),
      set_context_(driver_function<decltype(set_context_)>("cuCtxSetCurrent")),
      query_stream_(driver_function<decltype(query_stream_)>("cuStreamQuery")) {}

void LastChecks::on_context(CUpti_CallbackId id, CUcontext context) {
  const std::scoped_lock lock(mutex_);
  if (id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED) {
    contexts_.insert(context);
  } else {
    contexts_.erase(context);
  }
}

bool LastChecks::cupti_is_still_ours() {
  heard_ = false;
  if (int version = 0;
      get_version_ != nullptr && get_version_(&version) == CUDA_SUCCESS && !heard_) {
    courier_.report(trace::ProblemKind::profiler_conflict, 1,
                    "shut CUPTI down, so nothing after that is in the report");
    return false;
  }
  // Other clocks count from the boot or in cycles, and so differ by decades.
  constexpr trace::Nanoseconds kYear = 365ULL * 24 * 3600 * 1'000'000'000;
  const trace::Nanoseconds shift = cupti_.now() - wall_clock() - clock_offset_;
  if (std::min(shift, -shift) > kYear) {
    courier_.report(trace::ProblemKind::profiler_conflict, 1,
                    "changed CUPTI's clock, so the times after that are wrong");
  }
  return true;
}

void LastChecks::look_for_fault() {
  if (set_context_ == nullptr || query_stream_ == nullptr) return;
  // The lock keeps each context from being destroyed under us.
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return;
  for (CUcontext context : contexts_) {
    if (set_context_(context) != CUDA_SUCCESS) continue;
    if (const CUresult result = query_stream_(nullptr); trace::is_kernel_fault(result)) {
      constexpr trace::ApiFunction kQuery{CUPTI_DRIVER_TRACE_CBID_cuStreamQuery,
                                          trace::ApiLayer::driver};
      courier_.post_event(trace::FailedCall{cupti_.now(), 0, kQuery, result});
    }
    set_context_(nullptr);
  }
}

}  // namespace gprof_lite::injector
