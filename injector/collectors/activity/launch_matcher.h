#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <unordered_set>
#include <utility>

#include "trace/events.h"

namespace gprof_lite::injector {

// Checks that each launch that succeeded gets a record, by correlation id. On the sender thread.
class LaunchMatcher {
 public:
  // Launches in flight are far fewer. Past this many, the rest are only counted.
  static constexpr std::size_t kMaxPending = std::size_t{1} << 18;

  // Bursts have no launch callbacks, so there no record is expected, and none need be remembered.
  explicit LaunchMatcher(bool expects = true) : max_early_(expects ? kMaxEarly : 1) {}

  void expect(trace::CorrelationId launch);
  void add_kernel(trace::CorrelationId launch, const trace::Span& time);
  void add_copy(const trace::Span& time);

  // After a complete flush: reports the launches that have no record, and forgets them.
  std::optional<trace::Problem> take_missing();

  // Whether two launches have had the same id since the last call.
  bool take_repeat() { return std::exchange(saw_repeat_, false); }

  // From any thread.
  [[nodiscard]] bool saw_untimed() const { return saw_untimed_; }

 private:
  static constexpr std::size_t kMaxEarly = std::size_t{1} << 16;

  std::size_t max_early_;
  std::unordered_set<trace::CorrelationId> pending_;
  std::uint64_t overflow_ = 0;
  // A record can arrive before its launch returns. The ids of unexpected records are kept in two
  // generations, and the older one is dropped when the newer is full.
  std::unordered_set<trace::CorrelationId> early_;
  std::unordered_set<trace::CorrelationId> earlier_;
  trace::CorrelationId latest_kernel_ = 0;
  bool saw_any_ = false;
  bool saw_repeat_ = false;
  std::atomic<bool> saw_untimed_{false};
};

}  // namespace gprof_lite::injector
