#include "analysis/attribution/pending.h"

#include <utility>

namespace gprof_lite::analysis::attribution {

void RecentCalls::put(trace::CorrelationId id, Call call, std::size_t scope_bytes) {
  constexpr std::size_t kEntryBytes = sizeof(Call) + 48;
  const auto bytes = static_cast<std::uint32_t>(kEntryBytes + scope_bytes);
  while (!arrivals_.empty() && bytes_ + bytes > max_bytes_) {
    const Arrival oldest = arrivals_.front();
    arrivals_.pop_front();
    bytes_ -= oldest.bytes;
    const auto node = calls_.extract(oldest.id);
    if (node && node.mapped().scope) evicted_.add(oldest.id);
  }
  calls_.insert_or_assign(id, std::move(call));
  arrivals_.push_back({id, bytes});
  bytes_ += bytes;
}

Call* RecentCalls::find(trace::CorrelationId id) {
  const auto entry = calls_.find(id);
  return entry != calls_.end() ? &entry->second : nullptr;
}

void EarlyWork::put(trace::CorrelationId id, const Sample& sample) {
  if (entries_.size() == kMaxOperations) {
    const trace::CorrelationId oldest = entries_.front().id;
    if (latest_[oldest] == first_) latest_.erase(oldest);
    evicted_.add(oldest);
    entries_.pop_front();
    ++first_;
  }
  const std::uint64_t index = first_ + entries_.size();
  entries_.push_back({sample, id, std::exchange(latest_[id], index)});
}

}  // namespace gprof_lite::analysis::attribution
