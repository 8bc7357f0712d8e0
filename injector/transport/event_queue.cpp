#include "injector/transport/event_queue.h"

#include <cstring>

namespace gprof_lite::injector {
namespace {

// A program that reloads modules keeps putting the same few names at new addresses.
constexpr std::size_t kMaxAddresses = std::size_t{1} << 16;
constexpr std::size_t kBatchBytes = std::size_t{256} << 10;
// Room past the limit, so that a process can end, and count its losses, while the queue is full.
constexpr std::size_t kEssentialBytes = std::size_t{8} << 20;

}  // namespace

EventQueue::EventQueue(std::size_t limit) : limit_(limit), shared_(limit + kEssentialBytes) {
  trace::encode_signature(batch_);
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

void EventQueue::count_dropped() {
  constexpr std::uint64_t kEventsInBatch = 4096;
  if (++dropped_ % kEventsInBatch == 0) send();
}

bool EventQueue::send() {
  sent_ += shared_.write(std::span(batch_).subspan(sent_));
  if (2 * sent_ >= batch_.size()) {
    batch_.erase(batch_.begin(), batch_.begin() + static_cast<std::ptrdiff_t>(sent_));
    sent_ = 0;
  }
  shared_.set_events(events_);
  shared_.set(trace::queue::kBlocked, !batch_.empty());
  send_at_ = batch_.size() + kBatchBytes;
  room_ = sent_ + limit_ - std::min<std::uint64_t>(shared_.unread(), limit_);
  ++progress_;
  return batch_.empty();
}

}  // namespace gprof_lite::injector
