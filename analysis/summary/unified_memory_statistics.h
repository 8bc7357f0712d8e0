#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "trace/events.h"

namespace gprof_lite::analysis {

// Whether events of this kind have no duration.
bool is_instant(trace::UnifiedMemoryKind kind);

// Whether it has a kind and the times that its kind needs.
bool is_valid(const trace::UnifiedMemory& event);

// Of a thrash or a throttle. The flags are an enumeration, not bits.
inline bool involves_cpu(const trace::UnifiedMemory& event) {
  return event.flags == trace::UnifiedMemory::kInvolvesCpu;
}

// The devices that took part, source first, with UnifiedMemory::kCpu for the CPU.
std::vector<std::uint32_t> processors_of(const trace::UnifiedMemory& event);

// The device in whose summary nvprof puts the event: 0 for a kind that has no single device.
std::uint32_t owning_device(const trace::UnifiedMemory& event);

// Aggregates unified memory events into the rows of each device and the totals of the CPU.
class UnifiedMemoryStatistics {
 public:
  struct Tally {
    std::uint64_t count = 0;
    std::uint64_t bytes = 0;
    std::uint64_t min_bytes = UINT64_MAX;
    std::uint64_t max_bytes = 0;
    trace::Nanoseconds time = 0;

    void merge(const Tally& other);
  };

  struct RowKind {
    std::string_view label;  // in text
    std::string_view key;    // in JSON
    bool has_size;
    bool has_time;
  };
  static constexpr std::array<RowKind, 9> kRows = {{
      {"Host To Device", "host_to_device", true, true},
      {"Device To Host", "device_to_host", true, true},
      {"Gpu page fault groups", "gpu_page_fault_groups", false, true},
      {"Page throttles", "page_throttles", false, true},
      {"Memory thrashes", "memory_thrashes", true, false},
      {"Remote mapping from device", "remote_mappings_from_device", true, false},
      {"Remote mapping to device", "remote_mappings_to_device", true, false},
      {"Transfers from Device", "transfers_from_device", true, true},
      {"Transfers to Device", "transfers_to_device", true, true},
  }};

  struct CpuTotalKind {
    std::string_view label;
    std::string_view key;
  };
  static constexpr std::array<CpuTotalKind, 5> kCpuTotals = {{
      {"Total CPU Page faults", "cpu_page_faults"},
      {"Total CPU thrashes", "cpu_thrashes"},
      {"Total CPU throttles", "cpu_throttles"},
      {"Total remote mappings from CPU", "remote_mappings_from_cpu"},
      {"Total remote mappings to CPU", "remote_mappings_to_cpu"},
  }};

  using DeviceRows = std::array<Tally, kRows.size()>;
  using CpuTotals = std::array<std::uint64_t, kCpuTotals.size()>;

  void add(const trace::UnifiedMemory& event);
  void merge(const UnifiedMemoryStatistics& other);

  [[nodiscard]] const std::map<std::uint32_t, DeviceRows>& devices() const { return devices_; }
  [[nodiscard]] const CpuTotals& cpu_totals() const { return cpu_totals_; }
  [[nodiscard]] std::uint64_t cpu_faults() const { return cpu_totals_.front(); }
  [[nodiscard]] bool empty() const { return devices_.empty() && cpu_totals_ == CpuTotals{}; }
  // Events that should have had a duration and had none. They are in no row.
  [[nodiscard]] std::uint64_t untimed() const { return untimed_; }

 private:
  void add_to_row(std::uint32_t device, std::size_t row, const trace::UnifiedMemory& event);

  std::map<std::uint32_t, DeviceRows> devices_;
  CpuTotals cpu_totals_{};
  std::uint64_t untimed_ = 0;
};

}  // namespace gprof_lite::analysis
