#pragma once

#include <atomic>
#include <utility>
#include <vector>

#include "injector/cupti.h"
#include "injector/thread.h"
#include "trace/settings.h"

namespace gprof_lite::injector {

// Switches CUPTI's records of GPU work on and off, and knows when that is safe: while no thread is
// in a driver call that queues work or may load code. During one, a switch can deadlock, or leave
// a record that never completes.
//
// A thread that try_enter() refuses must take the owner's lock, which all but the first three
// functions need.
class TracingSwitch {
 public:
  TracingSwitch(const Cupti& cupti, const trace::Settings& settings);

  [[nodiscard]] bool try_enter() {
    ++inside_;
    if (admits_) return true;
    --inside_;
    return false;
  }
  void leave() { --inside_; }
  [[nodiscard]] bool is_on() const { return is_on_.load(std::memory_order_relaxed); }

  void enter() { ++inside_; }
  // Refuses new calls until admit(). False if a call has not returned within `patience`.
  [[nodiscard]] bool drain(Clock::duration patience);
  void admit() { admits_ = true; }
  CUptiResult set(bool on);
  // From the next set(). Returns what was wanted before. Tracing them slows graphs, for good.
  bool want_peer_copies(bool wanted) { return std::exchange(wants_peer_copies_, wanted); }
  void pause_kernels(bool paused) const;

 private:
  [[nodiscard]] CUptiResult set_kind(CUpti_ActivityKind kind, bool on) const;

  const Cupti& cupti_;
  std::vector<CUpti_ActivityKind> kinds_;  // the last is the kernels'
  bool wants_peer_copies_ = true;
  bool has_peer_copies_ = false;
  std::atomic<unsigned> inside_{0};
  std::atomic<bool> admits_{true};
  std::atomic<bool> is_on_{false};
};

}  // namespace gprof_lite::injector
