// PyTorch's backward() blocks its caller while a thread of the autograd engine launches the work.
// No event says which thread is waiting. It is taken to be the one that launches the program's
// other kernels, and is unknown if several have lately.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <unordered_set>
#include <vector>

#include "analysis/attribution/range_tracker.h"

namespace gprof_lite::analysis::attribution {

class BackwardCallers {
 public:
  struct Caller {
    std::uint32_t thread;
    std::shared_ptr<const Scope> scope;  // null outside all ranges
  };

  void add(const trace::ObjectName& name);
  [[nodiscard]] bool is_autograd(std::uint32_t thread) const {
    return !autograd_.empty() && autograd_.contains(thread);
  }

  // For each marker and call, before `ranges` takes it. `bytes` is as for RangeTracker::scope().
  void on_event(std::uint32_t thread, trace::Nanoseconds time, RangeTracker& ranges,
                std::size_t& bytes);
  void on_kernel_launch(std::uint32_t thread, trace::Nanoseconds time);
  void on_range_start(std::uint32_t thread) { has_ranges_ = has_ranges_ || !is_autograd(thread); }

  // For a call of an autograd thread, once its work has come. None if a range may be missing it.
  std::optional<Caller> caller_at(trace::Nanoseconds time, RangeTracker& ranges) const;

 private:
  // A time inside a range in which a thread had no event.
  struct Pause {
    trace::Span time;
    std::shared_ptr<const Scope> scope;
  };
  struct Launcher {
    std::uint32_t thread;
    trace::Nanoseconds first_launch;
    trace::Nanoseconds last_launch;
    trace::Nanoseconds last_event;
    trace::Nanoseconds evicted_until = 0;
    std::deque<Pause> pauses;
  };

  Launcher* find(std::uint32_t thread);
  static std::optional<Caller> as_caller(const Launcher& launcher, trace::Nanoseconds time,
                                         RangeTracker& ranges);

  std::unordered_set<std::uint32_t> autograd_;
  std::vector<Launcher> launchers_;
  bool has_ranges_ = false;
};

}  // namespace gprof_lite::analysis::attribution
