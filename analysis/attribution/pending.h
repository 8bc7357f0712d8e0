// The tables in which a call and its GPU work wait for each other. Neither knows when the other has
// all arrived, so each evicts its oldest entries and can say whether that may have mattered.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <list>
#include <memory>
#include <optional>
#include <unordered_map>
#include <utility>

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
  bool by_autograd = false;

  [[nodiscard]] bool may_be_in_range() const { return scope || by_autograd; }
};

// The span of the correlation ids that a table has evicted. Ids wrap around.
class EvictedIds {
 public:
  void add(trace::CorrelationId id) {
    const std::int64_t ahead = latest_ ? static_cast<std::int32_t>(id - *latest_) : 0;
    span_ = ahead > 0 ? span_ + ahead : std::max(span_, -ahead);
    if (ahead >= 0) latest_ = id;
  }
  [[nodiscard]] bool may_include(trace::CorrelationId id) const {
    if (!latest_) return false;
    const auto behind = static_cast<std::int32_t>(*latest_ - id);
    return behind >= 0 && behind <= span_;
  }

 private:
  std::optional<trace::CorrelationId> latest_;
  std::int64_t span_ = 0;  // back to the earliest
};

class RecentCalls {
 public:
  RecentCalls(Limit limit, std::size_t max_bytes) : limit_(limit), max_bytes_(max_bytes) {}

  // Replaces any call with this id. `scope_bytes` is the memory that its scope shares with no
  // earlier call.
  void put(trace::CorrelationId id, Call call, std::size_t scope_bytes);
  // With `finishes`, no more work is expected of the call. It then stays only a short while, and
  // takes no room from the others.
  Call* find(trace::CorrelationId id, bool finishes = false);

  // Whether an unfinished call within a range may have had this id.
  [[nodiscard]] bool may_have_evicted(trace::CorrelationId id) const {
    return evicted_.may_include(id);
  }
  [[nodiscard]] Limit limit() const { return limit_; }

 private:
  struct Entry {
    Call call;
    trace::CorrelationId id;
    std::uint32_t bytes;
    bool finished = false;
  };
  using Position = std::list<Entry>::iterator;
  struct Queue {
    std::list<Entry> entries;  // oldest first
    std::size_t bytes = 0;
  };

  void erase(Position entry);

  Limit limit_;
  std::size_t max_bytes_;
  Queue waiting_;
  Queue finished_;
  std::unordered_map<trace::CorrelationId, Position> by_id_;
  EvictedIds evicted_;
};

// GPU work that arrived before its call.
class EarlyWork {
 public:
  // `lost_to` is the limit at which its call may have been evicted. Should the call still come, it
  // was not.
  void put(trace::CorrelationId id, const Sample& sample, std::optional<Limit> lost_to);

  // Calls visit(sample, lost_to) for the work with this id, and clears `lost_to`.
  template <class Visit>
  void claim(trace::CorrelationId id, const Visit& visit) {
    const auto latest = latest_.find(id);
    if (latest == latest_.end()) return;
    for (std::uint64_t index = latest->second; index >= first_;
         index = entries_[index - first_].previous) {
      Entry& entry = entries_[index - first_];
      visit(entry.sample, std::exchange(entry.lost_to, std::nullopt));
    }
  }

  [[nodiscard]] bool may_have_evicted(trace::CorrelationId id) const {
    return evicted_.may_include(id);
  }

 private:
  struct Entry {
    Sample sample;
    trace::CorrelationId id;
    std::optional<Limit> lost_to;
    std::uint64_t previous;  // the index of the entry before it with this id, or 0
  };

  std::deque<Entry> entries_;
  std::uint64_t first_ = 1;  // the index of the oldest entry
  std::unordered_map<trace::CorrelationId, std::uint64_t> latest_;
  EvictedIds evicted_;
};

}  // namespace gprof_lite::analysis::attribution
