#pragma once

#include <pthread.h>
#include <semaphore.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>

#include "injector/thread.h"

namespace gprof_lite::injector {

// The thread that flushes the records when the process exits. The exiting thread may be in a signal
// handler that interrupted us or CUPTI with a lock held, so it only wakes this one: no function but
// start() takes a lock or allocates.
//
// During a flush the program's other threads wait at their next CUDA call, so that the GPU becomes
// idle and every launch can be matched to its record.
class ExitThread {
 public:
  // No thread of the program waits longer than this for a flush, or after prolong().
  static constexpr std::chrono::milliseconds kTimeout{1000};

  // `finish` runs once at most. If the process keeps running, the program's threads are then
  // released and `stop_tracing` follows.
  enum class Task : std::uint8_t { catch_up, resume, finish, stop_tracing };

  ExitThread() { sem_init(&wake_, 0, 0); }

  void start(std::function<void(Task)> work);

  // These are trace::ExitHooks.
  void finish() noexcept;
  void catch_up() noexcept;
  void resume() noexcept;
  void resume_unless_ended() noexcept;
  bool finish_before_signal(int signal, bool may_wait) noexcept;

  // For a process that is not exiting. Does not wait.
  void request_finish() noexcept { request(kFinishing); }

  // The flush is making progress, so the time limits start again.
  void prolong() noexcept { prolonged_at_ = Clock::now(); }

  // Sends a postponed signal that is overdue. Polled by a thread that CUDA cannot block.
  void enforce_deadline() noexcept;

  // For every CUDA call. Unless is_tracing(), wait_for_flush() says whether to trace the call.
  [[nodiscard]] bool is_tracing() const { return state_.load(std::memory_order_acquire) == 0; }
  bool wait_for_flush() noexcept;
  [[nodiscard]] bool has_finished() const { return (state_ & kFinished) != 0; }
  [[nodiscard]] bool is_current_thread() const { return pthread_self() == thread_; }

 private:
  // Flags, and above them the number of catch_up() calls that await their resume().
  enum : std::uint8_t {
    kFinishing = 1,
    kFinished = 2,
    kExiting = 4,
    kFatalSignal = 8,
    kStopping = 16,
    kPause = 32
  };

  bool wait_until(const auto& done, std::chrono::milliseconds timeout = kTimeout) const noexcept;
  std::uint32_t request(unsigned flags) noexcept;
  void wait_for(std::uint32_t ticket) const noexcept;
  void wait_for_fatal_signal() const noexcept;
  void end_pause() noexcept;
  void send_postponed_signal() noexcept;
  void run(const std::function<void(Task)>& work);

  sem_t wake_{};
  std::atomic<pthread_t> thread_;
  std::atomic<unsigned> state_{0};
  std::atomic<bool> wants_catch_up_{false};
  std::atomic<bool> wants_resume_{false};
  std::atomic<unsigned> timed_pauses_{0};
  std::atomic<std::uint32_t> requested_{0};
  std::atomic<std::uint32_t> completed_{0};
  std::atomic<int> postponed_signal_{0};
  std::atomic<Clock::time_point> postponed_at_;
  std::atomic<Clock::time_point> prolonged_at_;
};

}  // namespace gprof_lite::injector
