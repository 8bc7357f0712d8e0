#include "analysis/attribution/pending.h"

#include <utility>

namespace gprof_lite::analysis::attribution {

void RecentCalls::put(trace::CorrelationId id, Call call, std::size_t scope_bytes) {
  constexpr std::size_t kEntryBytes = sizeof(Entry) + 72;  // with the nodes of the list and the map
  const auto bytes = static_cast<std::uint32_t>(kEntryBytes + scope_bytes);
  if (const auto known = by_id_.find(id); known != by_id_.end()) erase(known->second);
  while (!waiting_.entries.empty() && waiting_.bytes + bytes > max_bytes_) {
    const auto oldest = waiting_.entries.begin();
    if (oldest->call.may_be_in_range()) evicted_.add(oldest->id);
    erase(oldest);
  }
  by_id_.emplace(id, waiting_.entries.insert(waiting_.entries.end(), {std::move(call), id, bytes}));
  waiting_.bytes += bytes;
}

Call* RecentCalls::find(trace::CorrelationId id, bool finishes) {
  constexpr std::size_t kMaxFinishedBytes = std::size_t{1} << 20;
  const auto known = by_id_.find(id);
  if (known == by_id_.end()) return nullptr;
  const Position entry = known->second;
  if (finishes && !std::exchange(entry->finished, true)) {
    while (finished_.bytes > kMaxFinishedBytes) erase(finished_.entries.begin());
    finished_.entries.splice(finished_.entries.end(), waiting_.entries, entry);
    finished_.bytes += entry->bytes;
    waiting_.bytes -= entry->bytes;
  }
  return &entry->call;
}

void RecentCalls::erase(Position entry) {
  Queue& queue = entry->finished ? finished_ : waiting_;
  queue.bytes -= entry->bytes;
  by_id_.erase(entry->id);
  queue.entries.erase(entry);
}

void EarlyWork::put(trace::CorrelationId id, const Sample& sample, std::optional<Limit> lost_to) {
  if (entries_.size() == kMaxEarlyWork) {
    const trace::CorrelationId oldest = entries_.front().id;
    if (latest_[oldest] == first_) latest_.erase(oldest);
    evicted_.add(oldest);
    entries_.pop_front();
    ++first_;
  }
  const std::uint64_t index = first_ + entries_.size();
  entries_.push_back({sample, id, lost_to, std::exchange(latest_[id], index)});
}

}  // namespace gprof_lite::analysis::attribution
