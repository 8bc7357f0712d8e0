#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <string_view>
#include <vector>

#include "injector/outbox.h"

namespace gprof_lite::injector {

// The one thread that writes to the outbox. It never waits for CUPTI or the GPU, so what has been
// collected gets out even while CUPTI hangs.
//
// Its lock is held only to hand over a job, and no other lock is taken under it.
class Courier {
 public:
  using Clock = std::chrono::steady_clock;
  using Job = std::function<void(Outbox&)>;

  // Sends the process's identity before it returns.
  explicit Courier(LauncherSocket socket);

  // Starts the thread. Every few milliseconds it runs `collect`, then the jobs that were posted
  // before that, and sends.
  void start(Job collect);

  // From any thread, but not for every CUDA call: these lock and allocate. Jobs run in order.
  void post(Job job);
  void report(trace::ProblemKind kind, std::uint64_t count, std::string_view detail) noexcept;
  template <class Event>
  void post_event(const Event& event) {
    post([event](Outbox& outbox) { outbox.add_essential(event); });
  }

  // For a thread that had no memory to post with.
  void note_failure() noexcept { ++failures_; }

  // Ends the stream after all that was posted, and waits until that is sent or the time is up.
  void finish(Clock::time_point deadline);

  // In a forked child, whose copy of the socket would keep the parent's stream open.
  // Nothing can be posted there afterwards.
  void disown() {
    disowned_ = true;
    outbox_.socket().close();
  }
  [[nodiscard]] bool disowned() const { return disowned_; }

 private:
  void run(const Job& collect);

  Outbox outbox_;
  bool disowned_ = false;
  std::atomic<std::uint64_t> failures_{0};
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Job> jobs_;
  std::vector<Job> running_;  // not on the thread's stack, which a forked child's leak check lacks
  bool finishing_ = false;
  bool finished_ = false;
};

// Adds a records_dropped problem, unless the count is zero.
void note_dropped(Outbox& outbox, std::uint64_t count, std::string_view cause);

}  // namespace gprof_lite::injector
