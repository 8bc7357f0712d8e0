// What a rule is shown, and what it answers.
//
//   GPU    ──[ Work ]──── Gap ────[ Work ][ Work ]── Gap ──[ Work ]──
//   host   ──────[ wait ]  own code  [ launch ]────────[ copy ]──────
//
// The rules see each piece of work and each gap in turn, and claim the time that their fix would
// save. What one has claimed is gone for the next, so the estimates can be added up; and a rule
// about repetition claims nothing until it has seen some.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "analysis/advice/advice.h"
#include "analysis/advice/calls.h"
#include "analysis/advice/device_limits.h"

namespace gprof_lite::analysis::advice {

using trace::Nanoseconds;

// This much of a gap is the GPU's own and the cost of tracing, which no fix would save.
inline constexpr Nanoseconds kQueuedGap = 2'000;
// From this length on, a gap is more than the host's getting to its next launch.
inline constexpr Nanoseconds kLongGap = 200'000;

inline Nanoseconds less(Nanoseconds time, Nanoseconds part) { return time - std::min(time, part); }

// For a share from 0 to 1.
inline Nanoseconds share_of(Nanoseconds time, double share) {
  const double part = static_cast<double>(time) * share;
  return part < static_cast<double>(time) ? static_cast<Nanoseconds>(part) : time;
}

inline Nanoseconds claim_from(Nanoseconds& unclaimed, Nanoseconds wanted) {
  const Nanoseconds time = std::min(unclaimed, wanted);
  unclaimed -= time;
  return time;
}

// A kernel, copy or memset.
struct Work {
  std::variant<trace::DetailedKernel, trace::Copy, trace::Memset> event;
  trace::Span time;
  bool in_graph;
  std::string_view symbol;   // of a kernel; lasts as long as the replay
  const DeviceLimits* card;  // null if it is unknown
  // At first, the time for which it had its GPU to itself. Shortening the rest would gain nothing.
  Nanoseconds unclaimed;

  [[nodiscard]] const auto* kernel() const { return std::get_if<trace::DetailedKernel>(&event); }
  [[nodiscard]] const auto* copy() const { return std::get_if<trace::Copy>(&event); }
  Nanoseconds claim(Nanoseconds wanted = UINT64_MAX) { return claim_from(unclaimed, wanted); }
};

// The longest time within a gap for which the host kept to one activity.
struct Stretch {
  Nanoseconds length = 0;
  std::string_view call;  // that it was in; for its own code, the one before
};

// The time in which no GPU worked, before a piece of work. Between queued kernels it may be none.
struct Gap {
  const Work* before = nullptr;  // null at the start of a window
  const Work* after = nullptr;
  Nanoseconds length = 0;
  std::array<Nanoseconds, kActivities> unclaimed{};  // this and the next by the host's activity
  std::array<Stretch, kActivities> longest{};
  Nanoseconds longest_of_all = 0;
  std::string range;  // the NVTX range that was opened last, during that one
  // The explicit wait that returned in it, if one did, and whether results came back with that.
  Call wait{};
  bool got_results = false;

  [[nodiscard]] Nanoseconds left() const;
  Nanoseconds claim(Activity activity) {
    return std::exchange(unclaimed[static_cast<std::size_t>(activity)], 0);
  }
  Nanoseconds claim(Nanoseconds wanted);
};

inline Nanoseconds Gap::left() const {
  Nanoseconds total = 0;
  for (const Nanoseconds time : unclaimed) total += time;
  return total;
}

inline Nanoseconds Gap::claim(Nanoseconds wanted) {
  Nanoseconds total = 0;
  for (Nanoseconds& time : unclaimed) total += claim_from(time, wanted - total);
  return total;
}

class Rule {
 public:
  virtual ~Rule() = default;

  // Calls and gaps come in the order of time. Work comes once the next on its GPU has begun.
  virtual void on_call(const Call& /*call*/) {}
  virtual void on_gap(Gap& /*gap*/) {}
  virtual void on_work(Work& /*work*/) {}
  virtual void on_paging(const trace::UnifiedMemory& /*event*/) {}

  // Without the rule's name. None if the run does not have the fault.
  [[nodiscard]] virtual std::optional<Finding> finding() const = 0;
};

using Rules = std::vector<std::unique_ptr<Rule>>;

std::unique_ptr<Rule> slow_first_calls();
std::unique_ptr<Rule> allocation_in_loop();
std::unique_ptr<Rule> needless_sync();
std::unique_ptr<Rule> launch_bound();
std::unique_ptr<Rule> idle_gaps();
std::unique_ptr<Rule> unified_memory_faults();
std::unique_ptr<Rule> pageable_copies();
std::unique_ptr<Rule> tiny_copies();
std::unique_ptr<Rule> small_grid();
std::unique_ptr<Rule> low_occupancy();
std::unique_ptr<Rule> local_memory();

}  // namespace gprof_lite::analysis::advice
