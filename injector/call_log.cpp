#include "injector/call_log.h"

#include <algorithm>
#include <system_error>

namespace gprof_lite::injector {

CallLog::CallLog(std::uint32_t pages) : pool_(kPageBytes, pages) {
  reading_.reserve(pages);
  if (const int error = pthread_key_create(&key_, seal); error != 0) {
    throw std::system_error(error, std::generic_category(), "cannot make a thread key");
  }
}

CallLog::~CallLog() { pthread_key_delete(key_); }

CallLog::OpenCall* CallLog::open_call() noexcept {
  Page* page = own_page();
  return page != nullptr ? &page->open : nullptr;
}

void CallLog::append(const trace::ApiCall& call) noexcept {
  Page* page = own_page();
  if (page != nullptr && page->written.load(std::memory_order_relaxed) == page->calls.size()) {
    Page* full = page;
    page = start_page();
    if (page != nullptr) {
      page->open = full->open;
      seal(full);
    }
  }
  if (page == nullptr) {
    count_dropped();
    return;
  }
  const std::uint32_t written = page->written.load(std::memory_order_relaxed);
  page->calls[written] = call;
  page->written.store(written + 1, std::memory_order_release);
}

void CallLog::seal(void* page) noexcept {
  static_cast<Page*>(page)->sealed.store(true, std::memory_order_release);
}

CallLog::Page* CallLog::own_page() noexcept {
  auto* page = static_cast<Page*>(pthread_getspecific(key_));
  return page != nullptr ? page : start_page();
}

CallLog::Page* CallLog::start_page() noexcept {
  // A zeroed block is an empty page.
  auto* page = reinterpret_cast<Page*>(pool_.take());
  if (page == nullptr) return nullptr;
  pthread_setspecific(key_, page);
  page->next_new = new_pages_.load();
  while (!new_pages_.compare_exchange_weak(page->next_new, page)) {
  }
  return page;
}

void CallLog::adopt_new_pages() {
  const auto known = static_cast<std::ptrdiff_t>(reading_.size());
  for (Page* page = new_pages_.exchange(nullptr); page != nullptr; page = page->next_new) {
    reading_.push_back({page, 0});
  }
  std::reverse(reading_.begin() + known, reading_.end());
}

}  // namespace gprof_lite::injector
