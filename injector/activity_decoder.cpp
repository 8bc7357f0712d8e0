// Later versions of a record only append fields, so these versions, which all CUDA 12 headers have,
// are a valid prefix of whatever CUPTI is loaded.

#include "injector/activity_decoder.h"

namespace gprof_lite::injector {
namespace {

// A value that a later CUPTI may add becomes `unknown`, which is zero in each enumeration.
template <class Enum>
Enum known(unsigned value, Enum last) {
  return static_cast<Enum>(value <= static_cast<unsigned>(last) ? value : 0);
}

trace::MemoryKind memory_kind(unsigned value) {
  return known(value, trace::MemoryKind::managed_static);
}

std::uint32_t count(std::int32_t value) { return static_cast<std::uint32_t>(value); }

template <class Event, class Record>
Event gpu_work(const Record& record) {
  Event event{};
  event.time = {record.start, record.end};
  event.queue = {record.deviceId, record.contextId, record.streamId};
  event.correlation = record.correlationId;
  return event;
}

trace::Kernel kernel(const CUpti_ActivityKernel9& record, Outbox& outbox) {
  auto event = gpu_work<trace::Kernel>(record);
  event.name = outbox.intern_pointer(record.name);
  event.grid = {count(record.gridX), count(record.gridY), count(record.gridZ)};
  event.block = {count(record.blockX), count(record.blockY), count(record.blockZ)};
  event.registers_per_thread = record.registersPerThread;
  event.static_shared_bytes = count(record.staticSharedMemory);
  event.dynamic_shared_bytes = count(record.dynamicSharedMemory);
  return event;
}

template <class Record>
trace::Copy copy(const Record& record) {
  auto event = gpu_work<trace::Copy>(record);
  event.bytes = record.bytes;
  event.kind = known(record.copyKind, trace::CopyKind::peer_to_peer);
  event.source = memory_kind(record.srcKind);
  event.destination = memory_kind(record.dstKind);
  return event;
}

trace::Memset memset(const CUpti_ActivityMemset4& record) {
  auto event = gpu_work<trace::Memset>(record);
  event.bytes = record.bytes;
  event.memory = memory_kind(record.memoryKind);
  return event;
}

trace::UnifiedMemory unified_memory(const CUpti_ActivityUnifiedMemoryCounter2& record) {
  return {.time = {record.start, record.end},
          .value = record.value,
          .address = record.address,
          .source = record.srcId,
          .destination = record.dstId,
          .flags = record.flags,
          .kind = known(record.counterKind, trace::UnifiedMemoryKind::device_to_device)};
}

template <class Record>
const Record& as(const CUpti_Activity& record) {
  return reinterpret_cast<const Record&>(record);
}

}  // namespace

void decode_activity(const CUpti_Activity& record, Outbox& outbox) {
  switch (record.kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
      outbox.add(kernel(as<CUpti_ActivityKernel9>(record), outbox));
      break;
    case CUPTI_ACTIVITY_KIND_MEMCPY:
      outbox.add(copy(as<CUpti_ActivityMemcpy5>(record)));
      break;
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
      outbox.add(copy(as<CUpti_ActivityMemcpyPtoP4>(record)));
      break;
    case CUPTI_ACTIVITY_KIND_MEMSET:
      outbox.add(memset(as<CUpti_ActivityMemset4>(record)));
      break;
    case CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER:
      outbox.add(unified_memory(as<CUpti_ActivityUnifiedMemoryCounter2>(record)));
      break;
    case CUPTI_ACTIVITY_KIND_DEVICE:
      if (const auto& device = as<CUpti_ActivityDevice4>(record); device.isCudaVisible != 0) {
        outbox.add_essential(trace::Device{device.id, outbox.intern_pointer(device.name)});
      }
      break;
    default:
      break;
  }
}

}  // namespace gprof_lite::injector
