#pragma once

#include <pthread.h>

#include <chrono>
#include <csignal>
#include <system_error>
#include <thread>
#include <utility>

#include "base/blocked_signals.h"

namespace gprof_lite::injector {

using Clock = std::chrono::steady_clock;

inline pthread_key_t make_thread_key(void (*on_thread_exit)(void*)) {
  pthread_key_t key{};
  if (const int error = pthread_key_create(&key, on_thread_exit); error != 0) {
    throw std::system_error(error, std::generic_category(), "cannot make a thread key");
  }
  return key;
}

// Starts a thread that is never joined and receives none of the program's signals.
template <class Work>
void start_background_thread(const char* name, Work work) {
  const BlockedSignals inherited_by_the_thread;

  std::thread([name, work = std::move(work)]() noexcept {
    pthread_setname_np(pthread_self(), name);
    try {
      work();
    } catch (...) {  // NOLINT(bugprone-empty-catch): the launcher sees the stream left unfinished
    }
  }).detach();
}

}  // namespace gprof_lite::injector
