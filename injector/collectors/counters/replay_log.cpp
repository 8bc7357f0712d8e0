#include "injector/collectors/counters/replay_log.h"

#include <utility>

namespace gprof_lite::injector::counters {
namespace {

// A pass that takes longer may be waiting for work that cannot start before it ends.
constexpr std::chrono::seconds kSlowPass{5};
// Saving and restoring memory may take this much longer, if the copy has to go to the host.
constexpr std::uint64_t kBytesPerSecond = std::uint64_t{1} << 30;
constexpr std::uint64_t kLargeSave = std::uint64_t{2} << 30;

}  // namespace

void ReplayLog::announce(const Description& counter, EventQueue& events) {
  events.add_essential(trace::Counter{
      counter.id, events.intern(counter.wanted.name), events.intern_unless_empty(counter.label),
      events.intern_unless_empty(counter.dimension), counter.wanted.kind, counter.unit});
}

void ReplayLog::skip(const Launch& launch, trace::SkipKind kind, const std::string& detail,
                     EventQueue& events) {
  ++skips_[{launch.queue.device, events.intern(launch.symbol), events.intern_unless_empty(detail),
            kind}];
}

void ReplayLog::begin(const Launch& launch, std::uint64_t saved_bytes, EventQueue& events) {
  slow_pass_ = kSlowPass + std::chrono::seconds(saved_bytes / kBytesPerSecond);
  if (saved_bytes >= kLargeSave && !std::exchange(reported_large_, true))
    events.add_essential(trace::Problem{saved_bytes, "", trace::ProblemKind::large_replay});
  replays_[launch.correlation] = {};
  running_ = launch;
}

void ReplayLog::finish(const Launch& launch, trace::Span time, const std::vector<Reading>& readings,
                       EventQueue& events) {
  running_.reset();
  const trace::NameId kernel = events.intern(launch.symbol);
  for (const Reading& reading : readings) {
    events.add(trace::CounterValue{launch.queue, launch.correlation, kernel, reading.counter,
                                   time.timed() ? time.duration() : 0, reading.value,
                                   events.intern_unless_empty(reading.reason)});
  }
  replays_[launch.correlation].time = time;
  send_if_complete(launch.correlation, events);
}

void ReplayLog::forget(trace::CorrelationId launch) {
  running_.reset();
  replays_.erase(launch);
}

bool ReplayLog::hold(const CUpti_ActivityKernel9& record, EventQueue& events) {
  const trace::CorrelationId launch = record.correlationId;
  if (const auto replay = replays_.find(launch); replay != replays_.end()) {
    replay->second.record = record;
    send_if_complete(launch, events);
    return true;
  }
  if (record.graphId != 0 && record.name != nullptr) {
    const Launch node{record.name, {record.deviceId, record.contextId, record.streamId}};
    if (selector_.may_choose(node.symbol, node.queue)) {
      skip(node, trace::SkipKind::in_graph, "", events);
    }
  }
  return false;
}

void ReplayLog::send_if_complete(trace::CorrelationId launch, EventQueue& events) {
  auto& [time, record] = replays_.at(launch);
  if (!time || !record) return;
  if (time->timed()) {
    record->start = time->start;
    record->end = record->completed = time->end;
  }
  context_.decode_activity(reinterpret_cast<const CUpti_Activity&>(*record), events);
  replays_.erase(launch);
}

void ReplayLog::send(EventQueue& events) {
  for (const auto& [key, count] : skips_) {
    const auto& [device, kernel, detail, kind] = key;
    events.add(trace::Uncounted{count, device, kernel, detail, kind});
  }
  skips_.clear();
  if (running_ && Clock::now() - pass_began_.load() > slow_pass_ &&
      reported_slow_.insert(running_->symbol).second) {
    events.add_essential(trace::Problem{static_cast<std::uint64_t>(slow_pass_.count()),
                                        running_->symbol, trace::ProblemKind::slow_replay});
  }
}

void ReplayLog::interrupt(EventQueue& events) {
  if (running_) skip(*running_, trace::SkipKind::interrupted, "", events);
  running_.reset();
}

}  // namespace gprof_lite::injector::counters
