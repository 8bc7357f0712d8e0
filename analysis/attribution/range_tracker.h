// Pairs the starts and ends of NVTX ranges, and knows which are open on each thread. A range
// belongs to the thread that started it. It may end on another, so its end can arrive at any point
// among the events of its own thread, even before its start.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "analysis/attribution/limits.h"
#include "trace/events.h"

namespace gprof_lite::analysis::attribution {

// The listener's number for a range, such as one for each name.
using RangeId = std::uint32_t;

// One start of a range, and its end once that is known.
struct RangeInstance {
  std::optional<RangeId> range;  // none if it was refused or dropped
  std::uint32_t thread;
  std::uint32_t marker_id;
  std::uint64_t sequence;  // counts the starts, from 1
  trace::Nanoseconds start;
  std::optional<trace::Nanoseconds> end;
  bool active = true;  // until its thread's events pass its end

  [[nodiscard]] bool contains(trace::Nanoseconds time) const {
    return range && start <= time && (!end || time <= *end);
  }
};

// The instances that may contain a call, latest start first: a path in a tree that calls share.
// Check each with contains().
struct Scope {
  std::shared_ptr<const RangeInstance> instance;
  std::shared_ptr<Scope> parent;

  Scope(std::shared_ptr<const RangeInstance> innermost, std::shared_ptr<Scope> outer)
      : instance(std::move(innermost)), parent(std::move(outer)) {}
  ~Scope() {  // without recursion, as a path can be thousands long
    while (parent.use_count() == 1) parent = std::shared_ptr(std::move(parent->parent));
  }
};

class RangeListener {
 public:
  virtual ~RangeListener() = default;

  // Returning none or false, for lack of room, leaves the instance out from then on.
  virtual std::optional<RangeId> on_start(const trace::Marker& marker, std::string_view domain,
                                          std::uint64_t sequence) = 0;
  virtual bool on_end(RangeId id, const RangeInstance& instance, trace::Nanoseconds end) = 0;
  // The instance is left out from now on.
  virtual void on_drop(RangeId id, const RangeInstance& instance) = 0;
};

class RangeTracker {
 public:
  void add(const trace::Marker& marker, std::string_view domain, RangeListener& listener);
  // Retires the thread's instances that ended before `time`. Returns whether it has others.
  bool advance(std::uint32_t thread_id, trace::Nanoseconds time);
  // Null outside all ranges. Adds to `bytes` the memory that no earlier scope shares.
  std::shared_ptr<const Scope> scope(std::uint32_t thread_id, std::size_t& bytes);

  // Starts without an end, and ends without a start.
  [[nodiscard]] std::uint64_t unpaired() const {
    return unpaired_ + unended_.size() + early_ends_.size();
  }
  // Instances that were left out because too many were open. The listener counts its own refusals.
  [[nodiscard]] const Losses& left_out() const { return left_out_; }
  // Instances that ended, but were retired before their thread got that far.
  [[nodiscard]] std::uint64_t cut_short() const { return cut_short_; }

 private:
  struct Thread {
    // By start. Those that retire out of order stay until they are the majority.
    std::vector<std::shared_ptr<RangeInstance>> stack;
    std::size_t active = 0;
    std::size_t outermost = 0;     // no active instance has a lower index
    std::shared_ptr<Scope> scope;  // of the first `linked` instances; extended when a call needs it
    std::size_t linked = 0;
    // The active instances that have ended, by end and sequence.
    std::map<std::pair<trace::Nanoseconds, std::uint64_t>, RangeInstance*> ends;
  };

  void start(const trace::Marker& marker, std::string_view domain, RangeListener& listener);
  void end(const trace::Marker& marker, RangeListener& listener);
  void close(RangeInstance& instance, trace::Nanoseconds time, RangeListener& listener);
  void drop_outermost(Thread& thread, RangeListener& listener);
  void retire(Thread& thread, RangeInstance& instance);

  std::unordered_map<std::uint32_t, Thread> threads_;
  std::size_t active_ = 0;                                     // over all threads
  std::unordered_map<std::uint32_t, RangeInstance*> unended_;  // these two by marker id
  std::map<std::uint32_t, trace::Nanoseconds> early_ends_;
  std::uint64_t starts_ = 0;
  std::uint64_t unpaired_ = 0;
  Losses left_out_;
  std::uint64_t cut_short_ = 0;
};

}  // namespace gprof_lite::analysis::attribution
