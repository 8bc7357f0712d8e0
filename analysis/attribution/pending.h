// The tables in which a call and its GPU work wait for each other. Neither knows when the other has
// all arrived, so each evicts its oldest entries and can say whether that may have mattered.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <unordered_map>

#include "analysis/attribution/range_tracker.h"
#include "analysis/summary/tally.h"

namespace gprof_lite::analysis::attribution {

// An API call that queued GPU work.
struct Call {
  trace::Span time;
  trace::ApiFunction function;
  std::uint32_t thread;
  std::shared_ptr<const Scope> scope;  // null outside all ranges
  bool has_timed_work = false;
};

// The latest correlation id that a table has evicted. Ids wrap around.
class EvictedIds {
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
  explicit RecentCalls(std::size_t max_bytes) : max_bytes_(max_bytes) {}

  // Replaces any call with this id. `scope_bytes` is the memory that its scope shares with no
  // earlier call.
  void put(trace::CorrelationId id, Call call, std::size_t scope_bytes);
  Call* find(trace::CorrelationId id);

  // Whether a call within a range may have had this id.
  [[nodiscard]] bool may_have_evicted(trace::CorrelationId id) const {
    return evicted_.may_include(id);
  }

 private:
  struct Arrival {
    trace::CorrelationId id;
    std::uint32_t bytes;
  };

  std::size_t max_bytes_;
  std::size_t bytes_ = 0;
  std::unordered_map<trace::CorrelationId, Call> calls_;
  std::deque<Arrival> arrivals_;
  EvictedIds evicted_;
};

// GPU work that arrived before its call.
class EarlyWork {
 public:
  static constexpr std::size_t kMaxOperations = 131'072;

  void put(trace::CorrelationId id, const Sample& sample);

  template <class Visit>
  void for_each(trace::CorrelationId id, const Visit& visit) const {
    const auto latest = latest_.find(id);
    if (latest == latest_.end()) return;
    for (std::uint64_t index = latest->second; index >= first_;
         index = entries_[index - first_].previous) {
      visit(entries_[index - first_].sample);
    }
  }

  [[nodiscard]] bool may_have_evicted(trace::CorrelationId id) const {
    return evicted_.may_include(id);
  }

 private:
  struct Entry {
    Sample sample;
    trace::CorrelationId id;
    std::uint64_t previous;  // the index of the entry before it with this id, or 0
  };

  std::deque<Entry> entries_;
  std::uint64_t first_ = 1;  // the index of the oldest entry
  std::unordered_map<trace::CorrelationId, std::uint64_t> latest_;
  EvictedIds evicted_;
};

}  // namespace gprof_lite::analysis::attribution
