// The tables in which a call and its GPU work wait for each other. Neither knows when the other has
// all come, so each forgets its oldest entries and can say whether that may have mattered.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "analysis/nvtx/ranges.h"

namespace gprof_lite::analysis::nvtx {

// One start of a range, and its end once that is known.
struct Instance {
  Range* range;  // null if it went over a limit
  std::uint32_t thread;
  std::uint32_t id;
  trace::Nanoseconds start;
  std::optional<trace::Nanoseconds> end;
  Tallies work;      // kept apart until the end comes, since a range that never ends owns nothing
  std::string name;  // from Ranges::hold_name(), until the end comes

  [[nodiscard]] bool contains(trace::Nanoseconds time) const {
    return range != nullptr && start <= time && (!end || time <= *end);
  }
};

// The instances that may contain a call, outermost first.
using Scope = std::vector<std::shared_ptr<Instance>>;

struct Call {
  trace::Span time;
  Operation operation;
  std::shared_ptr<const Scope> scope;  // null outside all ranges
  bool counted = false;
};

// The latest correlation id that a table has forgotten. Ids wrap around.
class Forgotten {
 public:
  void add(trace::CorrelationId id) {
    if (!may_include(id)) latest_ = id;
  }
  [[nodiscard]] bool may_include(trace::CorrelationId id) const {
    return latest_ && static_cast<std::int32_t>(id - *latest_) <= 0;
  }

 private:
  std::optional<trace::CorrelationId> latest_;
};

class RecentCalls {
 public:
  explicit RecentCalls(std::size_t most_bytes) : most_bytes_(most_bytes) {}

  // Replaces any call with this id. `scope_bytes` is what its scope keeps alive, if it is the first
  // call to have that scope.
  void put(trace::CorrelationId id, Call call, std::size_t scope_bytes);
  Call* find(trace::CorrelationId id);

  // Whether a call within a range may have had this id.
  [[nodiscard]] bool may_have_lost(trace::CorrelationId id) const {
    return forgotten_.may_include(id);
  }

 private:
  struct Arrival {
    trace::CorrelationId id;
    std::uint32_t bytes;
  };

  std::size_t most_bytes_;
  std::size_t bytes_ = 0;
  std::unordered_map<trace::CorrelationId, Call> calls_;
  std::deque<Arrival> arrivals_;
  Forgotten forgotten_;
};

// GPU work that came before its call.
class EarlyWork {
 public:
  static constexpr std::size_t kMaxOperations = 131'072;

  void put(trace::CorrelationId id, const Sample& sample);

  template <class Visit>
  void for_each(trace::CorrelationId id, const Visit& visit) const {
    const auto latest = latest_.find(id);
    if (latest == latest_.end()) return;
    for (std::uint64_t place = latest->second; place >= first_;
         place = entries_[place - first_].previous) {
      visit(entries_[place - first_].sample);
    }
  }

  [[nodiscard]] bool may_have_lost(trace::CorrelationId id) const {
    return forgotten_.may_include(id);
  }

 private:
  struct Entry {
    Sample sample;
    trace::CorrelationId id;
    std::uint64_t previous;  // the place of the entry before it with this id, or 0
  };

  std::deque<Entry> entries_;
  std::uint64_t first_ = 1;  // the place of the oldest entry
  std::unordered_map<trace::CorrelationId, std::uint64_t> latest_;
  Forgotten forgotten_;
};

}  // namespace gprof_lite::analysis::nvtx
