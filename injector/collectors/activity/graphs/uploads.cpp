#include "injector/collectors/activity/graphs/uploads.h"

namespace gprof_lite::injector::graphs {
namespace {

constexpr std::uint32_t kCupti12Point9 = 27;
constexpr std::uint32_t kCupti13Point2 = 130200;

}  // namespace

Uploads::Uploads(CollectorContext& context)
    : has_defect_(context.cupti.version() >= kCupti12Point9 &&
                  context.cupti.version() < kCupti13Point2) {
  if (!has_defect_) return;
  CallHandlers& calls = context.call_handlers;
  calls.add(CallPhase::exit, {ApiRole::instantiates_graph}, [this](const DriverCall& call) {
    if (result_of(call.data) != CUDA_SUCCESS) return;
    const std::scoped_lock lock(mutex_);
    // Every form of cuGraphInstantiate starts with it.
    unlaunched_.insert(*parameters<CUgraphExec*>(call.data));
    any_unlaunched_ = true;
  });
  calls.add(CallPhase::entry, {ApiRole::destroys_executable},
            [this](const DriverCall& call) { forget(parameters<CUgraphExec>(call.data)); });
}

bool Uploads::is_unsafe(ApiRole role, const CUpti_CallbackData& data) {
  if (!has_defect_) return false;
  if (role == ApiRole::launches_graph) return forget(parameters<CUgraphExec>(data));
  if (role != ApiRole::instantiates_graph && role != ApiRole::manages_memory) return false;
  const std::string_view name = data.functionName;
  return name.starts_with("cuGraphUpload") || name.starts_with("cuGraphInstantiateWithParams");
}

bool Uploads::forget(CUgraphExec executable) {
  if (!any_unlaunched_) return false;
  const std::scoped_lock lock(mutex_);
  const bool was_unlaunched = unlaunched_.erase(executable) > 0;
  any_unlaunched_ = !unlaunched_.empty();
  return was_unlaunched;
}

}  // namespace gprof_lite::injector::graphs
