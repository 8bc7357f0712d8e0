// Which field of which event goes in which column. The reader and the writer share this.
//
// `columns(visit, row)` calls `visit(name, field, rule)` for each column of the row, always in one
// order. An event that has no text and lacks no column is its own row. In a row, a NameId field
// holds a StringId.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "trace/events.h"

namespace gprof_lite::trace::profile {

using StringId = std::uint32_t;  // a key of StringTable
inline constexpr StringId kNoString = 0;

enum class Rule : std::uint8_t {
  required,
  amount,    // required, and cannot be negative
  optional,  // old versions lack it, and it is then 0
};

// A union in CUPTI: (pid, thread) or (device, context, stream). Unused words may hold anything.
using ObjectId = std::array<std::uint32_t, 3>;

struct KernelRow {
  DetailedKernel kernel;
  std::uint32_t local_bytes_total;  // the older, narrow column
};

struct ApiRow {
  Span time;
  std::uint16_t function;
  std::uint32_t pid;
  std::int32_t thread;  // signed, as nvprof stores it and its clients expect
  CorrelationId correlation;
  std::uint32_t result;
};

struct MarkerRow {
  // Bits of `flags`. CUPTI may set others, for synchronisation objects.
  static constexpr std::uint32_t kMark = 1;
  static constexpr std::uint32_t kStart = 2;
  static constexpr std::uint32_t kEnd = 4;

  Nanoseconds time;
  std::uint32_t flags;
  std::uint32_t id;
  ObjectId object;
  StringId text;
  StringId domain;
};

struct NameRow {
  ObjectKind kind;
  ObjectId object;
  StringId text;
};

struct UnifiedMemoryRow {
  UnifiedMemory event;
  std::uint32_t pid;
};

// Of MEMORY2: one allocation or one release.
struct MemoryOperationRow {
  static constexpr std::uint32_t kAllocation = 1;
  static constexpr std::uint32_t kRelease = 2;

  Allocation event;
  std::uint32_t operation;
  std::uint32_t pid;
};

// Of MEMORY: the life of a block. A time is 0 if it was not seen.
struct MemoryRow {
  Span time;
  std::uint64_t address;
  std::uint64_t bytes;
  MemoryKind memory;
  std::uint32_t pid;
  std::uint32_t device;
  std::uint32_t context;
};

// Of nvprof's METRIC. The value is a double or a whole number, as the metric's unit has it.
struct MetricRow {
  static constexpr std::uint32_t kOverflowed = 1;
  static constexpr std::uint32_t kInvalid = 2;

  std::uint32_t id;
  std::array<std::uint64_t, 1> value;
  CorrelationId correlation;
  std::uint32_t flags;

  static bool holds_double(CounterUnit unit) {
    return unit == CounterUnit::ratio || unit == CounterUnit::percent;
  }
};

// Of nvprof's EVENT.
struct EventRow {
  std::uint32_t id;
  std::uint64_t value;
  CorrelationId correlation;
};

// A ProcessState is such a row too, and its kinds take the numbers from kFirstState.
struct ProblemRow {
  static constexpr std::uint32_t kFirstState = 16;

  std::uint32_t kind;
  std::uint64_t count;
  StringId text;
};

struct PlaceholderRow {
  std::uint32_t device;
};

struct VersionRow {
  std::int64_t version;
};

void columns(auto& visit, Span& time) {
  visit("start", time.start, Rule::amount);
  visit("end", time.end, Rule::amount);
}

void columns(auto& visit, Queue& queue) {
  visit("deviceId", queue.device, Rule::required);
  visit("contextId", queue.context, Rule::required);
  visit("streamId", queue.stream, Rule::required);
}

void columns(auto& visit, Device& device) {
  DeviceProperties& is = device.properties;
  visit("flags", is.flags, Rule::optional);
  visit("globalMemoryBandwidth", is.memory_bandwidth, Rule::optional);
  visit("globalMemorySize", is.memory_bytes, Rule::optional);
  visit("constantMemorySize", is.constant_memory_bytes, Rule::optional);
  visit("l2CacheSize", is.l2_cache_bytes, Rule::optional);
  visit("numThreadsPerWarp", is.threads_per_warp, Rule::optional);
  visit("coreClockRate", is.core_clock, Rule::optional);
  visit("numMemcpyEngines", is.copy_engines, Rule::optional);
  visit("numMultiprocessors", is.multiprocessors, Rule::optional);
  visit("maxIPC", is.max_ipc, Rule::optional);
  visit("maxWarpsPerMultiprocessor", is.max_warps_per_multiprocessor, Rule::optional);
  visit("maxBlocksPerMultiprocessor", is.max_blocks_per_multiprocessor, Rule::optional);
  visit("maxSharedMemoryPerMultiprocessor", is.max_shared_bytes_per_multiprocessor, Rule::optional);
  visit("maxRegistersPerMultiprocessor", is.max_registers_per_multiprocessor, Rule::optional);
  visit("maxRegistersPerBlock", is.max_registers_per_block, Rule::optional);
  visit("maxSharedMemoryPerBlock", is.max_shared_bytes_per_block, Rule::optional);
  visit("maxThreadsPerBlock", is.max_threads_per_block, Rule::optional);
  visit("maxBlockDimX", is.max_block[0], Rule::optional);
  visit("maxBlockDimY", is.max_block[1], Rule::optional);
  visit("maxBlockDimZ", is.max_block[2], Rule::optional);
  visit("maxGridDimX", is.max_grid[0], Rule::optional);
  visit("maxGridDimY", is.max_grid[1], Rule::optional);
  visit("maxGridDimZ", is.max_grid[2], Rule::optional);
  visit("computeCapabilityMajor", is.compute_capability_major, Rule::optional);
  visit("computeCapabilityMinor", is.compute_capability_minor, Rule::optional);
  visit("id", device.id, Rule::required);
  visit("eccEnabled", device.ecc_enabled, Rule::optional);
  visit("uuid", device.uuid, Rule::optional);
  visit("name", device.name, Rule::required);
}

void columns(auto& visit, Context& context) {
  visit("contextId", context.id, Rule::required);
  visit("deviceId", context.device, Rule::required);
  visit("nullStreamId", context.null_stream, Rule::optional);
}

void columns(auto& visit, Stream& stream) {
  visit("contextId", stream.context, Rule::required);
  visit("streamId", stream.id, Rule::required);
  visit("priority", stream.priority, Rule::optional);
  visit("flag", stream.flag, Rule::optional);
  visit("correlationId", stream.correlation, Rule::optional);
}

void columns(auto& visit, KernelRow& row) {
  DetailedKernel& kernel = row.kernel;
  visit("registersPerThread", kernel.registers_per_thread, Rule::required);
  columns(visit, kernel.time);
  visit("completed", kernel.completed, Rule::optional);
  columns(visit, kernel.queue);
  visit("gridX", kernel.grid[0], Rule::required);
  visit("gridY", kernel.grid[1], Rule::required);
  visit("gridZ", kernel.grid[2], Rule::required);
  visit("blockX", kernel.block[0], Rule::required);
  visit("blockY", kernel.block[1], Rule::required);
  visit("blockZ", kernel.block[2], Rule::required);
  visit("staticSharedMemory", kernel.static_shared_bytes, Rule::required);
  visit("dynamicSharedMemory", kernel.dynamic_shared_bytes, Rule::required);
  visit("localMemoryPerThread", kernel.local_bytes_per_thread, Rule::optional);
  visit("localMemoryTotal", row.local_bytes_total, Rule::optional);
  visit("correlationId", kernel.correlation, Rule::required);
  visit("gridId", kernel.grid_id, Rule::optional);
  visit("name", kernel.name, Rule::required);
  visit("queued", kernel.queued, Rule::optional);
  visit("submitted", kernel.submitted, Rule::optional);
  visit("launchType", kernel.launch_type, Rule::optional);
  visit("sharedMemoryExecuted", kernel.shared_bytes_executed, Rule::optional);
  visit("graphNodeId", kernel.graph_node, Rule::optional);
  visit("graphId", kernel.graph, Rule::optional);
  visit("clusterX", kernel.cluster[0], Rule::optional);
  visit("clusterY", kernel.cluster[1], Rule::optional);
  visit("clusterZ", kernel.cluster[2], Rule::optional);
  visit("localMemoryTotal_v2", kernel.local_bytes_total, Rule::optional);
}

void columns(auto& visit, Copy& copy) {
  visit("copyKind", copy.kind, Rule::required);
  visit("srcKind", copy.source, Rule::required);
  visit("dstKind", copy.destination, Rule::required);
  visit("flags", copy.flags, Rule::optional);
  visit("bytes", copy.bytes, Rule::amount);
  columns(visit, copy.time);
  columns(visit, copy.queue);
  visit("correlationId", copy.correlation, Rule::required);
  visit("graphId", copy.graph, Rule::optional);
}

void columns(auto& visit, PeerCopy& copy) {
  columns(visit, static_cast<Copy&>(copy));
  visit("srcDeviceId", copy.source_device, Rule::required);
  visit("srcContextId", copy.source_context, Rule::required);
  visit("dstDeviceId", copy.destination_device, Rule::required);
  visit("dstContextId", copy.destination_context, Rule::required);
}

void columns(auto& visit, Memset& memset) {
  visit("value", memset.value, Rule::required);
  visit("bytes", memset.bytes, Rule::amount);
  columns(visit, memset.time);
  columns(visit, memset.queue);
  visit("correlationId", memset.correlation, Rule::required);
  visit("flags", memset.flags, Rule::optional);
  visit("memoryKind", memset.memory, Rule::optional);
  visit("graphId", memset.graph, Rule::optional);
}

void columns(auto& visit, ApiRow& row) {
  visit("cbid", row.function, Rule::amount);
  columns(visit, row.time);
  visit("processId", row.pid, Rule::required);
  visit("threadId", row.thread, Rule::required);
  visit("correlationId", row.correlation, Rule::required);
  visit("returnValue", row.result, Rule::required);
}

void columns(auto& visit, MarkerRow& row) {
  visit("flags", row.flags, Rule::required);
  visit("timestamp", row.time, Rule::amount);
  visit("id", row.id, Rule::required);
  visit("objectId", row.object, Rule::required);
  visit("name", row.text, Rule::required);
  visit("domain", row.domain, Rule::optional);
}

void columns(auto& visit, NameRow& row) {
  visit("objectKind", row.kind, Rule::required);
  visit("objectId", row.object, Rule::required);
  visit("name", row.text, Rule::required);
}

void columns(auto& visit, UnifiedMemoryRow& row) {
  UnifiedMemory& event = row.event;
  visit("counterKind", event.kind, Rule::required);
  visit("value", event.value, Rule::required);
  visit("start", event.time.start, Rule::amount);
  visit("end", event.time.end, Rule::required);  // some kinds have none, so it may be anything
  visit("address", event.address, Rule::required);
  visit("srcId", event.source, Rule::required);
  visit("dstId", event.destination, Rule::required);
  visit("processId", row.pid, Rule::optional);
  visit("flags", event.flags, Rule::optional);
}

void columns(auto& visit, MemoryOperationRow& row) {
  visit("memoryOperationType", row.operation, Rule::required);
  visit("memoryKind", row.event.memory, Rule::required);
  visit("correlationId", row.event.correlation, Rule::required);
  visit("address", row.event.address, Rule::required);
  visit("bytes", row.event.bytes, Rule::amount);
  visit("timestamp", row.event.time, Rule::amount);
  visit("processId", row.pid, Rule::optional);
  columns(visit, row.event.queue);
}

void columns(auto& visit, MemoryRow& row) {
  visit("memoryKind", row.memory, Rule::required);
  visit("address", row.address, Rule::required);
  visit("bytes", row.bytes, Rule::amount);
  columns(visit, row.time);
  visit("processId", row.pid, Rule::optional);
  visit("deviceId", row.device, Rule::required);
  visit("contextId", row.context, Rule::required);
}

void columns(auto& visit, VersionRow& row) { visit("version", row.version, Rule::required); }

void columns(auto& visit, ProcessStart& start) {
  visit("timestamp", start.time, Rule::amount);
  visit("processId", start.pid, Rule::required);
  visit("rank", start.rank, Rule::required);
  visit("host", start.host, Rule::required);
  visit("command", start.command, Rule::required);
}

void columns(auto& visit, Job& job) { visit("ranks", job.ranks, Rule::required); }

void columns(auto& visit, ProcessEnd& end) { visit("timestamp", end.time, Rule::amount); }

void columns(auto& visit, RunEnd& end) {
  visit("origin", end.origin, Rule::amount);
  visit("exitCode", end.code, Rule::required);
  visit("signal", end.signal, Rule::amount);
}

void columns(auto& visit, DriverReady& ready) {
  visit("tracesUnifiedMemory", ready.traces_unified_memory, Rule::required);
}

void columns(auto& visit, Window& window) {
  visit("timestamp", window.time, Rule::amount);
  visit("isOpen", window.open, Rule::required);
}

void columns(auto& visit, ApiFunction& function) {
  visit("layer", function.layer, Rule::required);
  visit("cbid", function.id, Rule::amount);
}

void columns(auto& visit, ApiName& name) {
  columns(visit, name.function);
  visit("name", name.name, Rule::required);
}

void columns(auto& visit, ApiMuted& muted) { columns(visit, muted.function); }

void columns(auto& visit, FailedCall& call) {
  visit("timestamp", call.time, Rule::amount);
  visit("count", call.count, Rule::required);
  columns(visit, call.function);
  visit("returnValue", call.result, Rule::required);
  visit("kernel", call.kernel, Rule::required);
}

void columns(auto& visit, MetricRow& row) {
  visit("id", row.id, Rule::required);
  visit("value", row.value, Rule::required);
  visit("correlationId", row.correlation, Rule::required);
  visit("flags", row.flags, Rule::optional);
}

void columns(auto& visit, EventRow& row) {
  visit("id", row.id, Rule::required);
  visit("value", row.value, Rule::required);
  visit("correlationId", row.correlation, Rule::required);
}

void columns(auto& visit, Counter& counter) {
  visit("id", counter.id, Rule::amount);
  visit("name", counter.name, Rule::required);
  visit("label", counter.label, Rule::required);
  visit("dimension", counter.dimension, Rule::required);
  visit("kind", counter.kind, Rule::required);
  visit("unit", counter.unit, Rule::required);
}

void columns(auto& visit, CounterValue& value) {
  visit("deviceId", value.queue.device, Rule::required);
  visit("contextId", value.queue.context, Rule::required);
  visit("streamId", value.queue.stream, Rule::required);
  visit("correlationId", value.correlation, Rule::required);
  visit("kernel", value.kernel, Rule::required);
  visit("counter", value.counter, Rule::required);
  visit("duration", value.duration, Rule::required);
  visit("value", value.value, Rule::amount);
  visit("reason", value.reason, Rule::required);
}

void columns(auto& visit, Uncounted& launches) {
  visit("count", launches.count, Rule::required);
  visit("deviceId", launches.device, Rule::required);
  visit("kernel", launches.kernel, Rule::required);
  visit("kind", launches.kind, Rule::required);
  visit("detail", launches.detail, Rule::required);
}

void columns(auto& visit, ProblemRow& row) {
  visit("kind", row.kind, Rule::required);
  visit("count", row.count, Rule::required);
  visit("text", row.text, Rule::required);
}

void columns(auto& visit, PlaceholderRow& row) { visit("id", row.device, Rule::required); }

struct ColumnUse {
  std::string_view name;
  Rule rule;
};

template <class Row>
std::vector<ColumnUse> columns_of() {
  std::vector<ColumnUse> uses;
  auto note = [&](std::string_view name, const auto& /*field*/, Rule rule) {
    uses.push_back({name, rule});
  };
  Row row{};
  columns(note, row);
  return uses;
}

}  // namespace gprof_lite::trace::profile
