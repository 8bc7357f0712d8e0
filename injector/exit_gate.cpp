#include "injector/exit_gate.h"

#include <thread>
#include <utility>

#include "injector/thread.h"

namespace gprof_lite::injector {

ExitGate::ExitGate() { sem_init(&requested_, 0, 0); }

void ExitGate::start(std::function<void()> last_work) {
  start_background_thread("gprof-lite-exit", [this, last_work = std::move(last_work)] {
    while (sem_wait(&requested_) != 0) {
    }
    last_work();
    done_ = true;
  });
}

void ExitGate::request() noexcept { sem_post(&requested_); }

void ExitGate::request_and_wait(std::chrono::milliseconds patience) noexcept {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point deadline = Clock::now() + patience;
  request();
  while (!done_ && Clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
}

}  // namespace gprof_lite::injector
