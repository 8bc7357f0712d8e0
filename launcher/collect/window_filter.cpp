#include "launcher/collect/window_filter.h"

#include <algorithm>

namespace gprof_lite::launcher {

void WindowFilter::add(const trace::Window& window) {
  const bool is_open = !windows_.empty() && windows_.back().end == kStillOpen;
  if (window.open != 0 && !is_open) {
    if (windows_.size() == kMaxWindows) {
      evicted_until_ = windows_.front().end;
      windows_.pop_front();
    }
    windows_.push_back({window.time, kStillOpen});
    release(window.time, kStillOpen);
  } else if (window.open == 0 && is_open) {
    windows_.back().end = std::max(window.time, latest_work_end_);
  }
}

void WindowFilter::add(const trace::UnifiedMemory& event) {
  const auto window = last_opened_by(event.time.start);
  // An event with no time cannot be placed, and must still be counted as untimed.
  if (event.time.start == 0 || (window != windows_.end() && event.time.start <= window->end)) {
    keep_(event);
    return;
  }
  lost_ = lost_ || event.time.start <= evicted_until_;
  if (held_.size() == kMaxHeldEvents) {
    latest_evicted_ = std::max(latest_evicted_, held_.begin()->first);
    held_.erase(held_.begin());
  }
  held_.emplace(event.time.start, event);
}

void WindowFilter::note_gpu_work(trace::Span time) {
  if (!time.timed()) return;
  latest_work_end_ = std::max(latest_work_end_, time.end);
  if (!windows_.empty() && windows_.front().end == kStillOpen) return;  // as in most runs
  auto window = last_opened_by(time.start);
  if (window == windows_.end() || window->end >= time.end) return;
  release(window->end, time.end);
  for (; window != windows_.end() && window->end < time.end; ++window) window->end = time.end;
}

void WindowFilter::release(trace::Nanoseconds from, trace::Nanoseconds to) {
  lost_ = lost_ || latest_evicted_ > from;
  for (auto held = held_.lower_bound(from); held != held_.end() && held->first <= to;) {
    keep_(held->second);
    held = held_.erase(held);
  }
}

WindowFilter::Windows::iterator WindowFilter::last_opened_by(trace::Nanoseconds time) {
  if (!windows_.empty() && windows_.back().start <= time) return std::prev(windows_.end());
  const auto after = std::ranges::upper_bound(windows_, time, {}, &trace::Span::start);
  return after == windows_.begin() ? windows_.end() : std::prev(after);
}

}  // namespace gprof_lite::launcher
