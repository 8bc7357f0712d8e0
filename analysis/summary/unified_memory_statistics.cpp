#include "analysis/summary/unified_memory_statistics.h"

#include <algorithm>

#include "analysis/summary/durations.h"

namespace gprof_lite::analysis {
namespace {

using Kind = trace::UnifiedMemoryKind;

constexpr std::uint32_t kCpu = trace::UnifiedMemory::kCpu;

// Indexes into kRows and kCpuTotals.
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

}  // namespace

bool is_instant(Kind kind) {
  return kind == Kind::cpu_fault || kind == Kind::thrash || kind == Kind::remote_map;
}

bool is_valid(const trace::UnifiedMemory& event) {
  if (event.kind == Kind::unknown) return false;
  return event.time.timed() ||
         (is_instant(event.kind) && event.time.start != 0 && event.time.end == 0);
}

std::vector<std::uint32_t> processors_of(const trace::UnifiedMemory& event) {
  switch (event.kind) {
    case Kind::host_to_device:
      return {kCpu, event.destination};
    case Kind::device_to_host:
      return {event.source, kCpu};
    case Kind::cpu_fault:
      return {kCpu};
    case Kind::gpu_fault:
      return {event.source};
    case Kind::throttle:
      return {involves_cpu(event) ? kCpu : event.source};
    case Kind::remote_map:
    case Kind::device_to_device:
      return {event.source, event.destination};
    case Kind::thrash:
    case Kind::unknown:
      break;
  }
  std::vector<std::uint32_t> processors;
  if (involves_cpu(event)) processors.push_back(kCpu);
  for (std::uint32_t device = 0; device < 32; ++device) {
    if (((event.source >> device) & 1U) != 0) processors.push_back(device);
  }
  return processors;
}

std::uint32_t owning_device(const trace::UnifiedMemory& event) {
  if (event.kind == Kind::host_to_device) return event.destination;
  const bool at_source = event.kind == Kind::device_to_host || event.kind == Kind::gpu_fault ||
                         event.kind == Kind::throttle;
  return at_source ? event.source : 0;
}

void UnifiedMemoryStatistics::add(const trace::UnifiedMemory& event) {
  if (!is_valid(event)) {
    if (event.kind != Kind::unknown) ++untimed_;
    return;
  }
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
      for (const std::uint32_t processor : processors_of(event)) {
        add_to_side(processor == kCpu, kCpuThrashes, processor, kThrashes);
      }
      break;
    case Kind::throttle:
      add_to_side(involves_cpu(event), kCpuThrottles, event.source, kThrottles);
      break;
    // In these two, an event from a device to itself counts as it does in nvprof.
    case Kind::remote_map:
      if (event.source != event.destination) {
        add_to_side(event.source == kCpu, kCpuMapsFrom, event.source, kMapsFrom);
        add_to_side(event.destination == kCpu, kCpuMapsTo, event.destination, kMapsTo);
      } else if (event.source != kCpu) {
        for (const std::size_t row : {kMapsFrom, kMapsFrom, kMapsTo, kMapsTo})
          add_to_row(event.source, row, event);
      }
      break;
    case Kind::device_to_device:
      add_to_row(event.source, kTransfersFrom, event);
      add_to_row(event.destination,
                 event.source == event.destination ? kTransfersFrom : kTransfersTo, event);
      break;
    case Kind::unknown:
      break;
  }
}

void UnifiedMemoryStatistics::Tally::merge(const Tally& other) {
  count += other.count;
  bytes = saturating_add(bytes, other.bytes);
  min_bytes = std::min(min_bytes, other.min_bytes);
  max_bytes = std::max(max_bytes, other.max_bytes);
  time = saturating_add(time, other.time);
}

void UnifiedMemoryStatistics::merge(const UnifiedMemoryStatistics& other) {
  for (const auto& [device, rows] : other.devices_) {
    for (std::size_t row = 0; row < rows.size(); ++row) devices_[device][row].merge(rows[row]);
  }
  for (std::size_t total = 0; total < cpu_totals_.size(); ++total) {
    cpu_totals_[total] += other.cpu_totals_[total];
  }
  untimed_ += other.untimed_;
}

void UnifiedMemoryStatistics::add_to_row(std::uint32_t device, std::size_t row,
                                         const trace::UnifiedMemory& event) {
  const trace::Nanoseconds time = kRows[row].has_time ? event.time.duration() : 0;
  const std::uint64_t bytes = kRows[row].has_size ? event.value : 0;
  devices_[device][row].merge({1, bytes, bytes, bytes, time});
}

}  // namespace gprof_lite::analysis
