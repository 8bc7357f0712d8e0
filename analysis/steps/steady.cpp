#include "analysis/steps/steady.h"

#include <algorithm>
#include <optional>
#include <unordered_set>

#include "trace/event_types.h"

namespace gprof_lite::analysis::steps {
namespace {

struct Interval {
  trace::Span time;
  std::optional<trace::CorrelationId> last_before;  // the call that queued the work before it
};

class LastWorkBefore final : public trace::EventSink {
 public:
  explicit LastWorkBefore(std::vector<Interval>& intervals) : intervals_(intervals) {}

  using EventSink::add;
  void add(const trace::Kernel& kernel) override { add_work(kernel); }
  void add(const trace::Copy& copy) override { add_work(copy); }
  void add(const trace::Memset& memset) override { add_work(memset); }

 private:
  void add_work(const auto& work) {
    const auto next = std::ranges::lower_bound(
        intervals_, work.time.end, {}, [](const Interval& each) { return each.time.start; });
    if (next != intervals_.end() && next->time.start == work.time.end)
      next->last_before = work.correlation;
  }

  std::vector<Interval>& intervals_;
};

class SteadyFilter final : public trace::EventSink {
 public:
  SteadyFilter(const std::vector<Interval>& intervals, trace::EventSink& out)
      : intervals_(intervals), out_(out) {}

#define GPROF_LITE_ADD(Event, ...) \
  void add(const trace::Event& event) override { filter(event); }
  GPROF_LITE_EVENTS(GPROF_LITE_ADD)
#undef GPROF_LITE_ADD

 private:
  static Nanoseconds start_of(Nanoseconds time) { return time; }
  static Nanoseconds start_of(trace::Span time) { return time.start; }

  template <class Event>
  void filter(const Event& event) {
    constexpr trace::Phase kPhase = trace::EventType<Event>::kPhase;
    if constexpr (kPhase == trace::Phase::by_time) {
      advance(start_of(event.time));
      if (!keeps(event)) return;
    } else if constexpr (kPhase == trace::Phase::trailer || kPhase == trace::Phase::end) {
      advance(UINT64_MAX);
    }
    out_.add(event);
  }

  void advance(Nanoseconds time) {
    while (at_ < intervals_.size()) {
      const trace::Span next = intervals_[at_].time;
      if (time < (is_open_ ? next.end : next.start)) return;
      out_.add(is_open_ ? trace::Window{next.end, 0}
                        : trace::Window{next.start, trace::Window::kOpened});
      is_open_ = !is_open_;
      if (!is_open_) ++at_;
    }
  }

  [[nodiscard]] bool host_is_in() const { return is_open_ || host_reached_ > at_; }
  [[nodiscard]] bool ends_inside(trace::Span time) const {
    return is_open_ || (at_ < intervals_.size() && time.end > intervals_[at_].time.start);
  }

  static bool keeps(const trace::Window& /*window*/) { return false; }
  static bool keeps(const trace::GraphNode& /*node*/) { return true; }
  bool keeps(const trace::OpenAcc& /*event*/) { return host_is_in(); }
  bool keeps(const trace::OpenMp& /*event*/) { return host_is_in(); }

  bool keeps(const trace::ApiCall& call) {
    const bool is_kept = host_is_in();
    for (std::size_t next = std::max(at_, host_reached_);
         next < std::min(at_ + 2, intervals_.size()); ++next) {
      if (intervals_[next].last_before == call.correlation) host_reached_ = next + 1;
    }
    return is_kept;
  }

  bool keeps(const trace::Marker& marker) {
    if (marker.kind == trace::MarkerKind::range_end) return open_ranges_.erase(marker.id) != 0;
    if (marker.kind == trace::MarkerKind::range_start && host_is_in())
      open_ranges_.insert(marker.id);
    return host_is_in();
  }

  template <class Event>
  bool keeps(const Event& event) {
    if constexpr (requires { event.queue, event.time.end; }) {
      return !event.time.timed() || ends_inside(event.time);
    } else {
      return is_open_;
    }
  }

  const std::vector<Interval>& intervals_;
  trace::EventSink& out_;
  std::size_t at_ = 0;  // the interval that is open, or else the next
  bool is_open_ = false;
  std::size_t host_reached_ = 0;  // the number of intervals whose calls it has begun
  std::unordered_set<std::uint32_t> open_ranges_;
};

class SteadySource final : public trace::EventSource {
 public:
  SteadySource(std::shared_ptr<trace::EventSource> events, const Steps& steps)
      : events_(std::move(events)) {
    for (const trace::Span time : steps.intervals) intervals_.push_back({time});
    LastWorkBefore sink(intervals_);
    events_->replay_only(trace::kGpuWork, sink);
  }

  void replay(trace::EventSink& sink) override {
    SteadyFilter filter(intervals_, sink);
    events_->replay(filter);
  }

 private:
  std::shared_ptr<trace::EventSource> events_;
  std::vector<Interval> intervals_;
};

}  // namespace

std::shared_ptr<trace::EventSource> only_steady(std::shared_ptr<trace::EventSource> events,
                                                const Steps& steps) {
  return std::make_shared<SteadySource>(std::move(events), steps);
}

}  // namespace gprof_lite::analysis::steps
