#include "injector/collectors/bursts/stale_names.h"

#include <utility>

#include "injector/collectors/activity/kernel_names.h"
#include "injector/cubin.h"

namespace gprof_lite::injector {

StaleNames::StaleNames(CollectorContext& context) {
  if (context.cupti.version() >= kCuptiWithRightNames) return;
  const auto on_unload = [this, &context](CUpti_CallbackId /*id*/, const CUpti_ResourceData& data) {
    const std::vector<std::string_view> kernels = Cubin(data).kernels();
    context.sender.post([this, names = std::vector<std::string>(kernels.begin(), kernels.end())](
                            auto&&) { unloaded_.insert(names.begin(), names.end()); });
  };
  context.resource_handlers.push_back({{CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING}, on_unload});
  // GraphRecords checks the names inside graphs.
  context.hold_kernel = [this](const CUpti_ActivityKernel9& kernel, EventQueue& /*events*/) {
    if (kernel.graphId == 0 && kernel.name != nullptr && unloaded_.contains(kernel.name)) ++count_;
    return false;
  };
}

void StaleNames::report(EventQueue& events) {
  if (const std::uint64_t count = std::exchange(count_, 0)) {
    events.add_essential(
        trace::Problem{count, "in bursts", trace::ProblemKind::kernel_names_uncertain});
  }
}

}  // namespace gprof_lite::injector
