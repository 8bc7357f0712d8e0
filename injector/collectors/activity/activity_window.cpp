#include "injector/collectors/activity/activity_window.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace gprof_lite::injector {
namespace {

// How long new calls wait for those in progress. One of those may itself wait for a new one. The
// last flush must have time left after the longest.
constexpr Clock::duration kNoWait{};
constexpr Clock::duration kBriefWait = std::chrono::milliseconds(5);
constexpr Clock::duration kLongWait = std::chrono::milliseconds(100);
constexpr Clock::duration kLongestWait = std::chrono::milliseconds(250);

// It is reached only while tracing cannot be switched off.
constexpr std::size_t kMaxOutside = std::size_t{1} << 17;

// A call that is made inside a callback, or by CUPTI as it switches, has callbacks too.
thread_local unsigned call_depth = 0;
thread_local bool began_untraced = false;

// While it lasts, this thread's calls take no lock.
struct OwnCalls {
  OwnCalls() { ++call_depth; }
  ~OwnCalls() { --call_depth; }
  OwnCalls(const OwnCalls&) = delete;
  OwnCalls& operator=(const OwnCalls&) = delete;
};

}  // namespace

void ActivityWindow::open() {
  const OwnCalls own;
  const std::scoped_lock lock(mutex_);
  if (is_stopped_) return;
  is_open_ = was_opened_ = true;
  has_missed_call_ = has_overcounted_ = false;
  lost_time_ = kNoWait;
  if (!tracing_.is_on() && has_delivered_()) {
    context_.sender.post([this](auto&&) {
      outside_.clear();
      outside_earlier_.clear();
    });
  }
  cupti_.check(switch_to(true, in_bursts_ ? kNoWait : kLongWait, !in_bursts_),
               "enabling GPU activities");
  if (context_.settings.allocations)
    cupti_.check(cupti_.enable_activity(CUPTI_ACTIVITY_KIND_MEMORY2), "enabling GPU activities");
}

void ActivityWindow::close() noexcept {
  const OwnCalls own;
  const std::scoped_lock lock(mutex_);
  is_open_ = false;
  // The records from inside a conditional node have no id by which to drop them.
  const bool must_switch = context_.saw_condition && !in_bursts_;
  switch_to(false, must_switch ? kLongWait : kNoWait, must_switch);
  if (context_.settings.allocations) cupti_.disable_activity(CUPTI_ACTIVITY_KIND_MEMORY2);
}

void ActivityWindow::stop() {
  const OwnCalls own;
  const std::scoped_lock lock(mutex_);
  is_open_ = false;
  is_stopped_ = true;
  switch_to(false, kLongWait, true);
}

void ActivityWindow::pause_kernels(bool paused) {
  const OwnCalls own;
  const std::scoped_lock lock(mutex_);
  tracing_.pause_kernels(paused);
}

void ActivityWindow::learn(Peers peers) {
  if (call_depth > 0 || peers <= peers_) return;
  const OwnCalls own;
  const std::scoped_lock lock(mutex_);
  if (peers <= peers_) return;
  const bool wanted = peers == Peers::possible;
  CUptiResult result = CUPTI_SUCCESS;
  if (tracing_.want_peer_copies(wanted) != wanted && tracing_.is_on()) {
    if (tracing_.drain(wanted ? kLongWait : kNoWait) || (wanted && !in_bursts_))
      result = tracing_.set(true);
    if (is_open_) tracing_.admit();
  }
  peers_ = peers;
  cupti_.check(result, "enabling GPU activities");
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
  if (call_depth == 0) return;
  if (--call_depth > 0) return;
  const bool was_interrupted = began_untraced && tracing_.is_on();
  tracing_.leave();
  if (was_interrupted) drop_records_of(data.correlationId);
}

void ActivityWindow::enter_unsettled(bool launches_graph, bool uploads,
                                     const CUpti_CallbackData& data) {
  const std::scoped_lock lock(mutex_);
  CUptiResult result = CUPTI_SUCCESS;
  if (uploads && (in_bursts_ || !is_open_)) {
    switch_off_for_upload(launches_graph);
  } else if (is_open_) {
    result = switch_on_for_burst(launches_graph, data);
  } else if (launches_graph && needs_decoy(parameters<CUgraphExec>(data))) {
    result = switch_on_for_decoy();
  } else {
    switch_off();
  }
  tracing_.enter();
  began_untraced = !tracing_.is_on();
  if (!began_untraced && !is_open_) {
    drop_records_of(data.correlationId);
    if (launches_graph && context_.saw_condition && !std::exchange(has_overcounted_, true))
      context_.sender.report(trace::ProblemKind::conditions_overcounted, 1, "");
  }
  cupti_.check(result, "enabling GPU activities");
}

// Calls pass without the lock only while tracing is as the window wants it.
CUptiResult ActivityWindow::switch_to(bool on, Clock::duration patience, bool regardless) {
  const Clock::time_point start = Clock::now();
  const bool is_empty = tracing_.drain(tracing_.is_on() != on ? patience : kNoWait);
  if (is_open_) {
    lost_until_ = Clock::now();
    lost_time_ = lost_time() + (lost_until_ - start);
  }
  const CUptiResult result = is_empty || regardless ? tracing_.set(on) : CUPTI_SUCCESS;
  if (is_empty) waits_for_upload_ = true;
  if (is_open_ && tracing_.is_on()) redirected_.clear();
  if (tracing_.is_on() == is_open_) {
    tracing_.admit();
    off_patience_ = kNoWait;
    next_wait_for_off_ = {};
  }
  return result;
}

// Any other window has tracing on already.
CUptiResult ActivityWindow::switch_on_for_burst(bool launches_graph,
                                                const CUpti_CallbackData& data) {
  const Clock::duration off_for = Clock::now() - lost_until_;
  CUptiResult result = switch_to(true, has_missed_call_ ? kNoWait : kBriefWait, false);
  if (!tracing_.is_on() && launches_graph && needs_decoy(parameters<CUgraphExec>(data)))
    result = switch_on_for_decoy();
  if (tracing_.is_on()) return result;
  has_missed_call_ = true;
  lost_time_ = lost_time() + off_for;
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
  switch_to(false, waits_for_upload_ ? kLongWait : kNoWait, false);
  waits_for_upload_ = !tracing_.is_on();
  if (is_open_ && launches_graph && !tracing_.is_on())
    context_.sender.report(trace::ProblemKind::first_launches_skipped, 1, "");
}

bool ActivityWindow::needs_decoy(CUgraphExec graph) {
  if (!was_opened_ || is_stopped_ || redirected_.contains(graph)) return false;
  // A traced launch that is still in progress has no records yet, and must not follow the decoy.
  if (tracing_.is_on()) std::ignore = tracing_.drain(kBriefWait);
  if (has_delivered_()) return false;
  redirected_.insert(graph);
  if (!context_.saw_condition) return true;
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
