#include "injector/transport/event_queue.h"

#include <cstring>

#include "injector/thread.h"

namespace gprof_lite::injector {
namespace {

// A program that reloads modules keeps putting the same few names at new addresses.
constexpr std::size_t kMaxAddresses = std::size_t{1} << 16;

}  // namespace

EventQueue::EventQueue(LauncherSocket socket, std::size_t queue_bytes)
    : socket_(socket), queue_bytes_(queue_bytes) {
  trace::encode_signature(queue_);
}

const EventQueue::Names::value_type& EventQueue::entry_for(std::string_view text) {
  const auto next = static_cast<trace::NameId>(names_.size() + 1);
  const auto [entry, is_new] = names_.try_emplace(std::string(text), next);
  if (is_new) add_essential(trace::Name{text});
  return *entry;
}

trace::NameId EventQueue::intern_pointer(const char* text) {
  if (text == nullptr) return trace::kNoName;
  if (names_by_address_.size() > kMaxAddresses) names_by_address_.clear();
  const Names::value_type*& entry = names_by_address_[text];
  // After a module is unloaded, another name can take the address.
  if (entry == nullptr || std::strcmp(entry->first.c_str(), text) != 0) entry = &entry_for(text);
  return entry->second;
}

bool EventQueue::send(std::chrono::milliseconds timeout) {
  const Clock::time_point deadline = Clock::now() + timeout;
  for (;;) {
    if (sent_ == batch_.size()) {
      batch_.clear();
      sent_ = 0;
      if (queue_.empty()) return true;
      batch_.swap(queue_);
    }
    const std::size_t sent = socket_.send(std::span(batch_).subspan(sent_));
    sent_ += sent;
    if (sent == 0) {
      const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
      if (left.count() <= 0) return false;
      socket_.wait_until_writable(left);
    }
  }
}

}  // namespace gprof_lite::injector
