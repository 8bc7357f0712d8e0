#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "trace/queue/writer.h"
#include "trace/wire.h"

namespace gprof_lite::injector {

// Encodes events, and writes them in batches to the queue that the launcher reads. For one thread
// at a time.
class EventQueue {
 public:
  // Events are dropped while the launcher has `limit` bytes left to read. Throws std::system_error.
  explicit EventQueue(std::size_t limit);

  // For the few events that others depend on, such as names. Never dropped.
  template <class Event>
  void add_essential(const Event& event) {
    trace::encode(event, batch_);
    ++events_;
  }

  // Counted and dropped when the queue is full.
  template <class Event>
  void add(const Event& event) {
    if (batch_.size() >= send_at_) send();
    if (is_full()) {
      count_dropped();
    } else {
      add_essential(event);
    }
  }

  // Sends the text the first time that it is seen.
  trace::NameId intern(std::string_view text) { return entry_for(text).second; }
  trace::NameId intern_unless_empty(std::string_view text) {
    return text.empty() ? trace::kNoName : intern(text);
  }
  // The same, quicker for text that is usually at the same address. Null gives kNoName.
  trace::NameId intern_pointer(const char* text);

  // Does not wait. True when nothing is left, as is also the case once the launcher has exited.
  // Something is left only if the shared queue is smaller than was asked for.
  bool send();

  [[nodiscard]] bool is_full() const { return batch_.size() >= room_; }
  std::uint64_t take_dropped() { return std::exchange(dropped_, 0); }
  // Changes with every batch that is sent or dropped. For any thread.
  [[nodiscard]] std::uint64_t progress() const { return progress_; }
  trace::queue::Writer& shared() { return shared_; }

 private:
  using Names = std::unordered_map<std::string, trace::NameId>;

  const Names::value_type& entry_for(std::string_view text);
  void count_dropped();

  std::size_t limit_;
  trace::queue::Writer shared_;
  std::vector<std::byte> batch_;
  std::size_t sent_ = 0;  // of the batch
  // The sizes at which the batch is sent, and at which events are dropped.
  std::size_t send_at_ = 0;
  std::size_t room_ = 0;
  std::atomic<std::uint64_t> progress_{0};
  std::uint64_t events_ = 0;
  std::uint64_t dropped_ = 0;
  Names names_;
  std::unordered_map<const char*, const Names::value_type*> names_by_address_;
};

}  // namespace gprof_lite::injector
