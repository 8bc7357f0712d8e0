// Everything that is known about one process, as a stream of plain values.
//
// A kernel may come before or long after the call that launched it. The only guarantees of order:
// - Names and Frames come before the events that refer to them.
// - A thread's markers and calls come in the order of their times.
// - GPU work comes after every marker, of any thread, that is earlier than the call that queued it.
//
// An event's `text` is valid only while the event is being handled. Enumerations that mirror
// CUPTI's keep its numbers, and last_of() gives the highest valid value of each.
//
// An event is declared by its struct, whose fields() calls visit(column, field, constraint) for
// every field, and by one line in GPROF_LITE_EVENTS below. Encoding, validation, saving, loading
// and replay all follow from these two.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace gprof_lite::trace {

using Nanoseconds = std::uint64_t;  // as a point in time, since 1970
using CorrelationId = std::uint32_t;
using Uuid = std::array<std::uint8_t, 16>;
using NameId = std::uint32_t;  // the nth Name of the stream, from 1

// A call stack, as the id of its innermost Frame. In what an injector sends, it is the number of a
// raw stack instead, which the launcher replaces.
using StackId = std::uint32_t;

inline constexpr NameId kNoName = 0;
inline constexpr StackId kNoStack = 0;
inline constexpr std::uint32_t kNoRank = UINT32_MAX;

// What a field list says about a field, beyond its type.
struct Constraint {
  enum class Meaning : std::uint8_t { value, amount, time, name, device, list };
  enum class Column : std::uint8_t { required, optional, extension, variant, none };

  Meaning meaning;
  Column column = Column::required;
  std::uint32_t max = 0;  // 0 for no limit
};

namespace as {

// Checked by its type alone: an integer, an array of integers, an enumeration that has last_of(), a
// double that passes is_valid_value(), or the event's `text`.
inline constexpr Constraint kValue{Constraint::Meaning::value};
// A profile's row is damaged if one of these two is negative.
inline constexpr Constraint kAmount{Constraint::Meaning::amount};
inline constexpr Constraint kTime{Constraint::Meaning::time};
// A NameId. It must refer to an earlier Name, and is saved as an id in StringTable.
inline constexpr Constraint kName{Constraint::Meaning::name};
// A device id, which counts against the quota.
inline constexpr Constraint kDevice{Constraint::Meaning::device};
// An array that marks its own end, so that older profiles may hold less of it.
inline constexpr Constraint kList{Constraint::Meaning::list};
// Older profiles lack the column, which then reads as 0. Use these for a field added later.
inline constexpr Constraint kOptional{Constraint::Meaning::value, Constraint::Column::optional};
inline constexpr Constraint kOptionalName{Constraint::Meaning::name, Constraint::Column::optional};
// One of nvprof's tables has this column of ours only if the run took stacks.
inline constexpr Constraint kExtension{Constraint::Meaning::value, Constraint::Column::extension};
// The event is saved in one of several tables, and only some have the column. Elsewhere it is 0.
inline constexpr Constraint kVariant{Constraint::Meaning::amount, Constraint::Column::variant};
inline constexpr Constraint kVariantName{Constraint::Meaning::name, Constraint::Column::variant};
// It has no column of its own, so the writer and the loader each need an overload for the event.
inline constexpr Constraint kMapped{Constraint::Meaning::value, Constraint::Column::none};

constexpr Constraint at_most(std::uint32_t max) {
  return {Constraint::Meaning::amount, Constraint::Column::required, max};
}

}  // namespace as

struct Span {
  Nanoseconds start;
  Nanoseconds end;

  // CUPTI leaves one or both timestamps at zero when it could not measure them.
  [[nodiscard]] bool timed() const { return start != 0 && end > start; }
  [[nodiscard]] Nanoseconds duration() const { return end - start; }

  constexpr void fields(auto&& visit) {
    visit("start", start, as::kTime);
    visit("end", end, as::kTime);
  }
};

struct Queue {
  std::uint32_t device;
  std::uint32_t context;
  std::uint32_t stream;

  constexpr void fields(auto&& visit) {
    visit("deviceId", device, as::kDevice);
    visit("contextId", context, as::kValue);
    visit("streamId", stream, as::kValue);
  }
};

// Defines the next NameId.
struct Name {
  std::string_view text;

  constexpr void fields(auto&& visit) { visit("text", text, as::kMapped); }
};

struct ProcessStart {
  Nanoseconds time;
  std::uint32_t pid;
  std::uint32_t rank;
  NameId host;
  NameId command;

  constexpr void fields(auto&& visit) {
    visit("timestamp", time, as::kTime);
    visit("processId", pid, as::kValue);
    visit("rank", rank, as::kValue);
    visit("host", host, as::kName);
    visit("command", command, as::kName);
  }
};

// The job that the process's rank belongs to, if torchrun, MPI or Slurm gave its size.
struct Job {
  std::uint32_t ranks;

  constexpr void fields(auto&& visit) { visit("ranks", ranks, as::kValue); }
};

// The process has flushed all its records.
struct ProcessEnd {
  Nanoseconds time;

  constexpr void fields(auto&& visit) { visit("timestamp", time, as::kTime); }
};

// A provisional ProcessEnd: the process is about to exec or abort, and may yet survive. If the
// stream ends after this event, the launcher treats it as a ProcessEnd.
struct CaughtUp {
  Nanoseconds time;  // 0 cancels the previous CaughtUp

  constexpr void fields(auto&& visit) { visit("timestamp", time, as::kTime); }
};

// The run that the process was part of. The launcher adds it; nvprof's profiles lack it.
struct RunEnd {
  // The code until the program ends. It stays if --duration ended the report, or we were killed.
  static constexpr std::int32_t kStillRunning = -1;

  Nanoseconds origin;   // when the program was started
  std::int32_t code;    // if it exited
  std::int32_t signal;  // if it was killed

  [[nodiscard]] std::optional<int> exit_status() const {
    if (signal != 0) return 128 + signal;
    return code != kStillRunning ? std::optional(code) : std::nullopt;
  }

  constexpr void fields(auto&& visit) {
    visit("origin", origin, as::kTime);
    visit("exitCode", code, as::kValue);
    visit("signal", signal, as::at_most(127));
  }
};

// The driver found a GPU and tracing has begun.
struct DriverReady {
  std::uint8_t traces_unified_memory;

  constexpr void fields(auto&& visit) {
    visit("tracesUnifiedMemory", traces_unified_memory, as::kValue);
  }
};

// From CUPTI's device record.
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

  constexpr void fields(auto&& visit) {
    visit("flags", flags, as::kOptional);
    visit("globalMemoryBandwidth", memory_bandwidth, as::kOptional);
    visit("globalMemorySize", memory_bytes, as::kOptional);
    visit("constantMemorySize", constant_memory_bytes, as::kOptional);
    visit("l2CacheSize", l2_cache_bytes, as::kOptional);
    visit("numThreadsPerWarp", threads_per_warp, as::kOptional);
    visit("coreClockRate", core_clock, as::kOptional);
    visit("numMemcpyEngines", copy_engines, as::kOptional);
    visit("numMultiprocessors", multiprocessors, as::kOptional);
    visit("maxIPC", max_ipc, as::kOptional);
    visit("maxWarpsPerMultiprocessor", max_warps_per_multiprocessor, as::kOptional);
    visit("maxBlocksPerMultiprocessor", max_blocks_per_multiprocessor, as::kOptional);
    visit("maxSharedMemoryPerMultiprocessor", max_shared_bytes_per_multiprocessor, as::kOptional);
    visit("maxRegistersPerMultiprocessor", max_registers_per_multiprocessor, as::kOptional);
    visit("maxRegistersPerBlock", max_registers_per_block, as::kOptional);
    visit("maxSharedMemoryPerBlock", max_shared_bytes_per_block, as::kOptional);
    visit("maxThreadsPerBlock", max_threads_per_block, as::kOptional);
    visit("maxBlockDimX", max_block[0], as::kOptional);
    visit("maxBlockDimY", max_block[1], as::kOptional);
    visit("maxBlockDimZ", max_block[2], as::kOptional);
    visit("maxGridDimX", max_grid[0], as::kOptional);
    visit("maxGridDimY", max_grid[1], as::kOptional);
    visit("maxGridDimZ", max_grid[2], as::kOptional);
    visit("computeCapabilityMajor", compute_capability_major, as::kOptional);
    visit("computeCapabilityMinor", compute_capability_minor, as::kOptional);
  }
};

struct Device {
  std::uint32_t id;
  NameId name;
  DeviceProperties properties;
  Uuid uuid;
  std::uint8_t ecc_enabled;

  constexpr void fields(auto&& visit) {
    properties.fields(visit);
    visit("id", id, as::kDevice);
    visit("eccEnabled", ecc_enabled, as::kOptional);
    visit("uuid", uuid, as::kOptional);
    visit("name", name, as::kName);
  }
};

struct Context {
  std::uint32_t id;
  std::uint32_t device;
  std::uint32_t null_stream;

  constexpr void fields(auto&& visit) {
    visit("contextId", id, as::kValue);
    visit("deviceId", device, as::kDevice);
    visit("nullStreamId", null_stream, as::kOptional);
  }
};

struct Stream {
  std::uint32_t id;
  std::uint32_t context;
  std::int32_t priority;
  std::uint32_t flag;
  CorrelationId correlation;

  constexpr void fields(auto&& visit) {
    visit("contextId", context, as::kValue);
    visit("streamId", id, as::kValue);
    visit("priority", priority, as::kOptional);
    visit("flag", flag, as::kOptional);
    visit("correlationId", correlation, as::kOptional);
  }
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
  std::uint8_t serialised;  // CUPTI made it run alone

  constexpr void fields(auto&& visit) {
    visit("registersPerThread", registers_per_thread, as::kValue);
    time.fields(visit);
    queue.fields(visit);
    visit("gridX", grid[0], as::kValue);
    visit("gridY", grid[1], as::kValue);
    visit("gridZ", grid[2], as::kValue);
    visit("blockX", block[0], as::kValue);
    visit("blockY", block[1], as::kValue);
    visit("blockZ", block[2], as::kValue);
    visit("staticSharedMemory", static_shared_bytes, as::kValue);
    visit("dynamicSharedMemory", dynamic_shared_bytes, as::kValue);
    visit("correlationId", correlation, as::kValue);
    visit("name", name, as::kName);
    visit("serialised", serialised, as::kMapped);
  }
};

// Sent in place of a Kernel when the run is saved or traced.
struct DetailedKernel : Kernel {
  Nanoseconds completed;
  Nanoseconds queued;  // this and the next are 0 unless they were requested
  Nanoseconds submitted;
  std::int64_t grid_id;
  std::uint64_t graph_node;
  std::uint64_t local_bytes_total;
  std::uint32_t local_bytes_per_thread;
  std::uint32_t shared_bytes_executed;
  std::uint32_t graph;  // 0 outside graphs
  std::array<std::uint32_t, 3> cluster;
  std::uint8_t launch_type;
  std::uint32_t row;  // in a replay, its place among the profile's kernels as they were recorded

  constexpr void fields(auto&& visit) {
    Kernel::fields(visit);
    visit("completed", completed, as::kOptional);
    visit("queued", queued, as::kOptional);
    visit("submitted", submitted, as::kOptional);
    visit("gridId", grid_id, as::kOptional);
    visit("graphNodeId", graph_node, as::kOptional);
    visit("localMemoryTotal_v2", local_bytes_total, as::kOptional);
    visit("localMemoryPerThread", local_bytes_per_thread, as::kOptional);
    visit("sharedMemoryExecuted", shared_bytes_executed, as::kOptional);
    visit("graphId", graph, as::kOptional);
    visit("clusterX", cluster[0], as::kOptional);
    visit("clusterY", cluster[1], as::kOptional);
    visit("clusterZ", cluster[2], as::kOptional);
    visit("launchType", launch_type, as::kOptional);
    visit("row", row, as::kMapped);
  }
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
constexpr auto last_of(CopyKind /*type*/) { return CopyKind::peer_to_peer; }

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
constexpr auto last_of(MemoryKind /*type*/) { return MemoryKind::managed_static; }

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
  std::uint64_t graph_node;

  constexpr void fields(auto&& visit) {
    visit("copyKind", kind, as::kValue);
    visit("srcKind", source, as::kValue);
    visit("dstKind", destination, as::kValue);
    visit("flags", flags, as::kOptional);
    visit("bytes", bytes, as::kAmount);
    time.fields(visit);
    queue.fields(visit);
    visit("correlationId", correlation, as::kValue);
    visit("graphId", graph, as::kOptional);
    visit("graphNodeId", graph_node, as::kOptional);
  }
};

struct PeerCopy : Copy {
  std::uint32_t source_device;
  std::uint32_t source_context;
  std::uint32_t destination_device;
  std::uint32_t destination_context;

  constexpr void fields(auto&& visit) {
    Copy::fields(visit);
    visit("srcDeviceId", source_device, as::kDevice);
    visit("srcContextId", source_context, as::kValue);
    visit("dstDeviceId", destination_device, as::kDevice);
    visit("dstContextId", destination_context, as::kValue);
  }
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
  std::uint64_t graph_node;

  constexpr void fields(auto&& visit) {
    visit("value", value, as::kValue);
    visit("bytes", bytes, as::kAmount);
    time.fields(visit);
    queue.fields(visit);
    visit("correlationId", correlation, as::kValue);
    visit("flags", flags, as::kOptional);
    visit("memoryKind", memory, as::kOptional);
    visit("graphId", graph, as::kOptional);
    visit("graphNodeId", graph_node, as::kOptional);
  }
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

  constexpr void fields(auto&& visit) {
    visit("memoryKind", memory, as::kValue);
    visit("correlationId", correlation, as::kValue);
    visit("address", address, as::kValue);
    visit("bytes", bytes, as::kAmount);
    visit("timestamp", time, as::kTime);
    queue.fields(visit);
    visit("freed", freed, as::kMapped);
  }
};

enum class BlockChange : std::uint8_t {
  allocated,
  freed,              // only the address, and for a framework the size, are filled in
  refused,            // memory ran out
  context_destroyed,  // with all of the driver's blocks that have its id
};
constexpr auto last_of(BlockChange /*type*/) { return BlockChange::context_destroyed; }

enum class Allocator : std::uint8_t {
  driver,
  stream_ordered,
  graph,  // what the driver reserves for the memory nodes of all graphs
  // The frameworks hand out parts of the driver's blocks.
  pytorch,
  cupy,
};
constexpr auto last_of(Allocator /*type*/) { return Allocator::cupy; }
constexpr bool is_framework(Allocator allocator) { return allocator >= Allocator::pytorch; }

// For --memory, also outside the windows. A free's time is before its call and an allocation's
// after it, so the blocks at one address never overlap.
struct MemoryBlock {
  Nanoseconds time;
  std::uint64_t address;  // or the handle of an array, or of what cuMemCreate made
  std::uint64_t bytes;
  StackId stack;
  std::uint32_t device;
  std::uint32_t context;  // 0 if it outlives any
  BlockChange change;
  Allocator allocator;
  MemoryKind memory;

  constexpr void fields(auto&& visit) {
    visit("timestamp", time, as::kTime);
    visit("change", change, as::kValue);
    visit("address", address, as::kValue);
    visit("bytes", bytes, as::kValue);
    visit("allocator", allocator, as::kValue);
    visit("memoryKind", memory, as::kValue);
    visit("deviceId", device, as::kDevice);
    visit("contextId", context, as::kValue);
    visit("stackId", stack, as::kValue);
  }
};

// What the driver says of a GPU's memory, just after a MemoryBlock. In bytes.
struct MemoryUsage {
  Nanoseconds time;
  std::uint64_t total;
  std::uint64_t used;      // by all processes
  std::uint64_t own;       // 0 if it is unknown
  std::uint64_t in_pools;  // reserved by this process's stream-ordered pools
  std::uint32_t device;

  constexpr void fields(auto&& visit) {
    visit("timestamp", time, as::kTime);
    visit("totalBytes", total, as::kAmount);
    visit("usedBytes", used, as::kAmount);
    visit("ownBytes", own, as::kAmount);
    visit("poolBytes", in_pools, as::kAmount);
    visit("deviceId", device, as::kDevice);
  }
};

enum class ApiLayer : std::uint8_t { driver, runtime };
constexpr auto last_of(ApiLayer /*type*/) { return ApiLayer::runtime; }

struct ApiFunction {
  std::uint16_t id;  // CUPTI's callback id
  ApiLayer layer;

  bool operator==(const ApiFunction&) const = default;

  constexpr void fields(auto&& visit) {
    visit("layer", layer, as::kValue);
    visit("cbid", id, as::kAmount);
  }
};

struct ApiCall {
  Span time;
  ApiFunction function;
  std::uint32_t thread;
  CorrelationId correlation;
  std::uint32_t result;
  StackId stack;

  constexpr void fields(auto&& visit) {
    visit("layer", function.layer, as::kMapped);
    visit("cbid", function.id, as::kAmount);
    time.fields(visit);
    visit("thread", thread, as::kMapped);
    visit("correlationId", correlation, as::kValue);
    visit("returnValue", result, as::kValue);
    visit("stackId", stack, as::kExtension);
  }
};

// Calls of one function that returned one error, since the last such event.
struct FailedCall {
  Nanoseconds time;     // of the first
  std::uint64_t count;  // 0 if the call was ours, made to look for a fault
  ApiFunction function;
  std::uint32_t result;
  NameId kernel;        // mangled; kNoName unless they were launches
  std::uint64_t bytes;  // the most that one of them asked for, if they were allocations

  constexpr void fields(auto&& visit) {
    visit("timestamp", time, as::kTime);
    visit("count", count, as::kValue);
    function.fields(visit);
    visit("returnValue", result, as::kValue);
    visit("kernel", kernel, as::kName);
    visit("bytes", bytes, as::kOptional);
  }
};

inline constexpr std::uint32_t kOutOfMemory = 2;  // as a driver or runtime result

// Whether a driver or runtime result is a kernel fault, which leaves the context unusable.
constexpr bool is_kernel_fault(std::uint32_t result) {
  // A contained error, an illegal address, the watchdog, an assertion, leaked tensor memory; then
  // the codes from a stack error to a trap.
  return result == 226 || result == 700 || result == 702 || result == 710 || result == 721 ||
         (result >= 714 && result <= 719);
}

// Names a function that is newer than the table in api_names.h.
struct ApiName {
  ApiFunction function;
  NameId name;

  constexpr void fields(auto&& visit) {
    function.fields(visit);
    visit("name", name, as::kName);
  }
};

// Later calls of this function are not traced.
struct ApiMuted {
  ApiFunction function;

  constexpr void fields(auto&& visit) { function.fields(visit); }
};

enum class OpenAccKind : std::uint8_t {
  unknown,
  device_init,
  device_shutdown,
  runtime_shutdown,
  enqueue_launch,
  enqueue_upload,
  enqueue_download,
  wait,
  implicit_wait,
  compute_construct,
  update,
  enter_data,
  exit_data,
  create,
  remove,  // OpenACC's "delete"
  alloc,
  free,
};
constexpr auto last_of(OpenAccKind /*type*/) { return OpenAccKind::free; }

// nvprof has three tables for them. Among equal starts they are replayed in this order.
enum class OpenAccTable : std::uint8_t { data, launch, other };
constexpr OpenAccTable table_for(OpenAccKind kind) {
  using enum OpenAccKind;
  if (kind == enqueue_upload || kind == enqueue_download || kind >= create)
    return OpenAccTable::data;
  return kind == enqueue_launch ? OpenAccTable::launch : OpenAccTable::other;
}

// Time that a host thread spent in the OpenACC runtime. A thread's come in the order of their
// starts.
struct OpenAcc {
  static constexpr std::uint32_t kUnknown = UINT32_MAX;  // for a part of the target

  Span time;
  std::uint64_t bytes;  // only the table of data has this and the variable
  Queue target;
  std::uint32_t thread;
  NameId file;
  std::uint32_t line;
  NameId function;
  NameId variable;
  NameId kernel;            // only in the table of launches
  std::uint32_t construct;  // that caused it: 1 + its acc_construct_t, or 0
  OpenAccKind kind;

  constexpr void fields(auto&& visit) {
    visit("eventKind", kind, as::kValue);
    visit("parentConstruct", construct, as::kValue);
    visit("lineNo", line, as::kValue);
    time.fields(visit);
    visit("cuDeviceId", target.device, as::kValue);
    visit("cuContextId", target.context, as::kValue);
    visit("cuStreamId", target.stream, as::kValue);
    visit("cuThreadId", thread, as::kValue);
    visit("srcFile", file, as::kOptionalName);
    visit("funcName", function, as::kOptionalName);
    visit("bytes", bytes, as::kVariant);
    visit("varName", variable, as::kVariantName);
    visit("kernelName", kernel, as::kVariantName);
  }
};

enum class OpenMpKind : std::uint8_t {
  unknown,
  parallel,
  task,
  thread,
  idle,
  wait_barrier,
  wait_taskwait,
};
constexpr auto last_of(OpenMpKind /*type*/) { return OpenMpKind::wait_taskwait; }

struct OpenMp {
  Span time;
  std::uint32_t thread;
  OpenMpKind kind;

  constexpr void fields(auto&& visit) {
    visit("eventKind", kind, as::kValue);
    time.fields(visit);
    visit("cuThreadId", thread, as::kValue);
  }
};

enum class MarkerKind : std::uint8_t { mark, range_start, range_end };
constexpr auto last_of(MarkerKind /*type*/) { return MarkerKind::range_end; }

// An NVTX event. Its text is not interned, since some programs never use one twice.
struct Marker {
  Nanoseconds time;
  std::string_view text;  // empty for the end of a range
  std::uint32_t id;       // shared by a range's start and end, which may be on different threads
  std::uint32_t thread;
  NameId domain;  // kNoName for the default domain
  MarkerKind kind;

  constexpr void fields(auto&& visit) {
    visit("kind", kind, as::kMapped);
    visit("timestamp", time, as::kTime);
    visit("id", id, as::kValue);
    visit("thread", thread, as::kMapped);
    visit("name", text, as::kValue);
    visit("domain", domain, as::kOptionalName);
  }
};

enum class ObjectKind : std::uint8_t { unknown, process, thread, device, context, stream };
constexpr auto last_of(ObjectKind /*type*/) { return ObjectKind::stream; }

// A name given through NVTX or an option. A process's name takes the place of its command.
struct ObjectName {
  std::string_view text;
  std::array<std::uint32_t, 3> id;  // (pid, thread, 0) or (device, context, stream)
  ObjectKind kind;

  constexpr void fields(auto&& visit) {
    visit("objectKind", kind, as::kValue);
    visit("objectId", id, as::kValue);
    visit("name", text, as::kValue);
  }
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
constexpr auto last_of(UnifiedMemoryKind /*type*/) { return UnifiedMemoryKind::device_to_device; }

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

  constexpr void fields(auto&& visit) {
    visit("counterKind", kind, as::kValue);
    visit("value", value, as::kValue);
    visit("start", time.start, as::kTime);
    visit("end", time.end, as::kValue);  // arbitrary for the kinds that have no end
    visit("address", address, as::kValue);
    visit("srcId", source, as::kValue);
    visit("dstId", destination, as::kValue);
    visit("flags", flags, as::kOptional);
  }
};

// Calls use(id) for each device involved: the source, the destination or both, by the kind.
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

// Tracing was switched on or off, such as at start-up or by cudaProfilerStart or cudaProfilerStop.
struct Window {
  static constexpr std::uint8_t kOpened = 1;
  static constexpr std::uint8_t kFromStart = 2;  // as CUDA started; older profiles have kOpened

  Nanoseconds time;
  std::uint8_t open;  // 0 if it closed

  constexpr void fields(auto&& visit) {
    visit("timestamp", time, as::kTime);
    visit("isOpen", open, as::kValue);
  }
};

// The process is sampled, as trace/burst_plan.h describes. It comes before any GPU work.
struct BurstSettings {
  Nanoseconds burst;
  Nanoseconds cycle;

  constexpr void fields(auto&& visit) {
    visit("burst", burst, as::kAmount);
    visit("cycle", cycle, as::kAmount);
  }
};

// Closes a sample: the GPU work since the last such event is all that these bursts traced.
struct Bursts {
  Nanoseconds time;  // after that work, and before the next burst
  Nanoseconds traced;
  Nanoseconds covered;  // the time that they stand for
  Nanoseconds paused;   // the part of that in which no burst could begin
  std::uint32_t count;

  constexpr void fields(auto&& visit) {
    visit("timestamp", time, as::kTime);
    visit("traced", traced, as::kAmount);
    visit("covered", covered, as::kAmount);
    visit("paused", paused, as::kAmount);
    visit("count", count, as::kValue);
  }
};

// With stacks, a call that queued work in a burst.
struct BurstCall {
  Nanoseconds time;
  CorrelationId correlation;
  StackId stack;

  constexpr void fields(auto&& visit) {
    visit("timestamp", time, as::kTime);
    visit("correlationId", correlation, as::kValue);
    visit("stackId", stack, as::kValue);
  }
};

// In a sampled process, the GPU work between two of these is a full trace, and in no sample.
struct FullTrace {
  Nanoseconds time;
  std::uint8_t begins;

  constexpr void fields(auto&& visit) {
    visit("timestamp", time, as::kTime);
    visit("begins", begins, as::kValue);
  }
};

// Roofline counters are metrics that --roofline requested, not the user by name.
enum class CounterKind : std::uint8_t { metric, event, roofline };
constexpr auto last_of(CounterKind /*type*/) { return CounterKind::roofline; }
enum class CounterUnit : std::uint8_t { count, ratio, percent, bytes, bytes_per_second, level };
constexpr auto last_of(CounterUnit /*type*/) { return CounterUnit::level; }

// A requested hardware counter. It comes before its values, and may be sent again with more detail.
struct Counter {
  static constexpr std::uint32_t kMaxId = 1 << 14;

  std::uint32_t id;  // below kMaxId
  NameId name;
  NameId label;
  NameId dimension;  // CUPTI's word for what a modern counter counts, where the unit does not say
  CounterKind kind;
  CounterUnit unit;

  constexpr void fields(auto&& visit) {
    visit("id", id, as::at_most(kMaxId - 1));
    visit("name", name, as::kName);
    visit("label", label, as::kName);
    visit("dimension", dimension, as::kName);
    visit("kind", kind, as::kValue);
    visit("unit", unit, as::kValue);
  }
};

// One counter of one launch. A launch's values are consecutive.
struct CounterValue {
  Queue queue;
  CorrelationId correlation;
  NameId kernel;  // mangled
  std::uint32_t counter;
  Nanoseconds duration;  // the kernel's
  double value;          // is_valid_value()
  NameId reason;         // why there is no value; kNoName if there is one

  constexpr void fields(auto&& visit) {
    queue.fields(visit);
    visit("correlationId", correlation, as::kValue);
    visit("kernel", kernel, as::kName);
    visit("counter", counter, as::kValue);
    visit("duration", duration, as::kValue);
    visit("value", value, as::kValue);
    visit("reason", reason, as::kName);
  }
};

enum class SkipKind : std::uint8_t {
  failed,  // the detail says why
  denied,
  in_graph,
  waits_for_others,
  gpu_busy,
  during_capture,
  nothing_to_count,  // the GPU has none of the counters; the detail says why for the first
  replay_failed,
  interrupted,
  uses_heap,  // for this and the next, the detail is the number of passes
  small_stack,
};
constexpr auto last_of(SkipKind /*type*/) { return SkipKind::small_stack; }

// Launches of one kernel whose requested counters were not collected, since the last such event.
struct Uncounted {
  std::uint64_t count;
  std::uint32_t device;
  NameId kernel;  // mangled
  NameId detail;
  SkipKind kind;

  constexpr void fields(auto&& visit) {
    visit("count", count, as::kValue);
    visit("deviceId", device, as::kDevice);
    visit("kernel", kernel, as::kName);
    visit("kind", kind, as::kValue);
    visit("detail", detail, as::kName);
  }
};

// The injector sends the next five, which hold addresses, and the launcher makes Frames and
// StackSamples of them. The three kinds of raw stack are numbered together, from 1.

// A program or library in memory. The whole list is sent whenever it has changed.
struct Module {
  std::uint64_t start;
  std::uint64_t end;
  std::uint64_t file_bytes;  // 0 if the file has been deleted
  Nanoseconds file_modified;
  NameId path;
  std::uint8_t is_interpreter;
  std::uint8_t is_last;

  constexpr void fields(auto&& visit) {
    visit("start", start, as::kValue);
    visit("end", end, as::kValue);
    visit("fileBytes", file_bytes, as::kValue);
    visit("fileModified", file_modified, as::kValue);
    visit("path", path, as::kName);
    visit("isInterpreter", is_interpreter, as::kValue);
    visit("isLast", is_last, as::kValue);
  }
};

// A longer raw stack has half as many frames from each end.
inline constexpr std::size_t kMaxFrames = 256;

struct PythonStack {
  struct Entry {
    NameId file;
    NameId function;
    std::uint32_t line;
  };

  std::string_view text;  // the bytes of its entries, the outermost first
  std::uint32_t left_out;

  constexpr void fields(auto&& visit) {
    visit("text", text, as::kValue);
    visit("leftOut", left_out, as::kValue);
  }
};

struct NativeStack {
  std::string_view text;  // the bytes of its return addresses, the outermost first
  std::uint32_t left_out;
  NameId kernel;  // mangled, if the call is a launch

  constexpr void fields(auto&& visit) {
    visit("text", text, as::kValue);
    visit("leftOut", left_out, as::kValue);
    visit("kernel", kernel, as::kName);
  }
};

// The stack of a call, from raw stacks that came earlier.
struct CallStack {
  StackId python;
  StackId native;  // below the innermost Python frame
  // The rest is set inside a node of PyTorch's backward pass.
  NameId node;      // its mangled class
  StackId forward;  // the call that probably belongs to the operator that made the node
  StackId caller;   // of backward()

  constexpr void fields(auto&& visit) {
    visit("python", python, as::kValue);
    visit("native", native, as::kValue);
    visit("node", node, as::kName);
    visit("forward", forward, as::kValue);
    visit("caller", caller, as::kValue);
  }
};

enum class SampleKind : std::uint8_t {
  running,
  blocked,    // of its registers, only the stack pointer is known
  unchanged,  // it has not run since its last sample, and the rest is not filled in
};
constexpr auto last_of(SampleKind /*type*/) { return SampleKind::unchanged; }

struct RawSample {
  Nanoseconds time;
  Nanoseconds weight;
  std::string_view text;                    // the thread's stack, from its stack pointer up
  std::array<std::uint64_t, 32> registers;  // by DWARF's numbers
  std::uint64_t stack_pointer;
  std::uint64_t program_counter;  // 0 without native frames
  std::uint32_t thread;
  StackId python;
  SampleKind kind;

  constexpr void fields(auto&& visit) {
    visit("timestamp", time, as::kTime);
    visit("weight", weight, as::at_most(UINT32_MAX));
    visit("text", text, as::kValue);
    visit("registers", registers, as::kValue);
    visit("stackPointer", stack_pointer, as::kValue);
    visit("programCounter", program_counter, as::kValue);
    visit("thread", thread, as::kValue);
    visit("python", python, as::kValue);
    visit("kind", kind, as::kValue);
  }
};

enum class FrameKind : std::uint8_t {
  library,    // an installed package, a system library or generated code
  user,       // the program's own code
  operation,  // an operator of a framework, such as aten::addmm
  note,       // not a call: it says how the frames around it are related
  // These two are notes above the frames of PyTorch's backward pass. Above them is the forward
  // operator, or else the call of backward().
  backward,
  unmatched_backward,
};
constexpr auto last_of(FrameKind /*type*/) { return FrameKind::unmatched_backward; }

// A node of the tree of call stacks. What is unknown is 0.
struct Frame {
  static constexpr std::uint32_t kMaxId = 1 << 20;

  std::uint64_t address;  // in its library's file
  StackId id;             // they count from 1
  StackId caller;
  NameId function;
  NameId file;
  std::uint32_t line;
  NameId source;  // the text of that line, in the program's own code
  NameId library;
  FrameKind kind;

  constexpr void fields(auto&& visit) {
    visit("id", id, as::at_most(kMaxId));
    visit("callerId", caller, as::kValue);
    visit("kind", kind, as::kValue);
    visit("function", function, as::kName);
    visit("file", file, as::kName);
    visit("line", line, as::kValue);
    visit("source", source, as::kName);
    visit("library", library, as::kName);
    visit("address", address, as::kValue);
  }
};

// Where a thread was at one moment.
struct StackSample {
  Nanoseconds time;
  Nanoseconds weight;  // the time that it stands for
  std::uint32_t thread;
  StackId stack;

  constexpr void fields(auto&& visit) {
    visit("timestamp", time, as::kTime);
    visit("weight", weight, as::at_most(UINT32_MAX));
    visit("threadId", thread, as::kValue);
    visit("stackId", stack, as::kValue);
  }
};

// The run takes call stacks.
struct StackSettings {
  std::uint32_t frequency;  // of the samples, in hertz; 0 without any
  std::uint8_t samples_all_threads;
  std::uint8_t follows_memory;  // it sends MemoryBlocks

  constexpr void fields(auto&& visit) {
    visit("frequency", frequency, as::kValue);
    visit("samplesAllThreads", samples_all_threads, as::kValue);
    visit("followsMemory", follows_memory, as::kOptional);
  }
};

enum class NodeChange : std::uint8_t {
  created,
  copied,
  replaced,  // so were all the other nodes of its executable graph, by cuGraphExecUpdate
};
constexpr auto last_of(NodeChange /*type*/) { return NodeChange::replaced; }

// Where a node of a CUDA graph came from. The high half of a node's id is its graph's id.
struct GraphNode {
  Nanoseconds time;
  std::uint64_t id;
  std::uint64_t original;  // of a copy
  NameId kernel;           // if the id was inferred, and holds only for a kernel of this symbol
  std::uint32_t thread;    // the rest is about its creation
  StackId stack;
  StackId graph_stack;  // where its graph was created
  NodeChange change;

  constexpr void fields(auto&& visit) {
    visit("timestamp", time, as::kTime);
    visit("graphNodeId", id, as::kValue);
    visit("change", change, as::kValue);
    visit("originalId", original, as::kValue);
    visit("kernel", kernel, as::kName);
    visit("threadId", thread, as::kValue);
    visit("stackId", stack, as::kValue);
    visit("graphStackId", graph_stack, as::kValue);
  }
};

// In an executable graph, one node waits for another. The ids are those that its work has.
struct GraphEdge {
  std::uint64_t from;  // 0 if `to` waits for none
  std::uint64_t to;

  constexpr void fields(auto&& visit) {
    visit("fromId", from, as::kValue);
    visit("toId", to, as::kValue);
  }
};

// The stream and the event of a call such as cudaEventRecord.
struct EventRecord {
  std::uint64_t sync_id;  // unlike an event's id, never reused; 0 before CUPTI 12.8
  CorrelationId correlation;
  std::uint32_t context;
  std::uint32_t stream;
  std::uint32_t event;

  constexpr void fields(auto&& visit) {
    visit("correlationId", correlation, as::kValue);
    visit("contextId", context, as::kValue);
    visit("streamId", stream, as::kValue);
    visit("eventId", event, as::kValue);
    visit("cudaEventSyncId", sync_id, as::kOptional);
  }
};

// What waits: the host for an event, a stream for an event, or the host for a stream or a context.
enum class SyncKind : std::uint8_t { unknown, event, stream_for_event, stream, context };
constexpr auto last_of(SyncKind /*type*/) { return SyncKind::context; }

// What a call waited for, or queried. The fields that its kind does not have are arbitrary.
struct Synchronization {
  Span time;
  std::uint64_t sync_id;  // of the EventRecord
  CorrelationId correlation;
  std::uint32_t context;
  std::uint32_t stream;
  std::uint32_t event;
  SyncKind kind;

  constexpr void fields(auto&& visit) {
    visit("type", kind, as::kValue);
    time.fields(visit);
    visit("correlationId", correlation, as::kValue);
    visit("contextId", context, as::kValue);
    visit("streamId", stream, as::kValue);
    visit("cudaEventId", event, as::kValue);
    visit("cudaEventSyncId", sync_id, as::kOptional);
  }
};

// A module's compiled code, if it has line information. A large one comes in several parts.
struct CubinPart {
  static constexpr std::size_t kMaxBytes = std::size_t{256} << 20;  // of a process

  std::string_view text;
  std::uint64_t crc;
  std::uint8_t is_last;

  constexpr void fields(auto&& visit) {
    visit("text", text, as::kValue);
    visit("crc", crc, as::kValue);
    visit("isLast", is_last, as::kValue);
  }
};

// The state of a sampled warp. stalls.h has CUPTI's names for them.
enum class Stall : std::uint8_t {
  other,
  issued,
  not_selected,
  long_scoreboard,
  short_scoreboard,
  global_queue,
  shared_queue,
  texture_queue,
  drain,
  constant_miss,
  math_pipe,
  fixed_latency,
  tensor,
  barrier,
  fence,
  branch,
  no_instruction,
  sleeping,
};
constexpr auto last_of(Stall /*type*/) { return Stall::sleeping; }

// The PC samples of one function since the last such event. The launcher makes LineSamples of them.
struct PcSamples {
  struct Entry {
    std::uint64_t count;
    std::uint64_t not_issued;
    std::uint32_t offset;  // in the function; 0 if its cubin was not sent
    Stall stall;
  };

  std::string_view text;  // the bytes of its entries
  std::uint64_t crc;      // of its cubin
  NameId function;        // mangled
  std::uint32_t period;   // a sample from each SM in this many cycles

  constexpr void fields(auto&& visit) {
    visit("text", text, as::kValue);
    visit("crc", crc, as::kValue);
    visit("function", function, as::kName);
    visit("period", period, as::kValue);
  }
};

// What an instruction does with memory. Generic addresses count as global.
enum class Access : std::uint8_t {
  none,
  global_load,
  global_store,
  shared_load,
  shared_store,
  local,
  atomic,
  branch,  // not an access, but a place where a warp may diverge
};
constexpr auto last_of(Access /*type*/) { return Access::branch; }
constexpr std::uint32_t bit_of(Access access) { return 1U << static_cast<unsigned>(access); }

// A line of a kernel's source, whether or not it has code. Inlined code of a library counts as the
// line that called it.
struct KernelLine {
  NameId kernel;  // mangled
  NameId file;
  std::uint32_t line;
  NameId source;           // its text, with the indentation
  std::uint32_t accesses;  // a bit for each Access that its instructions make

  constexpr void fields(auto&& visit) {
    visit("kernel", kernel, as::kName);
    visit("file", file, as::kName);
    visit("line", line, as::kValue);
    visit("source", source, as::kName);
    visit("accesses", accesses, as::kValue);
  }
};

// PC samples that are alike, since the last such event.
struct LineSamples {
  std::uint64_t count;
  std::uint64_t not_issued;  // those in a cycle in which their scheduler issued nothing
  NameId kernel;             // mangled
  NameId file;               // this and the line are 0 without line information
  std::uint32_t line;
  std::uint32_t period;
  Stall stall;
  Access access;
  std::uint8_t bytes;   // that the access moves for each thread; 0 if that is unknown
  std::uint8_t at_use;  // a wait for a result is charged to its use, as its origin was not found

  constexpr void fields(auto&& visit) {
    visit("kernel", kernel, as::kName);
    visit("file", file, as::kName);
    visit("line", line, as::kValue);
    visit("stall", stall, as::kValue);
    visit("access", access, as::kValue);
    visit("bytes", bytes, as::kValue);
    visit("atUse", at_use, as::kValue);
    visit("period", period, as::kValue);
    visit("count", count, as::kAmount);
    visit("notIssued", not_issued, as::kAmount);
  }
};

// What a whole GPU did in one interval, for all processes.
struct UtilizationSample {
  // The memory's is in bytes a second, and the others in percent of their peak.
  enum Unit : std::uint8_t { kMemory, kSm, kTensor, kIssue, kL1, kL2, kUnits };

  Span time;
  std::array<double, kUnits> rates;
  std::uint32_t known;  // a bit for each unit that this GPU can sample
  std::uint32_t device;

  constexpr void fields(auto&& visit) {
    time.fields(visit);
    visit("deviceId", device, as::kDevice);
    visit("known", known, as::kValue);
    visit("dramBytesPerSecond", rates[kMemory], as::kValue);
    visit("smActive", rates[kSm], as::kValue);
    visit("tensor", rates[kTensor], as::kValue);
    visit("issue", rates[kIssue], as::kValue);
    visit("l1", rates[kL1], as::kValue);
    visit("l2", rates[kL2], as::kValue);
  }
};

enum class EnvironmentKind : std::uint8_t { unknown, speed, temperature, power, cooling };
constexpr auto last_of(EnvironmentKind /*type*/) { return EnvironmentKind::cooling; }

// A reading of a GPU's sensors, as CUPTI's environment record had it.
struct Environment {
  Nanoseconds time;
  std::uint32_t device;
  // By the kind: the SM's and the memory's clock in MHz, PCIe's generation and width, and the
  // reasons for throttling; degrees Celsius; the power and its limit in mW; the fan's percent.
  std::array<std::uint32_t, 5> data;
  EnvironmentKind kind;

  constexpr void fields(auto&& visit) {
    visit("deviceId", device, as::kDevice);
    visit("timestamp", time, as::kTime);
    visit("environmentKind", kind, as::kValue);
    visit("data", data, as::kValue);
  }
};

enum class LinkEnd : std::uint8_t { other, gpu, cpu };
constexpr auto last_of(LinkEnd /*type*/) { return LinkEnd::cpu; }

// All the NVLinks between two devices. It has the columns of nvprof's table, which is read too.
struct NvLink {
  using Ports = std::array<std::uint8_t, 32>;
  static constexpr std::uint8_t kNoPort = 0xff;
  static constexpr std::uint32_t kPeerAccess = 2, kHostAccess = 4;
  static constexpr std::uint32_t kPeerAtomics = 8, kHostAtomics = 16;

  std::uint64_t kilobytes_per_second;  // of both directions together; 0 if it is unknown
  std::array<Uuid, 2> ids;             // a CPU's begins with its index
  std::array<Ports, 2> ports;
  std::uint32_t flags;
  std::uint32_t version;
  std::uint32_t count;
  std::array<LinkEnd, 2> types;
  std::uint8_t has_switch;

  constexpr void fields(auto&& visit) {
    visit("nvlinkVersion", version, as::kValue);
    visit("typeDev0", types[0], as::kValue);
    visit("typeDev1", types[1], as::kValue);
    visit("idDev0", ids[0], as::kValue);
    visit("idDev1", ids[1], as::kValue);
    visit("flag", flags, as::kValue);
    visit("physicalNvLinkCount", count, as::kValue);
    visit("portDev0", ports[0], as::kList);
    visit("portDev1", ports[1], as::kList);
    visit("bandwidth", kilobytes_per_second, as::kAmount);
    visit("nvswitchConnected", has_switch, as::kOptional);
  }
};

// A GPU or a bridge, likewise.
struct PcieDevice {
  Uuid details;  // a GPU's UUID; a bridge's begin with the number of the bus below it, in 16 bits
  std::uint32_t pci_domain;
  std::uint16_t upstream_bus;
  std::uint8_t is_bridge;

  constexpr void fields(auto&& visit) {
    visit("type", is_bridge, as::kValue);
    visit("domain", pci_domain, as::kValue);
    visit("upstreamBus", upstream_bus, as::kValue);
    visit("attr", details, as::kValue);
  }
};

// A reading of a GPU's energy counter.
struct Energy {
  Nanoseconds time;
  std::uint64_t millijoules;
  std::uint32_t device;

  constexpr void fields(auto&& visit) {
    visit("deviceId", device, as::kDevice);
    visit("timestamp", time, as::kTime);
    visit("millijoules", millijoules, as::kAmount);
  }
};

// Warnings are printed in this order. A new kind also goes into kStoredKinds in profile/rows.h.
enum class ProblemKind : std::uint8_t {
  cupti_missing,
  cupti_failed,
  unified_memory_unavailable,
  records_dropped,
  flush_timed_out,
  // The launcher adds these.
  cut_off,  // the text is a clause that gives the cause; older profiles have none
  still_running,
  bad_data,
  window_overrun,
  // The reader of a profile adds these. The text is a whole clause: what is wrong, and where.
  damaged_profile,
  not_shown,           // it holds a kind of record that no report prints
  unfinished_profile,  // its writer was killed; it has no text
  // From the injector again.
  cupti_mismatch,
  profiler_conflict,
  no_gpu_records,
  kernels_missing,
  graph_lower_bound,
  slow_replay,    // the text is the kernel's symbol, and the count is seconds
  large_replay,   // the count is the bytes that may be saved
  child_kernels,  // the text is the parent's symbol
  kernel_names_uncertain,
  clock_stepped,        // the count is nanoseconds
  proton_loaded,        // the text is the value of kProtonVariable
  unknown_interpreter,  // the text is its version
  sampling_limited,     // for this and the next two, the text is a clause that gives the cause
  stacks_limited,
  memory_limited,
  threads_before_cupy,  // it has no text
  gpu_sampling_denied,  // the text is the option
  gpu_sampling_failed,  // for the rest, the text is a clause that gives the cause
  gpu_samples_lost,
  lines_limited,
  sensors_unavailable,
  topology_unavailable,
  graph_times_uncertain,
  bursts_blocked,  // these three have no text
  first_launches_skipped,
  conditions_overcounted,
};
constexpr auto last_of(ProblemKind /*type*/) { return ProblemKind::conditions_overcounted; }

// A reason why the stream does not cover the whole run.
struct Problem {
  std::uint64_t count;
  std::string_view text;
  ProblemKind kind;

  constexpr void fields(auto&& visit) {
    visit("kind", kind, as::kMapped);
    visit("count", count, as::kValue);
    visit("text", text, as::kValue);
  }
};

enum class StateKind : std::uint8_t {
  // It had no GPU or no window while another process was profiled. It is then a helper process, or
  // a rank that was left out on purpose, and nothing is missing.
  bystander,
  // Why it had no window.
  within_delay,
  after_duration,
  replayed,  // kernels were replayed for counters, so host times are distorted
  // The run was asked for these samples, whether or not any came.
  samples_lines,
  samples_utilization,
};
constexpr auto last_of(StateKind /*type*/) { return StateKind::samples_utilization; }

// A fact about the process that changes how its report reads, but is not a problem in itself.
struct ProcessState {
  StateKind kind;

  constexpr void fields(auto&& visit) { visit("kind", kind, as::kMapped); }
};

// The valid range of a double. Sums of such values stay finite.
constexpr bool is_valid_value(double value) { return value >= 0 && value < 1e30; }

// Every event: who sends it, when a profile replays it, and the table that stores it. Events with
// the same phase and time are replayed in this order. event_types.h defines the terms.
#define GPROF_LITE_EVENTS(X)                                                \
  X(Name, injector, never, strings())                                       \
  X(ProcessStart, injector, header, own("PROCESS_START").since(1).single()) \
  X(Job, injector, header, own("JOB").since(2).single())                    \
  X(DriverReady, injector, header, own("DRIVER_READY").since(1).single())   \
  X(Device, injector, header, nvprof("DEVICE"))                             \
  X(NvLink, injector, header, own("NVLINK"))                                \
  X(PcieDevice, injector, header, own("PCIE"))                              \
  X(Context, injector, header, nvprof("CONTEXT"))                           \
  X(Stream, injector, header, nvprof("STREAM"))                             \
  X(ObjectName, injector, header, nvprof("NAME"))                           \
  X(ApiName, injector, header, own("API_NAME").since(1))                    \
  X(ApiMuted, injector, header, own("API_MUTED").since(1))                  \
  X(StackSettings, injector, header, own("STACK_SETTINGS").single())        \
  X(BurstSettings, injector, header, own("BURST_SETTINGS").single())        \
  X(Frame, launcher, header, own("FRAME"))                                  \
  X(Module, injector, never, not_saved())                                   \
  X(PythonStack, injector, never, not_saved())                              \
  X(NativeStack, injector, never, not_saved())                              \
  X(CallStack, injector, never, not_saved())                                \
  X(RawSample, injector, never, not_saved())                                \
  X(CubinPart, injector, never, not_saved())                                \
  X(PcSamples, injector, never, not_saved())                                \
  X(FullTrace, injector, never, not_saved())                                \
  X(Bursts, injector, by_time, own("BURSTS"))                               \
  X(BurstCall, injector, by_time, own("BURST_CALL"))                        \
  X(Window, injector, by_time, own("WINDOW").since(1))                      \
  X(Copy, injector, by_time, nvprof("MEMCPY"))                              \
  X(Memset, injector, by_time, nvprof("MEMSET"))                            \
  X(PeerCopy, injector, by_time, nvprof("MEMCPY2"))                         \
  X(Kernel, injector, never, nvprof("CONCURRENT_KERNEL"))                   \
  X(DetailedKernel, injector, by_time, nvprof("CONCURRENT_KERNEL"))         \
  X(ApiCall, injector, by_time, nvprof("RUNTIME"))                          \
  X(Marker, injector, by_time, nvprof("MARKER"))                            \
  X(OpenAcc, injector, by_time, nvprof("OPENACC_OTHER"))                    \
  X(OpenMp, injector, by_time, nvprof("OPENMP"))                            \
  X(Environment, injector, by_time, nvprof("ENVIRONMENT"))                  \
  X(UnifiedMemory, injector, by_time, nvprof("UNIFIED_MEMORY_COUNTER"))     \
  X(Allocation, injector, by_time, nvprof("MEMORY2"))                       \
  X(MemoryBlock, injector, by_time, own("MEMORY_BLOCK"))                    \
  X(MemoryUsage, injector, by_time, own("MEMORY_USAGE"))                    \
  X(GraphNode, injector, by_time, own("GRAPH_NODE"))                        \
  X(StackSample, launcher, by_time, own("STACK_SAMPLE"))                    \
  X(UtilizationSample, injector, by_time, own("UTILIZATION"))               \
  X(Energy, injector, by_time, own("ENERGY"))                               \
  X(GraphEdge, injector, trailer, own("GRAPH_EDGE"))                        \
  X(EventRecord, injector, trailer, nvprof("CUDA_EVENT"))                   \
  X(Synchronization, injector, trailer, nvprof("SYNCHRONIZATION"))          \
  X(KernelLine, launcher, trailer, own("KERNEL_LINE"))                      \
  X(LineSamples, launcher, trailer, own("LINE_SAMPLES"))                    \
  X(Counter, injector, trailer, own("COUNTER").since(3))                    \
  X(CounterValue, injector, trailer, own("COUNTER_VALUE").since(3))         \
  X(Uncounted, injector, trailer, own("UNCOUNTED").since(3))                \
  X(FailedCall, injector, trailer, own("FAILED_CALL").since(2))             \
  X(Problem, injector, trailer, own("PROBLEM").since(1))                    \
  X(ProcessState, injector, trailer, own("PROBLEM").since(1))               \
  X(CaughtUp, injector, never, not_saved())                                 \
  X(ProcessEnd, injector, end, own("PROCESS_END").since(1).single())        \
  X(RunEnd, launcher, end, own("RUN_END").since(1).single())

}  // namespace gprof_lite::trace
