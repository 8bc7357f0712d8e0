#pragma once

#include <pthread.h>

#include <csignal>
#include <thread>
#include <utility>

namespace gprof_lite::injector {

// Starts a thread that is never joined and takes none of the program's signals.
template <class Work>
void start_background_thread(const char* name, Work work) {
  class BlockedSignals {
   public:
    BlockedSignals() {
      sigset_t all;
      sigfillset(&all);
      pthread_sigmask(SIG_SETMASK, &all, &before_);
    }
    BlockedSignals(const BlockedSignals&) = delete;
    BlockedSignals& operator=(const BlockedSignals&) = delete;
    ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

   private:
    sigset_t before_{};
  } const inherited_by_the_thread;

  std::thread([name, work = std::move(work)]() noexcept {
    pthread_setname_np(pthread_self(), name);
    try {
      work();
    } catch (...) {  // NOLINT(bugprone-empty-catch): the launcher sees the stream left unfinished
    }
  }).detach();
}

}  // namespace gprof_lite::injector
