// Waiting and liveness between processes, through words of shared memory. Neither side follows a
// pointer that the other can write, as it would with a process-shared pthread mutex.
#pragma once

#include <linux/futex.h>

#include <atomic>
#include <chrono>
#include <cstdint>

namespace gprof_lite::trace::queue {

using FutexWord = std::atomic<std::uint32_t>;

// Returns at once unless the word still has the value `seen`.
void wait_for_change(FutexWord& word, std::uint32_t seen, std::chrono::milliseconds timeout);
void change_and_wake(FutexWord& word);

// Marks a word when this object is destroyed or its thread ends, even by SIGKILL or by another
// thread's exec. It replaces the thread's robust list, so that thread must use no robust mutex.
class Lifeline {
 public:
  explicit Lifeline(FutexWord& word);
  Lifeline(const Lifeline&) = delete;
  Lifeline& operator=(const Lifeline&) = delete;
  ~Lifeline();

  static bool is_cut(const FutexWord& word) { return (word & FUTEX_OWNER_DIED) != 0; }

 private:
  FutexWord& word_;
  robust_list_head head_{};
  robust_list entry_{};
};

}  // namespace gprof_lite::trace::queue
