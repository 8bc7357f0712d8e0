#include "reporters/unified_memory_statistics.h"

#include <algorithm>

#include "reporters/durations.h"

namespace gprof_lite::reporters {
namespace {

using Kind = trace::UnifiedMemoryKind;

// Places in kRows and in kCpuTotals.
enum : std::uint8_t {
  kToDevice,
  kToHost,
  kFaultGroups,
  kThrottles,
  kThrashes,
  kMapsFrom,
  kMapsTo,
  kTransfersFrom,
  kTransfersTo,
};
enum : std::uint8_t { kCpuFaults, kCpuThrashes, kCpuThrottles, kCpuMapsFrom, kCpuMapsTo };

bool is_instant(Kind kind) {
  return kind == Kind::cpu_fault || kind == Kind::thrash || kind == Kind::remote_map;
}

}  // namespace

void UnifiedMemoryStatistics::add(const trace::UnifiedMemory& event) {
  if (event.kind == Kind::unknown) return;
  if (!is_instant(event.kind) && !event.time.timed()) {
    ++untimed_;
    return;
  }
  const bool involves_cpu = (event.flags & trace::UnifiedMemory::kInvolvesCpu) != 0;
  const auto add_to_side = [&](bool is_cpu, std::size_t total, std::uint32_t device,
                               std::size_t row) {
    if (is_cpu) {
      ++cpu_totals_[total];
    } else {
      add_to_row(device, row, event);
    }
  };
  switch (event.kind) {
    case Kind::host_to_device:
      add_to_row(event.destination, kToDevice, event);
      break;
    case Kind::device_to_host:
      add_to_row(event.source, kToHost, event);
      break;
    case Kind::cpu_fault:
      ++cpu_totals_[kCpuFaults];
      break;
    case Kind::gpu_fault:
      add_to_row(event.source, kFaultGroups, event);
      break;
    case Kind::thrash:
      for (std::uint32_t device = 0; device < 32; ++device) {
        if (((event.source >> device) & 1U) != 0) add_to_row(device, kThrashes, event);
      }
      if (involves_cpu) ++cpu_totals_[kCpuThrashes];
      break;
    case Kind::throttle:
      add_to_side(involves_cpu, kCpuThrottles, event.source, kThrottles);
      break;
    case Kind::remote_map:
      add_to_side(event.source == trace::UnifiedMemory::kCpu, kCpuMapsFrom, event.source,
                  kMapsFrom);
      add_to_side(event.destination == trace::UnifiedMemory::kCpu, kCpuMapsTo, event.destination,
                  kMapsTo);
      break;
    case Kind::device_to_device:
      add_to_row(event.source, kTransfersFrom, event);
      add_to_row(event.destination, kTransfersTo, event);
      break;
    case Kind::unknown:
      break;
  }
}

void UnifiedMemoryStatistics::add_to_row(std::uint32_t device, std::size_t row,
                                         const trace::UnifiedMemory& event) {
  Tally& tally = devices_[device][row];
  ++tally.count;
  if (kRows[row].has_size) {
    tally.bytes = saturating_add(tally.bytes, event.value);
    tally.min_bytes = std::min(tally.min_bytes, event.value);
    tally.max_bytes = std::max(tally.max_bytes, event.value);
  }
  if (kRows[row].has_time) tally.time = saturating_add(tally.time, event.time.duration());
}

}  // namespace gprof_lite::reporters
