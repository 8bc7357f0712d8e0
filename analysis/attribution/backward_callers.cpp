#include "analysis/attribution/backward_callers.h"

#include <algorithm>
#include <utility>

namespace gprof_lite::analysis::attribution {
namespace {

// Less than it takes to hand work to another thread, and for that to make a CUDA call.
constexpr trace::Nanoseconds kMinPause = 10'000;
// A thread that stopped launching this long before another did is not the caller.
constexpr trace::Nanoseconds kLately = 10'000'000'000;
constexpr std::size_t kMaxLaunchers = 16;
// Over all of them. Until an autograd thread is known, they only have to outlast the few
// milliseconds by which its name can come late.
constexpr std::size_t kMaxPauses = 65'536;
constexpr std::size_t kMaxEarlyPauses = 2048;

bool is_in_range(const Scope* scope, trace::Nanoseconds time) {
  while (scope != nullptr && !scope->instance->contains(time)) scope = scope->parent.get();
  return scope != nullptr;
}

}  // namespace

void BackwardCallers::add(const trace::ObjectName& name) {
  if (name.kind == trace::ObjectKind::thread && name.text.starts_with("pt_autograd_"))
    autograd_.insert(name.id[1]);
}

BackwardCallers::Launcher* BackwardCallers::find(std::uint32_t thread) {
  const auto found = std::ranges::find(launchers_, thread, &Launcher::thread);
  return found != launchers_.end() ? &*found : nullptr;
}

void BackwardCallers::on_event(std::uint32_t thread, trace::Nanoseconds time, RangeTracker& ranges,
                               std::size_t& bytes) {
  Launcher* launcher = find(thread);
  if (launcher == nullptr || time <= launcher->last_event) return;
  const trace::Span pause{std::exchange(launcher->last_event, time), time};
  if (pause.duration() < kMinPause) return;
  std::shared_ptr<const Scope> scope = ranges.scope(thread, bytes);
  if (!scope) return;
  std::deque<Pause>& pauses = launcher->pauses;
  const std::size_t limit = (autograd_.empty() ? kMaxEarlyPauses : kMaxPauses) / launchers_.size();
  for (; pauses.size() >= limit; pauses.pop_front())
    launcher->evicted_until = pauses.front().time.end;
  pauses.push_back({pause, std::move(scope)});
}

void BackwardCallers::on_kernel_launch(std::uint32_t thread, trace::Nanoseconds time) {
  if (Launcher* known = find(thread)) {
    known->last_launch = time;
  } else if (!is_autograd(thread)) {
    if (launchers_.size() == kMaxLaunchers)
      launchers_.erase(std::ranges::min_element(launchers_, {}, &Launcher::last_launch));
    launchers_.push_back({thread, time, time, time});
  }
}

std::optional<BackwardCallers::Caller> BackwardCallers::caller_at(trace::Nanoseconds time,
                                                                  RangeTracker& ranges) const {
  std::optional<trace::Nanoseconds> latest;
  for (const Launcher& launcher : launchers_) {
    if (launcher.first_launch <= time)
      latest = std::max(latest.value_or(0), std::min(launcher.last_launch, time));
  }
  if (!latest) return has_ranges_ ? std::nullopt : std::optional(Caller{});
  std::optional<Caller> found;
  for (const Launcher& launcher : launchers_) {
    if (launcher.first_launch > time || launcher.last_launch + kLately < *latest) continue;
    std::optional<Caller> candidate = as_caller(launcher, time, ranges);
    if (!candidate || (found && (found->scope || candidate->scope))) return std::nullopt;
    found = std::move(candidate);
  }
  return found;
}

std::optional<BackwardCallers::Caller> BackwardCallers::as_caller(const Launcher& launcher,
                                                                  trace::Nanoseconds time,
                                                                  RangeTracker& ranges) {
  if (time < launcher.evicted_until) return std::nullopt;
  std::shared_ptr<const Scope> scope;
  if (std::size_t bytes = 0; time >= launcher.last_event) {
    scope = ranges.scope(launcher.thread, bytes);
  } else {
    const auto pause = std::ranges::upper_bound(launcher.pauses, time, {},
                                                [](const Pause& each) { return each.time.end; });
    if (pause != launcher.pauses.end() && pause->time.start <= time) scope = pause->scope;
  }
  return Caller{launcher.thread, is_in_range(scope.get(), time) ? scope : nullptr};
}

}  // namespace gprof_lite::analysis::attribution
