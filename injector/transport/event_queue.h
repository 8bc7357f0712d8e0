#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "injector/transport/launcher_socket.h"
#include "trace/wire.h"

namespace gprof_lite::injector {

// Encodes events and queues them for the launcher's socket. For one thread at a time.
class EventQueue {
 public:
  // Events queue up to this size behind a batch that is being sent, which may be as large.
  static constexpr std::size_t kQueueBytes = std::size_t{32} << 20;

  explicit EventQueue(LauncherSocket socket, std::size_t queue_bytes = kQueueBytes);

  // For the few events that others depend on, such as names. Never dropped.
  template <class Event>
  void add_essential(const Event& event) {
    trace::encode(event, queue_);
  }

  // Counted and dropped when the queue is full.
  template <class Event>
  void add(const Event& event) {
    if (queue_.size() + sizeof event < queue_bytes_) {
      trace::encode(event, queue_);
    } else {
      ++dropped_;
    }
  }

  // Sends the text the first time that it is seen.
  trace::NameId intern(std::string_view text) { return entry_for(text).second; }
  trace::NameId intern_unless_empty(std::string_view text) {
    return text.empty() ? trace::kNoName : intern(text);
  }
  // The same, quicker for text that is usually at the same address. Null gives kNoName.
  trace::NameId intern_pointer(const char* text);

  // Sends what the socket takes within the time. True when nothing is left, as is also the case
  // once the launcher has exited.
  bool send(std::chrono::milliseconds timeout);

  std::uint64_t take_dropped() { return std::exchange(dropped_, 0); }
  LauncherSocket& socket() { return socket_; }

 private:
  using Names = std::unordered_map<std::string, trace::NameId>;

  const Names::value_type& entry_for(std::string_view text);

  LauncherSocket socket_;
  std::size_t queue_bytes_;
  std::vector<std::byte> queue_;
  std::vector<std::byte> batch_;
  std::size_t sent_ = 0;  // of the batch
  std::uint64_t dropped_ = 0;
  Names names_;
  std::unordered_map<const char*, const Names::value_type*> names_by_address_;
};

}  // namespace gprof_lite::injector
