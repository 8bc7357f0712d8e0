#include "analysis/attribution/range_tracker.h"

#include <algorithm>
#include <utility>

namespace gprof_lite::analysis::attribution {
namespace {

void drop(RangeInstance& instance, RangeListener& listener) {
  if (instance.range) listener.on_drop(*instance.range, instance);
  instance.range.reset();
}

}  // namespace

void RangeTracker::add(const trace::Marker& marker, std::string_view domain,
                       RangeListener& listener) {
  advance(marker.thread, marker.time);
  if (marker.kind == trace::MarkerKind::range_start) start(marker, domain, listener);
  if (marker.kind == trace::MarkerKind::range_end) end(marker, listener);
}

void RangeTracker::start(const trace::Marker& marker, std::string_view domain,
                         RangeListener& listener) {
  if (active_ >= kMaxOpen) {
    ++left_out_[Limit::open];
    return;
  }
  Thread& thread = threads_[marker.thread];
  if (thread.active >= kMaxOpenOnThread) drop_outermost(thread, listener);
  const std::optional<RangeId> range = listener.on_start(marker, domain, ++starts_);
  RangeInstance& instance = *thread.stack.emplace_back(std::make_shared<RangeInstance>(
      RangeInstance{range, marker.thread, marker.id, starts_, marker.time}));
  ++thread.active;
  ++active_;

  const auto early = early_ends_.find(marker.id);
  if (early != early_ends_.end() && early->second >= marker.time) {
    close(instance, early->second, listener);
    early_ends_.erase(early);
  } else if (RangeInstance* replaced = std::exchange(unended_[marker.id], &instance)) {
    ++unpaired_;
    drop(*replaced, listener);
    close(*replaced, replaced->start, listener);
  }
}

void RangeTracker::end(const trace::Marker& marker, RangeListener& listener) {
  const auto entry = unended_.find(marker.id);
  if (entry != unended_.end() && entry->second->start <= marker.time) {
    close(*entry->second, marker.time, listener);
    unended_.erase(entry);
    return;
  }
  if (early_ends_.size() >= kMaxOpen) {
    early_ends_.erase(early_ends_.begin());
    ++unpaired_;
  }
  if (!early_ends_.insert_or_assign(marker.id, marker.time).second) ++unpaired_;
}

void RangeTracker::close(RangeInstance& instance, trace::Nanoseconds time,
                         RangeListener& listener) {
  instance.end = time;
  threads_[instance.thread].ends.emplace(std::pair(time, instance.sequence), &instance);
  if (instance.range && !listener.on_end(*instance.range, instance, time)) drop(instance, listener);
}

// A program that starts ranges and never ends them would otherwise keep later ones out.
void RangeTracker::drop_outermost(Thread& thread, RangeListener& listener) {
  while (!thread.stack[thread.outermost]->active) ++thread.outermost;
  RangeInstance& outermost = *thread.stack[thread.outermost];
  if (outermost.range) ++(outermost.end ? cut_short_ : left_out_[Limit::open_on_thread]);
  if (!outermost.end) {
    unended_.erase(outermost.marker_id);
    drop(outermost, listener);
  }
  retire(thread, outermost);
}

void RangeTracker::retire(Thread& thread, RangeInstance& instance) {
  if (instance.end) thread.ends.erase({*instance.end, instance.sequence});
  instance.active = false;
  --thread.active;
  --active_;
  auto& stack = thread.stack;
  for (; !stack.empty() && !stack.back()->active; stack.pop_back()) {
    if (thread.scope && thread.scope->instance == stack.back()) thread.scope = thread.scope->parent;
  }
  thread.linked = std::min(thread.linked, stack.size());
  thread.outermost = std::min(thread.outermost, stack.size());
  if (stack.size() <= 2 * thread.active) return;
  std::erase_if(stack, [](const auto& entry) { return !entry->active; });
  thread.scope.reset();
  thread.linked = thread.outermost = 0;
}

bool RangeTracker::advance(std::uint32_t thread_id, trace::Nanoseconds time) {
  const auto entry = threads_.find(thread_id);
  if (entry == threads_.end()) return false;
  Thread& thread = entry->second;
  while (!thread.ends.empty() && thread.ends.begin()->first.first < time)
    retire(thread, *thread.ends.begin()->second);
  if (thread.active > 0) return true;
  threads_.erase(entry);
  return false;
}

std::shared_ptr<const Scope> RangeTracker::scope(std::uint32_t thread_id, std::size_t& bytes) {
  const auto entry = threads_.find(thread_id);
  if (entry == threads_.end()) return nullptr;
  Thread& thread = entry->second;
  for (; thread.linked < thread.stack.size(); ++thread.linked) {
    const std::shared_ptr<RangeInstance>& instance = thread.stack[thread.linked];
    if (!instance->range || !instance->active) continue;
    thread.scope = std::make_shared<Scope>(instance, std::move(thread.scope));
    constexpr std::size_t kAllocationBytes = 32;
    bytes += sizeof(Scope) + sizeof(RangeInstance) + (2 * kAllocationBytes);
  }
  return thread.scope;
}

}  // namespace gprof_lite::analysis::attribution
