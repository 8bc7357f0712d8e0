#pragma once

#include <functional>
#include <mutex>
#include <unordered_set>

#include "injector/collectors/activity/graphs/uploads.h"
#include "injector/collectors/activity/tracing_switch.h"
#include "injector/collectors/context.h"

namespace gprof_lite::injector {

// A forced flush returns running kernels without an end time, and CUPTI never sends them again.
inline constexpr std::uint32_t kCompletedOnly = 0;

// Has CUPTI record the GPU work of the calls that begin while a window is open.
//
// If a thread is in the driver as the window opens or closes, the next call to begin switches
// tracing. It waits briefly for the other threads. Should that fail, work outside the window is
// traced and dropped, and work inside a burst is missed. Only a burst may miss work: any other
// window waits longer, and then switches regardless.
//
// The nodes of a graph go on writing their end times to the records of its last traced launch, so
// an untraced launch spoils those unless CUPTI has delivered them. The first such launch is
// therefore traced too, as a decoy, and its records are dropped.
//
// Neither a burst nor a decoy traces an upload that is unsafe (graphs::Uploads).
class ActivityWindow {
 public:
  // `has_delivered` says whether CUPTI has handed over every record so far.
  ActivityWindow(CollectorContext& context, std::function<bool()> has_delivered)
      : context_(context), has_delivered_(std::move(has_delivered)) {}

  // Throws TracingError.
  void open();
  void close() noexcept;
  // Closes it for good, even during a call.
  void stop();
  void pause_kernels(bool paused);
  // Peer copies are traced unless the greatest of these that it has learned is `none`.
  enum class Peers : std::uint8_t { unknown, none, possible };
  // Throws TracingError.
  void learn(Peers peers);
  // For CollectorContext::enter_driver and leave_driver. The first throws TracingError.
  void enter(ApiRole role, const CUpti_CallbackData& data);
  void leave(const CUpti_CallbackData& data);
  // It does not change between those two.
  [[nodiscard]] bool is_tracing() const { return tracing_.is_on(); }
  // For how much of the latest window calls were missed, or waited for other threads.
  [[nodiscard]] Clock::duration lost_time() const { return lost_time_; }

  // On the sender thread. Whether this call began outside any window.
  [[nodiscard]] bool is_outside(trace::CorrelationId call) const {
    return outside_.contains(call) || outside_earlier_.contains(call);
  }

 private:
  void enter_unsettled(bool launches_graph, bool uploads, const CUpti_CallbackData& data);
  CUptiResult switch_to(bool on, Clock::duration patience, bool regardless);
  CUptiResult switch_on_for_burst(bool launches_graph, const CUpti_CallbackData& data);
  CUptiResult switch_on_for_decoy();
  void switch_off();
  void switch_off_for_upload(bool launches_graph);
  bool needs_decoy(CUgraphExec graph);
  void drop_records_of(trace::CorrelationId call);
  void report_spoiled(std::string_view cause);

  CollectorContext& context_;
  const Cupti& cupti_ = context_.cupti;
  const bool in_bursts_ = context_.settings.in_bursts();
  const std::function<bool()> has_delivered_;
  TracingSwitch tracing_{cupti_, context_.settings};
  graphs::Uploads uploads_{context_};
  std::atomic<Clock::duration> lost_time_{Clock::duration::zero()};
  std::atomic<Peers> peers_{Peers::unknown};
  // Used only by the sender thread.
  std::unordered_set<trace::CorrelationId> outside_;
  std::unordered_set<trace::CorrelationId> outside_earlier_;

  std::mutex mutex_;  // for the rest
  bool is_open_ = false;
  bool is_stopped_ = false;
  bool was_opened_ = false;
  bool waits_for_upload_ = true;  // false from a wait that failed until the next switch
  std::unordered_set<CUgraphExec> redirected_;  // since the last window that was traced
  // Since the latest opening.
  bool has_missed_call_ = false;
  bool has_overcounted_ = false;
  Clock::time_point lost_until_;
  // Since tracing was last as the window wants it.
  Clock::duration off_patience_{};
  Clock::time_point next_wait_for_off_;
};

}  // namespace gprof_lite::injector
