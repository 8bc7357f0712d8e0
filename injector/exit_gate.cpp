#include "injector/exit_gate.h"

#include <unistd.h>

#include <csignal>
#include <utility>

#include "base/polling.h"
#include "injector/thread.h"

namespace gprof_lite::injector {
namespace {

template <class Done>
bool wait_until(const Done& done, std::chrono::milliseconds patience = ExitGate::kPatience) {
  return poll_until(done, patience, std::chrono::microseconds(200));
}

// For a thread that should be gone before the time is up.
constexpr auto kTimeToDie = 2 * ExitGate::kPatience;

// For abort() to end the process after the program's handler has returned.
constexpr std::chrono::milliseconds kTimeToAbort{100};

}  // namespace

ExitGate::ExitGate() { sem_init(&wake_, 0, 0); }

void ExitGate::start(std::function<void(Task)> work) {
  start_background_thread("gprof-lite-exit", [this, work = std::move(work)] { serve(work); });
}

void ExitGate::serve(const std::function<void(Task)>& work) {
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
      // An ending that comes from now on waits, or CUPTI's exit hooks would run under us.
      state_ |= kFinished | kSteppingAside;
      if ((state_ & kEnding) == 0) work(Task::step_aside);
      state_ &= ~unsigned{kSteppingAside};
    }
    served_ = ticket;
    if ((state_ & kFinished) != 0) send_postponed_signal();
    if (unsigned holds = lapsing_holds_.exchange(0)) {
      if (!wait_until(finishing, kTimeToAbort)) work(Task::resume);
      for (; holds > 0; --holds) release_hold();
    }
  }
}

std::uint32_t ExitGate::request(unsigned flags) noexcept {
  state_ |= flags;
  const std::uint32_t ticket = ++requested_;
  sem_post(&wake_);
  return ticket;
}

void ExitGate::wait_for(std::uint32_t ticket) const noexcept {
  wait_until(
      [&] { return served_ >= ticket || (state_ & (kFinished | kSteppingAside)) == kFinished; });
}

// No other ending may overtake a fatal signal, or the exit status would change.
void ExitGate::yield_to_signal() const noexcept {
  if ((state_ & kDying) != 0) wait_until([] { return false; }, kTimeToDie);
}

void ExitGate::release_hold() noexcept {
  unsigned state = state_;
  while (state >= kHold && !state_.compare_exchange_weak(state, state - kHold)) {
  }
}

void ExitGate::send_postponed_signal() noexcept {
  if (const int signal = postponed_signal_.exchange(0)) {
    state_ |= kFinished;
    kill(getpid(), signal);
  }
}

void ExitGate::request_finish() noexcept { request(kFinishing); }

void ExitGate::finish() noexcept {
  wait_for(request(kFinishing | kEnding));
  yield_to_signal();
}

void ExitGate::catch_up() noexcept {
  state_ += kHold;
  wants_catch_up_ = true;
  wait_for(request(0));
  yield_to_signal();
}

void ExitGate::resume() noexcept {
  wants_resume_ = true;
  wait_for(request(0));
  release_hold();
}

void ExitGate::resume_unless_ended() noexcept {
  ++lapsing_holds_;
  request(0);
}

bool ExitGate::finish_before_signal(int signal, bool may_wait) noexcept {
  const bool postpone = may_wait && (state_.fetch_or(kDying) & (kDying | kFinished)) == 0;
  if (postpone) {
    postponed_at_ = Clock::now();
    postponed_signal_ = signal;
  }
  const std::uint32_t ticket = request(kFinishing | kEnding | kDying);
  if (!postpone) wait_for(ticket);
  return !postpone;
}

void ExitGate::enforce_deadline() noexcept {
  if (postponed_signal_ != 0 && Clock::now() > postponed_at_.load() + kPatience)
    send_postponed_signal();
}

bool ExitGate::pass() noexcept {
  const bool in_time = wait_until(
      [this] {
        const unsigned state = state_;
        return state == 0 || (state & (kFinished | kDying)) == kFinished;
      },
      kTimeToDie);
  // The hand-over is stuck, or the signal did not end the process. No later call waits.
  if (!in_time) state_ = (state_ & kFinishing) != 0 ? kFinishing | kFinished | kEnding : 0;
  return is_open();
}

}  // namespace gprof_lite::injector
