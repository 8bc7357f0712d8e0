#include "injector/collectors/activity/exit_checks.h"

#include <link.h>

#include <algorithm>

#include "base/environment.h"

namespace gprof_lite::injector {

ExitChecks::ExitChecks(CollectorContext& context) : cupti_(context.cupti), sender_(context.sender) {
  context.resource_handlers.push_back(
      {{CUPTI_CBID_RESOURCE_CONTEXT_CREATED, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING},
       std::bind_front(&ExitChecks::on_context, this)});
  context.call_handlers.add(CallPhase::own_call, {ApiRole::subscription_check},
                            [this](const DriverCall& /*call*/) { got_callback_ = true; });
}

void ExitChecks::on_context(CUpti_CallbackId id, const CUpti_ResourceData& resource) {
  const std::scoped_lock lock(mutex_);
  if (id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED) {
    contexts_.insert(resource.context);
  } else {
    contexts_.erase(resource.context);
  }
}

bool ExitChecks::check_subscription() {
  got_callback_ = false;
  if (int version = 0;
      get_version_ != nullptr && get_version_(&version) == CUDA_SUCCESS && !got_callback_) {
    sender_.report(trace::ProblemKind::profiler_conflict, 1,
                   "shut CUPTI down, so nothing after that is in the report");
    return false;
  }
  // Other clocks count from the boot or in cycles, and so differ by decades.
  constexpr trace::Nanoseconds kYear = 365ULL * 24 * 3600 * 1'000'000'000;
  const trace::Nanoseconds shift = cupti_.now() - wall_clock() - clock_offset_;
  if (std::min(shift, -shift) > kYear) {
    sender_.report(trace::ProblemKind::profiler_conflict, 1,
                   "changed CUPTI's clock, so the times after that are wrong");
  }
  return true;
}

void ExitChecks::check_for_proton() {
  const auto is_proton = [](dl_phdr_info* library, std::size_t /*size*/, void* /*data*/) {
    return std::string_view(library->dlpi_name).ends_with("/libproton.so") ? 1 : 0;
  };
  if (reported_proton_ || dl_iterate_phdr(is_proton, nullptr) == 0) return;
  reported_proton_ = true;
  sender_.report(trace::ProblemKind::proton_loaded, 1,
                 environment_variable(trace::kProtonVariable).value_or(""));
}

void ExitChecks::check_for_faults() {
  if (set_context_ == nullptr || query_stream_ == nullptr) return;
  // The lock keeps each context from being destroyed while we use it.
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return;
  for (CUcontext context : contexts_) {
    if (set_context_(context) != CUDA_SUCCESS) continue;
    if (const CUresult result = query_stream_(nullptr); trace::is_kernel_fault(result)) {
      constexpr trace::ApiFunction kQuery{CUPTI_DRIVER_TRACE_CBID_cuStreamQuery,
                                          trace::ApiLayer::driver};
      sender_.post_event(trace::FailedCall{cupti_.now(), 0, kQuery, result});
    }
    set_context_(nullptr);
  }
}

}  // namespace gprof_lite::injector
