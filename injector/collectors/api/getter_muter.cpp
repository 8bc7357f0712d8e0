#include "injector/collectors/api/getter_muter.h"

#include <utility>

#include "trace/settings.h"

namespace gprof_lite::injector {
namespace {

// How long one thread must be a getter's only caller: this many calls, and then long enough for
// other threads that were waiting for a lock to appear. PyTorch's two threads alternate at longer
// intervals than both.
constexpr std::uint32_t kStreak = 50;
constexpr std::chrono::microseconds kWait{250};

constexpr auto kRelaxed = std::memory_order_relaxed;

}  // namespace

GetterMuter::GetterMuter(const ApiTable& table, bool mutes, std::mutex& lock, Switch set_callback)
    : lock_(lock), set_callback_(std::move(set_callback)) {
  for (const ApiTable::Entry& entry : table.entries()) {
    if (entry.role != ApiRole::hot_getter || !mutes) continue;
    getters_.emplace_back().function = entry.function;
    in_slot_[ApiTable::slot(entry.function)] = &getters_.back();
  }
  for (Getter& outer : getters_) {
    for (const trace::ApiFunction inner : table.inner_getters(outer.function)) {
      outer.inner.push_back(find(inner));
    }
  }
}

bool GetterMuter::on_getter_callback(Getter& getter, bool entering) noexcept {
  const bool muted = getter.muted.load(std::memory_order_acquire);
  if (!entering) {
    // A callback that is enabled during a call gives an exit with no entry.
    std::uint32_t inside = getter.inside;
    while (inside > 0 && !getter.inside.compare_exchange_weak(inside, inside - 1)) {
    }
    return muted;
  }
  const bool alone = ++getter.inside == 1;
  if (getter.disabled) {
    const std::scoped_lock lock(lock_);
    if (getter.disabled.exchange(false)) set_callback_(getter.function, true);
  }
  const pthread_t thread = pthread_self();
  const bool same = getter.last_thread.exchange(thread, kRelaxed) == thread;
  const std::uint32_t streak = alone && same ? getter.streak.load(kRelaxed) + 1 : 0;
  getter.streak.store(streak, kRelaxed);
  if (streak == kStreak) getter.may_disable_at.store(Clock::now() + kWait, kRelaxed);
  if (muted && streak >= kStreak) any_to_disable_.store(true, kRelaxed);
  return muted;
}

bool GetterMuter::count(trace::ApiFunction function) noexcept {
  Getter* getter = find(function);
  if (getter == nullptr) {
    if (any_to_disable_.load(kRelaxed)) disable_callbacks();
    return false;
  }
  if (getter->calls.fetch_add(1, kRelaxed) < trace::kCallsBeforeMuting) return false;
  for (Getter* inner : getter->inner) inner->muted = true;
  getter->muted = true;
  return true;
}

void GetterMuter::disable_callbacks() noexcept {
  any_to_disable_.store(false, kRelaxed);
  const pthread_t thread = pthread_self();
  const Clock::time_point now = Clock::now();
  for (Getter& getter : getters_) {
    const bool only_this_thread = getter.streak.load(kRelaxed) >= kStreak &&
                                  getter.may_disable_at.load(kRelaxed) <= now &&
                                  getter.last_thread.load(kRelaxed) == thread;
    if (!getter.muted || !only_this_thread || getter.disabled) continue;
    const std::scoped_lock lock(lock_);
    if (getter.disabled.exchange(true)) continue;
    // An entering thread counts itself and then reads `disabled`, so one of us sees the other.
    if (getter.inside == 0) {
      set_callback_(getter.function, false);
    } else {
      getter.disabled = false;
    }
  }
}

void GetterMuter::report_muted(EventQueue& events,
                               const std::function<bool(trace::ApiLayer)>& is_traced) {
  for (Getter& getter : getters_) {
    if (getter.muted && is_traced(getter.function.layer) && !std::exchange(getter.reported, true)) {
      events.add_essential(trace::ApiMuted{getter.function});
    }
  }
}

}  // namespace gprof_lite::injector
