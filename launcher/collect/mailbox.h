#pragma once

#include <sys/eventfd.h>

#include <functional>
#include <mutex>
#include <utility>
#include <vector>

#include "base/descriptor.h"
#include "launcher/failure.h"

namespace gprof_lite::launcher {

// Passes jobs from any thread to one that waits in poll().
class Mailbox {
 public:
  // Throws Failure.
  Mailbox() {
    if (!event_) throw system_failure("start collecting");
  }

  // Readable after post() or wake().
  [[nodiscard]] int descriptor() const { return event_.get(); }
  void wake() const { eventfd_write(event_.get(), 1); }

  void post(std::function<void()> job) {
    const std::scoped_lock lock(mutex_);
    jobs_.push_back(std::move(job));
    wake();
  }

  void run_all() {
    std::unique_lock lock(mutex_);
    eventfd_t ignored = 0;
    eventfd_read(event_.get(), &ignored);
    const auto jobs = std::exchange(jobs_, {});
    lock.unlock();
    for (const auto& job : jobs) job();
  }

 private:
  Descriptor event_{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
  std::mutex mutex_;
  std::vector<std::function<void()>> jobs_;
};

}  // namespace gprof_lite::launcher
