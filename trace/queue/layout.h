// The queue of bytes from one injector to the launcher. It is an unnamed file in memory, which the
// injector creates and passes over the launcher's socket. Both map it and close their descriptors,
// so it outlives the process, and does not mind what the program closes.
//
//   chunk 0     chunks 1, 2, ...
//   [ Header ]  [ next:u32 bytes ] [ next:u32 bytes ] ...
//
// The stream starts in chunk 1, and each chunk names the next. The writer reuses the lowest free
// chunk and maps no more than it has needed, so memory follows the backlog and not the capacity.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "trace/settings.h"

namespace gprof_lite::trace::queue {

// Sent with the descriptor. Change it with the layout.
inline constexpr std::array<char, 8> kGreeting{'g', 'p', 'r', 'o', 'f', 'Q', '0', '1'};
// Sent instead by a process that has no queue, and followed by the reason as text.
inline constexpr std::array<char, 8> kRefusal{'g', 'p', 'r', 'o', 'f', 'N', '0', '1'};

inline constexpr std::size_t kChunkBytes = std::size_t{64} << 10;  // a multiple of any page size
inline constexpr std::size_t kPayloadBytes = kChunkBytes - sizeof(std::uint32_t);
inline constexpr std::size_t kMinChunks = 3;
// The reader frees the memory of any later chunk as soon as it has read it.
inline constexpr std::uint32_t kResidentChunks = 32;

// What the writer says about its process, as bits.
enum Flag : std::uint8_t {
  kHasPreload = 1,
  kFlushing = 2,  // it has begun to send its last records
  kBlocked = 4,   // it holds events for which the queue has no room
  kEnded = 8,     // ProcessEnd is in the queue
};

struct Header {
  // The writer's.
  std::atomic<std::uint64_t> written;  // bytes of the stream
  std::atomic<std::uint64_t> events;   // that it has made, including those that it holds
  std::atomic<std::uint32_t> flags;
  std::atomic<std::uint32_t> writer_lifeline;
  std::atomic<std::uint32_t> wakeups;  // a futex on which the reader waits

  // The reader's.
  alignas(64) std::atomic<std::uint64_t> read;
  std::atomic<std::uint32_t> reader_lifeline;
  std::atomic<std::uint32_t> commands_sent;
  std::array<std::atomic<Command>, 256> commands;  // a ring
};

}  // namespace gprof_lite::trace::queue
