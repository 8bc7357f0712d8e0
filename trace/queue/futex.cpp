#include "trace/queue/futex.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <ctime>

namespace gprof_lite::trace::queue {

void wait_for_change(FutexWord& word, std::uint32_t seen, std::chrono::milliseconds timeout) {
  const timespec time{timeout.count() / 1000, timeout.count() % 1000 * 1'000'000};
  syscall(SYS_futex, &word, FUTEX_WAIT, seen, &time);
}

void change_and_wake(FutexWord& word) {
  ++word;
  syscall(SYS_futex, &word, FUTEX_WAKE, 1);
}

// When a thread ends, the kernel marks each word on its robust list that holds the thread's id.
Lifeline::Lifeline(FutexWord& word) : word_(word) {
  word = static_cast<std::uint32_t>(syscall(SYS_gettid));
  entry_.next = &head_.list;
  head_.list.next = &entry_;
  head_.futex_offset =
      reinterpret_cast<std::intptr_t>(&word) - reinterpret_cast<std::intptr_t>(&entry_);
  syscall(SYS_set_robust_list, &head_, sizeof head_);
}

Lifeline::~Lifeline() {
  word_ = FUTEX_OWNER_DIED;
  syscall(SYS_set_robust_list, nullptr, sizeof head_);
}

}  // namespace gprof_lite::trace::queue
