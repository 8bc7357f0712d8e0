#pragma once

#include <pthread.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <span>
#include <vector>

#include "injector/block_pool.h"
#include "trace/events.h"

namespace gprof_lite::injector {

// Carries API calls from the program's threads to the one thread that reads them.
//
// Each thread appends to a page of its own, and the reader follows behind it. A writer takes no
// lock and makes no system call; when the pages run out, its calls are counted and dropped.
class CallLog {
 public:
  // The outermost call that a thread has entered and not yet left.
  struct OpenCall {
    trace::Nanoseconds start;
    trace::CorrelationId correlation;
    trace::ApiFunction function;
    bool entered;  // false between calls
    bool traced;
  };

  explicit CallLog(std::uint32_t pages = 4096);
  CallLog(const CallLog&) = delete;
  CallLog& operator=(const CallLog&) = delete;
  ~CallLog();

  // The calling thread's state, valid until its next append. Null when the pages have run out.
  OpenCall* open_call() noexcept;
  void append(const trace::ApiCall& call) noexcept;
  void count_dropped() noexcept { dropped_.fetch_add(1, std::memory_order_relaxed); }

  // For the reader: passes on the calls appended since the last time.
  template <class Consume>
  void drain(const Consume& consume) {
    adopt_new_pages();
    std::erase_if(reading_, [&](Cursor& cursor) {
      // In this order, so that a sealed page's count is final.
      const bool sealed = cursor.page->sealed.load(std::memory_order_acquire);
      const std::uint32_t written = cursor.page->written.load(std::memory_order_acquire);
      for (; cursor.read < written; ++cursor.read) consume(cursor.page->calls[cursor.read]);
      if (sealed) pool_.give_back(reinterpret_cast<std::byte*>(cursor.page));
      return sealed;
    });
  }
  std::uint64_t take_dropped() { return dropped_.exchange(0); }

 private:
  static constexpr std::size_t kPageBytes = std::size_t{16} << 10;

  // A thread's state lives in its page: a thread_local in a library loaded by dlopen would be
  // allocated on first use.
  struct Page {
    Page* next_new;
    OpenCall open;
    std::atomic<std::uint32_t> written;
    std::atomic<bool> sealed;
    std::array<trace::ApiCall, (kPageBytes - 64) / sizeof(trace::ApiCall)> calls;
  };
  static_assert(sizeof(Page) <= kPageBytes);

  struct Cursor {
    Page* page;
    std::uint32_t read;
  };

  static void seal(void* page) noexcept;
  Page* own_page() noexcept;
  Page* start_page() noexcept;
  void adopt_new_pages();

  BlockPool pool_;
  pthread_key_t key_{};
  std::atomic<Page*> new_pages_{nullptr};
  std::atomic<std::uint64_t> dropped_{0};
  std::vector<Cursor> reading_;
};

}  // namespace gprof_lite::injector
