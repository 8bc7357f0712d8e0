#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <set>
#include <span>
#include <string_view>

#include "base/descriptor.h"
#include "base/mapping.h"
#include "trace/queue/futex.h"
#include "trace/queue/layout.h"

namespace gprof_lite::trace::queue {

// In place of Writer::hand_over(): tells the launcher why there is no queue.
void refuse(const Descriptor& socket, std::string_view reason);

// The injector's end of a queue. It never waits. For one thread at a time, but for the flags.
class Writer {
 public:
  // It holds at least `capacity` bytes, unless `ulimit -f` is lower. Throws std::system_error.
  explicit Writer(std::size_t capacity);

  // For the thread that writes, before hand_over(). The stream is over when it is destroyed.
  [[nodiscard]] Lifeline hold_open() const { return Lifeline(header().writer_lifeline); }
  // Passes the queue to the peer of a Unix socket. Throws std::system_error.
  void hand_over(const Descriptor& socket);

  // Returns how many of the bytes there was room for.
  std::size_t write(std::span<const std::byte> bytes);
  [[nodiscard]] std::uint64_t unread() const { return written_ - read(); }

  void set(Flag flag, bool on = true) const;
  void set_events(std::uint64_t events) const { header().events = events; }

  // Once the reader is gone, the last command is `finish`, and all that is written is discarded.
  std::optional<Command> next_command();

 private:
  [[nodiscard]] Header& header() const { return *reinterpret_cast<Header*>(header_.data()); }
  [[nodiscard]] std::uint64_t read() const;
  bool start_chunk();
  std::optional<std::uint32_t> take_chunk();
  void unmap_backlog();

  std::size_t chunks_;
  Descriptor file_;
  SharedMapping header_;  // apart, since it must not move
  SharedMapping data_;
  pid_t reader_ = 0;  // 0 if it is in another pid namespace
  bool reader_is_gone_ = false;
  std::uint64_t written_ = 0;
  std::deque<std::uint32_t> in_use_{1};  // in the order of the stream
  std::uint64_t first_in_use_ = 0;       // its position in the stream
  std::set<std::uint32_t> free_;
  std::uint32_t never_used_ = 2;
  std::uint32_t commands_taken_ = 0;
};

}  // namespace gprof_lite::trace::queue
