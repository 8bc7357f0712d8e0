// Everything that is known about one process, as a stream of plain values.
//
// The order is loose: a kernel may come before or long after the call that launched it. What holds:
// - Names come before the events that refer to them.
// - A thread's markers and calls come in the order of their times.
// - GPU work comes after every marker, of any thread, that is earlier than the call that queued it.
//
// An event's `text` is valid only while the event is being handled. Enumerations that mirror
// CUPTI's keep its numbers.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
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

// Takes the next NameId.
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

// The job that the process's rank belongs to, where its launcher told.
struct Job {
  std::uint32_t ranks;
};

// The process has handed over all that it had.
struct ProcessEnd {
  Nanoseconds time;
};

// The same for now: the process is about to exec or abort, which may fail or be survived. If this
// is the last event of a stream that closes, the launcher takes it for a ProcessEnd.
struct CaughtUp {
  Nanoseconds time;  // 0 takes it back
};

// The run that the process was part of. The launcher adds this last; nvprof's profiles lack it.
struct RunEnd {
  static constexpr std::int32_t kStillRunning =
      -1;  // as the code, when --duration ended the report

  Nanoseconds origin;   // when the program was started
  std::int32_t code;    // if it exited
  std::int32_t signal;  // if it was killed

  [[nodiscard]] std::optional<int> exit_status() const {
    if (signal != 0) return 128 + signal;
    return code != kStillRunning ? std::optional(code) : std::nullopt;
  }
};

// The driver found a GPU and tracing has begun.
struct DriverReady {
  std::uint8_t traces_unified_memory;
};

// As CUPTI's device record has them.
struct DeviceProperties {
  std::uint64_t flags;
  std::uint64_t memory_bandwidth;  // kilobytes per second
  std::uint64_t memory_bytes;
  std::uint64_t constant_memory_bytes;
  std::uint64_t l2_cache_bytes;
  std::uint64_t threads_per_warp;
  std::uint64_t core_clock;  // kHz
  std::uint64_t copy_engines;
  std::uint64_t multiprocessors;
  std::uint64_t max_ipc;
  std::uint64_t max_warps_per_multiprocessor;
  std::uint64_t max_blocks_per_multiprocessor;
  std::uint64_t max_shared_bytes_per_multiprocessor;
  std::uint64_t max_registers_per_multiprocessor;
  std::uint64_t max_registers_per_block;
  std::uint64_t max_shared_bytes_per_block;
  std::uint64_t max_threads_per_block;
  std::array<std::uint64_t, 3> max_block;
  std::array<std::uint64_t, 3> max_grid;
  std::uint64_t compute_capability_major;
  std::uint64_t compute_capability_minor;
};

struct Device {
  std::uint32_t id;
  NameId name;
  DeviceProperties properties;
  std::array<std::uint8_t, 16> uuid;
  std::uint8_t ecc_enabled;
};

struct Context {
  std::uint32_t id;
  std::uint32_t device;
  std::uint32_t null_stream;
};

struct Stream {
  std::uint32_t id;
  std::uint32_t context;
  std::int32_t priority;
  std::uint32_t flag;
  CorrelationId correlation;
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
  std::uint8_t serialised;  // it was made to run alone
};

// Sent in place of a Kernel when the run is saved or traced.
struct DetailedKernel : Kernel {
  Nanoseconds completed;
  Nanoseconds queued;  // this and the next are 0 unless they were asked for
  Nanoseconds submitted;
  std::int64_t grid_id;
  std::uint64_t graph_node;
  std::uint64_t local_bytes_total;
  std::uint32_t local_bytes_per_thread;
  std::uint32_t shared_bytes_executed;
  std::uint32_t graph;  // 0 outside graphs
  std::array<std::uint32_t, 3> cluster;
  std::uint8_t launch_type;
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
  std::uint8_t flags;
  std::uint32_t graph;
};

struct PeerCopy : Copy {
  std::uint32_t source_device;
  std::uint32_t source_context;
  std::uint32_t destination_device;
  std::uint32_t destination_context;
};

struct Memset {
  Span time;
  Queue queue;
  CorrelationId correlation;
  std::uint64_t bytes;
  MemoryKind memory;
  std::uint16_t flags;
  std::uint32_t value;
  std::uint32_t graph;
};

// Memory was allocated, or freed.
struct Allocation {
  Nanoseconds time;
  Queue queue;
  CorrelationId correlation;
  std::uint64_t address;
  std::uint64_t bytes;
  MemoryKind memory;
  std::uint8_t freed;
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

// Calls of one function that returned one error, since the last such event.
struct FailedCall {
  Nanoseconds time;     // of the first
  std::uint64_t count;  // 0 if the call was ours, made to look for a fault
  ApiFunction function;
  std::uint32_t result;
  NameId kernel;  // mangled; kNoName unless they were launches
};

// Whether the result, of either layer, says that a kernel has faulted and taken its context along.
constexpr bool is_kernel_fault(std::uint32_t result) {
  // An illegal address, the watchdog, an assertion; then from a stack error to a trap.
  return result == 700 || result == 702 || result == 710 || (result >= 714 && result <= 719);
}

// Names a function that is newer than the table in api_names.h.
struct ApiName {
  ApiFunction function;
  NameId name;
};

// Later calls of this function are not traced.
struct ApiMuted {
  ApiFunction function;
};

enum class MarkerKind : std::uint8_t { mark, range_start, range_end };

// An NVTX event. Its text is not interned, since some programs never use one twice.
struct Marker {
  Nanoseconds time;
  std::string_view text;  // empty for the end of a range
  std::uint32_t id;       // shared by a range's start and end, which may be on different threads
  std::uint32_t thread;
  NameId domain;  // kNoName for the default domain
  MarkerKind kind;
};

enum class ObjectKind : std::uint8_t { unknown, process, thread, device, context, stream };

// A name given through NVTX or an option. A process's name takes the place of its command.
struct ObjectName {
  std::string_view text;
  std::array<std::uint32_t, 3> id;  // (pid, thread, 0) or (device, context, stream)
  ObjectKind kind;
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

// Calls use(id) for each device that the event is about. Its other side means nothing.
void for_each_device(const UnifiedMemory& event, const auto& use) {
  using Kind = UnifiedMemoryKind;
  if (event.kind == Kind::thrash) {
    for (std::uint32_t device = 0; device < 32; ++device) {
      if (((event.source >> device) & 1U) != 0) use(device);
    }
    return;
  }
  const bool both = event.kind == Kind::remote_map || event.kind == Kind::device_to_device;
  const bool to = both || event.kind == Kind::host_to_device;
  const bool from = both || event.kind == Kind::device_to_host || event.kind == Kind::gpu_fault ||
                    event.kind == Kind::throttle;
  if (to && event.destination != UnifiedMemory::kCpu) use(event.destination);
  if (from && event.source != UnifiedMemory::kCpu) use(event.source);
}

// Tracing was switched on or off: at start-up, or by cudaProfilerStart, cudaProfilerStop and kin.
struct Window {
  Nanoseconds time;
  std::uint8_t open;
};

// A roofline's counters are metrics that were not asked for by name.
enum class CounterKind : std::uint8_t { metric, event, roofline };
enum class CounterUnit : std::uint8_t { count, ratio, percent, bytes, bytes_per_second, level };

// A hardware counter that was asked for. It comes before its values, and may come again with more
// to say.
struct Counter {
  static constexpr std::uint32_t kMaxId = 1 << 14;

  std::uint32_t id;  // below kMost
  NameId name;
  NameId label;
  NameId dimension;  // CUPTI's word for what a modern counter counts, where the unit does not say
  CounterKind kind;
  CounterUnit unit;
};

// One counter of one launch. Those of a launch come together.
struct CounterValue {
  Queue queue;
  CorrelationId correlation;
  NameId kernel;  // mangled
  std::uint32_t counter;
  Nanoseconds duration;  // the kernel's
  double value;          // is_sound_value()
  NameId reason;         // why there is no value; kNoName if there is one
};

enum class SkipKind : std::uint8_t {
  failed,  // as the detail says
  denied,
  in_graph,
  waits_for_others,
  gpu_busy,
  during_capture,
  nothing_to_count,  // the GPU has none of the counters, as the detail says of the first
  replay_failed,
  interrupted,
};

// Launches of one kernel whose counters were wanted and not read, since the last such event.
struct Uncounted {
  std::uint64_t count;
  std::uint32_t device;
  NameId kernel;  // mangled
  NameId detail;
  SkipKind kind;
};

enum class ProblemKind : std::uint8_t {
  cupti_missing,
  cupti_failed,
  unified_memory_unavailable,
  records_dropped,
  flush_timed_out,
  // The launcher adds these.
  cut_off,
  still_running,
  bad_data,
  window_overrun,
  // The reader of a profile adds these. The text is a whole clause: what is wrong, and where.
  damaged_profile,
  not_shown,  // it holds a kind of record that no report prints
  // From the injector again.
  cupti_mismatch,
  profiler_conflict,
  no_gpu_records,
  kernels_missing,
  graph_lower_bound,
  slow_replay = 20,  // the text is the kernel's symbol
};

// Something that makes the stream less than the whole run. Profiles store the kind by number.
struct Problem {
  std::uint64_t count;
  std::string_view text;
  ProblemKind kind;
};

enum class StateKind : std::uint8_t {
  // It had no GPU or no window while another process was profiled. It is then a helper, or a rank
  // that was left out on purpose, and nothing is missing.
  bystander,
  // Why it had no window.
  within_delay,
  after_duration,
  replayed,  // its kernels were, so the host's times are no longer the program's own
};

// A fact about the process that changes how its report reads. By itself it is no problem.
struct ProcessState {
  StateKind kind;
};

// The last value of each enumeration. Whatever comes from outside is checked against these.
constexpr auto last_of(CopyKind /*type*/) { return CopyKind::peer_to_peer; }
constexpr auto last_of(MemoryKind /*type*/) { return MemoryKind::managed_static; }
constexpr auto last_of(ApiLayer /*type*/) { return ApiLayer::runtime; }
constexpr auto last_of(MarkerKind /*type*/) { return MarkerKind::range_end; }
constexpr auto last_of(ObjectKind /*type*/) { return ObjectKind::stream; }
constexpr auto last_of(UnifiedMemoryKind /*type*/) { return UnifiedMemoryKind::device_to_device; }
constexpr auto last_of(ProblemKind /*type*/) { return ProblemKind::slow_replay; }
constexpr auto last_of(StateKind /*type*/) { return StateKind::replayed; }
constexpr auto last_of(CounterKind /*type*/) { return CounterKind::roofline; }
constexpr auto last_of(CounterUnit /*type*/) { return CounterUnit::level; }
constexpr auto last_of(SkipKind /*type*/) { return SkipKind::interrupted; }

// Whatever comes from outside must pass this too. Sums of such values stay finite.
constexpr bool is_sound_value(double value) { return value >= 0 && value < 1e30; }

}  // namespace gprof_lite::trace
