#include "analysis/attribution/attribution.h"

#include <algorithm>
#include <utility>

#include "trace/api_names.h"

namespace gprof_lite::analysis::attribution {
namespace {

bool has_any(std::string_view name, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [name](auto word) { return name.find(word) != name.npos; });
}

bool is_kernel(const Sample& work) { return work.operation.kind() == Operation::Kind::kernel; }

}  // namespace

void Attribution::add(const trace::Marker& marker, std::string_view domain, Listener& listener) {
  if (marker.time != held_[0].time.start) flush(listener);
  enable();
  std::size_t bytes = 0;
  backward_.on_event(marker.thread, marker.time, ranges_, bytes);
  if (marker.kind == trace::MarkerKind::range_start) backward_.on_range_start(marker.thread);
  ranges_.add(marker, domain, listener);
}

void Attribution::add_call(const trace::ApiCall& event, Listener& listener) {
  RecentCalls& table = table_for(event.function);
  std::size_t scope_bytes = 0;
  backward_.on_event(event.thread, event.time.start, ranges_, scope_bytes);
  if (&table == &kernel_launches_) backward_.on_kernel_launch(event.thread, event.time.start);
  // A launch outside all ranges is kept too, so that its work is not mistaken for early work.
  if (!ranges_.advance(event.thread, event.time.start) && &table == &other_calls_) return;
  const Call* outer = table.find(event.correlation);
  if (outer != nullptr && outer->time.start <= event.time.start &&
      event.time.end <= outer->time.end) {
    return;  // a driver call that does the work of a runtime call
  }
  Call call{event.time, event.function, event.thread, ranges_.scope(event.thread, scope_bytes)};
  call.by_autograd = backward_.is_autograd(event.thread);
  if (!has_graph_in_range_ && call.scope && &table == &copies_and_graphs_)
    has_graph_in_range_ = has_any(trace::callback_name(event.function), {"GraphLaunch"});
  if (call.may_be_in_range() && early_work_.may_have_evicted(event.correlation))
    ++lost_[Limit::early_work];
  bool has_kernel = false;
  early_work_.claim(event.correlation, [&](const Sample& work, std::optional<Limit> lost_to) {
    if (lost_to && --lost_[*lost_to] == 0) lost_.erase(*lost_to);
    has_kernel = has_kernel || is_kernel(work);
    report(call, work, listener);
  });
  table.put(event.correlation, std::move(call), scope_bytes);
  if (has_kernel && &table == &kernel_launches_) table.find(event.correlation, true);
}

void Attribution::add_work(trace::CorrelationId correlation, const Sample& work,
                           Listener& listener) {
  flush(listener);
  if (correlation == 0) ++without_launch_;
  std::optional<Limit> lost_to;
  for (RecentCalls* table : {&kernel_launches_, &copies_and_graphs_, &other_calls_}) {
    if (Call* call = table->find(correlation, table == &kernel_launches_ && is_kernel(work))) {
      return report(*call, work, listener);
    }
    if (!lost_to && table->may_have_evicted(correlation)) lost_to = table->limit();
  }
  if (lost_to) ++lost_[*lost_to];
  early_work_.put(correlation, work, lost_to);
}

void Attribution::report(Call& call, const Sample& work, Listener& listener) {
  const bool first = work.timed && !std::exchange(call.has_timed_work, true);
  listener.on_work(call, work, first);
  if (!call.by_autograd) return;
  const auto caller = backward_.caller_at(call.time.start, ranges_);
  if (!caller) {
    ++without_caller_;
  } else if (caller->scope) {
    listener.on_inferred_work({call.time, call.function, caller->thread, caller->scope}, work,
                              first);
  }
}

// Other calls can queue work too, as when the first one sets up a context, but seldom do.
RecentCalls& Attribution::table_for(trace::ApiFunction function) {
  const auto [entry, is_new] = tables_.try_emplace(Operation::call(function));
  if (is_new) {
    const std::string_view name = trace::callback_name(function);
    if (name.empty() || has_any(name, {"Memcpy", "Memset", "GraphLaunch", "MultiDevice"})) {
      entry->second = &Attribution::copies_and_graphs_;
    } else {
      const bool launches = has_any(name, {"Launch"}) && !has_any(name, {"HostFunc"});
      entry->second = launches ? &Attribution::kernel_launches_ : &Attribution::other_calls_;
    }
  }
  return this->*entry->second;
}

}  // namespace gprof_lite::analysis::attribution
