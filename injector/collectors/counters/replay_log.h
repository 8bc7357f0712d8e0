#pragma once

#include <atomic>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "injector/collectors/context.h"
#include "injector/collectors/counters/selector.h"

namespace gprof_lite::injector::counters {

struct Launch {
  std::string symbol;
  trace::Queue queue;
  trace::CorrelationId correlation;
};

// Turns the results of launches into events, and joins a replayed kernel's record with its time,
// in whichever order they arrive. On the sender thread, except on_pass().
class ReplayLog {
 public:
  ReplayLog(Selector& selector, const CollectorContext& context)
      : selector_(selector), context_(context) {}

  static void announce(const Description& counter, EventQueue& events);
  void skip(const Launch& launch, trace::SkipKind kind, const std::string& detail,
            EventQueue& events);

  // begin() comes before the launch, and one of the next two after it. CUPTI will save and restore
  // up to `saved_bytes` for each pass.
  void begin(const Launch& launch, std::uint64_t saved_bytes, EventQueue& events);
  void finish(const Launch& launch, trace::Span time, const std::vector<Reading>& readings,
              EventQueue& events);
  void forget(trace::CorrelationId launch);
  void on_pass() { pass_began_ = Clock::now(); }

  // For each kernel's record. False if it is not a replayed kernel's, and so left to the caller.
  bool hold(const CUpti_ActivityKernel9& record, EventQueue& events);

  // Reports the skipped launches, and a replay that is slow.
  void send(EventQueue& events);
  // The process is exiting, perhaps during a replay.
  void interrupt(EventQueue& events);

 private:
  struct Replay {
    std::optional<trace::Span> time;
    std::optional<CUpti_ActivityKernel9> record;
  };

  void send_if_complete(trace::CorrelationId launch, EventQueue& events);

  Selector& selector_;
  const CollectorContext& context_;
  std::map<trace::CorrelationId, Replay> replays_;
  std::optional<Launch> running_;
  std::atomic<Clock::time_point> pass_began_;
  std::chrono::seconds slow_pass_{};
  std::set<std::string> reported_slow_;
  bool reported_large_ = false;
  using SkipKey = std::tuple<std::uint32_t, trace::NameId, trace::NameId, trace::SkipKind>;
  std::map<SkipKey, std::uint64_t> skips_;
};

}  // namespace gprof_lite::injector::counters
