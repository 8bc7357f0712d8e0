#include "analysis/attribution/attribution.h"

#include <algorithm>
#include <utility>

#include "trace/api_names.h"

namespace gprof_lite::analysis::attribution {
namespace {

// Others can too, as when the first call sets up a context, but seldom do.
bool usually_queues_work(trace::ApiFunction function) {
  constexpr std::string_view kWords[] = {"Launch", "Memcpy", "Memset"};
  const std::string_view name = trace::callback_name(function);
  return name.empty() || std::ranges::any_of(kWords, [name](std::string_view word) {
           return name.find(word) != std::string_view::npos;
         });
}

void report(Call& call, const Sample& work, Listener& listener) {
  listener.on_work(call, work, work.timed && !std::exchange(call.has_timed_work, true));
}

}  // namespace

void Attribution::add(const trace::Marker& marker, std::string_view domain, Listener& listener) {
  if (marker.time != held_[0].time.start) flush(listener);
  enable();
  ranges_.add(marker, domain, listener);
}

void Attribution::add_call(const trace::ApiCall& event, Listener& listener) {
  RecentCalls& table = table_for(event.function);
  // A launch outside all ranges is kept too, so that its work is not mistaken for early work.
  if (!ranges_.advance(event.thread, event.time.start) && &table != &launches_) return;
  const Call* outer = table.find(event.correlation);
  if (outer != nullptr && outer->time.start <= event.time.start &&
      event.time.end <= outer->time.end) {
    return;  // a driver call that does the work of a runtime call
  }
  std::size_t scope_bytes = 0;
  Call call{event.time, event.function, event.thread, ranges_.scope(event.thread, scope_bytes)};
  if (call.scope && early_work_.may_have_evicted(event.correlation)) ++lost_;
  early_work_.for_each(event.correlation,
                       [&](const Sample& work) { report(call, work, listener); });
  table.put(event.correlation, std::move(call), scope_bytes);
}

void Attribution::add_work(trace::CorrelationId correlation, const Sample& work,
                           Listener& listener) {
  flush(listener);
  for (RecentCalls* table : {&launches_, &other_calls_}) {
    if (Call* call = table->find(correlation)) {
      report(*call, work, listener);
      return;
    }
  }
  if (launches_.may_have_evicted(correlation) || other_calls_.may_have_evicted(correlation))
    ++lost_;
  early_work_.put(correlation, work);
}

RecentCalls& Attribution::table_for(trace::ApiFunction function) {
  const auto [entry, is_new] = is_launch_.try_emplace(Operation::call(function));
  if (is_new) entry->second = usually_queues_work(function);
  return entry->second ? launches_ : other_calls_;
}

}  // namespace gprof_lite::analysis::attribution
