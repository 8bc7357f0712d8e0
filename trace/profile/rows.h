// The rows of a profile's tables, for the reader and the writer alike.
//
// Most events are their own row: their fields() names the columns. This file has the rest: rows of
// nvprof's with extra columns, and rows that are not events. In a row, a NameId holds a StringId.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <variant>
#include <vector>

#include "trace/event_types.h"

namespace gprof_lite::trace::profile {

using StringId = std::uint32_t;  // a key of StringTable
inline constexpr StringId kNoString = 0;

// An event whose text is in StringTable.
template <class Event>
struct WithStringId : Event {
  StringId string;

  void fields(auto&& visit) {
    Event::fields([&]<class Field>(std::string_view column, Field& field, Constraint constraint) {
      if constexpr (std::is_same_v<Field, std::string_view>) {
        visit(column, string, constraint);
      } else {
        visit(column, field, constraint);
      }
    });
  }
};

template <class Event>
using RowOf = std::conditional_t<HasText<Event>, WithStringId<Event>, Event>;

// Whether each field has a column, so that the event can be saved and loaded without a mapping.
template <class Event>
constexpr bool has_all_columns() {
  bool all = true;
  Event().fields([&all](std::string_view /*column*/, const auto& /*field*/, Constraint constraint) {
    all = all && constraint.column != Constraint::Column::none;
  });
  return all;
}

// In the order of OpenAccTable.
inline constexpr std::array<std::string_view, 3> kOpenAccTables = {"OPENACC_DATA", "OPENACC_LAUNCH",
                                                                   "OPENACC_OTHER"};

struct KernelRow : DetailedKernel {
  std::uint32_t narrow_local_bytes_total;  // the older column

  void fields(auto&& visit) {
    DetailedKernel::fields(visit);
    visit("localMemoryTotal", narrow_local_bytes_total, as::kOptional);
  }
};

// One that another kernel launched. Only nvprof saves these.
struct ChildKernelRow : DetailedKernel {
  void fields(auto&& visit) { Kernel::fields(visit); }
};

struct ApiRow : ApiCall {
  std::uint32_t pid;
  std::int32_t signed_thread;  // as nvprof stores it and its clients expect

  void fields(auto&& visit) {
    ApiCall::fields(visit);
    visit("processId", pid, as::kValue);
    visit("threadId", signed_thread, as::kValue);
  }
};

struct MarkerRow : RowOf<Marker> {
  // By MarkerKind, its bit of `flags`. CUPTI may set others, for synchronisation objects.
  static constexpr std::array<std::uint32_t, 3> kFlags = {1, 2, 4};

  std::uint32_t flags;
  std::array<std::uint32_t, 3> object;  // (pid, thread, anything)

  void fields(auto&& visit) {
    visit("flags", flags, as::kValue);
    RowOf<Marker>::fields(visit);
    visit("objectId", object, as::kValue);
  }
};

struct UnifiedMemoryRow : UnifiedMemory {
  std::uint32_t pid;

  void fields(auto&& visit) {
    UnifiedMemory::fields(visit);
    visit("processId", pid, as::kOptional);
  }
};

// MEMORY2: one allocation or one release.
struct MemoryOperationRow : Allocation {
  static constexpr std::uint32_t kAllocation = 1;
  static constexpr std::uint32_t kRelease = 2;

  std::uint32_t operation;
  std::uint32_t pid;

  void fields(auto&& visit) {
    visit("memoryOperationType", operation, as::kValue);
    Allocation::fields(visit);
    visit("processId", pid, as::kOptional);
  }
};

// MEMORY: the lifetime of a block. A time is 0 if it was not seen.
struct MemoryRow {
  Span time;
  std::uint64_t address;
  std::uint64_t bytes;
  MemoryKind memory;
  std::uint32_t pid;
  std::uint32_t device;
  std::uint32_t context;

  void fields(auto&& visit) {
    visit("memoryKind", memory, as::kValue);
    visit("address", address, as::kValue);
    visit("bytes", bytes, as::kAmount);
    time.fields(visit);
    visit("processId", pid, as::kOptional);
    visit("deviceId", device, as::kValue);
    visit("contextId", context, as::kValue);
  }
};

// PROBLEM holds Problems and ProcessStates. Its `kind` is an index into this list, so only append.
using StoredKind = std::variant<ProblemKind, StateKind>;
// clang-format off
inline constexpr StoredKind kStoredKinds[] = {
    ProblemKind::cupti_missing, ProblemKind::cupti_failed, ProblemKind::unified_memory_unavailable,
    ProblemKind::records_dropped, ProblemKind::flush_timed_out, ProblemKind::cut_off,
    ProblemKind::still_running, ProblemKind::bad_data, ProblemKind::window_overrun,
    ProblemKind::damaged_profile, ProblemKind::not_shown, ProblemKind::cupti_mismatch,
    ProblemKind::profiler_conflict, ProblemKind::no_gpu_records, ProblemKind::kernels_missing,
    ProblemKind::graph_lower_bound, StateKind::bystander, StateKind::within_delay,
    StateKind::after_duration, StateKind::replayed, ProblemKind::slow_replay,
    ProblemKind::unfinished_profile, ProblemKind::large_replay, ProblemKind::child_kernels,
    ProblemKind::kernel_names_uncertain, ProblemKind::clock_stepped, ProblemKind::proton_loaded,
    ProblemKind::unknown_interpreter, ProblemKind::sampling_limited, ProblemKind::stacks_limited,
    ProblemKind::memory_limited, ProblemKind::threads_before_cupy,
    ProblemKind::gpu_sampling_denied, ProblemKind::gpu_sampling_failed,
    ProblemKind::gpu_samples_lost, ProblemKind::lines_limited, ProblemKind::sensors_unavailable,
    StateKind::samples_lines, StateKind::samples_utilization, ProblemKind::topology_unavailable,
    ProblemKind::graph_times_uncertain, ProblemKind::bursts_blocked,
    ProblemKind::first_launches_skipped, ProblemKind::conditions_overcounted};
// clang-format on
static_assert(std::size(kStoredKinds) == static_cast<std::size_t>(last_of(ProblemKind{})) + 1 +
                                             static_cast<std::size_t>(last_of(StateKind{})) + 1);

struct ProblemRow {
  std::uint32_t kind;
  std::uint64_t count;
  StringId text;

  void fields(auto&& visit) {
    visit("kind", kind, as::kValue);
    visit("count", count, as::kValue);
    visit("text", text, as::kValue);
  }
};

struct PlaceholderRow {
  std::uint32_t device;

  void fields(auto&& visit) { visit("id", device, as::kDevice); }
};

struct VersionRow {
  std::int64_t version;

  void fields(auto&& visit) { visit("version", version, as::kValue); }
};

struct ColumnUse {
  std::string_view name;
  Constraint::Column presence;
  bool is_array;
  bool is_real;
};

template <class Row>
std::vector<ColumnUse> columns_of() {
  std::vector<ColumnUse> uses;
  Row().fields([&]<class Field>(std::string_view name, Field& /*field*/, Constraint constraint) {
    uses.push_back(
        {name, constraint.column, std::is_class_v<Field>, std::is_same_v<Field, double>});
  });
  return uses;
}

}  // namespace gprof_lite::trace::profile
