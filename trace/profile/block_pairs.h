#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <utility>

#include "trace/events.h"

namespace gprof_lite::trace::profile {

// Pairs each allocation with its release, as nvprof's table MEMORY has them. CUPTI delivers each
// thread's records apart, so they wait here to be put in the order of their times.
class BlockPairs {
 public:
  // Takes either event of a block, and its life. A time is 0 if that event is missing.
  using Emit = std::function<void(const Allocation&, Span)>;
  explicit BlockPairs(Emit emit) : emit_(std::move(emit)) {}

  void add(const Allocation& event) {
    waiting_.emplace(event.time, event);
    if (waiting_.size() > kMaxWaiting) pair_oldest();
  }

  void finish() {
    while (!waiting_.empty()) pair_oldest();
    for (const auto& [address, block] : unfreed_) emit_(block, {block.time, 0});
  }

 private:
  static constexpr std::size_t kMaxWaiting = 32'768;
  // Past this many blocks in use, a block's two events stay apart.
  static constexpr std::size_t kMaxUnfreed = 100'000;

  void pair_oldest() {
    const Allocation event = waiting_.extract(waiting_.begin()).mapped();
    const bool freed = event.freed != 0;
    const auto earlier = unfreed_.find(event.address);
    const bool is_late = earlier != unfreed_.end() && event.time < earlier->second.time;
    if (earlier != unfreed_.end() && !is_late) {
      emit_(earlier->second, {earlier->second.time, freed ? event.time : 0});
      unfreed_.erase(earlier);
      if (freed) return;
    }
    if (freed || is_late || unfreed_.size() == kMaxUnfreed) {
      emit_(event, freed ? Span{0, event.time} : Span{event.time, 0});
    } else {
      unfreed_.emplace(event.address, event);
    }
  }

  Emit emit_;
  std::multimap<Nanoseconds, Allocation> waiting_;
  std::map<std::uint64_t, Allocation> unfreed_;  // by address
};

}  // namespace gprof_lite::trace::profile
