#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <string_view>
#include <vector>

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

  // Sends the process's identity before it returns.
  explicit SenderThread(LauncherSocket socket);

  // Starts the thread. Every few milliseconds it runs `poll`, then the jobs that were posted
  // before that, and sends.
  void start(Job poll);

  // From any thread, but not for every CUDA call: these lock and allocate. Jobs run in order.
  void post(Job job);
  void report(trace::ProblemKind kind, std::uint64_t count, std::string_view detail) noexcept;
  template <class Event>
  void post_event(const Event& event) {
    post([event](EventQueue& events) { events.add_essential(event); });
  }

  // For a thread that could not post because memory ran out.
  void count_failure() noexcept { ++failures_; }

  // Waits until all that was logged or posted has been sent, or the time is up.
  void wait_until_sent(Clock::time_point deadline);

  // Sends CaughtUp after all that was posted, and waits as above. The last flush sends ProcessEnd
  // instead, and nothing is sent after that.
  void flush(Clock::time_point deadline, bool last);

  // The child's copy of the socket would keep the parent's stream open. Later posts are ignored.
  void close_in_forked_child() {
    in_forked_child_ = true;
    events_.socket().close();
  }
  [[nodiscard]] bool in_forked_child() const { return in_forked_child_; }

 private:
  void run(const Job& poll);
  void post_and_wait(Job job, Clock::time_point deadline, bool closes);
  void report_dropped();

  EventQueue events_;
  bool in_forked_child_ = false;
  std::atomic<std::uint64_t> failures_{0};
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Job> jobs_;
  std::vector<Job> running_;  // not a local: LeakSanitizer in a forked child cannot see our stack
  std::uint64_t requested_ = 0;
  std::uint64_t completed_ = 0;
  bool closed_ = false;
  bool ended_ = false;  // used only by the sender thread
};

// Adds a records_dropped problem, unless the count is zero.
void add_dropped(EventQueue& events, std::uint64_t count, std::string_view cause);

}  // namespace gprof_lite::injector
