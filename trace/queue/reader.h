#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "base/descriptor.h"
#include "base/mapping.h"
#include "trace/queue/futex.h"
#include "trace/queue/layout.h"
#include "trace/wire.h"

namespace gprof_lite::trace::queue {

// The launcher's end of a queue. It trusts nothing in the shared memory, and copies what it reads.
class Reader {
 public:
  // From a socket that is ready to read. Throws WireError if the peer has sent something else, or
  // another std::runtime_error if there is no queue.
  static std::unique_ptr<Reader> receive(const Descriptor& socket);
  Reader(const Descriptor& file, std::size_t chunks);

  // For the one thread that reads. When the result is destroyed, the writer stops.
  [[nodiscard]] Lifeline hold_open() const { return Lifeline(header().reader_lifeline); }
  // Passes on some of the unread bytes; false if there are none. Throws like receive().
  bool read_some(const std::function<void(Bytes)>& consume);
  // Returns once there has been a write or a wake() since read_some() was called.
  void wait(std::chrono::milliseconds timeout) const {
    wait_for_change(header().wakeups, wakeups_seen_, timeout);
  }

  // The rest is for any thread.
  void wake() const { change_and_wake(header().wakeups); }
  // Including those that are being consumed.
  [[nodiscard]] std::uint64_t unread() const;
  // What is written from now on is ignored.
  void close() { limit_ = read_ + unread(); }
  [[nodiscard]] bool has(Flag flag) const { return (header().flags & flag) != 0; }
  [[nodiscard]] std::uint64_t events_made() const { return header().events; }
  // Its process has ended or called exec, so nothing more will be written.
  [[nodiscard]] bool writer_is_gone() const { return Lifeline::is_cut(header().writer_lifeline); }
  void send(Command command);

 private:
  [[nodiscard]] Header& header() const { return *reinterpret_cast<Header*>(header_.data()); }
  void next_chunk();

  std::size_t chunks_;
  SharedMapping header_;
  SharedMapping data_;
  std::vector<std::byte> copy_;
  std::uint32_t chunk_ = 1;
  std::uint32_t wakeups_seen_ = 0;
  std::atomic<std::uint64_t> read_{0};
  std::atomic<std::uint64_t> limit_{UINT64_MAX};
  std::uint32_t commands_sent_ = 0;
};

}  // namespace gprof_lite::trace::queue
