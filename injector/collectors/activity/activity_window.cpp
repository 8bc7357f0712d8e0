#include "injector/collectors/activity/activity_window.h"

#include <algorithm>
#include <utility>

namespace gprof_lite::injector {
namespace {

// How long new calls wait for those in progress. One of those may itself wait for a new one.
constexpr Clock::duration kNoWait{};
constexpr Clock::duration kBriefWait = std::chrono::milliseconds(5);
constexpr Clock::duration kLongWait = std::chrono::milliseconds(100);
constexpr Clock::duration kLongestWait = std::chrono::seconds(1);

// It is reached only while tracing cannot be switched off.
constexpr std::size_t kMaxOutside = std::size_t{1} << 17;

// A call that is made inside a callback, or by CUPTI as it switches, has callbacks too.
thread_local unsigned call_depth = 0;
thread_local bool began_untraced = false;

}  // namespace

void ActivityWindow::open() {
  const std::scoped_lock lock(mutex_);
  if (is_stopped_) return;
  is_open_ = true;
  opened_at_ = Clock::now();
  missed_time_ = kNoWait;
  if (!tracing_.is_on() && has_delivered_()) {
    context_.sender.post([this](auto&&) {
      outside_.clear();
      outside_earlier_.clear();
    });
  }
  redirected_.clear();
  cupti_.check(switch_to(true, in_bursts_ ? kNoWait : kLongWait, !in_bursts_),
               "enabling GPU activities");
  if (context_.settings.allocations)
    cupti_.check(cupti_.enable_activity(CUPTI_ACTIVITY_KIND_MEMORY2), "enabling GPU activities");
}

void ActivityWindow::close() noexcept {
  const std::scoped_lock lock(mutex_);
  is_open_ = false;
  switch_to(false, kNoWait, false);
  if (context_.settings.allocations) cupti_.disable_activity(CUPTI_ACTIVITY_KIND_MEMORY2);
}

void ActivityWindow::stop() {
  const std::scoped_lock lock(mutex_);
  is_open_ = false;
  is_stopped_ = true;
  switch_to(false, kLongWait, true);
}

void ActivityWindow::pause_kernels(bool paused) {
  const std::scoped_lock lock(mutex_);
  tracing_.pause_kernels(paused);
}

void ActivityWindow::enter(ApiRole role, const CUpti_CallbackData& data) {
  if (call_depth++ > 0) return;
  const bool launches_graph = role == ApiRole::launches_graph && context_.settings.graph_nodes;
  const bool uploads = uploads_.is_unsafe(role, data);
  if (!uploads && tracing_.try_enter()) {
    began_untraced = !tracing_.is_on();
    if (!began_untraced || !launches_graph || has_delivered_()) return;
    tracing_.leave();
  }
  enter_unsettled(launches_graph, uploads, data);
}

void ActivityWindow::leave(const CUpti_CallbackData& data) {
  // A callback that is enabled during a call gives an exit with no entry.
  if (call_depth == 0 || --call_depth > 0) return;
  const bool was_interrupted = began_untraced && tracing_.is_on();
  tracing_.leave();
  if (was_interrupted) drop_records_of(data.correlationId);
}

void ActivityWindow::enter_unsettled(bool launches_graph, bool uploads, const CUpti_CallbackData& data) {
  const std::scoped_lock lock(mutex_);
  CUptiResult result = CUPTI_SUCCESS;
  if (uploads && (in_bursts_ || !is_open_)) {
    switch_off_for_upload(launches_graph);
  } else if (is_open_) {
    result = switch_on_for_burst();
  } else if (launches_graph && needs_decoy(parameters<CUgraphExec>(data))) {
    result = switch_on_for_decoy();
  } else {
    switch_off();
  }
  tracing_.enter();
  began_untraced = !tracing_.is_on();
  if (!began_untraced && !is_open_) drop_records_of(data.correlationId);
  cupti_.check(result, "enabling GPU activities");
}

// Calls pass without the lock only while tracing is as the window wants it.
CUptiResult ActivityWindow::switch_to(bool on, Clock::duration patience, bool regardless) {
  CUptiResult result = CUPTI_SUCCESS;
  const bool differs = tracing_.is_on() != on;
  if (tracing_.drain(differs ? patience : kNoWait) || regardless) {
    ++call_depth;
    result = tracing_.set(on);
    --call_depth;
  }
  if (tracing_.is_on() == is_open_) {
    tracing_.admit();
    off_patience_ = kNoWait;
    next_wait_for_off_ = {};
  }
  return result;
}

// Any other window has tracing on already.
CUptiResult ActivityWindow::switch_on_for_burst() {
  const bool has_waited = missed_time() > kNoWait;
  const CUptiResult result = switch_to(true, has_waited ? kNoWait : kBriefWait, false);
  if (tracing_.is_on()) return result;
  missed_time_ = Clock::now() - opened_at_;
  if (!has_waited) context_.sender.report(trace::ProblemKind::bursts_blocked, 1, "");
  return result;
}

CUptiResult ActivityWindow::switch_on_for_decoy() {
  const CUptiResult result = switch_to(true, kLongWait, !in_bursts_);
  if (!tracing_.is_on() && !has_delivered_())
    report_spoiled("a long CUDA call on another thread kept gprof-lite from preventing that");
  return result;
}

// Each wait is twice as long as the last that failed, and they take a hundredth of the time.
void ActivityWindow::switch_off() {
  const bool waits = Clock::now() >= next_wait_for_off_;
  if (waits) {
    off_patience_ = std::clamp(2 * off_patience_, kBriefWait, kLongestWait);
    next_wait_for_off_ = Clock::now() + 100 * off_patience_;
  }
  switch_to(false, waits ? off_patience_ : kNoWait, false);
}

void ActivityWindow::switch_off_for_upload(bool launches_graph) {
  switch_to(false, kLongestWait, false);
  if (is_open_ && launches_graph && !tracing_.is_on())
    context_.sender.report(trace::ProblemKind::first_launches_skipped, 1, "");
}

bool ActivityWindow::needs_decoy(CUgraphExec graph) {
  const bool has_traced = opened_at_ != Clock::time_point();
  if (!has_traced || is_stopped_ || has_delivered_() || !redirected_.insert(graph).second)
    return false;
  if (!context_.saw_condition) return true;
  // The records from inside a conditional node have no id by which to drop them.
  cupti_.flush_all(kCompletedOnly);
  if (!has_delivered_())
    report_spoiled("conditional nodes keep gprof-lite from preventing that while work is running");
  return false;
}

void ActivityWindow::drop_records_of(trace::CorrelationId call) {
  context_.sender.post([this, call](auto&&) {
    if (outside_.size() == kMaxOutside) outside_earlier_ = std::exchange(outside_, {});
    outside_.insert(call);
  });
}

void ActivityWindow::report_spoiled(std::string_view cause) {
  context_.sender.report(trace::ProblemKind::graph_times_uncertain, 1, cause);
}

}  // namespace gprof_lite::injector
