#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "injector/cupti.h"
#include "trace/events.h"

namespace gprof_lite::injector {

enum class ApiRole : std::uint8_t {
  ordinary,
  hot_getter,  // a cheap query that programs call in loops; muted after too many calls
  hidden,      // never traced
  // These are watched from the first window or stream capture on, whatever is traced.
  launches_kernel,
  launches_graph,
  // Under --memory, these are watched from the start.
  allocates,
  frees,
  manages_memory,  // maps it, or changes what a pool has reserved
  // The rest are always watched.
  opens_window,
  closes_window,
  allocates_managed_memory,
  unloads_code,
  finds_kernel,  // by its name
  counts_devices,
  reaches_peers,  // after it, a process that sees one GPU may have peer copies
  begins_capture,
  ends_capture,
  adds_kernel_node,
  adds_condition,
  instantiates_graph,
  destroys_executable,
  removes_graph_node,  // or disables it
  updates_executable,
  subscription_check,  // we call it at exit to see that callbacks still come
};
inline constexpr std::size_t kApiRoles = static_cast<std::size_t>(ApiRole::subscription_check) + 1;

inline bool is_launch(ApiRole role) {
  return role == ApiRole::launches_kernel || role == ApiRole::launches_graph;
}
inline bool changes_graph(ApiRole role) {
  return role >= ApiRole::adds_kernel_node && role <= ApiRole::removes_graph_node;
}
inline bool is_about_memory(ApiRole role) {
  return role >= ApiRole::allocates && role <= ApiRole::manages_memory;
}
inline bool is_always_enabled(ApiRole role) { return role >= ApiRole::opens_window; }

inline CUpti_CallbackDomain callback_domain(trace::ApiLayer layer) {
  return layer == trace::ApiLayer::runtime ? CUPTI_CB_DOMAIN_RUNTIME_API
                                           : CUPTI_CB_DOMAIN_DRIVER_API;
}

// The functions that the loaded CUPTI knows, and the role of each. They are matched by name,
// so every version of a function is covered, also one that is newer than our headers.
class ApiTable {
 public:
  static constexpr std::uint16_t kMaxIds = 2048;
  static constexpr std::size_t kSlots = std::size_t{2} * kMaxIds;

  struct Entry {
    trace::ApiFunction function;
    std::string_view callback_name;
    ApiRole role;
  };

  explicit ApiTable(const Cupti& cupti);

  [[nodiscard]] ApiRole role(trace::ApiFunction function) const {
    return function.id < kMaxIds ? roles_[slot(function)] : ApiRole::ordinary;
  }
  // Whether tracing must not be switched during it. Those are the driver's functions, less the
  // ones that only wait or answer a question.
  [[nodiscard]] bool excludes_switch(trace::ApiFunction function) const {
    return function.id < kMaxIds && excludes_switch_[slot(function)];
  }
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }

  // The driver getters that a runtime getter calls. Once CUPTI stops reporting the outer call,
  // these look like the program's own, so they are muted with it.
  [[nodiscard]] std::vector<trace::ApiFunction> inner_getters(trace::ApiFunction getter) const;

  // A dense index below kSlots, for a function whose id is below kMaxIds.
  static std::size_t slot(trace::ApiFunction function) {
    return (std::size_t{function.id} * 2) + static_cast<std::size_t>(function.layer);
  }

 private:
  std::vector<Entry> entries_;
  std::array<ApiRole, kSlots> roles_{};
  std::array<bool, kSlots> excludes_switch_{};
};

}  // namespace gprof_lite::injector
