#include "injector/collectors/activity/activity_window.h"

#include <optional>
#include <utility>

namespace gprof_lite::injector {
namespace {

struct GraphLaunch {
  bool in_window;
  bool keeps_tracing;
  std::uint64_t times_started;
};
thread_local std::optional<GraphLaunch> current_launch;

CUpti_ActivityKind kernel_kind(const trace::Settings& settings) {
  return settings.concurrent_kernels ? CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL
                                     : CUPTI_ACTIVITY_KIND_KERNEL;
}

// Copies and memsets are on whenever kernels are: without them graphs leak GPU memory before 13.3.
std::vector<CUpti_ActivityKind> kinds_of_work(const trace::Settings& settings) {
  if (!settings.gpu_work) return {};
  return {CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET,
          kernel_kind(settings)};
}

}  // namespace

ActivityWindow::ActivityWindow(CollectorContext& context, std::function<bool()> has_delivered)
    : context_(context),
      has_delivered_(std::move(has_delivered)),
      kinds_(kinds_of_work(context.settings)) {
  if (!context.settings.gpu_work || !context.settings.graph_nodes) return;
  CallHandlers& calls = context.call_handlers;
  calls.add(CallPhase::exit, {ApiRole::adds_condition}, [this](auto&&) { saw_condition_ = true; });
  calls.add(CallPhase::entry, {ApiRole::launches_graph},
            [this](const DriverCall& call) { on_launch(call.data); });
  calls.add(CallPhase::early_exit, {ApiRole::launches_graph},
            [this](const DriverCall& call) { on_launched(call.data); });
}

void ActivityWindow::open() {
  const std::scoped_lock lock(mutex_);
  is_open_ = true;
  if (!redirected_.empty() && has_delivered_())
    context_.sender.post([this](auto&&) { outside_.clear(); });
  redirected_.clear();
  cupti_.check(update_tracing(), "enabling GPU activities");
  if (context_.settings.allocations)
    cupti_.check(cupti_.enable_activity(CUPTI_ACTIVITY_KIND_MEMORY2), "enabling GPU activities");
}

void ActivityWindow::close() noexcept {
  const std::scoped_lock lock(mutex_);
  is_open_ = false;
  update_tracing();
  if (context_.settings.allocations) cupti_.disable_activity(CUPTI_ACTIVITY_KIND_MEMORY2);
}

void ActivityWindow::stop() {
  const std::scoped_lock lock(mutex_);
  is_stopped_ = true;
  update_tracing();
}

void ActivityWindow::pause_kernels(bool paused) {
  const std::scoped_lock lock(mutex_);
  if (!is_open_) return;
  (paused ? cupti_.disable_activity : cupti_.enable_activity)(kernel_kind(context_.settings));
}

CUptiResult ActivityWindow::update_tracing() {
  const bool wanted = !is_stopped_ && (is_open_ || traced_launches_ > 0);
  if (std::exchange(is_tracing_, wanted) == wanted) return CUPTI_SUCCESS;
  if (wanted) ++times_started_;
  for (const CUpti_ActivityKind kind : kinds_) {
    const CUptiResult result = (wanted ? cupti_.enable_activity : cupti_.disable_activity)(kind);
    if (wanted && result != CUPTI_SUCCESS) return result;
  }
  return CUPTI_SUCCESS;
}

void ActivityWindow::on_launch(const CUpti_CallbackData& data) {
  const std::scoped_lock lock(mutex_);
  const bool keeps_tracing = is_open_ || needs_decoy(parameters<CUgraphExec>(data));
  if (keeps_tracing) ++traced_launches_;
  const CUptiResult result = update_tracing();
  current_launch = {is_open_, keeps_tracing, times_started_};
  if (is_tracing_ && !is_open_) drop_records_of(data.correlationId);
  if (result != CUPTI_SUCCESS) report_spoiled("CUPTI would not trace another launch to prevent it");
}

void ActivityWindow::on_launched(const CUpti_CallbackData& data) {
  // A callback that is enabled during a call gives an exit with no entry.
  const std::optional<GraphLaunch> launch = std::exchange(current_launch, std::nullopt);
  if (!launch) return;
  const std::scoped_lock lock(mutex_);
  if (launch->keeps_tracing) --traced_launches_;
  update_tracing();
  // Another thread started tracing meanwhile.
  if (!launch->in_window && launch->times_started != times_started_)
    drop_records_of(data.correlationId);
}

bool ActivityWindow::needs_decoy(CUgraphExec graph) {
  if (times_started_ == 0 || has_delivered_() || !redirected_.insert(graph).second) return false;
  if (!saw_condition_) return true;
  // The records from inside a conditional node have no id by which to drop them.
  cupti_.flush_all(0);
  if (!has_delivered_())
    report_spoiled("conditional nodes keep gprof-lite from preventing that while work is running");
  return false;
}

void ActivityWindow::drop_records_of(trace::CorrelationId launch) {
  context_.sender.post([this, launch](auto&&) { outside_.insert(launch); });
}

void ActivityWindow::report_spoiled(std::string_view cause) {
  context_.sender.report(trace::ProblemKind::graph_times_uncertain, 1, cause);
}

}  // namespace gprof_lite::injector
