#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <unordered_set>
#include <utility>

#include "trace/events.h"

namespace gprof_lite::injector {

// Checks that each launch that succeeded gets a record, by correlation id. On the courier's thread.
class LaunchLedger {
 public:
  // Launches in flight are far fewer. Past this many, the rest are only counted.
  static constexpr std::size_t kMaxAwaited = std::size_t{1} << 18;

  void expect(trace::CorrelationId launch);
  void note_kernel(trace::CorrelationId launch, const trace::Span& time);
  void note_copy(const trace::Span& time);

  // Once CUPTI has delivered all that it has: tells of the launches without a record, and forgets
  // them.
  std::optional<trace::Problem> settle();

  // Whether two launches had one id, which only the first call after that says.
  bool take_repeat() { return std::exchange(saw_repeat_, false); }

  // From any thread.
  [[nodiscard]] bool saw_untimed() const { return saw_untimed_; }

 private:
  static constexpr std::size_t kMaxEarly = std::size_t{1} << 16;

  std::unordered_set<trace::CorrelationId> awaited_;
  std::uint64_t only_counted_ = 0;
  // A record can overtake the return of its launch. Those of kernels that were not awaited are kept
  // until two sets have filled.
  std::unordered_set<trace::CorrelationId> early_;
  std::unordered_set<trace::CorrelationId> earlier_;
  trace::CorrelationId latest_kernel_ = 0;
  bool saw_any_ = false;
  bool saw_repeat_ = false;
  std::atomic<bool> saw_untimed_{false};
};

}  // namespace gprof_lite::injector
