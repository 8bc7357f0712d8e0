#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/descriptor.h"
#include "injector/thread.h"
#include "injector/transport/event_queue.h"

namespace gprof_lite::injector {

// The one thread that writes to the EventQueue. It never waits for CUPTI or the GPU, so what has
// been collected is sent even while CUPTI hangs.
//
// Its lock is held only to queue a job, and no other lock is taken under it.
class SenderThread {
 public:
  using Job = std::function<void(EventQueue&)>;

  // `on_progress` is called on a thread that waits for this one, while that wait is prolonged.
  // Throws std::system_error.
  SenderThread(std::uint32_t queue_mb, std::function<void()> on_progress);

  // Starts the thread, and passes its queue to the launcher with the process's identity in it.
  // Every few milliseconds the thread runs `poll`, then the jobs that were posted before that, and
  // sends. Throws std::system_error.
  void start(Descriptor socket, Job poll);

  void set(trace::queue::Flag flag, bool on = true) { events_.shared().set(flag, on); }

  // From any thread, but not for every CUDA call: these lock and allocate. Jobs run in order.
  void post(Job job);
  void report(trace::ProblemKind kind, std::uint64_t count, std::string_view detail) noexcept;
  template <class Event>
  void post_event(const Event& event) {
    post([event](EventQueue& events) { events.add_essential(event); });
  }

  // For a thread that could not post because memory ran out.
  void count_failure() noexcept { ++failures_; }

  // Waits until all that was logged or posted has been sent, or the time is up. The time is
  // prolonged while the thread works through a backlog, but not while it waits for the launcher.
  void wait_until_sent(Clock::time_point deadline);

  // Sends CaughtUp after all that was posted, and waits as above. The last flush sends ProcessEnd
  // instead, and nothing is sent after that.
  void flush(Clock::time_point deadline, bool last);

  // For the times of those two events, in place of the wall clock.
  void use_clock(std::function<trace::Nanoseconds()> clock) {
    post([this, clock = std::move(clock)](EventQueue& /*events*/) { clock_ = clock; });
  }

  // The child has neither the thread nor the queue, so later posts are ignored.
  void close_in_forked_child() { in_forked_child_ = true; }
  [[nodiscard]] bool in_forked_child() const { return in_forked_child_; }

 private:
  void run(const Job& poll);
  void post_and_wait(Job job, Clock::time_point deadline, bool closes);
  void report_dropped();

  std::uint32_t queue_mb_;
  std::function<void()> on_progress_;
  EventQueue events_;
  bool in_forked_child_ = false;
  std::atomic<std::uint64_t> failures_{0};
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Job> jobs_;
  std::vector<Job> running_;  // not a local: LeakSanitizer in a forked child cannot see our stack
  std::uint64_t requested_ = 0;
  std::uint64_t encoded_ = 0;
  std::uint64_t completed_ = 0;
  Clock::time_point prolonged_until_;
  bool closed_ = false;
  bool ended_ = false;  // these two are used only by the sender thread
  std::function<trace::Nanoseconds()> clock_ = wall_clock;
};

// Adds a records_dropped problem, unless the count is zero.
void add_dropped(EventQueue& events, std::uint64_t count, std::string_view cause);

}  // namespace gprof_lite::injector
