#include "injector/transport/thread_log.h"

#include <sys/prctl.h>
#include <sys/syscall.h>

#include <algorithm>

namespace gprof_lite::injector {

ThreadLog::Thread ThreadLog::Thread::calling() noexcept {
  Thread thread{pthread_self(), static_cast<std::uint32_t>(syscall(SYS_gettid))};
  prctl(PR_GET_NAME, thread.name.data());
  return thread;
}

ThreadLog& ThreadLog::instance() {
  static auto* const log = new ThreadLog;
  return *log;
}

ThreadLog::ThreadLog(std::uint32_t pages) : pool_(kPageBytes, pages) { reading_.reserve(pages); }

ThreadLog::~ThreadLog() { pthread_key_delete(key_); }

ThreadLog::OpenCall* ThreadLog::open_call() noexcept {
  Page* page = own_page();
  return page != nullptr ? &page->open : nullptr;
}

bool ThreadLog::is_inside_call() const noexcept {
  const auto* page = static_cast<const Page*>(pthread_getspecific(key_));
  return page != nullptr && page->open.entered;
}

bool ThreadLog::append_bytes(Kind kind, std::span<const std::byte> fields,
                             std::string_view text) noexcept {
  text = text.substr(0, kMaxTextBytes);
  const Header header{kind, static_cast<std::uint8_t>(fields.size()),
                      static_cast<std::uint16_t>(text.size())};
  const auto size = static_cast<std::uint32_t>(sizeof header + fields.size() + text.size());
  Page* page = own_page();
  if (page != nullptr &&
      page->written.load(std::memory_order_relaxed) + size > page->bytes.size()) {
    Page* full = page;
    page = start_page(full);
    if (page != nullptr) seal(full);
  }
  if (page == nullptr) {
    count_dropped();
    return false;
  }
  const std::uint32_t written = page->written.load(std::memory_order_relaxed);
  std::byte* at = page->bytes.data() + written;
  std::memcpy(at, &header, sizeof header);
  at = std::ranges::copy(fields, at + sizeof header).out;
  std::ranges::copy(std::as_bytes(std::span(text)), at);
  page->written.store(written + size, std::memory_order_release);
  return true;
}

ThreadLog::Record ThreadLog::next_record(Cursor& cursor) {
  const std::byte* at = cursor.page->bytes.data() + cursor.read;
  Header header{};
  std::memcpy(&header, at, sizeof header);
  cursor.read += static_cast<std::uint32_t>(sizeof header + header.field_bytes + header.text_bytes);
  at += sizeof header;
  return {header.kind,
          at,
          {reinterpret_cast<const char*>(at + header.field_bytes), header.text_bytes},
          &cursor.page->thread};
}

void ThreadLog::seal(void* page) noexcept {
  static_cast<Page*>(page)->sealed.store(true, std::memory_order_release);
}

ThreadLog::Page* ThreadLog::own_page() noexcept {
  auto* page = static_cast<Page*>(pthread_getspecific(key_));
  return page != nullptr ? page : start_page(nullptr);
}

ThreadLog::Page* ThreadLog::start_page(const Page* full) noexcept {
  // A zeroed block is an empty page.
  auto* page = reinterpret_cast<Page*>(pool_.take());
  if (page == nullptr) return nullptr;
  if (full != nullptr) {
    page->open = full->open;
    page->thread = full->thread;
  } else {
    page->thread = Thread::calling();
  }
  pthread_setspecific(key_, page);
  page->next_new = new_pages_.load();
  while (!new_pages_.compare_exchange_weak(page->next_new, page)) {
  }
  return page;
}

void ThreadLog::adopt_new_pages() {
  const auto known = static_cast<std::ptrdiff_t>(reading_.size());
  for (Page* page = new_pages_.exchange(nullptr); page != nullptr; page = page->next_new) {
    reading_.push_back({page, 0});
  }
  std::reverse(reading_.begin() + known, reading_.end());
}

}  // namespace gprof_lite::injector
