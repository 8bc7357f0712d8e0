#pragma once

#include <semaphore.h>

#include <atomic>
#include <chrono>
#include <functional>

namespace gprof_lite::injector {

// Runs the last work on a thread of its own. A program may call exit() from a signal handler that
// interrupted us or CUPTI with a lock held, so the exiting thread takes no lock and allocates
// nothing.
class ExitGate {
 public:
  ExitGate();

  // Starts the thread, which waits for the first request.
  void start(std::function<void()> last_work);

  // These two are safe in a signal handler.
  void request() noexcept;
  void request_and_wait(std::chrono::milliseconds patience) noexcept;

 private:
  sem_t requested_{};
  std::atomic<bool> done_{false};
};

}  // namespace gprof_lite::injector
