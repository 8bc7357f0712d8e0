#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <utility>

#include "trace/events.h"

namespace gprof_lite::launcher {

// Keeps the unified memory events that belong to a profiling window. CUPTI cannot do this for us:
// its counters do not survive being switched off.
//
// An event belongs if it starts while a window is open, or before the GPU work that was queued in
// the window has finished. That work's record may come after the event, so events outside every
// window are held for a while.
class WindowFilter {
 public:
  static constexpr std::size_t kMaxHeldEvents = std::size_t{1} << 16;
  static constexpr std::size_t kMaxWindows = std::size_t{1} << 16;

  using Keep = std::function<void(const trace::UnifiedMemory&)>;
  explicit WindowFilter(Keep keep) : keep_(std::move(keep)) {}

  void add(const trace::Window& window);
  void add(const trace::UnifiedMemory& event);

  // For every kernel, copy and memset.
  void note_gpu_work(trace::Span time);

  // True if events or windows were evicted, and later proved to be needed.
  [[nodiscard]] bool may_have_lost_events() const { return lost_; }

 private:
  static constexpr trace::Nanoseconds kStillOpen = UINT64_MAX;

  using Windows = std::deque<trace::Span>;

  void release(trace::Nanoseconds from, trace::Nanoseconds to);
  Windows::iterator last_opened_by(trace::Nanoseconds time);

  Keep keep_;
  Windows windows_;  // in order of opening, with ends that never decrease
  std::multimap<trace::Nanoseconds, trace::UnifiedMemory> held_;  // by start
  trace::Nanoseconds latest_work_end_ = 0;
  trace::Nanoseconds latest_evicted_ = 0;
  trace::Nanoseconds evicted_until_ = 0;  // the end of the last window that was evicted
  bool lost_ = false;
};

}  // namespace gprof_lite::launcher
