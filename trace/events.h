// Everything that is known about one process, as a stream of plain values.
//
// Names come before the events that refer to them. Otherwise there is no order: a kernel may come
// before or long after the call that launched it. Enumerations that mirror CUPTI's keep its
// numbers.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace gprof_lite::trace {

using Nanoseconds = std::uint64_t;  // as a point in time, since 1970
using CorrelationId = std::uint32_t;
using NameId = std::uint32_t;  // the nth Name of the stream, from 1

inline constexpr NameId kNoName = 0;
inline constexpr std::uint32_t kNoRank = UINT32_MAX;

struct Span {
  Nanoseconds start;
  Nanoseconds end;

  // CUPTI leaves one or both times at zero when it could not take them.
  [[nodiscard]] bool timed() const { return start != 0 && end > start; }
  [[nodiscard]] Nanoseconds duration() const { return end - start; }
};

struct Queue {
  std::uint32_t device;
  std::uint32_t context;
  std::uint32_t stream;
};

// Takes the next NameId. The text is valid only while the event is being handled.
struct Name {
  std::string_view text;
};

struct ProcessStart {
  Nanoseconds time;
  std::uint32_t pid;
  std::uint32_t rank;
  NameId host;
  NameId command;
};

// Nothing follows. A stream that stops without this was cut off.
struct ProcessEnd {
  Nanoseconds time;
};

// The driver found a GPU and tracing has begun.
struct DriverReady {
  std::uint8_t traces_unified_memory;
};

struct Device {
  std::uint32_t id;
  NameId name;
};

struct Kernel {
  Span time;
  Queue queue;
  CorrelationId correlation;
  NameId name;  // mangled
  std::array<std::uint32_t, 3> grid;
  std::array<std::uint32_t, 3> block;
  std::uint32_t registers_per_thread;
  std::uint32_t static_shared_bytes;
  std::uint32_t dynamic_shared_bytes;
};

enum class CopyKind : std::uint8_t {
  unknown,
  host_to_device,
  device_to_host,
  host_to_array,
  array_to_host,
  array_to_array,
  array_to_device,
  device_to_array,
  device_to_device,
  host_to_host,
  peer_to_peer,
};

enum class MemoryKind : std::uint8_t {
  unknown,
  pageable,
  pinned,
  device,
  array,
  managed,
  device_static,
  managed_static,
};

struct Copy {
  Span time;
  Queue queue;
  CorrelationId correlation;
  std::uint64_t bytes;
  CopyKind kind;
  MemoryKind source;
  MemoryKind destination;
};

struct Memset {
  Span time;
  Queue queue;
  CorrelationId correlation;
  std::uint64_t bytes;
  MemoryKind memory;
};

enum class ApiLayer : std::uint8_t { driver, runtime };

struct ApiFunction {
  std::uint16_t id;  // CUPTI's callback id
  ApiLayer layer;

  bool operator==(const ApiFunction&) const = default;
};

struct ApiCall {
  Span time;
  ApiFunction function;
  std::uint32_t thread;  // the low half of the pthread id
  CorrelationId correlation;
  std::uint32_t result;
};

// Names a function that is newer than the table in api_names.h.
struct ApiName {
  ApiFunction function;
  NameId name;
};

// Later calls of this function are not traced.
struct ApiMuted {
  ApiFunction function;
};

enum class UnifiedMemoryKind : std::uint8_t {
  unknown,
  host_to_device,
  device_to_host,
  cpu_fault,
  gpu_fault,
  thrash,
  throttle,
  remote_map,
  device_to_device,
};

struct UnifiedMemory {
  static constexpr std::uint32_t kCpu = UINT32_MAX;  // as a side of a remote mapping
  static constexpr std::uint32_t kInvolvesCpu = 1;   // in the flags of a thrash or throttle

  Span time;            // faults on the CPU, thrashes and remote mappings have no end
  std::uint64_t value;  // bytes; groups for a GPU fault; the program counter for a CPU fault
  std::uint64_t address;
  std::uint32_t source;  // a device, or for a thrash a mask of devices
  std::uint32_t destination;
  std::uint32_t flags;
  UnifiedMemoryKind kind;
};

// Tracing was switched on or off: at start-up, or by cudaProfilerStart, cudaProfilerStop and kin.
struct Window {
  Nanoseconds time;
  std::uint8_t open;
};

enum class ProblemKind : std::uint8_t {
  cupti_missing,
  cupti_failed,
  unified_memory_unavailable,
  records_dropped,
  flush_timed_out,
};

// Something that makes the stream less than the whole run.
struct Problem {
  std::uint64_t count;
  NameId detail;
  ProblemKind kind;
};

}  // namespace gprof_lite::trace
