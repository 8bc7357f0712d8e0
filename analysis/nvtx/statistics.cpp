#include "analysis/nvtx/statistics.h"

#include <algorithm>
#include <span>
#include <utility>

#include "trace/api_names.h"

namespace gprof_lite::analysis::nvtx {
namespace {

// Others can too, as when the first call sets up a context, but seldom do.
bool usually_queues_work(trace::ApiFunction function) {
  constexpr std::string_view kWords[] = {"Launch", "Memcpy", "Memset"};
  const std::string_view name = trace::callback_name(function);
  return name.empty() || std::ranges::any_of(kWords, [name](std::string_view word) {
           return name.find(word) != std::string_view::npos;
         });
}

}  // namespace

void Statistics::add(const trace::Marker& marker, std::string_view domain) {
  if (!ranges_) ranges_ = std::make_shared<Ranges>();
  advance(marker.thread, marker.time);
  if (marker.kind == trace::MarkerKind::mark) has_marks_ = true;
  if (marker.kind == trace::MarkerKind::range_start) start(marker, domain);
  if (marker.kind == trace::MarkerKind::range_end) end(marker);
}

void Statistics::start(const trace::Marker& marker, std::string_view domain) {
  if (open_ >= kMaxOpen) {
    ++over_limit_;
    return;
  }
  Thread& thread = threads_[marker.thread];
  if (thread.open.size() >= kMaxOpenOnThread) drop_outermost(thread);
  const auto instance =
      std::make_shared<Instance>(Instance{.range = ranges_->find_or_add(marker, domain),
                                          .thread = marker.thread,
                                          .id = marker.id,
                                          .start = marker.time});
  thread.open.push_back(instance);
  ++open_;
  if (instance->range == nullptr) {
    ++over_limit_;
  } else {
    thread.scope.reset();
    ++thread.started_since_copy;
    instance->name = ranges_->hold_name(*instance->range, marker.text);
  }

  const auto early = early_ends_.find(marker.id);
  if (early != early_ends_.end() && early->second >= marker.time) {
    close(*instance, early->second);
    early_ends_.erase(early);
  } else if (const auto replaced = std::exchange(unended_[marker.id], instance)) {
    ++unpaired_;
    disown(*replaced);
    close(*replaced, replaced->start);
  }

  for (const trace::ApiCall& call : std::span(tied_).first(tied_count_)) {
    if (call.thread == marker.thread && instance->contains(call.time.start) &&
        call.time.start == marker.time) {
      enter_tied(call, thread);
    }
  }
}

void Statistics::end(const trace::Marker& marker) {
  const auto entry = unended_.find(marker.id);
  if (entry != unended_.end() && entry->second->start <= marker.time) {
    close(*entry->second, marker.time);
    unended_.erase(entry);
    return;
  }
  if (early_ends_.size() >= kMaxOpen) {
    early_ends_.erase(early_ends_.begin());
    ++unpaired_;
  }
  if (!early_ends_.insert_or_assign(marker.id, marker.time).second) ++unpaired_;
}

void Statistics::close(Instance& instance, trace::Nanoseconds time) {
  instance.end = time;
  Thread& thread = threads_[instance.thread];
  thread.earliest_end = std::min(thread.earliest_end, time);
  if (instance.range == nullptr) return;
  Range& range = *instance.range;
  if (!ranges_->add_duration(range, time - instance.start)) {
    ++over_limit_;
    disown(instance);
    return;
  }
  if (time < range.first_end) {
    range.first_end = time;
    if (!instance.name.empty()) range.name.swap(instance.name);
  }
  ranges_->release_name(instance.name);
  // What later instances of the range hold so far lies within this one too, and they may never end.
  for (auto later = thread.open.rbegin(); later->get() != &instance; ++later) {
    if ((*later)->range == &range) lost_ += ranges_->move_work((*later)->work, range.work);
  }
  lost_ += ranges_->move_work(instance.work, range.work);
}

void Statistics::disown(Instance& instance) {
  instance.range = nullptr;
  ranges_->discard_work(instance.work);
  ranges_->release_name(instance.name);
}

// A program that starts ranges and never ends them would otherwise keep later ones out.
void Statistics::drop_outermost(Thread& thread) {
  Instance& outermost = *thread.open.front();
  if (outermost.end) {
    if (outermost.range != nullptr) ++lost_;
  } else {
    if (outermost.range != nullptr) ++over_limit_;
    unended_.erase(outermost.id);
    disown(outermost);
  }
  thread.open.erase(thread.open.begin());
  thread.scope.reset();
  --open_;
}

// Forgets the instances that ended before `time`. Returns null if the thread has no others.
Statistics::Thread* Statistics::advance(std::uint32_t id, trace::Nanoseconds time) {
  const auto entry = threads_.find(id);
  if (entry == threads_.end()) return nullptr;
  Thread& thread = entry->second;
  if (time <= thread.earliest_end) return &thread;
  thread.earliest_end = UINT64_MAX;
  open_ -= std::erase_if(thread.open, [&](const std::shared_ptr<Instance>& instance) {
    const trace::Nanoseconds end = instance->end.value_or(UINT64_MAX);
    if (end >= time) {
      thread.earliest_end = std::min(thread.earliest_end, end);
    } else if (instance->range != nullptr) {
      thread.scope.reset();
    }
    return end < time;
  });
  if (!thread.open.empty()) return &thread;
  threads_.erase(entry);
  return nullptr;
}

void Statistics::enter(const trace::ApiCall& call) {
  Thread* thread = advance(call.thread, call.time.start);
  RecentCalls& table = table_for(call.function);
  // A launch outside all ranges is kept too, so that its work is not taken to be early.
  if (thread == nullptr && &table != &launches_) return;
  const Call* outer = table.find(call.correlation);
  if (outer != nullptr && outer->time.start <= call.time.start &&
      call.time.end <= outer->time.end) {
    return;  // a driver call that does the work of a runtime call
  }
  const std::size_t scope_bytes = thread != nullptr ? refresh_scope(*thread) : 0;
  Call entry{call.time, Operation::call(call.function)};
  if (thread != nullptr && !thread->scope->empty()) {
    entry.scope = thread->scope;
    meet_early_work(call.correlation, entry);
  }
  table.put(call.correlation, std::move(entry), scope_bytes);
}

// Puts a call that has come already into the thread's newest instance.
void Statistics::enter_tied(const trace::ApiCall& call, Thread& thread) {
  const std::shared_ptr<Instance>& newest = thread.open.back();
  RecentCalls& table = table_for(call.function);
  const Call* known = table.find(call.correlation);
  const bool owned_already =
      known != nullptr && known->scope &&
      std::ranges::any_of(*known->scope, [&](const std::shared_ptr<Instance>& instance) {
        return instance->range == newest->range && instance->contains(call.time.start);
      });
  Call entry{call.time, Operation::call(call.function), std::make_shared<Scope>(1, newest)};
  if (!owned_already) meet_early_work(call.correlation, entry);
  const std::size_t scope_bytes = refresh_scope(thread);
  entry.scope = thread.scope;
  entry.counted = entry.counted || (known != nullptr && known->counted);
  table.put(call.correlation, std::move(entry), scope_bytes);
}

// Returns the memory that a new copy keeps alive, or 0 if the copy was current.
std::size_t Statistics::refresh_scope(Thread& thread) {
  if (thread.scope) return 0;
  auto scope = std::make_shared<Scope>(thread.open);
  std::erase_if(
      *scope, [](const std::shared_ptr<Instance>& instance) { return instance->range == nullptr; });
  constexpr std::size_t kAllocationBytes = 32;
  const std::size_t instances =
      std::min(std::exchange(thread.started_since_copy, 0), scope->size());
  const std::size_t bytes = sizeof(Scope) + kAllocationBytes +
                            (scope->capacity() * sizeof(Scope::value_type)) +
                            (instances * (sizeof(Instance) + kAllocationBytes));
  thread.scope = std::move(scope);
  return bytes;
}

RecentCalls& Statistics::table_for(trace::ApiFunction function) {
  const auto [entry, is_new] = is_launch_.try_emplace(Operation::call(function));
  if (is_new) entry->second = usually_queues_work(function);
  return entry->second ? launches_ : other_calls_;
}

void Statistics::meet_early_work(trace::CorrelationId correlation, Call& call) {
  if (early_work_.may_have_lost(correlation)) ++lost_;
  early_work_.for_each(correlation, [&](const Sample& work) { meet(call, work); });
}

void Statistics::join(trace::CorrelationId correlation, const Sample& work) {
  for (RecentCalls* table : {&launches_, &other_calls_}) {
    if (Call* call = table->find(correlation)) {
      meet(*call, work);
      return;
    }
  }
  if (launches_.may_have_lost(correlation) || other_calls_.may_have_lost(correlation)) ++lost_;
  early_work_.put(correlation, work);
}

void Statistics::meet(Call& call, const Sample& work) {
  if (!call.scope) return;
  credit(call, work);
  if (work.timed && !std::exchange(call.counted, true)) {
    credit(call, {call.operation, call.time.duration(), 0, true});
  }
}

void Statistics::credit(const Call& call, const Sample& sample) {
  ++credits_;
  // Of several instances of one range, one that has ended takes it, or else the innermost.
  for (const bool ended : {true, false}) {
    for (std::size_t depth = call.scope->size(); depth > 0; --depth) {
      Instance& instance = *(*call.scope)[depth - 1];
      if (instance.end.has_value() != ended || !instance.contains(call.time.start)) continue;
      if (std::exchange(instance.range->last_credit, credits_) == credits_) continue;
      if (!ranges_->add_work(ended ? instance.range->work : instance.work, sample)) ++lost_;
    }
  }
}

}  // namespace gprof_lite::analysis::nvtx
