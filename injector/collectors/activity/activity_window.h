#pragma once

#include <functional>
#include <mutex>
#include <unordered_set>
#include <vector>

#include "injector/collectors/context.h"

namespace gprof_lite::injector {

// Has CUPTI record the GPU work that is queued while a window is open.
//
// The nodes of a graph go on writing their end times to the records of its last traced launch, so
// an untraced launch spoils those unless CUPTI has delivered them. The first such launch is
// therefore traced too, as a decoy, and its records are dropped. For the same reason tracing is
// never switched off in the middle of a launch that counts.
class ActivityWindow {
 public:
  // `has_delivered` says whether CUPTI has handed over every record so far.
  ActivityWindow(CollectorContext& context, std::function<bool()> has_delivered);

  // Throws TracingError.
  void open();
  void close() noexcept;
  // Closes it for good, even during a launch.
  void stop();
  void pause_kernels(bool paused);

  // On the sender thread. Whether this is the launch of a graph outside any window.
  [[nodiscard]] bool is_outside(trace::CorrelationId launch) const {
    return outside_.contains(launch);
  }

 private:
  void on_launch(const CUpti_CallbackData& data);
  void on_launched(const CUpti_CallbackData& data);
  bool needs_decoy(CUgraphExec graph);
  void drop_records_of(trace::CorrelationId launch);
  void report_spoiled(std::string_view cause);
  CUptiResult update_tracing();

  CollectorContext& context_;
  const Cupti& cupti_ = context_.cupti;
  const std::function<bool()> has_delivered_;
  const std::vector<CUpti_ActivityKind> kinds_;
  std::atomic<bool> saw_condition_{false};
  std::unordered_set<trace::CorrelationId> outside_;  // used only by the sender thread

  std::mutex mutex_;  // for the rest, and held to switch kinds on or off
  bool is_open_ = false;
  bool is_stopped_ = false;
  bool is_tracing_ = false;
  std::uint64_t times_started_ = 0;
  unsigned traced_launches_ = 0;                // those that have not returned
  std::unordered_set<CUgraphExec> redirected_;  // since the last window
};

}  // namespace gprof_lite::injector
