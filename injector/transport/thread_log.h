#pragma once

#include <pthread.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

#include "injector/thread.h"
#include "injector/transport/block_pool.h"
#include "trace/events.h"

namespace gprof_lite::injector {

// Carries records from the program's threads to one reader, keeping each thread's in order.
//
// Each thread appends to a page of its own, and the reader follows behind it. A writer takes no
// lock and never waits; when the pages run out, its records are counted and dropped.
class ThreadLog {
 public:
  // Longer text is cut, as a record must fit in a page.
  static constexpr std::size_t kMaxTextBytes = 16'000;

  enum class Kind : std::uint8_t {
    call,
    failure,
    graph_launch,
    graph_node,
    burst_call,
    launch,
    launch_name,
    local_memory,
    marker,
    memory_block,
    memory_usage,
    openacc,
    openmp,
    object_name
  };
  static constexpr std::size_t kKinds = static_cast<std::size_t>(Kind::object_name) + 1;

  // A thread, as it was when it first used the log.
  struct Thread {
    using Name = std::array<char, 16>;

    // Safe in a signal handler.
    static Thread calling() noexcept;

    pthread_t handle;
    std::uint32_t linux_id;
    Name name;
  };

  // A struct, and text after it.
  struct Record {
    Kind kind;
    const std::byte* fields;
    std::string_view text;
    const Thread* thread;

    template <class Fields>
    [[nodiscard]] Fields as() const {
      Fields result;
      std::memcpy(&result, fields, sizeof result);
      return result;
    }
  };

  // The outermost API call that a thread has entered and not yet left.
  struct OpenCall {
    trace::Nanoseconds start;
    trace::CorrelationId correlation;
    std::uint32_t window;  // the number of the capture window in which it began, or 0
    trace::ApiFunction function;
    bool entered;  // false between calls
    bool traced;
    bool captured;  // it was captured into a graph, and so ran nothing
    trace::StackId stack;
    std::uint64_t refused_bytes;    // by an allocation inside it
    trace::Nanoseconds free_start;  // of a free inside it
  };

  // The one that all collectors share. NVTX may use it before there is a session.
  static ThreadLog& instance();

  explicit ThreadLog(std::uint32_t pages = 4096);
  ThreadLog(const ThreadLog&) = delete;
  ThreadLog& operator=(const ThreadLog&) = delete;
  ~ThreadLog();

  // The calling thread's state, valid until its next append. Null when the pages have run out.
  OpenCall* open_call() noexcept;
  // Safe in a signal handler.
  [[nodiscard]] bool is_inside_call() const noexcept;

  // False if it was dropped.
  template <class Fields>
  bool append(Kind kind, const Fields& fields, std::string_view text = {}) noexcept {
    static_assert(sizeof fields <= UINT8_MAX);
    return append_bytes(kind, std::as_bytes(std::span(&fields, 1)), text);
  }
  void count_dropped() noexcept { dropped_.fetch_add(1, std::memory_order_relaxed); }

  // For the reader: passes on the records appended since the last time.
  template <class Consume>
  void drain(const Consume& consume) {
    adopt_new_pages();
    std::erase_if(reading_, [&](Cursor& cursor) {
      // In this order, so that a sealed page's count is final.
      const bool sealed = cursor.page->sealed.load(std::memory_order_acquire);
      const std::uint32_t written = cursor.page->written.load(std::memory_order_acquire);
      while (cursor.read < written) consume(next_record(cursor));
      if (sealed) pool_.release(reinterpret_cast<std::byte*>(cursor.page));
      return sealed;
    });
  }
  std::uint64_t take_dropped() { return dropped_.exchange(0); }

  // Tells the writers that there will be no reader: in a forked child, or if tracing cannot start.
  void abandon() noexcept { abandoned_ = true; }
  [[nodiscard]] bool abandoned() const noexcept { return abandoned_; }

 private:
  static constexpr std::size_t kPageBytes = std::size_t{16} << 10;

  struct Header {
    Kind kind;
    std::uint8_t field_bytes;
    std::uint16_t text_bytes;
  };

  // A thread's state lives in its page: a thread_local in a library loaded by dlopen would be
  // allocated on first use.
  struct Page {
    Page* next_new;
    OpenCall open;
    Thread thread;
    std::atomic<std::uint32_t> written;
    std::atomic<bool> sealed;
    std::array<std::byte, kPageBytes - 96> bytes;
  };
  static_assert(sizeof(Page) <= kPageBytes);
  static_assert(sizeof(Header) + UINT8_MAX + kMaxTextBytes <= sizeof(Page::bytes));

  struct Cursor {
    Page* page;
    std::uint32_t read;
  };

  static void seal(void* page) noexcept;
  static Record next_record(Cursor& cursor);
  bool append_bytes(Kind kind, std::span<const std::byte> fields, std::string_view text) noexcept;
  Page* own_page() noexcept;
  Page* start_page(const Page* full) noexcept;
  void adopt_new_pages();

  BlockPool pool_;
  pthread_key_t key_ = make_thread_key(seal);
  std::atomic<bool> abandoned_{false};
  std::atomic<Page*> new_pages_{nullptr};
  std::atomic<std::uint64_t> dropped_{0};
  std::vector<Cursor> reading_;
};

}  // namespace gprof_lite::injector
