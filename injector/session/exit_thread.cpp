#include "injector/session/exit_thread.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "base/polling.h"

namespace gprof_lite::injector {
namespace {

constexpr std::chrono::microseconds kInterval{200};

// For a thread that expects the process to be killed while it waits.
constexpr auto kKillTimeout = 2 * ExitThread::kTimeout;

// For abort() to end the process after the program's handler has returned.
constexpr std::chrono::milliseconds kAbortTimeout{100};

}  // namespace

bool ExitThread::wait_until(const auto& done, std::chrono::milliseconds timeout) const noexcept {
  while (!poll_until(done, timeout, kInterval)) {
    const Clock::duration left = prolonged_at_.load() + kTimeout - Clock::now();
    if (left <= Clock::duration::zero()) return false;
    timeout = std::chrono::ceil<std::chrono::milliseconds>(left);
  }
  return true;
}

void ExitThread::start(std::function<void(Task)> work) {
  start_background_thread("gprof-lite-exit", [this, work = std::move(work)] { run(work); });
}

void ExitThread::run(const std::function<void(Task)>& work) {
  thread_ = pthread_self();
  const auto finishing = [this] { return (state_ & kFinishing) != 0; };
  for (;;) {
    if (sem_wait(&wake_) != 0) continue;
    const std::uint32_t ticket = requested_;
    if (!finishing()) {
      if (wants_catch_up_.exchange(false)) work(Task::catch_up);
      if (wants_resume_.exchange(false)) work(Task::resume);
    } else if ((state_ & kFinished) == 0) {
      work(Task::finish);
      // An exit that begins now waits, or CUPTI's exit handlers would run while we call CUPTI.
      state_ |= kFinished | kStopping;
      if ((state_ & kExiting) == 0) work(Task::stop_tracing);
      state_ &= ~unsigned{kStopping};
    }
    completed_ = ticket;
    if ((state_ & kFinished) != 0) send_postponed_signal();
    if (unsigned pauses = timed_pauses_.exchange(0)) {
      if (!poll_until(finishing, kAbortTimeout, kInterval)) work(Task::resume);
      for (; pauses > 0; --pauses) end_pause();
    }
  }
}

std::uint32_t ExitThread::request(unsigned flags) noexcept {
  state_ |= flags;
  const std::uint32_t ticket = ++requested_;
  sem_post(&wake_);
  return ticket;
}

void ExitThread::wait_for(std::uint32_t ticket) const noexcept {
  wait_until(
      [&] { return completed_ >= ticket || (state_ & (kFinished | kStopping)) == kFinished; });
}

// No other way of exiting may overtake a fatal signal, or the exit status would change.
void ExitThread::wait_for_fatal_signal() const noexcept {
  if ((state_ & kFatalSignal) != 0) wait_until([] { return false; }, kKillTimeout);
}

void ExitThread::end_pause() noexcept {
  unsigned state = state_;
  while (state >= kPause && !state_.compare_exchange_weak(state, state - kPause)) {
  }
}

void ExitThread::send_postponed_signal() noexcept {
  if (const int signal = postponed_signal_.exchange(0)) {
    state_ |= kFinished;
    kill(getpid(), signal);
  }
}

void ExitThread::finish() noexcept {
  wait_for(request(kFinishing | kExiting));
  wait_for_fatal_signal();
}

void ExitThread::catch_up() noexcept {
  state_ += kPause;
  wants_catch_up_ = true;
  wait_for(request(0));
  wait_for_fatal_signal();
}

void ExitThread::resume() noexcept {
  wants_resume_ = true;
  wait_for(request(0));
  end_pause();
}

void ExitThread::resume_unless_ended() noexcept {
  ++timed_pauses_;
  request(0);
}

bool ExitThread::finish_before_signal(int signal, bool may_wait) noexcept {
  const bool postpone =
      may_wait && (state_.fetch_or(kFatalSignal) & (kFatalSignal | kFinished)) == 0;
  if (postpone) {
    postponed_at_ = Clock::now();
    postponed_signal_ = signal;
  }
  const std::uint32_t ticket = request(kFinishing | kExiting | kFatalSignal);
  if (!postpone) wait_for(ticket);
  return !postpone;
}

void ExitThread::enforce_deadline() noexcept {
  if (postponed_signal_ != 0 &&
      Clock::now() > std::max(postponed_at_.load(), prolonged_at_.load()) + kTimeout) {
    send_postponed_signal();
  }
}

bool ExitThread::wait_for_flush() noexcept {
  const bool in_time = wait_until(
      [this] {
        const unsigned state = state_;
        return state == 0 || (state & (kFinished | kFatalSignal)) == kFinished;
      },
      kKillTimeout);
  // The flush is stuck, or the signal did not end the process. No later call waits.
  if (!in_time) state_ = (state_ & kFinishing) != 0 ? kFinishing | kFinished | kExiting : 0;
  return is_tracing();
}

}  // namespace gprof_lite::injector
