// Passes each of CUPTI's callbacks to the collectors that subscribed to it.

#include <algorithm>
#include <set>

#include "injector/session/session.h"

namespace gprof_lite::injector {
namespace {

// CUPTI's state domain, which CUDA 12.0's headers lack.
constexpr auto kStateDomain = static_cast<CUpti_CallbackDomain>(6);
constexpr CUpti_CallbackId kFatalError = 1;
struct StateData {
  CUptiResult result;
  const char* message;
};

bool is_api(CUpti_CallbackDomain domain) {
  return domain == CUPTI_CB_DOMAIN_RUNTIME_API || domain == CUPTI_CB_DOMAIN_DRIVER_API;
}

}  // namespace

void Session::enable_callbacks() {
  const Cupti& cupti = context_->cupti;
  context_->resource_handlers.push_back({{CUPTI_CBID_RESOURCE_CU_INIT_FINISHED},
                                         [this](auto&&...) { collectors_.on_driver_ready(); }});
  std::set<CUpti_CallbackId> enabled;
  for (const ResourceHandler& handler : std::views::reverse(context_->resource_handlers)) {
    for (const CUpti_CallbackId id : handler.ids) {
      if (!enabled.insert(id).second) continue;
      cupti.check(cupti.enable_callback(1, context_->subscriber, CUPTI_CB_DOMAIN_RESOURCE, id),
                  "enabling resource callbacks");
    }
  }
  cupti.enable_callback(1, context_->subscriber, kStateDomain, kFatalError);
}

void Session::on_callback(void* session_pointer, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                          const void* data) noexcept {
  Session& self = *static_cast<Session*>(session_pointer);
  if (!self.attached_.load(std::memory_order_acquire)) return;
  try {
    if (!is_api(domain) || self.sender_.in_forked_child())
      return self.on_rare_callback(domain, id, data);
    const auto layer =
        domain == CUPTI_CB_DOMAIN_RUNTIME_API ? trace::ApiLayer::runtime : trace::ApiLayer::driver;
    self.context_->api_subscriber->on_api_call({static_cast<std::uint16_t>(id), layer},
                                               *static_cast<const CUpti_CallbackData*>(data));
  } catch (const TracingError& error) {
    self.sender_.report(error.kind(), 1, error.what());
  } catch (...) {
    self.sender_.count_failure();
  }
}

void Session::on_rare_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (sender_.in_forked_child()) {
    if (is_api(domain)) on_call_in_forked_child(*static_cast<const CUpti_CallbackData*>(data));
  } else if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
    for (const auto& [ids, run] : context_->resource_handlers) {
      if (std::ranges::count(ids, id) > 0) run(id, *static_cast<const CUpti_ResourceData*>(data));
    }
  } else if (domain == kStateDomain && id == kFatalError) {
    const std::string cause = context_->cupti.describe(static_cast<const StateData*>(data)->result);
    sender_.report(trace::ProblemKind::cupti_failed, 1, "it shut itself down after " + cause);
  }
}

// The child has no connection to the launcher, and CUDA does not work in it.
void Session::on_call_in_forked_child(const CUpti_CallbackData& call) {
  const std::string_view name = call.functionName != nullptr ? call.functionName : "";
  // Destructors that free what the parent owns fail too, and do no harm.
  const bool is_new_work = name.find("Launch") != name.npos || name.find("lloc") != name.npos;
  if (is_new_work && call.callbackSite == CUPTI_API_EXIT &&
      result_of(call) == CUDA_ERROR_NOT_INITIALIZED && !warned_of_fork_.exchange(true)) {
    warn_not_profiled(
        "it was forked after CUDA had started, so its CUDA calls fail. Start workers with spawn, "
        "or fork before using CUDA");
  }
}

}  // namespace gprof_lite::injector
