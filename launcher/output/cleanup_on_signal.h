#pragma once

#include <atomic>
#include <csignal>
#include <functional>
#include <utility>

namespace gprof_lite::launcher {

// Runs an async-signal-safe function if SIGINT, SIGTERM or SIGHUP is about to kill us, and when it
// is destroyed. Several may exist, if their lifetimes nest.
class CleanupOnSignal {
 public:
  explicit CleanupOnSignal(std::function<void()> cleanup) : cleanup_(std::move(cleanup)) {
    innermost = this;
    swap_handlers(SIG_DFL, on_signal);
  }
  CleanupOnSignal(const CleanupOnSignal&) = delete;
  CleanupOnSignal& operator=(const CleanupOnSignal&) = delete;
  ~CleanupOnSignal() {
    cleanup_();
    if (outer_ == nullptr) swap_handlers(on_signal, SIG_DFL);
    innermost = outer_;
  }

 private:
  static void on_signal(int signal) {
    for (const CleanupOnSignal* each = innermost; each != nullptr; each = each->outer_)
      each->cleanup_();
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }

  static void swap_handlers(void (*from)(int), void (*to)(int)) {
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
      struct sigaction action{};
      if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler == from) {
        std::signal(signal, to);
      }
    }
  }

  static inline std::atomic<const CleanupOnSignal*> innermost = nullptr;
  std::function<void()> cleanup_;
  const CleanupOnSignal* outer_ = innermost;
};

}  // namespace gprof_lite::launcher
